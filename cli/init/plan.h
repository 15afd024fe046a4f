/* What a starting spec makes of each column. */
#ifndef CLI_INIT_PLAN_H
#define CLI_INIT_PLAN_H

#include "cli.h"
#include "init/survey.h"

typedef enum { CLI_ANY_TASK, CLI_CLASSIFICATION, CLI_REGRESSION } cli_task;
typedef enum { CLI_LEFT_OUT, CLI_NUMBER, CLI_CATEGORY, CLI_LABEL } cli_role;

typedef struct {
    cli_column *column;
    cli_role role;
    const char *reason;       /* for leaving it out; NULL if it has neither a name nor values */
    tstop_strings vocabulary; /* of a category, or of a label that has classes */
} cli_use;

typedef struct {
    const char *label; /* NULL to guess */
    cli_task task;
    cli_list excluded, categories;
} cli_wishes;

typedef struct {
    cli_use *uses; /* one for each column */
    size_t count;
    const cli_use *label;
    const char *why_label; /* NULL if the user named it */
    cli_task task;
    int64_t labelled;      /* rows */
    tstop_strings missing; /* the stray texts among the numbers that are used */
    const char *dates;     /* their order, if they show one */
} cli_plan;

/* The plan lives in the survey's arena. Sorts the survey's words. */
TSTOP_MUST_USE tstop_status cli_plan_make(cli_survey *survey, const cli_wishes *wishes, cli_plan *out,
                                          tstop_error *err);

#endif
