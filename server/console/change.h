/* Asks the job for a change, for a command's handler, and tells what came of it. */
#ifndef SERVER_CONSOLE_CHANGE_H
#define SERVER_CONSOLE_CHANGE_H

#include "server/console/command.h"

/* Fills in who asks, and completes the reply. If the change ends the console's stop, a client that waits is
 * answered at the next. Under `try` the change is only tried. */
TSTOP_MUST_USE tstop_status tstop_console_change(tstop_console *console, Tstop__Change *change,
                                                 tstop_error *err);
/* The same for a change that is just a number, as it was typed. `name` may be NULL. */
TSTOP_MUST_USE tstop_status tstop_console_change_number(tstop_console *console, Tstop__Change__Kind kind,
                                                        const char *name, const char *number,
                                                        tstop_error *err);

/* Has the job journal the console's line, which has edited a rule or a policy. The edit stands whatever comes
 * of that, so a failure is only told on the page. */
void tstop_console_journal_edit(tstop_console *console);

/* --- change_report.c */

/* The API's Change. NULL when memory runs out. */
json_t *tstop_describe_change(const Tstop__Applied *applied);
/* A hyperparameter that a float32 can hold gets only the digits of one. */
json_t *tstop_describe_hyperparameter(double value);
/* Writes what `console->change` was, and sets the data. With `has_moved` the console is at where the job got
 * to after it, and that is told too. */
TSTOP_MUST_USE tstop_status tstop_report_change(tstop_console *console, bool has_moved, tstop_error *err);

/* --- trial_report.c */

void tstop_report_trial(tstop_console *console, const Tstop__Applied *applied);

#endif
