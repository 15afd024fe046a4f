/* A server inside this process, on any port of loopback, with a data folder that goes when it does. */
#ifndef CLI_ATTEND_PRIVATE_SERVER_H
#define CLI_ATTEND_PRIVATE_SERVER_H

#include "server/folder.h"
#include "server/server.h"

typedef struct {
    tstop_server *server;
    tstop_identity identity;
    char *folder;
} cli_private_server;

/* `private` starts zeroed. Stop it after a failure too. */
TSTOP_MUST_USE tstop_status cli_private_server_start(cli_private_server *private, tstop_error *err);
void cli_private_server_stop(cli_private_server *private);

#endif
