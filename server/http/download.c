/* A GET of a file. Workers read it and the loop sends it. Each piece that has left makes the loop deliver an
 * empty message, which asks for one more, so a slow client holds no thread and only a few pieces. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checked.h"
#include "server/http/connection.h"

enum { PIECE_BYTES = 4 * TSTOP_HTTP_PIECE, PIECES_AHEAD = 2 };

/* The first message is one of these, and then the path. */
enum { WANTS_HEAD = 'H', WANTS_ALL = 'G' };

typedef struct {
    const tstop_http_files *files;
    tstop_peer *peer;
    tstop_http_file file; /* its fd is -1 until it is open */
    size_t unread;
    char piece[PIECE_BYTES];
} download;

void tstop_http_append_escaped(tstop_text *out, const char *text) {
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        tstop_text_format(out, (isascii(*byte) && isalnum(*byte)) || strchr("-._~", *byte) ? "%c" : "%%%02X",
                          *byte);
}

static void *begin(void *files, tstop_peer *peer) {
    download *state = calloc(1, sizeof *state);
    if (!state) return NULL;
    state->files = files;
    state->peer = peer;
    state->file.fd = -1;
    return state;
}

/* If anything fails the connection ends early, which the client sees from Content-Length. */
static void send_piece(download *state) {
    size_t wanted = tstop_size_min(state->unread, PIECE_BYTES);
    ssize_t length = wanted > 0 ? read(state->file.fd, state->piece, wanted) : 0;
    tstop_error err;
    if (length > 0 && tstop_peer_send(state->peer, state->piece, (size_t)length, &err) == TSTOP_OK)
        state->unread -= (size_t)length;
    else
        tstop_peer_close(state->peer);
}

static tstop_status open_file(download *state, const char *path, tstop_text *head, tstop_error *err) {
    TSTOP_TRY(state->files->open(state->files->context, path, &state->file, err));
    struct stat info;
    if (fstat(state->file.fd, &info) != 0)
        return tstop_fail_errno(err, errno, "cannot read %s", state->file.name);
    tstop_text headers = {0};
    tstop_text_append(&headers,
                      "Cache-Control: no-store\r\nContent-Disposition: attachment; filename*=UTF-8''");
    tstop_http_append_escaped(&headers, state->file.name);
    tstop_text_append(&headers, "\r\n");
    tstop_status status = tstop_text_status(&headers, err);
    if (status == TSTOP_OK) {
        state->unread = (size_t)info.st_size;
        tstop_response_head(head, HTTP_STATUS_OK, "application/octet-stream", state->unread, headers.bytes);
    }
    tstop_text_release(&headers);
    return status;
}

static void answer(download *state, bool wants_body, const char *path) {
    tstop_text response = {0};
    tstop_error err;
    tstop_status status = open_file(state, path, &response, &err);
    if (status != TSTOP_OK) {
        int code = status == TSTOP_NOT_FOUND ? HTTP_STATUS_NOT_FOUND : HTTP_STATUS_SERVICE_UNAVAILABLE;
        tstop_response_refusal(&response, (tstop_refusal){code, status, err.message}, "");
    }
    if (response.failed || tstop_peer_send(state->peer, response.bytes, response.length, &err) != TSTOP_OK ||
        !wants_body)
        state->unread = 0;
    tstop_text_release(&response);
    for (int i = 0; i < PIECES_AHEAD; i++) send_piece(state);
}

static void hear(void *state, const unsigned char *message, size_t length) {
    if (length == 0)
        send_piece(state);
    else
        answer(state, message[0] == WANTS_ALL, (const char *)message + 1);
}

static void end(void *context) {
    download *state = context;
    if (state->file.fd >= 0) (void)close(state->file.fd);
    free(state);
}

const tstop_peer_handlers tstop_download_handlers = {.opened = begin, .message = hear, .closed = end};

int tstop_download_begin(struct lws *socket, const char *path, bool wants_body) {
    tstop_connection *connection = tstop_connection_open(socket, &tstop_http_of(socket)->downloads, false);
    if (!connection) return -1;
    tstop_text_format(&connection->incoming, "%c%s", wants_body ? WANTS_ALL : WANTS_HEAD, path);
    return tstop_request_complete(connection);
}

int tstop_download_write(tstop_connection *connection) {
    struct lws *socket = connection->socket;
    tstop_mailbox_state state = tstop_mailbox_peek(connection->peer);
    if (!state.has_output) return state.is_closing ? -1 : 0;

    unsigned char *bytes = tstop_http_of(socket)->scratch + LWS_PRE;
    tstop_piece piece;
    for (int i = 0; i < TSTOP_HTTP_PIECES_PER_TURN && !lws_send_pipe_choked(socket) &&
                    tstop_mailbox_take(connection->peer, bytes, TSTOP_HTTP_PIECE, &piece);
         i++) {
        connection->has_answered = true;
        if (lws_write(socket, bytes, piece.length, LWS_WRITE_HTTP) < 0) return -1;
        bool is_last = piece.offset + piece.length == piece.total;
        if (is_last && !tstop_mailbox_deliver(connection->peer, &(tstop_text){0})) return -1;
    }
    lws_set_timeout(socket, PENDING_TIMEOUT_HTTP_CONTENT, TSTOP_HTTP_STALL_SECONDS);
    (void)lws_callback_on_writable(socket);
    return 0;
}
