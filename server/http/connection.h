/* What the files of the event loop share. Only the loop's thread uses it.
 *
 * A function that returns int is part of a libwebsockets callback: 0 goes on, and -1 closes the connection.
 */
#ifndef SERVER_HTTP_CONNECTION_H
#define SERVER_HTTP_CONNECTION_H

#include <libwebsockets.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "server/http/mailbox.h"

enum {
    TSTOP_HTTP_PIECE = 64 << 10, /* bytes in one read or write; more gains nothing */
    TSTOP_HTTP_PIECES_PER_TURN = 16,
    TSTOP_HTTP_STALL_SECONDS = 60, /* that a peer may neither read nor answer a ping */
};

/* A websocket, or a POST or download that was let in. */
typedef struct tstop_connection {
    LIST_ENTRY(tstop_connection) links;
    struct lws *socket;
    const tstop_http_endpoint *endpoint;
    tstop_peer *peer;
    tstop_text incoming; /* the message so far */
    bool is_too_large;   /* a websocket's message: the rest is skipped */
    bool has_body;       /* a POST's, whole */
    bool has_answered;   /* its reply has begun */
    double pipelined_at; /* when bytes came after its body, or 0 */
} tstop_connection;

struct tstop_http {
    const char *token;
    const tstop_http_endpoint *endpoints;
    size_t endpoint_count;
    tstop_http_endpoint downloads; /* its path is their prefix, or NULL if there are none */
    struct lws_protocols *protocols;
    struct lws_context *context;
    pthread_t thread;
    atomic_bool is_stopping;
    lws_sorted_usec_list_t farewell; /* ends the wait for last messages */
    bool is_out_of_time;
    LIST_HEAD(, tstop_connection) connections;
    unsigned char scratch[LWS_PRE + TSTOP_HTTP_PIECE];
};

/* Why a request is not served. A zero `code` means that it is. */
typedef struct {
    int code; /* HTTP's */
    tstop_status status;
    const char *message;
} tstop_refusal;

static inline tstop_http *tstop_http_of(struct lws *socket) {
    return lws_context_user(lws_get_context(socket));
}

/* loop.c. The connection becomes the socket's opaque user data. Returns NULL when memory runs out. */
tstop_connection *tstop_connection_open(struct lws *socket, const tstop_http_endpoint *endpoint,
                                        bool is_websocket);
const tstop_http_endpoint *tstop_http_find_endpoint(const tstop_http *http, const char *path);

/* listener.c */
lws_callback_function tstop_listener_callback;

/* access.c */
tstop_refusal tstop_check_host_and_origin(struct lws *socket);
tstop_refusal tstop_check_token(struct lws *socket, bool is_websocket);

/* response.c. The head ends with "Connection: close", and `headers` are whole lines. The first two only
 * append to a text, so any thread may call them. */
void tstop_response_head(tstop_text *out, int code, const char *content_type, size_t length,
                         const char *headers);
void tstop_response_refusal(tstop_text *out, tstop_refusal refusal, const char *headers);
int tstop_respond_head(struct lws *socket, int code, const char *content_type, size_t length,
                       const char *headers);
int tstop_respond_bytes(struct lws *socket, const void *bytes, size_t length);
int tstop_respond_refusal(struct lws *socket, tstop_refusal refusal);

/* request.c */
int tstop_request_begin(struct lws *socket, const char *path);
int tstop_request_receive(tstop_connection *connection, const void *bytes, size_t length);
int tstop_request_complete(tstop_connection *connection);
int tstop_request_linger(tstop_connection *connection);
int tstop_request_write(tstop_connection *connection);

/* download.c. The context of the handlers is the tstop_http_files. */
extern const tstop_peer_handlers tstop_download_handlers;
int tstop_download_begin(struct lws *socket, const char *path, bool wants_body);
int tstop_download_write(tstop_connection *connection);

/* websocket.c */
int tstop_websocket_confirm(struct lws *socket, char *upgrade);
int tstop_websocket_admit(struct lws *socket);
int tstop_websocket_open(struct lws *socket);
int tstop_websocket_receive(tstop_connection *connection, const void *bytes, size_t length);
int tstop_websocket_write(tstop_connection *connection);

#endif
