/* Runs one console line on a session. The commands are described in protocol/commands/, and each has one
 * file in server/commands/. */
#ifndef SERVER_CONSOLE_CONSOLE_H
#define SERVER_CONSOLE_CONSOLE_H

#include <stdbool.h>
#include <stdint.h>

#include <jansson.h>
#include <trainstop/error.h>

struct tstop_retry;
struct tstop_session;

enum { TSTOP_CLIENT_SIZE = 64 * 4 + 1 }; /* in UTF-8, the 64 characters that session.command allows */

typedef struct {
    const char *line;
    char client[TSTOP_CLIENT_SIZE]; /* who sent it, or "" */
    bool wait;                      /* a command that pauses or resumes the job answers at its next stop */
    bool passive;                   /* a command that would change the job is refused */
    uint64_t if_stop;               /* unless it is 0, the line is refused if the job is not at this stop */
    struct tstop_retry *retry;      /* unless it is NULL, it is recorded before a command changes the job */
} tstop_console_request;

/* Takes over `result`, which is {"text", "data", "rich"}. After a failure it is NULL, and `err` says why. */
typedef void tstop_console_done(void *state, json_t *result, const tstop_error *err);

/* Call it on a worker. `done` is called exactly once: before this returns, or later on a worker. A command
 * waits for a job that is starting, and, if `wait` is set and it resumed the job, for the next stop or the
 * end. The console keeps its own reference to the session until then, and does not keep `request`. */
void tstop_console_run(struct tstop_session *session, const tstop_console_request *request,
                       tstop_console_done *done, void *state);
/* Answers a retry of a command that came before a restart, with where the job stands. It calls `done` before
 * it returns. */
void tstop_console_answer_retry(struct tstop_session *session, tstop_console_done *done, void *state);

#endif
