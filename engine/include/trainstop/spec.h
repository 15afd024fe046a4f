/* <trainstop/spec.h>: a model and its input, from a JSON file. docs/specs.md describes the format. */
#ifndef TRAINSTOP_SPEC_H
#define TRAINSTOP_SPEC_H

#include <trainstop/estimator.h>

typedef struct tstop_spec tstop_spec;

/* Reads and checks the file. Each override is "KEY=VALUE". No data file is opened. An error starts with
 * "FILE:LINE:COLUMN". The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_spec_load(const char *path, const char *const *overrides,
                                            size_t override_count, tstop_spec **out, tstop_error *err);
void tstop_spec_free(tstop_spec *spec); /* Accepts NULL. */

/* Its "name", or else the file's name without the ending. */
const char *tstop_spec_name(const tstop_spec *spec);
/* The data files that it reads, as absolute paths, borrowed from the spec. */
const char *const *tstop_spec_files(const tstop_spec *spec, size_t *count);
bool tstop_spec_has_eval_input(const tstop_spec *spec);

/* Options for an estimator, which borrows the spec as its params, and for its training. */
tstop_estimator_options tstop_spec_estimator_options(const tstop_spec *spec);
tstop_train_options tstop_spec_train_options(const tstop_spec *spec);
/* The input_fn for such an estimator. */
tstop_input_fn tstop_spec_input_fn;

#endif
