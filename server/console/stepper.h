/* What the stepper's commands share. Each function needs a console whose stop is inside the stepper. */
#ifndef SERVER_CONSOLE_STEPPER_H
#define SERVER_CONSOLE_STEPPER_H

#include "server/console/command.h"

/* A tensor, or the first output of a node. */
typedef struct {
    size_t node, output;
} tstop_stepper_target;

/* Fails unless the run needs the node, which may have no outputs. */
TSTOP_MUST_USE tstop_status tstop_stepper_find(const tstop_console *console, const char *name,
                                               tstop_stepper_target *out, tstop_error *err);
/* Sends the job to a position, as Resume.position has it. */
TSTOP_MUST_USE tstop_status tstop_stepper_send_to(tstop_console *console, int64_t position, tstop_error *err);

/* Writes the nodes at [first, end) of the order of execution, and describes them in `*out` unless it is NULL.
 */
TSTOP_MUST_USE tstop_status tstop_stepper_list(tstop_console *console, size_t first, size_t end, json_t **out,
                                               tstop_error *err);
/* Each completes the reply with a StopReport. The first tells of the last move, with the nearby nodes and the
 * value that it made. The second shows a value that is there already. */
TSTOP_MUST_USE tstop_status tstop_stepper_report(tstop_console *console, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_stepper_report_value(tstop_console *console,
                                                       const tstop_view_tensor *tensor, tstop_error *err);

#endif
