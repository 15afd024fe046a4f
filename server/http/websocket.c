/* Websockets: the upgrade, and whole messages to and from fragments. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "server/http/connection.h"

enum { PATH_SIZE = 64, REASON_SIZE = 120 };

static const tstop_http_endpoint *requested_endpoint(struct lws *socket) {
    char path[PATH_SIZE];
    if (lws_hdr_copy(socket, path, sizeof path, WSI_TOKEN_GET_URI) <= 0) return NULL;
    return tstop_http_find_endpoint(tstop_http_of(socket), path);
}

static tstop_refusal check_upgrade(struct lws *socket) {
    tstop_refusal refusal = tstop_check_host_and_origin(socket);
    if (refusal.code) return refusal;
    if (!requested_endpoint(socket))
        return (tstop_refusal){HTTP_STATUS_NOT_FOUND, TSTOP_NOT_FOUND,
                               "there is no websocket at this path. Clients use /api, and probes /probe"};
    return tstop_check_token(socket, true);
}

int tstop_websocket_confirm(struct lws *socket, char *upgrade) {
    if (strcasecmp(upgrade, "h2c") == 0) {
        /* Some clients offer HTTP/2 with every request. libwebsockets has no way to decline and still serve
         * the request, but it reads this header again after we return. */
        upgrade[0] = '\0';
        return 0;
    }
    if (strcasecmp(upgrade, "websocket") != 0) return -1; /* libwebsockets has answered already */
    tstop_refusal refusal = check_upgrade(socket);
    if (!refusal.code) return 0;
    (void)tstop_respond_refusal(socket, refusal);
    return -1;
}

/* This check is the one that every way to a websocket passes. The one above can still say why it refuses. */
int tstop_websocket_admit(struct lws *socket) {
    return check_upgrade(socket).code ? -1 : 0;
}

int tstop_websocket_open(struct lws *socket) {
    const tstop_http_endpoint *endpoint = requested_endpoint(socket);
    return endpoint && tstop_connection_open(socket, endpoint, true) ? 0 : -1;
}

int tstop_websocket_receive(tstop_connection *connection, const void *bytes, size_t length) {
    struct lws *socket = connection->socket;
    lws_validity_confirmed(socket); /* its pong may be stuck behind its data */
    if (length > connection->endpoint->message_limit - connection->incoming.length) {
        connection->is_too_large = true;
        tstop_text_release(&connection->incoming);
    }
    if (length && !connection->is_too_large) tstop_text_append_bytes(&connection->incoming, bytes, length);
    if (!lws_is_final_fragment(socket)) return 0;
    if (connection->is_too_large) {
        tstop_peer_close(connection->peer);
        return 0;
    }
    if (!tstop_mailbox_deliver(connection->peer, &connection->incoming)) return -1;
    return tstop_mailbox_peek(connection->peer).is_full ? lws_rx_flow_control(socket, 0) : 0;
}

static int say_goodbye(const tstop_connection *connection) {
    char reason[REASON_SIZE] = "";
    enum lws_close_status status = LWS_CLOSE_STATUS_NORMAL;
    if (connection->is_too_large) {
        status = LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE;
        (void)snprintf(reason, sizeof reason, "a message may have %zu bytes at most",
                       connection->endpoint->message_limit);
    } else if (atomic_load(&tstop_http_of(connection->socket)->is_stopping)) {
        status = LWS_CLOSE_STATUS_GOINGAWAY;
        (void)snprintf(reason, sizeof reason, "the server is shutting down");
    }
    lws_close_reason(connection->socket, status, (unsigned char *)reason, strlen(reason));
    return -1;
}

int tstop_websocket_write(tstop_connection *connection) {
    struct lws *socket = connection->socket;
    tstop_mailbox_state state = tstop_mailbox_peek(connection->peer);
    if (!state.has_output) return state.is_closing ? say_goodbye(connection) : 0;

    unsigned char *bytes = tstop_http_of(socket)->scratch + LWS_PRE;
    int kind = connection->endpoint->is_json ? LWS_WRITE_TEXT : LWS_WRITE_BINARY;
    tstop_piece piece;
    for (int i = 0; i < TSTOP_HTTP_PIECES_PER_TURN && !lws_send_pipe_choked(socket); i++) {
        if (!tstop_mailbox_take(connection->peer, bytes, TSTOP_HTTP_PIECE, &piece)) break;
        int flags = lws_write_ws_flags(kind, piece.offset == 0, piece.offset + piece.length == piece.total);
        if (lws_write(socket, bytes, piece.length, (enum lws_write_protocol)flags) < 0) return -1;
    }
    (void)lws_callback_on_writable(socket);
    return 0;
}
