/* What the rule commands share. The job owns its rules, and the session keeps their warnings. */
#ifndef SERVER_CONSOLE_RULES_H
#define SERVER_CONSOLE_RULES_H

#include "server/console/command.h"

/* Each completes the reply. */
TSTOP_MUST_USE tstop_status tstop_console_change_rule(tstop_console *console, Tstop__Rule *change,
                                                      tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_console_remove_rule(tstop_console *console, const char *name,
                                                      tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_console_list_rules(tstop_console *console, tstop_error *err);

/* One line that names the rules which have warned, or nothing. */
void tstop_report_warnings(tstop_console *console);

#endif
