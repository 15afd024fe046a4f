/* A subcommand is one file: a struct of options, a table that describes them, and a function. Parsing and
 * --help come from the table. One line of subcommands.def registers it. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <trainstop/error.h>

#include "base/arena.h"

enum { CLI_DONE = 0, CLI_ERROR = 1, CLI_USAGE = 2, CLI_INCIDENT = 3 };

/* What the option's field is. */
typedef enum {
    CLI_SWITCH,   /* bool */
    CLI_TEXT,     /* const char * */
    CLI_LIST,     /* cli_list, from a flag that may be repeated */
    CLI_INTEGER,  /* int64_t, from `min` to `max` */
    CLI_CHOICE,   /* int: 1 for the first of the words in `value`, such as "pause|skip", and so on */
    CLI_DURATION, /* double, in seconds, from "90s", "30m", "1h30m"; INFINITY from "never" */
    CLI_SIZE,     /* uint64_t, in bytes, from "500M", "8GiB", "1.5gb"; each unit is 1,024 of the last */
} cli_kind;

typedef struct {
    const char **items;
    size_t count;
} cli_list;

typedef struct {
    const char *name;  /* without the dashes; NULL for an operand: CLI_TEXT, or a CLI_LIST of all the rest */
    char letter;       /* of a short form, or 0 */
    const char *value; /* how --help names the value: "N", "SPEC" */
    cli_kind kind;
    size_t offset; /* of the field in the options */
    int64_t min, max;
    bool required;     /* of an operand */
    const char *needs; /* the name of a flag with a value, without which this one means nothing, or NULL */
    const char *help;
} cli_option;

typedef struct {
    const char *name, *summary;
    const char *details; /* the end of --help, or NULL */
    const cli_option *options;
    size_t option_count;
    size_t options_size;
    const void *defaults;            /* NULL for zeros */
    int (*run)(const void *options); /* returns the exit status */
} cli_subcommand;

#define CLI_SUBCOMMAND(name) extern const cli_subcommand cli_##name;
#include "subcommands.def"
#undef CLI_SUBCOMMAND

/* argv[0] is the subcommand's name. `*options` lives in the arena, and is NULL if --help was given. */
TSTOP_MUST_USE tstop_status cli_parse(const cli_subcommand *subcommand, int argc, char **argv,
                                      tstop_arena *arena, void **options, tstop_error *err);

/* The value of a flag such as --delimiter: one character, or "tab". NULL leaves `*out` as it is. */
TSTOP_MUST_USE tstop_status cli_parse_character(const char *flag, const char *text, char *out,
                                                tstop_error *err);

/* Writes to standard output. main() turns a failure to write into an error. */
TSTOP_PRINTF(1, 2) void cli_print(const char *format, ...);
void cli_print_help(const cli_subcommand *subcommand);
/* Logs the error, and returns the exit status for it. */
int cli_fail(const tstop_error *err);

#endif
