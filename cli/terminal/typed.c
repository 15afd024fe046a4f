#include "terminal/typed.h"

#include <string.h>

#include "protocol/command_line.h"
#include "protocol/command_names.h"

cli_typed cli_typed_read(const char *line, bool is_stepping, tstop_arena *arena) {
    tstop_command_line parsed;
    tstop_error ignored;
    if (tstop_command_line_parse(line, is_stepping, arena, &parsed, &ignored) != TSTOP_OK)
        return (cli_typed){0};
    const tstop_command *command = parsed.command;
    cli_typed typed = {.resumes = command->changes_job && !tstop_command_works_in(command, "running"),
                       .text_path = parsed.output_path};
    for (size_t i = 0; i < command->parameter_count; i++)
        if (strcmp(command->parameters[i].name, "--write_path") == 0)
            memcpy(&typed.tensor_path, (const char *)&parsed.args + command->parameters[i].offset,
                   sizeof typed.tensor_path);
    return typed;
}
