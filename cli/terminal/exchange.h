/* Getting one console line applied once, and its answer back, through Ctrl-C and restarts of the server. */
#ifndef CLI_TERMINAL_EXCHANGE_H
#define CLI_TERMINAL_EXCHANGE_H

#include "terminal/terminal.h"

/* `resumes` is whether the line may set the job going. It is then tied to the stop that was last shown, and
 * the first Ctrl-C pauses the job instead of ending the wait. The caller releases `*result`. */
TSTOP_MUST_USE tstop_status cli_exchange(cli_terminal *terminal, const char *line, bool resumes,
                                         json_t **result, tstop_error *err);
/* Sends a line, and waits for no stop. `if_stop` may be 0. */
TSTOP_MUST_USE tstop_status cli_exchange_tell(cli_terminal *terminal, const char *line, json_int_t if_stop,
                                              tstop_error *err);

#endif
