/* HTTP and websockets on loopback: the web UI's files, and endpoints and downloads behind the token. One
 * thread runs the event loop, which only moves bytes. Everything else happens on the endpoints' workers. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include <limits.h>

#include "base/text.h"
#include "server/http/peer.h"
#include "server/rpc/workers.h"

typedef struct tstop_http tstop_http;

typedef struct {
    const char *path;        /* "/api" */
    const char *subprotocol; /* that a websocket may ask for */
    bool is_json;            /* its frames are text, and it also takes one message as a POST */
    size_t message_limit;    /* in bytes */
    const tstop_peer_handlers *handlers;
    void *context;
    tstop_workers *workers;
} tstop_http_endpoint;

typedef struct {
    int fd;
    char name[NAME_MAX + 1]; /* that a browser saves it under */
} tstop_http_file;

/* Runs on a worker. `path` comes from the client. After a success the caller closes the file. */
typedef tstop_status tstop_http_file_opener(void *context, const char *path, tstop_http_file *out,
                                            tstop_error *err);

/* The files that a GET may download. */
typedef struct {
    const char *prefix; /* "/exports/"; `open` is given what follows it */
    tstop_http_file_opener *open;
    void *context;
    tstop_workers *workers;
} tstop_http_files;

/* Appends `text` percent-encoded, to be one part of a URL's path. */
void tstop_http_append_escaped(tstop_text *out, const char *text);

/* Listens at 127.0.0.1 on `*port`, or on any port for 0, and sets `*port`. The caller closes `*listener`.
 * Fails with TSTOP_UNAVAILABLE if the port is taken. */
TSTOP_MUST_USE tstop_status tstop_http_listen(int *port, int *listener, tstop_error *err);

/* Serves the connections that come to `listener`. It borrows all its arguments until it is stopped. `files`
 * may be NULL. */
TSTOP_MUST_USE tstop_status tstop_http_start(int listener, const char *token,
                                             const tstop_http_endpoint *endpoints, size_t endpoint_count,
                                             tstop_http_files *files, tstop_http **out, tstop_error *err);
/* Gives queued messages a second to leave, closes every connection and frees it. The endpoints' `closed`
 * calls have then been posted. Accepts NULL. */
void tstop_http_stop(tstop_http *http);

#endif
