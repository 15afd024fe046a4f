/* A model small enough to follow by hand, and ways to watch an estimator that runs it.
 *
 * The input is x = 1, 2, 3, 4, 10, whose mean is 4, and the label y = 2 x. The one variable,
 * "model/Variable", starts at 0, and each step moves it half of the way to the mean of its batch. */
#ifndef TESTS_ENGINE_ESTIMATOR_TOY_H
#define TESTS_ENGINE_ESTIMATOR_TOY_H

#include <trainstop/estimator.h>
#include <trainstop/ops.h>
#include <trainstop/optimizer.h>

#include "support/test.h"

/* The estimator's context. */
typedef struct {
    tstop_batching
        batching[TSTOP_PREDICT + 1]; /* a batch size of 0 gives way to the param, if there is one */
    int64_t records;                 /* the first so many; 0 for all five */
    bool marks_label;
    bool is_noisy; /* random noise and Adam, so that the step and the slots matter */
    /* Changes what model_fn returns. */
    void (*amend)(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec);
    int inputs_made, models_made;
} toy;

#define TOY_PLAIN (&(toy){.records = 5})
#define TOY_ENDLESS .batching = {[TSTOP_TRAIN] = {.epochs = TSTOP_FOR_EVER}}

tstop_input_fn toy_input_fn;
tstop_model_fn toy_model_fn;

extern tstop_error err;

/* Takes the context, and then any options. The estimator is freed by the next one's making, or at exit. */
#define toy_estimator(...) toy_estimator_new((tstop_estimator_options){.context = __VA_ARGS__})
tstop_estimator *toy_estimator_new(tstop_estimator_options options);

/* These two take any options, and `result` may be NULL. */
#define toy_train(estimator, result, ...) \
    tstop_estimator_train((estimator), toy_input_fn, &(tstop_train_options){__VA_ARGS__}, (result), &err)
#define toy_evaluate(estimator, result, ...)                                                              \
    tstop_estimator_evaluate((estimator), toy_input_fn, &(tstop_evaluate_options){__VA_ARGS__}, (result), \
                             &err)

/* A hook that notes each call, after `name`. */
tstop_hook toy_noting_hook(const char *name);
TSTOP_PRINTF(1, 2) void toy_note(const char *format, ...);

/* Each result lives until the next call of the same function. */

/* The notes since the last call, such as "begin train0 end". */
const char *toy_notes(void);
/* The latest lines logged since the last call. */
const char *toy_log(void);
/* The steps of the folder's checkpoints, such as "0 2 4". */
const char *toy_checkpoints(const char *model_dir);
/* The steps at which the folder's events hold that scalar. */
const char *toy_events(const char *folder, const char *tag);

#endif
