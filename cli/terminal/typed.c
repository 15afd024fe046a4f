#include "terminal/typed.h"

#include <string.h>

#include "protocol/command_line.h"

static bool works_while_running(const tstop_command *command) {
    for (const char *const *state = command->states; *state; state++)
        if (strcmp(*state, "running") == 0) return true;
    return false;
}

cli_typed cli_typed_read(const char *line, bool is_stepping, tstop_arena *arena) {
    tstop_command_line parsed;
    tstop_error ignored;
    if (tstop_command_line_parse(line, is_stepping, arena, &parsed, &ignored) != TSTOP_OK)
        return (cli_typed){0};
    const tstop_command *command = parsed.command;
    cli_typed typed = {.resumes = command->changes_job && !works_while_running(command),
                       .text_path = parsed.output_path};
    for (size_t i = 0; i < command->parameter_count; i++)
        if (strcmp(command->parameters[i].name, "--write_path") == 0)
            memcpy(&typed.tensor_path, (const char *)&parsed.args + command->parameters[i].offset,
                   sizeof typed.tensor_path);
    return typed;
}
