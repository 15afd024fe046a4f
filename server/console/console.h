/* Runs one console line on a session. The commands are described in protocol/commands/, and each has one
 * file in server/commands/. */
#ifndef SERVER_CONSOLE_CONSOLE_H
#define SERVER_CONSOLE_CONSOLE_H

#include <stdbool.h>

#include <jansson.h>
#include <trainstop/error.h>

struct tstop_session;

/* Takes over `result`, which is {"text", "data", "rich"}. After a failure it is NULL, and `err` says why. */
typedef void tstop_console_done(void *state, json_t *result, const tstop_error *err);

/* Call it on a worker. `done` is called exactly once: before this returns, or, if `wait` is set and the
 * command resumed the job, on a worker when the job next stops or ends. The console keeps its own reference
 * to the session until then, and does not keep `line`. */
void tstop_console_run(struct tstop_session *session, const char *line, bool wait, tstop_console_done *done,
                       void *state);

#endif
