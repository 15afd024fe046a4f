/* Writing what `-w PATH` and `> PATH` exported to that path on this machine. `typed` must come from the
 * user's own line, never from the server. A leading ~ or ~USER is expanded. */
#ifndef CLI_TERMINAL_SAVE_H
#define CLI_TERMINAL_SAVE_H

#include "terminal/terminal.h"

/* Streams the server's `url` there. A regular file is replaced whole or not at all. */
TSTOP_MUST_USE tstop_status cli_save(cli_terminal *terminal, const char *url, const char *typed,
                                     tstop_error *err);

#endif
