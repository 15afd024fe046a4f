/* The event loop: its start and end, and the way from libwebsockets' callbacks to our connections. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "server/http/connection.h"

enum {
    MAX_SOCKETS = 4096,
    MAX_HEADER_BYTES = 32 << 10, /* a browser sends us the cookies of every other program on localhost */
    REQUEST_SECONDS = 10,        /* for a request's headers, and between two parts of its body */
    PING_SECONDS = 10,
    FAREWELL_SECONDS = 1,
};

static const char LISTENER_PROTOCOL[] = "listener";
static const lws_retry_bo_t KEEPALIVE = {.secs_since_valid_ping = PING_SECONDS,
                                         .secs_since_valid_hangup = TSTOP_HTTP_STALL_SECONDS};

const tstop_http_endpoint *tstop_http_find_endpoint(const tstop_http *http, const char *path) {
    for (size_t i = 0; i < http->endpoint_count; i++)
        if (strcmp(http->endpoints[i].path, path) == 0) return &http->endpoints[i];
    return NULL;
}

static void wake(void *context) {
    lws_cancel_service(context);
}

tstop_connection *tstop_connection_open(struct lws *socket, const tstop_http_endpoint *endpoint,
                                        bool is_websocket) {
    tstop_http *http = tstop_http_of(socket);
    tstop_connection *connection = atomic_load(&http->is_stopping) ? NULL : malloc(sizeof *connection);
    tstop_peer *peer = connection ? tstop_mailbox_open(endpoint, is_websocket, wake, http->context) : NULL;
    if (!peer) {
        free(connection);
        return NULL;
    }
    *connection = (tstop_connection){.socket = socket, .endpoint = endpoint, .peer = tstop_peer_retain(peer)};
    LIST_INSERT_HEAD(&http->connections, connection, links);
    lws_set_opaque_user_data(socket, connection);
    return connection;
}

static int forget(tstop_connection *connection) {
    lws_set_opaque_user_data(connection->socket, NULL);
    LIST_REMOVE(connection, links);
    tstop_mailbox_disconnect(connection->peer);
    tstop_peer_release(connection->peer);
    tstop_text_release(&connection->incoming);
    free(connection);
    return 0;
}

/* A socket has no connection until it is let in, and none if it was refused. */
static int callback(struct lws *socket, enum lws_callback_reasons reason, void *user, void *in,
                    size_t length) {
    (void)user;
#define WITH_CONNECTION(call, otherwise) \
    ((connection = lws_get_opaque_user_data(socket)) ? (call) : (otherwise))
    tstop_connection *connection;
    switch (reason) {
    case LWS_CALLBACK_HTTP: return tstop_request_begin(socket, in);
    case LWS_CALLBACK_HTTP_BODY: return WITH_CONNECTION(tstop_request_receive(connection, in, length), 0);
    case LWS_CALLBACK_HTTP_BODY_COMPLETION: return WITH_CONNECTION(tstop_request_complete(connection), -1);
    case LWS_CALLBACK_HTTP_WRITEABLE: return WITH_CONNECTION(tstop_request_write(connection), 0);
    case LWS_CALLBACK_TIMER: return WITH_CONNECTION(tstop_request_linger(connection), 0);
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE: return tstop_websocket_confirm(socket, in);
    case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION: return tstop_websocket_admit(socket);
    case LWS_CALLBACK_ESTABLISHED: return tstop_websocket_open(socket);
    case LWS_CALLBACK_RECEIVE: return WITH_CONNECTION(tstop_websocket_receive(connection, in, length), -1);
    case LWS_CALLBACK_SERVER_WRITEABLE: return WITH_CONNECTION(tstop_websocket_write(connection), -1);
    case LWS_CALLBACK_WSI_DESTROY: return WITH_CONNECTION(forget(connection), 0);
    default: return 0;
    }
#undef WITH_CONNECTION
}

/* Acts on what other threads have done to the peers. Like poll itself, it looks at every connection. */
static void attend(tstop_http *http) {
    for (tstop_connection *each = LIST_FIRST(&http->connections); each; each = LIST_NEXT(each, links)) {
        tstop_mailbox_state state = tstop_mailbox_poll(each->peer);
        if (!state.changed) continue;
        if (state.is_dropped) lws_set_timeout(each->socket, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
        if (!state.is_full) (void)lws_rx_flow_control(each->socket, 1);
        if (state.has_output || state.is_closing) (void)lws_callback_on_writable(each->socket);
    }
}

static void run_out_of_time(lws_sorted_usec_list_t *timer) {
    tstop_http *http = lws_container_of(timer, tstop_http, farewell);
    http->is_out_of_time = true;
    lws_cancel_service(http->context);
}

static void *run(void *argument) {
    tstop_http *http = argument;
    while (!atomic_load(&http->is_stopping) && lws_service(http->context, 0) >= 0) attend(http);

    for (tstop_connection *each = LIST_FIRST(&http->connections); each; each = LIST_NEXT(each, links))
        tstop_peer_close(each->peer);
    lws_sul_schedule(http->context, 0, &http->farewell, run_out_of_time, FAREWELL_SECONDS * LWS_US_PER_SEC);
    do attend(http);
    while (!LIST_EMPTY(&http->connections) && !http->is_out_of_time && lws_service(http->context, 0) >= 0);
    lws_sul_cancel(&http->farewell);
    for (tstop_connection *each = LIST_FIRST(&http->connections), *next; each; each = next) {
        next = LIST_NEXT(each, links);
        (void)forget(each);
    }
    return NULL;
}

/* The first serves plain HTTP, and websockets that name no subprotocol. A zeroed one ends the list. */
static struct lws_protocols *list_protocols(const tstop_http *http) {
    struct lws_protocols *protocols = calloc(http->endpoint_count + 3, sizeof *protocols);
    if (!protocols) return NULL;
    for (size_t i = 0; i <= http->endpoint_count; i++)
        protocols[i] = (struct lws_protocols){.name = i ? http->endpoints[i - 1].subprotocol : "http",
                                              .callback = callback,
                                              .rx_buffer_size = TSTOP_HTTP_PIECE};
    protocols[http->endpoint_count + 1] =
        (struct lws_protocols){.name = LISTENER_PROTOCOL, .callback = tstop_listener_callback};
    return protocols;
}

static tstop_status create_context(tstop_http *http, int listener, tstop_error *err) {
    http->protocols = list_protocols(http);
    if (!http->protocols) return tstop_fail_no_memory(err);
    lws_set_log_level(0, NULL); /* its lines can hold a request's headers, and so the token */
    struct lws_context_creation_info settings = {.options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
                                                 .port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                                 .protocols = http->protocols,
                                                 .user = http,
                                                 .alpn = "http/1.1",
                                                 .fd_limit_per_thread = MAX_SOCKETS,
                                                 .max_http_header_data = MAX_HEADER_BYTES,
                                                 .pt_serv_buf_size = TSTOP_HTTP_PIECE,
                                                 .timeout_secs = REQUEST_SECONDS,
                                                 .timeout_secs_ah_idle = REQUEST_SECONDS,
                                                 .retry_and_idle_policy = &KEEPALIVE};
    http->context = lws_create_context(&settings);
    struct lws_vhost *host = http->context ? lws_create_vhost(http->context, &settings) : NULL;
    if (!host) return tstop_fail(err, TSTOP_IO, "cannot start libwebsockets");
    lws_sock_file_fd_type copy = {.filefd = fcntl(listener, F_DUPFD_CLOEXEC, 0)}; /* which it closes */
    if (copy.filefd < 0) return tstop_fail_errno(err, errno, "cannot share the listening socket");
    if (!lws_adopt_descriptor_vhost(host, LWS_ADOPT_RAW_FILE_DESC, copy, LISTENER_PROTOCOL, NULL))
        return tstop_fail(err, TSTOP_IO, "libwebsockets did not take the listening socket");
    return TSTOP_OK;
}

static void destroy(tstop_http *http) {
    if (http->context) lws_context_destroy(http->context);
    free(http->protocols);
    free(http);
}

tstop_status tstop_http_start(int listener, const char *token, const tstop_http_endpoint *endpoints,
                              size_t endpoint_count, tstop_http_files *files, tstop_http **out,
                              tstop_error *err) {
    *out = NULL;
    tstop_http *http = calloc(1, sizeof *http);
    if (!http) return tstop_fail_no_memory(err);
    http->token = token;
    http->endpoints = endpoints;
    http->endpoint_count = endpoint_count;
    if (files)
        http->downloads = (tstop_http_endpoint){.path = files->prefix,
                                                .handlers = &tstop_download_handlers,
                                                .context = files,
                                                .workers = files->workers};
    tstop_status status = create_context(http, listener, err);
    if (status == TSTOP_OK) status = tstop_thread_start(&http->thread, "tstop-http", run, http, err);
    if (status == TSTOP_OK)
        *out = http;
    else
        destroy(http);
    return status;
}

void tstop_http_stop(tstop_http *http) {
    if (!http) return;
    atomic_store(&http->is_stopping, true);
    lws_cancel_service(http->context);
    tstop_thread_join(http->thread);
    destroy(http);
}
