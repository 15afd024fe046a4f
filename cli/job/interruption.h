/* Ctrl-C and SIGTERM end a job between two runs, so that it saves its state and leaves no half-written file.
 * A second signal ends it at once. */
#ifndef CLI_JOB_INTERRUPTION_H
#define CLI_JOB_INTERRUPTION_H

#include <trainstop/hook.h>

/* Its `begin` catches the signals. After one, it fails the next run with TSTOP_CANCELLED. */
tstop_hook cli_interruption_hook(void);
bool cli_is_interrupted(void);
/* If a signal has come, ends the process by it, as a shell expects. */
void cli_interruption_obey(void);

#endif
