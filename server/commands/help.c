#include <string.h>

#include "base/checked.h"
#include "protocol/command_names.h"
#include "server/console/command.h"
#include "server/rpc/json.h"

enum { INDENT = 2, GAP = 2, SUMMARY_COLUMN = 28 };

static json_t *describe(const tstop_command *command) {
    size_t aliases = 0;
    while (command->aliases[aliases]) aliases++;
    return json_pack("{s:s, s:o, s:s, s:s}", "name", command->name, "aliases",
                     tstop_json_texts(command->aliases, aliases), "summary", command->summary, "usage",
                     command->usage);
}

/* A job that is starting has not yet said what it can do. */
static bool is_beyond(tstop_session *session, const tstop_command *command) {
    if (tstop_session_get_state(session) == TSTOP_SESSION_STARTING) return false;
    for (const char *const *capability = command->needs; *capability; capability++)
        if (!tstop_session_can(session, *capability)) return true;
    return false;
}

static void write_entry(tstop_console *console, const tstop_command *command) {
    tstop_page *page = &console->page;
    tstop_page_link(page, TSTOP_STYLE_NAME, command->name, "help", command->name);
    for (const char *const *alias = command->aliases; *alias; alias++)
        tstop_page_write(page, TSTOP_STYLE_DIM, ", %s", *alias);
    for (const char *const *alias = command->stepper_aliases; *alias; alias++)
        tstop_page_write(page, TSTOP_STYLE_DIM, ", %s", *alias);
    tstop_page_pad(page, tstop_size_max(SUMMARY_COLUMN, page->column + GAP));
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s", command->summary);
    if (is_beyond(console->session, command))
        tstop_page_write(page, TSTOP_STYLE_WARNING, " Not for this job.");
    tstop_page_end_line(page);
}

static void write_row(tstop_page *page, const char *term, size_t width, const char *meaning) {
    tstop_page_pad(page, INDENT);
    tstop_page_write(page, TSTOP_STYLE_NAME, "%s", term);
    tstop_page_pad(page, INDENT + width + GAP);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s", meaning);
}

static void write_details(tstop_page *page, const tstop_command *command) {
    tstop_page_end_line(page);
    tstop_page_write(page, TSTOP_STYLE_HEADING, "Usage:");
    tstop_page_line(page, TSTOP_STYLE_PLAIN, " %s", command->usage);
    size_t width = 0;
    for (size_t i = 0; i < command->parameter_count; i++)
        width = tstop_size_max(width, strlen(command->parameters[i].form));
    for (size_t i = 0; i < command->parameter_count; i++)
        write_row(page, command->parameters[i].form, width, command->parameters[i].help);

    tstop_page_end_line(page);
    for (const char *const *line = command->help; *line; line++)
        tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s", *line);

    tstop_page_end_line(page);
    tstop_page_line(page, TSTOP_STYLE_HEADING, "Examples:");
    width = 0;
    for (size_t i = 0; i < command->example_count; i++)
        width = tstop_size_max(width, strlen(command->examples[i].line));
    for (size_t i = 0; i < command->example_count; i++)
        write_row(page, command->examples[i].line, width, command->examples[i].does);
}

/* `family` is the first word of some sub-commands, or NULL for every command. */
static void write_overview(tstop_console *console, const char *family) {
    for (size_t group = 0; tstop_command_groups[group]; group++) {
        size_t written = 0;
        for (const tstop_command *command = tstop_commands; command < tstop_commands + TSTOP_COMMAND_COUNT;
             command++) {
            if (command->group != group || (family && !tstop_command_is_under(command, family))) continue;
            if (written++ == 0)
                tstop_page_line(&console->page, TSTOP_STYLE_HEADING, "%s", tstop_command_groups[group]);
            tstop_page_pad(&console->page, INDENT);
            write_entry(console, command);
        }
        if (written > 0) tstop_page_end_line(&console->page);
    }
    tstop_page_line(&console->page, TSTOP_STYLE_DIM, "Type help COMMAND for its flags and examples.");
}

tstop_status tstop_cmd_help(tstop_console *console, const tstop_help_args *args, tstop_error *err) {
    json_t *described = json_array();
    for (size_t i = 0; i < TSTOP_COMMAND_COUNT; i++)
        if (!args->command || tstop_command_is_under(&tstop_commands[i], args->command))
            tstop_json_push(&described, describe(&tstop_commands[i]));
    const tstop_command *command = NULL;
    tstop_status status = TSTOP_OK;
    if (args->command)
        status = tstop_command_find(args->command, tstop_console_screen(console), &command, err);
    if (command) {
        write_entry(console, command);
        write_details(&console->page, command);
        if (json_array_size(described) > 0) tstop_page_end_line(&console->page);
    }
    if (json_array_size(described) > 0) {
        write_overview(console, args->command);
        status = TSTOP_OK;
    }
    if (command) tstop_json_push(&described, describe(command));
    console->data = json_pack("{s:o}", "commands", described);
    return status;
}
