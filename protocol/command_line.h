/* Parses a console line against the commands' specs, into the command's own struct of arguments. As in
 * tfdbg, flags and arguments come in any order, a long flag may be cut to a unique prefix, and
 * `--flag=value`, `-t5` and `-ad` work. */
#ifndef PROTOCOL_COMMAND_LINE_H
#define PROTOCOL_COMMAND_LINE_H

#include "base/arena.h"
#include "protocol/command_names.h"

typedef struct {
    const tstop_command *command; /* one of tstop_commands */
    tstop_command_args args;      /* the command's member is filled, with the defaults too */
    uint32_t given;               /* a bit for each of its parameters that was typed */
    int64_t stop;                 /* what --stop gave, or 0 */
    const char *output_path;      /* what followed a >, or NULL */
} tstop_command_line;

/* Strings live in `arena`. `COMMAND --help` parses as `help COMMAND`. An error offers the nearest command or
 * flag, and ends with the usage. */
TSTOP_MUST_USE tstop_status tstop_command_line_parse(const char *line, tstop_screen screen,
                                                     tstop_arena *arena, tstop_command_line *out,
                                                     tstop_error *err);

#endif
