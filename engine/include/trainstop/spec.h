/* <trainstop/spec.h>: a model and its input, from a JSON file. docs/specs.md describes the format.
 *
 *     TSTOP_TRY(tstop_spec_load("houses.json", NULL, &spec, err));
 *     tstop_estimator_options options = tstop_spec_estimator_options(spec);
 *     tstop_train_options training = tstop_spec_train_options(spec);
 *     TSTOP_TRY(tstop_estimator_new(&options, &estimator, err));
 *     TSTOP_TRY(tstop_estimator_train(estimator, tstop_spec_input_fn, &training, NULL, err));
 *
 * All that a spec hands out is borrowed from it. */
#ifndef TRAINSTOP_SPEC_H
#define TRAINSTOP_SPEC_H

#include <trainstop/estimator.h>

typedef struct tstop_spec tstop_spec;

/* A relative path in these options starts at the working directory. */
typedef struct {
    const char *const *overrides; /* each "KEY=VALUE", such as "units=64" or "input.train=more.csv" */
    size_t override_count;
    const char *base_folder; /* where the file's relative paths start; by default its own folder */
    const char *model_dir;   /* in place of the config's */
    /* Paths or globs to evaluate and predict on, in place of the spec's own or its holdout. "NAME=PATH",
     * where NAME is a feature, gives that feature a file of its own. */
    const char *const *input;
    size_t input_count;
    /* Trains so many more steps, whatever the file's max_steps and epochs. Only an override limits the
     * epochs. */
    int64_t steps;
    /* Asked before each file that the spec imports is looked at. A failure ends the loading. */
    tstop_status (*check_import)(const void *context, const char *path, tstop_error *err);
    const void *context;
} tstop_spec_options;

/* Reads and checks the file, and looks at no other but those that it imports. `options` may be NULL. An error
 * starts with "FILE:LINE:COLUMN", or names the override. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_spec_load(const char *path, const tstop_spec_options *options,
                                            tstop_spec **out, tstop_error *err);
void tstop_spec_free(tstop_spec *spec); /* Accepts NULL. */

/* Its "name", or else the file's name without the ending. */
const char *tstop_spec_name(const tstop_spec *spec);

typedef enum {
    TSTOP_SPEC_READS_PATTERN, /* input, as tstop_data's `files` takes it */
    TSTOP_SPEC_READS,         /* the source of a warm start */
    TSTOP_SPEC_IMPORTS,       /* a file of blocks, which loading has read */
    TSTOP_SPEC_WRITES,        /* the model_dir */
} tstop_spec_access;

typedef struct {
    const char *path; /* absolute */
    tstop_spec_access access;
} tstop_spec_path;

/* Every path that it can touch, in any mode. */
const tstop_spec_path *tstop_spec_paths(const tstop_spec *spec, size_t *count);

bool tstop_spec_has_input(const tstop_spec *spec, tstop_mode mode);
/* Fails, naming the key to add, if the spec lacks the input or the formulas for that mode. */
TSTOP_MUST_USE tstop_status tstop_spec_check_mode(const tstop_spec *spec, tstop_mode mode, tstop_error *err);
/* The words for a prediction's classes, or NULL. They stand for the values of integers, and for the columns
 * of floats. There may be one more class than words, for unknown strings. */
const char *const *tstop_spec_vocabulary(const tstop_spec *spec, const char *prediction, size_t *count);

/* The estimator borrows the spec as its context. The spec's hooks come with its model_fn. */
tstop_estimator_options tstop_spec_estimator_options(const tstop_spec *spec);
tstop_train_options tstop_spec_train_options(const tstop_spec *spec);
/* The input_fn for such an estimator, in every mode. */
tstop_input_fn tstop_spec_input_fn;

/* Whether training is to go through train_and_evaluate: the spec has "eval", or stops early on a metric. */
bool tstop_spec_evaluates_while_training(const tstop_spec *spec);
/* Its `evaluate` serves an evaluation on its own too. */
tstop_train_and_evaluate_options tstop_spec_train_and_evaluate_options(const tstop_spec *spec);

#endif
