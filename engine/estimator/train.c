/* The training loop. It calls hooks, and knows nothing of what they do. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/clock.h"
#include "engine/estimator/model.h"

enum { WARM_UP_STEPS = 20, TIMED_STEPS = 4096 };

typedef struct {
    tstop_model *model;
    const tstop_train_options *options;
    tstop_dataset *eval_input;
    double loss;
    size_t hooks_begun, steps_taken;
    float seconds[TIMED_STEPS]; /* of the latest steps */
} training;

static tstop_status request_loss(void *state, tstop_run *run, tstop_error *err) {
    const training *t = state;
    return tstop_run_is_training(run) ? tstop_run_also_fetch(run, t->model->spec.loss, err) : TSTOP_OK;
}

static tstop_status note_loss(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    training *t = state;
    const tstop_tensor *loss = tstop_run_tensor(run, t->model->spec.loss);
    if (loss && tstop_run_is_training(run) && !tstop_run_was_skipped(run))
        t->loss = tstop_tensor_get(loss, 0);
    return TSTOP_OK;
}

static tstop_status evaluate_if_due(training *t, tstop_error *err) {
    if (!t->eval_input || tstop_runner_step(t->model->runner) % t->options->evaluate_every != 0)
        return TSTOP_OK;
    tstop_evaluation seen_by_hooks;
    TSTOP_TRY(tstop_dataset_seek(t->eval_input, &(tstop_cursor){0}, err));
    return tstop_model_measure(t->model, t->eval_input, t->model->spec.metrics, t->model->metric_count,
                               &seen_by_hooks, err);
}

static tstop_status take_steps(training *t, tstop_error *err) {
    tstop_model *model = t->model;
    int64_t max_steps = t->options->max_steps ? t->options->max_steps : INT64_MAX;
    while (tstop_runner_step(model->runner) < max_steps && !tstop_dataset_has_ended(model->input)) {
        TSTOP_TRY(evaluate_if_due(t, err));
        if (tstop_runner_should_stop(model->runner)) break;
        size_t rows;
        double start = tstop_clock_now();
        TSTOP_TRY(tstop_model_run(model, model->input, &model->spec.train_op, 1, NULL, &rows, err));
        t->seconds[t->steps_taken++ % TIMED_STEPS] = (float)(tstop_clock_now() - start);
    }
    return TSTOP_OK;
}

static tstop_status run_with_hooks(training *t, tstop_error *err) {
    tstop_runner *runner = t->model->runner;
    tstop_status status = tstop_runner_add_hook(
        runner, (tstop_hook){t, .before_run = request_loss, .after_run = note_loss}, err);
    while (t->hooks_begun < t->options->hook_count && status == TSTOP_OK)
        status = tstop_runner_add_hook(runner, t->options->hooks[t->hooks_begun++], err);
    if (status == TSTOP_OK) status = take_steps(t, err);
    tstop_runner_end(runner, status == TSTOP_OK ? NULL : err);
    return status;
}

/* A hook may own memory from its making, so it is told of a failure that came before its turn. */
static void end_hooks_not_begun(const training *t, const tstop_error *failure) {
    for (size_t i = t->hooks_begun; i < t->options->hook_count; i++) {
        const tstop_hook *hook = &t->options->hooks[i];
        if (hook->end) hook->end(hook->state, NULL, failure);
    }
}

static int compare_floats(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

static double median_milliseconds(training *t) {
    if (t->steps_taken == 0) return NAN;
    size_t skipped = t->steps_taken > TIMED_STEPS ? 0 : tstop_size_min(WARM_UP_STEPS, t->steps_taken / 2);
    size_t count = tstop_size_min(t->steps_taken, TIMED_STEPS) - skipped;
    qsort(t->seconds + skipped, count, sizeof *t->seconds, compare_floats);
    return 1e3 * t->seconds[skipped + count / 2];
}

static tstop_status prepare(training *t, tstop_estimator *estimator, tstop_input_fn *input_fn,
                            tstop_error *err) {
    if (t->options->max_steps < 0 || t->options->evaluate_every < 0)
        return tstop_fail(err, TSTOP_INVALID, "max_steps and evaluate_every cannot be negative");
    tstop_model model;
    tstop_status status = tstop_model_build(&model, estimator, input_fn, TSTOP_TRAIN, err);
    if (status == TSTOP_OK && t->options->evaluate_every > 0)
        status =
            model.metric_count > 0
                ? tstop_estimator_open_input(estimator, input_fn, TSTOP_EVAL, &t->eval_input, err)
                : tstop_fail(err, TSTOP_INVALID,
                             "evaluate_every is set, but the model has no metrics. Add one, or set it to 0");
    tstop_model_release(status == TSTOP_OK ? &estimator->trained : &model);
    if (status == TSTOP_OK) estimator->trained = model;
    return status;
}

tstop_status(tstop_estimator_train)(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                    const tstop_train_options *options, tstop_train_result *result,
                                    tstop_error *err) {
    if (result) *result = (tstop_train_result){.loss = NAN, .ms_per_step = NAN};
    training t = {
        .model = &estimator->trained, .options = options ? options : &(tstop_train_options){0}, .loss = NAN};
    tstop_status status = prepare(&t, estimator, input_fn, err);
    bool is_built = status == TSTOP_OK;
    if (is_built) status = run_with_hooks(&t, err);
    end_hooks_not_begun(&t, err);
    tstop_dataset_free(t.eval_input);
    if (!is_built || !result) return status;

    *result = (tstop_train_result){
        .step = tstop_runner_step(t.model->runner), .loss = t.loss, .ms_per_step = median_milliseconds(&t)};
    tstop_error later;
    tstop_status digested =
        tstop_runner_digest(t.model->runner, &result->weights, status == TSTOP_OK ? err : &later);
    return status == TSTOP_OK ? digested : status;
}
