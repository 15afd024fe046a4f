/* <trainstop/warm_start.h>: first values for a model's variables, from a checkpoint or any safetensors file.
 *
 *     static const tstop_name_rule names[] = {
 *         {"bert/encoder/layer_(\\d+)/(.*)/kernel", "bert/encoder/layer/$1/$2/weight", .transpose = true}};
 *     tstop_warm_start settings = {.from = "bert/model.safetensors", .names = names, .name_count = 1};
 *
 * The step and the optimiser start afresh. */
#ifndef TRAINSTOP_WARM_START_H
#define TRAINSTOP_WARM_START_H

#include <trainstop/runner.h>

typedef struct {
    const char *variable; /* a regular expression for the whole name, without ":0" */
    const char *source;   /* the name in the file. $1 to $9 are the groups, $0 the whole name, and $$ is $ */
    bool transpose;       /* of a matrix */
    bool is_optional;     /* no warning if it matches no variable */
} tstop_name_rule;

typedef struct {
    const char *from; /* a safetensors file, a model_dir, or a folder that holds model.safetensors */
    /* Regular expressions that match at the start of a name. With none, every variable is selected. */
    const char *const *variables;
    size_t variable_count;
    /* The first rule that matches applies. With none, a variable goes by its own name. A name that the file
     * lacks is tried again with "." for each "/". A source may list several names with "|" between them, of
     * which the first that the file has is taken. */
    const tstop_name_rule *names;
    size_t name_count;
    bool allow_missing; /* a selected variable that the file lacks keeps its first value */
} tstop_warm_start;

typedef enum {
    TSTOP_WARM_LOADED,
    TSTOP_WARM_NOT_SELECTED,
    TSTOP_WARM_MISSING, /* from the file */
    TSTOP_WARM_UNUSED,  /* a tensor of the file that no variable took */
} tstop_warm_outcome;

typedef struct {
    tstop_warm_outcome outcome;
    const char *variable; /* NULL if it is unused */
    const char *source;   /* NULL if it is not selected */
    bool is_transposed, is_converted;
} tstop_warm_entry;

typedef struct {
    const char *path;                /* of the file */
    const tstop_warm_entry *entries; /* the variables in the order of their making, then the unused tensors */
    size_t count;
} tstop_warm_report;

/* Checks the expressions and the rules. It reads no file. */
TSTOP_MUST_USE tstop_status tstop_warm_start_check(const tstop_warm_start *settings, tstop_error *err);
/* Between runs: loads the variables, converting among float16, bfloat16, float32 and float64, and logs what
 * it loaded and what it did not. Names and shapes are all checked before any variable changes. `report` may
 * be NULL, else the caller frees `*report`. */
TSTOP_MUST_USE tstop_status tstop_warm_start_apply(const tstop_warm_start *settings, tstop_runner *runner,
                                                   tstop_warm_report **report, tstop_error *err);
void tstop_warm_report_free(tstop_warm_report *report); /* Accepts NULL. */

#endif
