/* Specs for tests. So that they read well in C, each ' in their text stands for ". */
#ifndef TESTS_ENGINE_SPEC_SPECS_H
#define TESTS_ENGINE_SPEC_SPECS_H

#include "support/test.h"

#include <trainstop/spec.h>

/* Each part left out is that of a small valid spec. Each lies on a line of its own, so `model` starts on
 * line 4. */
typedef struct {
    const char *whole; /* in place of all the parts */
    const char *params, *input, *model, *train;
    const char *more; /* further keys, each after a comma */
    const char *set[3];
    tstop_spec_options options; /* but for the overrides */
} test_spec;

/* The caller frees the result. */
tstop_spec *test_spec_load(test_spec parts);
/* Loading must fail with `message`, at the place that a $ in the text marks, if one does. */
tstop_error test_spec_refused(test_spec parts, const char *message);
/* The caller frees the result before the spec. */
tstop_estimator *test_spec_estimator(const tstop_spec *spec);
/* Trains as the spec says, then frees it. `hook` and `evaluation` may be NULL. */
tstop_status test_spec_run(tstop_spec *spec, const tstop_hook *hook, tstop_train_result *result,
                           tstop_evaluation *evaluation, tstop_error *err);
tstop_train_result test_spec_train(test_spec parts);

#endif
