/* A process that the server watches: its own child, or a child of an earlier run of the server. A thread
 * sleeps until the process exits, and then posts a task. A signal never reaches another process that has been
 * given the same pid. Calls on one tstop_process must not overlap. */
#ifndef SERVER_SESSIONS_PROCESS_H
#define SERVER_SESSIONS_PROCESS_H

#include <sys/types.h>

#include "server/rpc/workers.h"

typedef struct tstop_process tstop_process;

typedef struct {
    pid_t pid;
    char birth[64]; /* the boot and the clock tick at which it started; empty if it has gone */
} tstop_process_identity;

typedef struct {
    const char *const *arguments, *const *environment; /* each ends in NULL */
    const char *log_path;                              /* takes both outputs */
} tstop_process_options;

/* Runs this same program again, in a session and process group of its own. */
TSTOP_MUST_USE tstop_status tstop_process_spawn(const tstop_process_options *options, tstop_workers *workers,
                                                tstop_task *on_exit, tstop_process_identity *identity,
                                                tstop_process **out, tstop_error *err);
/* Fails with TSTOP_NOT_FOUND if the process has gone. */
TSTOP_MUST_USE tstop_status tstop_process_adopt(const tstop_process_identity *identity,
                                                tstop_workers *workers, tstop_task *on_exit,
                                                tstop_process **out, tstop_error *err);

void tstop_process_signal(tstop_process *process, int number);
bool tstop_process_has_exited(tstop_process *process);
/* Stops watching, and frees it. Returns the status as waitpid gives it, or -1 for a process that was adopted
 * or still runs. */
int tstop_process_reap(tstop_process *process);

#endif
