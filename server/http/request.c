/* Plain HTTP: a GET of one of the web UI's files or of a download, or a POST of one message to an endpoint.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "server/http/connection.h"
#include "webui/assets.h"

enum { LENGTH_DIGITS = 18, LINGER_SECONDS = 5, ASSET_HEADER_BYTES = 256 };

static const double SPIN_SECONDS = 1;
static const char NO_STORE[] = "Cache-Control: no-store\r\n";

static bool has_header(struct lws *socket, enum lws_token_indexes header) {
    return lws_hdr_total_length(socket, header) > 0;
}

/* Returns -1 unless Content-Length holds a number. */
static long long announced_length(struct lws *socket) {
    char digits[LENGTH_DIGITS + 1];
    if (lws_hdr_copy(socket, digits, sizeof digits, WSI_TOKEN_HTTP_CONTENT_LENGTH) <= 0) return -1;
    return digits[strspn(digits, "0123456789")] ? -1 : strtoll(digits, NULL, 10);
}

/* Closing with a body unread would reset the connection, and the client might never see why. So we only stop
 * writing, and the body is read and skipped. */
static int refuse(struct lws *socket, tstop_refusal refusal) {
    if (tstop_respond_refusal(socket, refusal) != 0) return -1;
    bool has_body = announced_length(socket) > 0 || (has_header(socket, WSI_TOKEN_POST_URI) &&
                                                     has_header(socket, WSI_TOKEN_HTTP_TRANSFER_ENCODING));
    return has_body ? shutdown(lws_get_socket_fd(socket), SHUT_WR) : -1;
}

static tstop_refusal check_get_or_head(struct lws *socket) {
    if (has_header(socket, WSI_TOKEN_GET_URI) || has_header(socket, WSI_TOKEN_HEAD_URI))
        return (tstop_refusal){0};
    return (tstop_refusal){HTTP_STATUS_METHOD_NOT_ALLOWED, TSTOP_INVALID,
                           "this path takes only GET. Send calls to /api"};
}

static int begin_download(struct lws *socket, const char *path) {
    tstop_refusal refusal = check_get_or_head(socket);
    if (!refusal.code) refusal = tstop_check_token(socket, false);
    if (!refusal.code && announced_length(socket) > 0)
        refusal = (tstop_refusal){HTTP_STATUS_BAD_REQUEST, TSTOP_INVALID, "a GET takes no body"};
    if (refusal.code) return refuse(socket, refusal);
    return tstop_download_begin(socket, path, has_header(socket, WSI_TOKEN_GET_URI));
}

/* Whether Accept-Encoding lists gzip, with a weight above 0. The plain file is always a right answer. */
static bool accepts_gzip(struct lws *socket) {
    char list[ASSET_HEADER_BYTES], *rest = NULL;
    if (lws_hdr_copy(socket, list, sizeof list, WSI_TOKEN_HTTP_ACCEPT_ENCODING) <= 0) return false;
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        item += strspn(item, " \t");
        if (strcspn(item, "; \t") != strlen("gzip") || strncasecmp(item, "gzip", strlen("gzip")) != 0)
            continue;
        const char *weight = strchr(item, '=');
        return !weight || strpbrk(weight, "123456789") != NULL;
    }
    return false;
}

static int serve_asset(struct lws *socket, const char *path) {
    const tstop_asset *asset = tstop_asset_find(strcmp(path, "/") == 0 ? "index.html" : path + 1);
    if (!asset)
        return refuse(socket,
                      (tstop_refusal){HTTP_STATUS_NOT_FOUND, TSTOP_NOT_FOUND,
                                      "there is nothing at this path. The page is at /, the API at /api"});
    bool is_get = has_header(socket, WSI_TOKEN_GET_URI);
    tstop_refusal refusal = check_get_or_head(socket);
    if (refusal.code) return refuse(socket, refusal);
    bool is_named_by_hash = strncmp(asset->path, "assets/", strlen("assets/")) == 0;
    bool is_gzipped = accepts_gzip(socket);
    size_t size = is_gzipped ? asset->gzipped_size : asset->size;
    char headers[ASSET_HEADER_BYTES];
    (void)snprintf(headers, sizeof headers, "Cache-Control: %s\r\nVary: Accept-Encoding\r\n%s",
                   is_named_by_hash ? "max-age=31536000, immutable" : "no-cache",
                   is_gzipped ? "Content-Encoding: gzip\r\n" : "");
    if (tstop_respond_head(socket, HTTP_STATUS_OK, asset->content_type, size, headers) == 0 && is_get)
        (void)tstop_respond_bytes(socket, is_gzipped ? asset->gzipped : asset->bytes, size);
    return -1;
}

static int begin_post(struct lws *socket, const tstop_http_endpoint *endpoint) {
    if (!endpoint->is_json)
        return refuse(socket, (tstop_refusal){HTTP_STATUS_BAD_REQUEST, TSTOP_INVALID,
                                              "this path takes only a websocket"});
    if (!has_header(socket, WSI_TOKEN_POST_URI))
        return refuse(socket, (tstop_refusal){HTTP_STATUS_METHOD_NOT_ALLOWED, TSTOP_INVALID,
                                              "this path takes a POST or a websocket"});
    tstop_refusal refusal = tstop_check_token(socket, false);
    if (refusal.code) return refuse(socket, refusal);
    long long length = announced_length(socket);
    if (length < 0 || has_header(socket, WSI_TOKEN_HTTP_TRANSFER_ENCODING))
        return refuse(socket, (tstop_refusal){HTTP_STATUS_LENGTH_REQUIRED, TSTOP_INVALID,
                                              "send the body with a Content-Length, and not in chunks"});
    if ((unsigned long long)length > endpoint->message_limit) {
        tstop_error err;
        tstop_error_set(&err, TSTOP_LIMIT, "the body has %lld bytes, and the limit is %zu", length,
                        endpoint->message_limit);
        return refuse(socket, (tstop_refusal){HTTP_STATUS_REQ_ENTITY_TOO_LARGE, err.status, err.message});
    }
    if (!tstop_connection_open(socket, endpoint, false)) return -1;
    static const char go_on[] = "HTTP/1.1 100 Continue\r\n\r\n";
    return has_header(socket, WSI_TOKEN_HTTP_EXPECT) ? tstop_respond_bytes(socket, go_on, strlen(go_on)) : 0;
}

int tstop_request_begin(struct lws *socket, const char *path) {
    if (lws_get_opaque_user_data(socket)) return -1;
    tstop_refusal refusal = tstop_check_host_and_origin(socket);
    if (refusal.code) return refuse(socket, refusal);
    const char *prefix = tstop_http_of(socket)->downloads.path;
    if (prefix && strncmp(path, prefix, strlen(prefix)) == 0)
        return begin_download(socket, path + strlen(prefix));
    const tstop_http_endpoint *endpoint = tstop_http_find_endpoint(tstop_http_of(socket), path);
    return endpoint ? begin_post(socket, endpoint) : serve_asset(socket, path);
}

int tstop_request_receive(tstop_connection *connection, const void *bytes, size_t length) {
    if (length) tstop_text_append_bytes(&connection->incoming, bytes, length);
    return connection->incoming.length > connection->endpoint->message_limit ? -1 : 0;
}

/* Bytes after a body make libwebsockets call this again on every turn of the loop, and nothing stops that but
 * closing. The first call gets a moment to be answered. */
static int bear_pipelining(tstop_connection *connection) {
    double now = tstop_clock_now();
    if (connection->pipelined_at == 0) connection->pipelined_at = now;
    if (now - connection->pipelined_at < SPIN_SECONDS) return 0;
    if (!connection->has_answered)
        (void)tstop_respond_refusal(
            connection->socket,
            (tstop_refusal){HTTP_STATUS_BAD_REQUEST, TSTOP_INVALID,
                            "more bytes came after the body. Send one POST on a connection"});
    return -1;
}

int tstop_request_complete(tstop_connection *connection) {
    if (connection->has_body) return bear_pipelining(connection);
    connection->has_body = true;
    lws_set_timeout(connection->socket, NO_PENDING_TIMEOUT, 0);
    lws_set_timer_usecs(connection->socket, LINGER_SECONDS * LWS_US_PER_SEC);
    return tstop_mailbox_deliver(connection->peer, &connection->incoming) ? 0 : -1;
}

/* libwebsockets closes a connection that has kept its headers for six minutes, and a wait may be longer. */
int tstop_request_linger(tstop_connection *connection) {
    (void)lws_http_headers_detach(connection->socket);
    return 0;
}

static int answer_without_message(tstop_connection *connection) {
    if (atomic_load(&tstop_http_of(connection->socket)->is_stopping))
        (void)tstop_respond_refusal(connection->socket,
                                    (tstop_refusal){HTTP_STATUS_SERVICE_UNAVAILABLE, TSTOP_UNAVAILABLE,
                                                    "the server is shutting down"});
    else
        (void)tstop_respond_head(connection->socket, HTTP_STATUS_NO_CONTENT, NULL, 0, NO_STORE);
    return -1;
}

int tstop_request_write(tstop_connection *connection) {
    struct lws *socket = connection->socket;
    if (connection->endpoint == &tstop_http_of(socket)->downloads) return tstop_download_write(connection);
    tstop_mailbox_state state = tstop_mailbox_peek(connection->peer);
    if (!state.has_output && connection->has_answered) return -1;
    if (!state.has_output) return state.is_closing ? answer_without_message(connection) : 0;

    unsigned char *bytes = tstop_http_of(socket)->scratch + LWS_PRE;
    tstop_piece piece;
    for (int i = 0; i < TSTOP_HTTP_PIECES_PER_TURN && !lws_send_pipe_choked(socket); i++) {
        /* The head goes through the same buffer, so the first piece is empty and only tells the length. */
        if (!tstop_mailbox_take(connection->peer, bytes, connection->has_answered ? TSTOP_HTTP_PIECE : 0,
                                &piece))
            break;
        if (connection->has_answered
                ? lws_write(socket, bytes, piece.length, LWS_WRITE_HTTP) < 0
                : tstop_respond_head(socket, HTTP_STATUS_OK, "application/json", piece.total, NO_STORE) != 0)
            return -1;
        connection->has_answered = true;
    }
    lws_set_timeout(socket, PENDING_TIMEOUT_HTTP_CONTENT, TSTOP_HTTP_STALL_SECONDS);
    (void)lws_callback_on_writable(socket);
    return 0;
}
