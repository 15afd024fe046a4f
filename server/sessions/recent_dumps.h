/* Keeps the large dumps that were read last open for a few seconds. A page asks for many tiles and rows of
 * one stop, and to parse its graph for each costs more than all the rest. Any thread may use it. */
#ifndef SERVER_SESSIONS_RECENT_DUMPS_H
#define SERVER_SESSIONS_RECENT_DUMPS_H

#include "server/rpc/workers.h"
#include "server/sessions/session.h"

typedef struct tstop_recent_dumps tstop_recent_dumps;

TSTOP_MUST_USE tstop_status tstop_recent_dumps_new(tstop_workers *workers, tstop_recent_dumps **out,
                                                   tstop_error *err);
/* Call it after the workers have ended. Accepts NULL. */
void tstop_recent_dumps_free(tstop_recent_dumps *recent);
/* As tstop_capture_open. A file that has changed is read again. */
TSTOP_MUST_USE tstop_status tstop_recent_dumps_open(tstop_recent_dumps *recent, const char *path,
                                                    tstop_capture **out, tstop_error *err);

#endif
