/* What every subcommand prints the same way. */
#include <stdio.h>

#include "base/log.h"
#include "base/text.h"
#include "cli.h"

enum { HELP_COLUMN = 26 };

void cli_print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    /* A failure sticks to the stream, where main() finds it. */
    (void)vprintf(format, arguments);
    (void)fflush(stdout);
    va_end(arguments);
}

static void print_option(const cli_option *option) {
    tstop_text head = {0};
    if (option->letter) tstop_text_format(&head, "-%c, ", option->letter);
    if (option->name) tstop_text_format(&head, "--%s%s", option->name, option->value ? " " : "");
    if (option->value) tstop_text_append(&head, option->value);
    if (head.length > HELP_COLUMN - 2) tstop_text_format(&head, "\n  %*s", HELP_COLUMN, "");
    cli_print("  %-*s%s\n", HELP_COLUMN, tstop_text_string(&head), option->help);
    tstop_text_release(&head);
}

void cli_print_help(const cli_subcommand *subcommand) {
    cli_print("Usage: trainstop %s", subcommand->name);
    for (size_t i = 0; i < subcommand->option_count; i++) {
        const cli_option *option = &subcommand->options[i];
        if (!option->name) cli_print(option->required ? " %s" : " [%s]", option->value);
    }
    cli_print(" [FLAGS]\n\n%s\n\n", subcommand->summary);
    for (size_t i = 0; i < subcommand->option_count; i++) print_option(&subcommand->options[i]);
    if (subcommand->details) cli_print("\n%s\n", subcommand->details);
}

int cli_fail(const tstop_error *err) {
    tstop_inform("%s", err->message);
    return err->status == TSTOP_INCIDENT ? CLI_INCIDENT : CLI_ERROR;
}
