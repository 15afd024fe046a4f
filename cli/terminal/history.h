/* The lines typed at any prompt, one to a line of the file `history` in the usual data folder, which only its
 * owner can read. Consoles append to it, so several can share it. */
#ifndef CLI_TERMINAL_HISTORY_H
#define CLI_TERMINAL_HISTORY_H

#include <histedit.h>

#include "base/arena.h"

typedef struct {
    History *lines;
    const char *path; /* NULL if it cannot be kept */
    tstop_arena arena;
} cli_history;

/* A file that cannot be read or written costs one warning. Release it after a failure too. */
TSTOP_MUST_USE tstop_status cli_history_load(cli_history *kept, tstop_error *err);
void cli_history_add(cli_history *kept, const char *line);
void cli_history_release(cli_history *kept);

#endif
