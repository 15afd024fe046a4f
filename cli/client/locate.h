/* Which server and which session a person means. */
#ifndef CLI_CLIENT_LOCATE_H
#define CLI_CLIENT_LOCATE_H

#include "base/arena.h"
#include "client/client.h"

typedef struct {
    const char *url, *token;
    const char *session; /* the one that a link names, or NULL */
} cli_whereabouts;

/* Whether the word is meant as a URL, and not as a session. */
bool cli_is_url(const char *word);

/* From `link` if it is not NULL, else from `data_dir` if that is not, else from the environment, else from
 * the usual data folder. The strings live in `arena`. */
TSTOP_MUST_USE tstop_status cli_locate_server(const char *link, const char *data_dir, tstop_arena *arena,
                                              cli_whereabouts *out, tstop_error *err);

/* `wanted` is an id, a name or the start of either, or NULL for any. Of several sessions it takes the most
 * pressing, if one stands out; else it logs them and fails. The caller releases `*session`. */
TSTOP_MUST_USE tstop_status cli_locate_session(cli_client *client, const char *wanted, json_t **session,
                                               tstop_error *err);

#endif
