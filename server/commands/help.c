#include <string.h>

#include "base/checked.h"
#include "protocol/command_line.h"
#include "server/console/command.h"
#include "server/console/reply.h"

enum { INDENT = 2, GAP = 2, SUMMARY_COLUMN = 22 };

static json_t *describe(const tstop_command *command) {
    size_t aliases = 0;
    while (command->aliases[aliases]) aliases++;
    return json_pack("{s:s, s:o, s:s, s:s}", "name", command->name, "aliases",
                     tstop_reply_strings(command->aliases, aliases), "summary", command->summary, "usage",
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

tstop_status tstop_cmd_help(tstop_console *console, const tstop_help_args *args, tstop_error *err) {
    const tstop_command *commands = tstop_commands;
    if (args->command) TSTOP_TRY(tstop_command_find(args->command, &commands, err));
    json_t *described = json_array();
    for (size_t i = 0; i < (args->command ? 1 : TSTOP_COMMAND_COUNT); i++) {
        write_entry(console, &commands[i]);
        described = tstop_reply_append(described, describe(&commands[i]));
    }
    if (args->command) {
        write_details(&console->page, commands);
    } else {
        tstop_page_end_line(&console->page);
        tstop_page_line(&console->page, TSTOP_STYLE_DIM, "Type help COMMAND for its flags and examples.");
    }
    console->data = json_pack("{s:o}", "commands", described);
    return TSTOP_OK;
}
