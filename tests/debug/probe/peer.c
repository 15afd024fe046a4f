#include "peer.h"

#include <libwebsockets.h>

#include "base/checked.h"
#include "base/clock.h"
#include "support/test.h"

static const double patience = 30;

struct test_peer {
    struct lws_context *context;
    struct lws *connection;
    lws_sorted_usec_list_t timer;
    int port;
    char url[64];
    tstop_text incoming, outgoing;
    Tstop__ProbeMessage **messages;
    size_t count, capacity, taken, wrong_tokens;
    uint64_t command_id;
    const Tstop__Graph *graph;
    const Tstop__Summaries *summaries;
};

static bool has_token(struct lws *connection) {
    char value[128];
    return lws_hdr_copy(connection, value, sizeof value, WSI_TOKEN_HTTP_AUTHORIZATION) > 0 &&
           strcmp(value, "Bearer " TEST_TOKEN) == 0;
}

static void take_in(test_peer *peer, struct lws *connection, const void *bytes, size_t length) {
    tstop_text_append_bytes(&peer->incoming, bytes, length);
    if (!lws_is_final_fragment(connection) || lws_remaining_packet_payload(connection)) return;
    tstop_error err;
    assert_ok(tstop_reserve(peer->messages, peer->capacity, peer->count + 1, &err));
    assert_ok(tstop_wire_unpack_probe(peer->incoming.bytes, peer->incoming.length,
                                      &peer->messages[peer->count++], &err));
    tstop_text_truncate(&peer->incoming, 0);
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                    size_t length) {
    (void)user;
    test_peer *peer = connection ? lws_context_user(lws_get_context(connection)) : NULL;
    if (!peer) return 0;
    if (reason == LWS_CALLBACK_HTTP_CONFIRM_UPGRADE && !has_token(connection)) {
        peer->wrong_tokens++;
        return lws_return_http_status(connection, HTTP_STATUS_UNAUTHORIZED, NULL) ? -1 : 1;
    }
    if (reason == LWS_CALLBACK_ESTABLISHED) {
        peer->connection = connection;
        tstop_text_truncate(&peer->incoming, 0);
    }
    if (reason == LWS_CALLBACK_CLOSED && connection == peer->connection) peer->connection = NULL;
    if (reason == LWS_CALLBACK_RECEIVE) take_in(peer, connection, in, length);
    if (reason == LWS_CALLBACK_SERVER_WRITEABLE && peer->outgoing.length) {
        size_t size = peer->outgoing.length - LWS_PRE;
        int sent =
            lws_write(connection, (unsigned char *)peer->outgoing.bytes + LWS_PRE, size, LWS_WRITE_BINARY);
        tstop_text_truncate(&peer->outgoing, 0);
        return sent < 0 ? -1 : 0;
    }
    return 0;
}

void peer_reopen(test_peer *peer) {
    static const struct lws_protocols protocols[] = {{.name = TSTOP_WIRE_SUBPROTOCOL, .callback = on_event},
                                                     {0}};
    struct lws_context_creation_info info = {
        .port = peer->port,
        .iface = "127.0.0.1",
        .options = LWS_SERVER_OPTION_DISABLE_IPV6 | LWS_SERVER_OPTION_FAIL_UPON_UNABLE_TO_BIND,
        .protocols = protocols,
        .user = peer,
        /* Keep the group and the user. Their types differ between the library's releases. */
        .gid = (__typeof__(info.gid))-1,
        .uid = (__typeof__(info.uid))-1,
        .fd_limit_per_thread = 64,
    };
    peer->context = lws_create_context(&info);
    assert_non_null(peer->context);
    peer->port = lws_get_vhost_listen_port(lws_get_vhost_by_name(peer->context, "default"));
}

test_peer *peer_start(void) {
    test_peer *peer = calloc(1, sizeof *peer);
    assert_non_null(peer);
    lws_set_log_level(0, NULL);
    peer_reopen(peer);
    (void)snprintf(peer->url, sizeof peer->url, "http://127.0.0.1:%d", peer->port);
    return peer;
}

void peer_shut(test_peer *peer) {
    lws_sul_cancel(&peer->timer);
    if (peer->context) lws_context_destroy(peer->context);
    peer->context = NULL;
    peer->connection = NULL;
    peer->graph = NULL;
    peer->summaries = NULL;
    peer->taken = peer->count;
}

void peer_free(test_peer *peer) {
    peer_shut(peer);
    for (size_t i = 0; i < peer->count; i++) tstop_wire_free(peer->messages[i]);
    free(peer->messages);
    tstop_text_release(&peer->incoming);
    tstop_text_release(&peer->outgoing);
    free(peer);
}

const char *peer_url(const test_peer *peer) {
    return peer->url;
}

static void interrupt(lws_sorted_usec_list_t *timer) {
    lws_cancel_service(lws_container_of(timer, test_peer, timer)->context);
}

static void serve(test_peer *peer, double began) {
    test_require(tstop_clock_now() < began + patience, "the probe has gone quiet");
    lws_sul_schedule(peer->context, 0, &peer->timer, interrupt, LWS_US_PER_SEC);
    assert_true(lws_service(peer->context, 0) >= 0);
}

void peer_turn_away(test_peer *peer, size_t wrong_tokens) {
    for (double began = tstop_clock_now(); peer->wrong_tokens < wrong_tokens;) serve(peer, began);
}

const Tstop__ProbeMessage *peer_receive(test_peer *peer) {
    for (double began = tstop_clock_now(); peer->taken == peer->count;) serve(peer, began);
    const Tstop__ProbeMessage *message = peer->messages[peer->taken++];
    if (message->body_case == TSTOP__PROBE_MESSAGE__BODY_GRAPH) peer->graph = message->graph;
    if (message->body_case == TSTOP__PROBE_MESSAGE__BODY_SUMMARIES) peer->summaries = message->summaries;
    return message;
}

static bool is_background(const Tstop__ProbeMessage *message) {
    Tstop__ProbeMessage__BodyCase body = message->body_case;
    return body == TSTOP__PROBE_MESSAGE__BODY_METRICS || body == TSTOP__PROBE_MESSAGE__BODY_GRAPH ||
           body == TSTOP__PROBE_MESSAGE__BODY_SUMMARIES || body == TSTOP__PROBE_MESSAGE__BODY_RESUMED ||
           body == TSTOP__PROBE_MESSAGE__BODY_JOURNAL || body == TSTOP__PROBE_MESSAGE__BODY_WARNING;
}

const Tstop__ProbeMessage *peer_expect_case(test_peer *peer, Tstop__ProbeMessage__BodyCase wanted) {
    for (;;) {
        const Tstop__ProbeMessage *message = peer_receive(peer);
        if (message->body_case == wanted) return message;
        test_require(is_background(message), "got the body %d, not %d", message->body_case, wanted);
    }
}

void peer_send_bytes(test_peer *peer, const void *bytes, size_t length) {
    assert_non_null(peer->connection);
    tstop_text_repeat(&peer->outgoing, 0, LWS_PRE);
    tstop_text_append_bytes(&peer->outgoing, bytes, length);
    lws_callback_on_writable(peer->connection);
    for (double began = tstop_clock_now(); peer->outgoing.length;) serve(peer, began);
}

void peer_send(test_peer *peer, Tstop__ServerMessage message) {
    tstop_error err;
    tstop_text bytes = {0};
    assert_ok(tstop_wire_pack(&message.base, SIZE_MAX, &bytes, &err));
    peer_send_bytes(peer, bytes.bytes, bytes.length);
    tstop_text_release(&bytes);
}

const Tstop__Hello *peer_welcome(test_peer *peer, uint64_t sequence) {
    const Tstop__Hello *hello = peer_expect(peer, HELLO)->hello;
    Tstop__Welcome welcome = TSTOP__WELCOME__INIT;
    welcome.protocol_version = TSTOP_WIRE_VERSION;
    welcome.sequence = sequence;
    peer_send(peer, SERVER_MESSAGE(WELCOME, welcome, &welcome));
    return hello;
}

const Tstop__Goodbye *peer_see_off(test_peer *peer) {
    const Tstop__ProbeMessage *message = peer_expect(peer, GOODBYE);
    Tstop__Ack ack = TSTOP__ACK__INIT;
    ack.sequence = message->sequence;
    peer_send(peer, SERVER_MESSAGE(ACK, ack, &ack));
    return message->goodbye;
}

const Tstop__ProbeMessage *peer_ask(test_peer *peer, Tstop__ServerMessage request) {
    request.command_id = ++peer->command_id;
    peer_send(peer, request);
    const Tstop__ProbeMessage *message;
    do message = peer_receive(peer);
    while (is_background(message));
    assert_int_equal(message->command_id, request.command_id);
    return message;
}

const Tstop__ProbeMessage *peer_resume(test_peer *peer, uint64_t stop_id, Tstop__Resume__Mode mode,
                                       uint64_t runs) {
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.stop_id = stop_id;
    resume.mode = mode;
    resume.runs = runs;
    resume.filter = (char *)"has_inf_or_nan";
    return peer_ask(peer, SERVER_MESSAGE(RESUME, resume, &resume));
}

const Tstop__Tensor *peer_tensor(const test_peer *peer, const char *node, uint32_t *position) {
    assert_non_null(peer->graph);
    assert_non_null(peer->summaries);
    for (uint32_t i = 0; i < peer->summaries->n_tensors; i++) {
        const Tstop__Tensor *tensor = peer->summaries->tensors[i];
        if (strcmp(peer->graph->nodes[tensor->node]->name, node) != 0) continue;
        if (position) *position = i;
        return tensor;
    }
    return NULL;
}
