/* Applies a command once, however often it is sent under one request id. A session remembers the answers of
 * its latest such commands, in memory. Those that change the job are also in the store, for a server that
 * restarts. Any thread may call these. */
#ifndef SERVER_SESSIONS_RETRIES_H
#define SERVER_SESSIONS_RETRIES_H

#include "server/rpc/call.h"
#include "server/sessions/session.h"

typedef struct tstop_retry tstop_retry;

/* If this succeeds it sees to the answer of `call`. For an id that is not in memory it sets `*first`, and the
 * caller must run the line, unless tstop_retry_was_recorded, and pass the outcome to tstop_retry_done.
 * Otherwise `*first` is NULL, and the answer is the first's. It reads the disk. */
TSTOP_MUST_USE tstop_status tstop_retry_begin(tstop_session *session, const json_t *request_id,
                                              const char *line, tstop_rpc_call *call, tstop_retry **first,
                                              tstop_error *err);
/* Whether an earlier server took the command up, so that it must not run again. */
bool tstop_retry_was_recorded(const tstop_retry *first);
/* Call it before the job is told. It blocks until the id is on the disk, or the disk has refused it. */
void tstop_retry_record(tstop_retry *first);
/* A tstop_console_done, whose state is the tstop_retry. */
void tstop_retry_done(void *state, json_t *result, const tstop_error *err);

#endif
