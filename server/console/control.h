/* Moves the job, for a command's handler. Each call completes the reply, which a client that waits gets as a
 * report of the next stop instead. */
#ifndef SERVER_CONSOLE_CONTROL_H
#define SERVER_CONSOLE_CONTROL_H

#include "server/console/command.h"

/* Leaves the console's stop. `runs` is as in the Resume message. */
TSTOP_MUST_USE tstop_status tstop_console_resume(tstop_console *console, Tstop__Resume__Mode mode,
                                                 uint64_t runs, tstop_error *err);
/* The same with any Resume, whose stop and client it fills in. */
TSTOP_MUST_USE tstop_status tstop_console_send_resume(tstop_console *console, Tstop__Resume *resume,
                                                      tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_console_pause(tstop_console *console, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_console_end_running(tstop_console *console, tstop_error *err);

#endif
