/* <trainstop/spec.h>: a model and its input, from a JSON file. docs/specs.md describes the format. */
#ifndef TRAINSTOP_SPEC_H
#define TRAINSTOP_SPEC_H

#include <trainstop/estimator.h>

typedef struct tstop_spec tstop_spec;

/* Reads and checks the file. Each override is "KEY=VALUE", such as "units=64", "model_dir=runs/a" or
 * "input.predict=new.csv". No other file is opened. An error starts with "FILE:LINE:COLUMN", or names the
 * override. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_spec_load(const char *path, const char *const *overrides,
                                            size_t override_count, tstop_spec **out, tstop_error *err);
void tstop_spec_free(tstop_spec *spec); /* Accepts NULL. */

/* Its "name", or else the file's name without the ending. */
const char *tstop_spec_name(const tstop_spec *spec);
/* All that it may read, as absolute paths and globs: the input of every mode, and the source of a warm start.
 * Borrowed from the spec. It writes only under the model_dir of its options. */
const char *const *tstop_spec_files(const tstop_spec *spec, size_t *count);
bool tstop_spec_has_eval_input(const tstop_spec *spec);
/* Fails, naming the key to add, if the spec lacks the input or the formulas for that mode. */
TSTOP_MUST_USE tstop_status tstop_spec_check_mode(const tstop_spec *spec, tstop_mode mode, tstop_error *err);
/* The words that a prediction's class numbers stand for, borrowed from the spec. NULL if it has none. */
const char *const *tstop_spec_vocabulary(const tstop_spec *spec, const char *prediction, size_t *count);
/* Whether training is to go through train_and_evaluate: the spec has "eval", or stops early on a metric. */
bool tstop_spec_evaluates_while_training(const tstop_spec *spec);

/* Options for an estimator, which borrows the spec as its params, and for its training. */
tstop_estimator_options tstop_spec_estimator_options(const tstop_spec *spec);
tstop_train_options tstop_spec_train_options(const tstop_spec *spec);
/* The input_fn for such an estimator. */
tstop_input_fn tstop_spec_input_fn;

#endif
