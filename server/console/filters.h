/* Filters at work, for `lt -f` and the stop of a `run -f`. */
#ifndef SERVER_CONSOLE_FILTERS_H
#define SERVER_CONSOLE_FILTERS_H

#include "server/console/command.h"

/* It lives in the console's arena. */
typedef struct {
    bool *matches; /* for each tensor of the console's stop */
    Tstop__Untested untested;
} tstop_verdicts;

/* Applies a filter to the console's stop: in the job if it is held there, and otherwise here. */
TSTOP_MUST_USE tstop_status tstop_console_apply_filter(tstop_console *console, const char *name,
                                                       tstop_verdicts *out, tstop_error *err);
/* What the job's own filter found, at a stop that it caused. */
TSTOP_MUST_USE tstop_status tstop_console_stop_matches(tstop_console *console, tstop_verdicts *out,
                                                       tstop_error *err);

#endif
