/* What protocol/commands/NAME.json says of a command, as protocol/generate writes it in C. Every list of
 * strings ends in NULL. */
#ifndef PROTOCOL_COMMAND_SPEC_H
#define PROTOCOL_COMMAND_SPEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TSTOP_PARAMETER_BOOLEAN, /* a bool: the flag was given */
    TSTOP_PARAMETER_INTEGER, /* an int64_t */
    TSTOP_PARAMETER_STRING,  /* a const char *, NULL if it was not given */
    TSTOP_PARAMETER_CHOICE,  /* an enum, in the order of `choices` */
} tstop_parameter_type;

/* The names that completion offers for a value. */
typedef enum {
    TSTOP_COMPLETES_NOTHING,
    TSTOP_COMPLETES_COMMAND,
    TSTOP_COMPLETES_FEED,
    TSTOP_COMPLETES_FILE, /* of the job's source */
    TSTOP_COMPLETES_FILTER,
    TSTOP_COMPLETES_NODE,
    TSTOP_COMPLETES_OP,
    TSTOP_COMPLETES_TENSOR,
} tstop_completes;

/* Where a line is typed. As in tfdbg, that decides what some names mean. */
typedef enum { TSTOP_SCREEN_USUAL, TSTOP_SCREEN_STEPPER, TSTOP_SCREEN_PROFILER } tstop_screen;

/* A flag, or an argument that is known by its position. */
typedef struct {
    const char *name;       /* "--sort_by", or "NODE" for an argument */
    const char *short_name; /* "-s", or NULL */
    const char *form;       /* "-s, --sort_by KEY" */
    const char *help;
    tstop_parameter_type type;
    size_t offset; /* of its field in the command's arguments */
    bool is_required;
    bool takes_rest; /* of the line, up to a flag */
    tstop_completes completes;
    const char *default_value; /* as a user would type it, or NULL */
    int64_t minimum, maximum;
    const char *const *choices;
    uint32_t excludes, only_with; /* a bit for each position among the command's parameters */
} tstop_parameter;

typedef struct {
    const char *line, *does;
} tstop_command_example;

typedef struct {
    const char *name; /* a sub-command's has two words: "filter add" */
    const char *const *aliases;
    const char *const *stepper_aliases;  /* inside the stepper these win over other commands' names */
    const char *const *profiler_aliases; /* and these do at the stop of a profiled run */
    size_t group;                        /* a position in tstop_command_groups */
    const char *summary, *usage;
    const char *const *help;   /* in lines */
    const char *const *states; /* of the session, in which it works */
    const char *const *needs;  /* capabilities of the probe */
    bool changes_job, is_stepper_only;
    bool lists_alone; /* with no arguments it changes nothing */
    bool reads_stop;  /* its last parameter is --stop */
    const tstop_parameter *parameters;
    size_t parameter_count;
    const tstop_command_example *examples;
    size_t example_count;
} tstop_command;

#endif
