/* A client of the JSON API, over HTTP. Several requests can be under way at once, and they advance while
 * cli_client_poll runs. For the main thread only. */
#ifndef CLI_CLIENT_CLIENT_H
#define CLI_CLIENT_CLIENT_H

#include <jansson.h>
#include <stdbool.h>

#include <trainstop/error.h>

typedef struct cli_client cli_client;
typedef struct cli_request cli_request;

enum { CLI_POLL_MOST_FILES = 4 };

/* Copies its arguments, and does not connect yet. Proxy variables are obeyed, except for loopback. */
TSTOP_MUST_USE tstop_status cli_client_open(const char *url, const char *token, cli_client **out,
                                            tstop_error *err);
/* Free its requests first. Accepts NULL. */
void cli_client_close(cli_client *client);
/* Returns when a request has moved, one of `files` can be read, a signal has come, or `seconds` have passed.
 * Negative descriptors are passed over. */
void cli_client_poll(cli_client *client, const int *files, size_t count, double seconds);

/* Takes the reference to `params`, of which NULL means that memory ran out. */
TSTOP_MUST_USE tstop_status cli_request_call(cli_client *client, const char *method, json_t *params,
                                             cli_request **out, tstop_error *err);
/* Streams the server's `path` into `file`. It borrows `name`, which is for messages. */
TSTOP_MUST_USE tstop_status cli_request_download(cli_client *client, const char *path, int file,
                                                 const char *name, cli_request **out, tstop_error *err);
bool cli_request_is_done(const cli_request *request);
/* Whether it is done because the server could not be reached, or went away. It may have been applied. */
bool cli_request_was_cut(const cli_request *request);
/* Of a request that is done. The caller releases `*result`, which is NULL for a failure or a download. */
TSTOP_MUST_USE tstop_status cli_request_outcome(const cli_request *request, json_t **result,
                                                tstop_error *err);
/* Abandons it if it is under way. Accepts NULL. */
void cli_request_free(cli_request *request);

/* A call from start to end, for answers that come within a minute. */
TSTOP_MUST_USE tstop_status cli_call(cli_client *client, const char *method, json_t *params, json_t **result,
                                     tstop_error *err);

/* A string member of an answer, or "". */
const char *cli_field(const json_t *object, const char *name);
bool cli_field_is(const json_t *object, const char *name, const char *value);

#endif
