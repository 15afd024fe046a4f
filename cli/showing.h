/* What demo and open share: one session, on the server of the data folder or else on a new one. */
#ifndef CLI_SHOWING_H
#define CLI_SHOWING_H

#include "client/client.h"
#include "serving.h"

typedef struct {
    const char *path;           /* what the session is made from */
    const char *allowed_folder; /* which a new server may read: whoever names a path allows it */
    /* Makes the session, and returns once it is worth looking at. `is_ours` tells that this program is the
     * server. The caller releases `*session`, after a failure too. */
    tstop_status (*make)(cli_client *client, const char *path, bool is_ours, json_t **session,
                         tstop_error *err);
} cli_showing;

/* Prints the session's link. If that took a new server, it serves until it is asked to end. Returns the exit
 * status. */
int cli_show_session(const cli_server_flags *flags, const cli_showing *showing);

#endif
