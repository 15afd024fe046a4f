/* A hook that logs the step and the loss now and then. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <trainstop/hook.h>

typedef struct {
    double next_time;
} cli_progress;

/* The hook borrows `progress`, which starts zeroed. */
tstop_hook cli_progress_hook(cli_progress *progress);

#endif
