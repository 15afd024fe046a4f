/* Calls to the JSON API of a server on this machine. They block. */
#ifndef CLI_CLIENT_H
#define CLI_CLIENT_H

#include <jansson.h>

#include "server/folder.h"

/* Takes the reference to `params`. The caller releases `*result`, which is NULL after a failure. */
TSTOP_MUST_USE tstop_status cli_call(const tstop_identity *server, const char *method, json_t *params,
                                     json_t **result, tstop_error *err);

#endif
