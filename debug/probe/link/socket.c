#include "debug/probe/link/socket.h"

#include <libwebsockets.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/thread.h"
#include "protocol/wire.h"

enum { BUFFER_SIZE = 64 << 10, DIAL_TIMEOUT = 10, MAX_FILES = 16, DEFAULT_PROXY_PORT = 80 };
/* In seconds. A connection that lasted `steady` starts the backoff afresh. */
static const double tick_period = 0.2, first_delay = 0.1, longest_delay = 5, steady = 2;
static const lws_retry_bo_t pings = {.secs_since_valid_ping = 15, .secs_since_valid_hangup = 45};

struct tstop_socket {
    const tstop_address *address;
    const char *token;
    tstop_socket_handlers handlers;
    pthread_t thread;
    atomic_bool is_closing, is_hurried;

    tstop_monitor monitor; /* guards the next three; only the thread changes `context` */
    struct lws_context *context;
    bool has_ended, is_abandoned;

    /* The thread's own. */
    enum { WAITING, DIALLING, OPEN } state;
    struct lws *connection; /* while OPEN */
    lws_sorted_usec_list_t dial_timer, tick_timer;
    double delay, opened_at;
    bool has_hurried;
    tstop_text incoming, outgoing;
};

static void schedule(tstop_socket *socket, lws_sorted_usec_list_t *timer, sul_cb_t call, double seconds) {
    lws_sul_schedule(socket->context, 0, timer, call, (lws_usec_t)(seconds * LWS_US_PER_SEC));
}

static void dial(lws_sorted_usec_list_t *timer);

static void dial_later(tstop_socket *socket, const tstop_error *failure) {
    if (socket->state == WAITING || socket->is_closing) return;
    bool was_steady = socket->state == OPEN && tstop_clock_now() - socket->opened_at > steady;
    socket->delay = was_steady || socket->is_hurried ? first_delay : socket->delay;
    socket->state = WAITING;
    socket->connection = NULL;
    socket->handlers.closed(socket->handlers.state, failure);
    /* The clock's microseconds spread out the many jobs that lose a server together. */
    double jitter = 1 - fmod(tstop_clock_now() * 1e4, 1) / 4;
    schedule(socket, &socket->dial_timer, dial, socket->delay * jitter);
    socket->delay = fmin(socket->delay * 2, longest_delay);
}

static void dial_failed(tstop_socket *socket, struct lws *connection, const char *detail) {
    unsigned answer = connection ? lws_http_client_http_response(connection) : 0;
    tstop_error failure;
    if (answer == HTTP_STATUS_UNAUTHORIZED || strstr(detail, "unauthorized"))
        tstop_error_set(&failure, TSTOP_DENIED, "it refused the token");
    else if (strstr(detail, "SSL") || strstr(detail, "cert"))
        tstop_error_set(&failure, TSTOP_UNAVAILABLE,
                        "TLS failed (if its certificate is your own, name it in SSL_CERT_FILE)");
    else if (answer)
        tstop_error_set(&failure, TSTOP_UNAVAILABLE, "it answered with HTTP status %u", answer);
    else
        tstop_error_set(&failure, TSTOP_UNAVAILABLE, "no server answered (%s)", detail);
    dial_later(socket, &failure);
}

static void dial(lws_sorted_usec_list_t *timer) {
    tstop_socket *socket = lws_container_of(timer, tstop_socket, dial_timer);
    const tstop_address *address = socket->address;
    struct lws_client_connect_info info = {
        .context = socket->context,
        .address = address->host,
        .port = address->port,
        .host = address->authority,
        .path = address->path,
        .protocol = TSTOP_WIRE_SUBPROTOCOL,
        .alpn = "http/1.1",
        /* A redirect would carry the token to another host. */
        .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT | (address->is_secure ? LCCSCF_USE_SSL : 0),
        .retry_and_idle_policy = &pings,
    };
    socket->state = DIALLING;
    if (!lws_client_connect_via_info(&info)) dial_failed(socket, NULL, "the connection could not be started");
}

static void tick(lws_sorted_usec_list_t *timer) {
    tstop_socket *socket = lws_container_of(timer, tstop_socket, tick_timer);
    socket->handlers.tick(socket->handlers.state);
    if (socket->connection) lws_callback_on_writable(socket->connection);
    schedule(socket, timer, tick, tick_period);
}

static void woken(tstop_socket *socket) {
    if (socket->connection) lws_callback_on_writable(socket->connection);
    if (!socket->is_hurried || socket->has_hurried) return;
    socket->has_hurried = true;
    if (socket->state == WAITING) schedule(socket, &socket->dial_timer, dial, 0);
}

static bool add_token(tstop_socket *socket, struct lws *connection, unsigned char **cursor, size_t room) {
    tstop_text value = {0};
    tstop_text_format(&value, "Bearer %s", socket->token);
    bool added = !value.failed &&
                 lws_add_http_header_by_name(
                     connection, (const unsigned char *)"Authorization:", (const unsigned char *)value.bytes,
                     (int)value.length, cursor, *cursor + room) == 0;
    tstop_text_release(&value);
    return added;
}

static void opened(tstop_socket *socket, struct lws *connection) {
    socket->state = OPEN;
    socket->connection = connection;
    socket->opened_at = tstop_clock_now();
    tstop_text_release(&socket->incoming);
    socket->handlers.opened(socket->handlers.state);
    lws_callback_on_writable(connection);
}

static bool receive(tstop_socket *socket, struct lws *connection, const void *bytes, size_t length) {
    tstop_text *message = &socket->incoming;
    if (!lws_frame_is_binary(connection) || length > TSTOP_WIRE_MAX_SERVER_MESSAGE - message->length)
        return false;
    if (length) tstop_text_append_bytes(message, bytes, length);
    if (message->failed) return false;
    if (!lws_is_final_fragment(connection) || lws_remaining_packet_payload(connection)) return true;
    bool goes_on =
        socket->handlers.received(socket->handlers.state, tstop_text_string(message), message->length);
    tstop_text_truncate(message, 0);
    lws_callback_on_writable(connection);
    return goes_on;
}

/* lws_write masks its buffer in place, which is why `next` hands over a copy. */
static bool send_next(tstop_socket *socket, struct lws *connection) {
    tstop_text *frame = &socket->outgoing;
    if (frame->failed) tstop_text_release(frame);
    tstop_text_truncate(frame, 0);
    tstop_text_repeat(frame, 0, LWS_PRE);
    if (!socket->handlers.next(socket->handlers.state, frame)) return true;
    if (frame->failed) return false;
    lws_callback_on_writable(connection);
    unsigned char *payload = (unsigned char *)frame->bytes + LWS_PRE;
    return lws_write(connection, payload, frame->length - LWS_PRE, LWS_WRITE_BINARY) >= 0;
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                    size_t length) {
    (void)user;
    tstop_socket *socket = connection ? lws_context_user(lws_get_context(connection)) : NULL;
    if (!socket || socket->is_closing) return 0;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return add_token(socket, connection, in, length) ? 0 : -1;
    case LWS_CALLBACK_CLIENT_RECEIVE: return receive(socket, connection, in, length) ? 0 : -1;
    case LWS_CALLBACK_CLIENT_WRITEABLE: return send_next(socket, connection) ? 0 : -1;
    case LWS_CALLBACK_CLIENT_ESTABLISHED: opened(socket, connection); break;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR: dial_failed(socket, connection, in ? in : "no reason"); break;
    case LWS_CALLBACK_CLIENT_CLOSED: dial_later(socket, NULL); break;
    case LWS_CALLBACK_EVENT_WAIT_CANCELLED: woken(socket); break;
    default: break;
    }
    return 0;
}

static void socket_free(tstop_socket *socket) {
    tstop_text_release(&socket->incoming);
    tstop_text_release(&socket->outgoing);
    tstop_monitor_destroy(&socket->monitor);
    free(socket);
}

static void release(tstop_socket *socket) {
    socket->handlers.release(socket->handlers.state);
    socket_free(socket);
}

static void *serve(void *argument) {
    tstop_socket *socket = argument;
    struct lws_context *context = socket->context;
    schedule(socket, &socket->dial_timer, dial, 0);
    schedule(socket, &socket->tick_timer, tick, tick_period);
    while (!socket->is_closing && lws_service(context, 0) >= 0) {
    }
    socket->is_closing = true;
    lws_sul_cancel(&socket->dial_timer);
    lws_sul_cancel(&socket->tick_timer);

    tstop_lock(&socket->monitor);
    socket->context = NULL;
    tstop_unlock(&socket->monitor);
    lws_context_destroy(context);

    tstop_lock(&socket->monitor);
    socket->has_ended = true;
    bool is_abandoned = socket->is_abandoned;
    tstop_notify(&socket->monitor);
    tstop_unlock(&socket->monitor);
    if (is_abandoned) release(socket);
    return NULL;
}

static void silence_library(void) {
    lws_set_log_level(0, NULL);
}

static tstop_status create_context(tstop_socket *socket, tstop_error *err) {
    static const struct lws_protocols protocols[] = {
        {.name = TSTOP_WIRE_SUBPROTOCOL, .callback = on_event, .rx_buffer_size = BUFFER_SIZE}, {0}};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, silence_library); /* It cannot fail. */
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .user = socket,
        /* Keep the group and the user. Their types differ between the library's releases. */
        .gid = (__typeof__(info.gid))-1,
        .uid = (__typeof__(info.uid))-1,
        .options = socket->address->is_secure ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0,
        .http_proxy_address = socket->address->proxy,
        .http_proxy_port = *socket->address->proxy ? DEFAULT_PROXY_PORT : 0,
        .timeout_secs = DIAL_TIMEOUT,
        .fd_limit_per_thread = MAX_FILES,
        .pt_serv_buf_size = BUFFER_SIZE,
    };
    /* Creating a context makes the whole process ignore SIGPIPE. The job keeps what it had; our thread blocks
     * the signal instead. */
    struct sigaction saved;
    if (sigaction(SIGPIPE, NULL, &saved) != 0)
        return tstop_fail_errno(err, errno, "cannot read SIGPIPE's action");
    socket->context = lws_create_context(&info);
    (void)sigaction(SIGPIPE, &saved, NULL); /* It takes back what it just gave. */
    return socket->context ? TSTOP_OK : tstop_fail(err, TSTOP_IO, "libwebsockets could not start");
}

tstop_status tstop_socket_open(const tstop_address *address, const char *token,
                               tstop_socket_handlers handlers, tstop_socket **out, tstop_error *err) {
    tstop_socket *socket = malloc(sizeof *socket);
    if (!socket) return tstop_fail_no_memory(err);
    *socket = (tstop_socket){.address = address, .token = token, .handlers = handlers, .delay = first_delay};
    tstop_status status = tstop_monitor_init(&socket->monitor, err);
    if (status != TSTOP_OK) {
        free(socket);
        return status;
    }
    status = create_context(socket, err);
    if (status == TSTOP_OK)
        status = tstop_thread_start(&socket->thread, "trainstop-link", serve, socket, err);
    if (status == TSTOP_OK) {
        *out = socket;
        return TSTOP_OK;
    }
    if (socket->context) lws_context_destroy(socket->context);
    socket_free(socket);
    return status;
}

void tstop_socket_wake(tstop_socket *socket) {
    tstop_lock(&socket->monitor);
    if (socket->context) lws_cancel_service(socket->context);
    tstop_unlock(&socket->monitor);
}

void tstop_socket_hurry(tstop_socket *socket) {
    socket->is_hurried = true;
    tstop_socket_wake(socket);
}

void tstop_socket_close(tstop_socket *socket, double deadline) {
    pthread_t thread = socket->thread;
    socket->is_closing = true;
    tstop_socket_wake(socket);
    tstop_lock(&socket->monitor);
    while (!socket->has_ended && tstop_wait(&socket->monitor, deadline)) {
    }
    bool is_abandoned = socket->is_abandoned = !socket->has_ended;
    tstop_unlock(&socket->monitor);
    if (is_abandoned) {
        (void)pthread_detach(thread); /* It fails only for a thread that cannot be joined. */
        return;
    }
    tstop_thread_join(thread);
    release(socket);
}
