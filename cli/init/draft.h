/* A starting spec as text that is laid out for people, and an account of the choices in it. */
#ifndef CLI_INIT_DRAFT_H
#define CLI_INIT_DRAFT_H

#include "init/plan.h"

typedef struct {
    const char *data;                                /* as the user gave it */
    const char *data_from_spec, *model_dir, *schema; /* relative to the spec */
    tstop_format_options options;
    tstop_text spec, account;
} cli_draft;

/* Each fills `spec` and `account`. */
TSTOP_MUST_USE tstop_status cli_draft_table(cli_draft *draft, const cli_wishes *wishes, tstop_error *err);
TSTOP_MUST_USE tstop_status cli_draft_images(cli_draft *draft, tstop_error *err);

/* The parts that the two share. */
typedef struct {
    int64_t rows;
    double learning_rate;
    int units;
} cli_training;

/* Up to the format's options, and from the formula `hidden` on. With no classes it is a regression. */
void cli_draft_start(cli_draft *draft, const char *format, const cli_training *training);
typedef struct {
    const char *name; /* of the prediction */
    size_t classes;
    double mean, deviation;
} cli_target;
void cli_draft_finish(cli_draft *draft, const cli_target *target);

/* A JSON string. */
void cli_draft_string(tstop_text *out, const char *text);
/* A JSON list of them, on as many lines as it needs. */
void cli_draft_strings(tstop_text *out, tstop_strings items);
/* The characters in the last line. */
size_t cli_draft_column(const tstop_text *out);
/* A number that is as exact as its deviation calls for. */
typedef struct {
    char text[32];
} cli_figure;
cli_figure cli_draft_figure(double value, double deviation);

enum { CLI_DRAFT_WIDTH = 110 };

#endif
