/* The server as a whole: what it is made of, and its start and end. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include <stddef.h>
#include <stdint.h>

#include <trainstop/error.h>

enum { TSTOP_DEFAULT_PORT = 7007, TSTOP_PORT_ANY = 0, TSTOP_PORT_USUAL = -1 };
#define TSTOP_DEFAULT_DUMP_QUOTA (UINT64_C(4) << 30)

typedef enum { TSTOP_WEBHOOK_BY_URL, TSTOP_WEBHOOK_JSON, TSTOP_WEBHOOK_SLACK } tstop_webhook_form;

typedef struct {
    const char *url; /* NULL or empty for none */
    tstop_webhook_form form;
    double timeout;       /* of one try, in seconds; 0 for the default */
    const char *link_url; /* where people reach the page; NULL for the server's own URL */
} tstop_webhook_options;

typedef struct {
    int port;             /* TSTOP_PORT_USUAL: the folder's last port, else 7007 or the next free one */
    const char *data_dir; /* NULL for the default */
    const char *const *allow_dirs; /* further folders where specs and data may lie */
    size_t allow_dir_count;
    uint64_t export_quota; /* in bytes, or 0 for the default */
    uint64_t dump_quota;   /* the bytes that kept stops may take; 0 keeps none */
    tstop_webhook_options webhook;
} tstop_server_options;

/* Every handler gets this. Nothing in it changes while the server runs, so any thread may read it. */
typedef struct tstop_server {
    const char *data_dir;          /* absolute; it exists, and no other server uses it */
    const char *const *allow_dirs; /* those of the options, as real paths */
    size_t allow_dir_count;
    const char *url; /* "http://127.0.0.1:7007" */
    const char *token;
    struct tstop_workers *workers;
    struct tstop_registry *registry;
    struct tstop_exports *exports;
    struct tstop_rpc *rpc;
} tstop_server;

/* Returns once it listens and has written server.json. `*out` is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_server_start(const tstop_server_options *options, tstop_server **out,
                                               tstop_error *err);
/* Ends the hosted jobs, answers the calls that wait, closes every connection and frees it. Accepts NULL. */
void tstop_server_stop(tstop_server *server);

#endif
