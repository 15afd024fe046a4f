#include "terminal/typed.h"

#include <string.h>
#include <sys/stat.h>

#include "protocol/command_line.h"
#include "protocol/command_names.h"

/* A name that nobody typed must replace no file, so NAME.EXT becomes NAME-2.EXT and so on. NULL if there is
 * no memory. */
static const char *unused_name(const char *usual, tstop_arena *arena) {
    int stem = (int)strcspn(usual, ".");
    const char *name = usual;
    struct stat found;
    for (unsigned number = 2; name && lstat(name, &found) == 0; number++)
        name = tstop_arena_format(arena, "%.*s-%u%s", stem, usual, number, usual + stem);
    return name;
}

cli_typed cli_typed_read(const char *line, bool is_stepping, tstop_arena *arena) {
    tstop_command_line parsed;
    tstop_error ignored;
    if (tstop_command_line_parse(line, is_stepping, arena, &parsed, &ignored) != TSTOP_OK)
        return (cli_typed){0};
    const tstop_command *command = parsed.command;
    /* A `stop` that was meant for a held job must not end one that another person has resumed. */
    bool leaves_stop = !tstop_command_works_in(command, "running") || strcmp(command->name, "stop") == 0;
    cli_typed typed = {.resumes = command->changes_job && leaves_stop, .text_path = parsed.output_path};
    for (size_t i = 0; i < command->parameter_count; i++) {
        if (strcmp(command->parameters[i].name, "--write_path") != 0) continue;
        memcpy(&typed.tensor_path, (const char *)&parsed.args + command->parameters[i].offset,
               sizeof typed.tensor_path);
        if (typed.tensor_path && !(parsed.given >> i & 1))
            typed.tensor_path = unused_name(typed.tensor_path, arena);
    }
    return typed;
}
