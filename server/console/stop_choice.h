/* Which stop a command looks at: the held one, or a stored one. */
#ifndef SERVER_CONSOLE_STOP_CHOICE_H
#define SERVER_CONSOLE_STOP_CHOICE_H

#include "server/console/command.h"

/* Replaces the console's capture. `stop` is as --stop gives it, and 0 is the latest. It may read the disk. */
TSTOP_MUST_USE tstop_status tstop_console_choose_stop(tstop_console *console, int64_t stop, tstop_error *err);
/* Adds --stop to the page's links, so that they stay on the console's stop. */
TSTOP_MUST_USE tstop_status tstop_console_pin_links(tstop_console *console, tstop_error *err);

#endif
