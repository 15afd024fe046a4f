/* The training loop. It calls hooks, and knows nothing of what they do. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/clock.h"
#include "base/log.h"
#include "engine/estimator/config.h"
#include "engine/estimator/training.h"
#include "engine/exec/loop.h"
#include "engine/exec/state.h"

enum { WARM_UP_STEPS = 20 };

static tstop_status check_options(const tstop_train_options *options, tstop_error *err) {
    if (options->steps < 0 || options->max_steps < 0 || options->evaluate_every < 0)
        return tstop_fail(err, TSTOP_RANGE, "steps, max_steps and evaluate_every cannot be negative");
    if (options->steps > 0 && options->max_steps > 0)
        return tstop_fail(
            err, TSTOP_INVALID,
            "steps and max_steps are both set. Keep steps to train that many more, or max_steps "
            "to train up to that step");
    return TSTOP_OK;
}

/* Leaves in `t->cursor` where that state had got to in its input. */
static tstop_status restore(tstop_trainer *t, tstop_error *err) {
    const tstop_estimator *estimator = t->estimator;
    if (estimator->memory.runner) {
        t->cursor = estimator->memory.cursor;
        return tstop_runner_copy_state(t->model.runner, estimator->memory.runner, err);
    }
    const tstop_checkpoint_info *restored;
    TSTOP_TRY(tstop_saver_restore(&t->saver, t->model.runner, &restored, err));
    if (restored && restored->cursor && *restored->cursor && !t->options->restart_input)
        return tstop_context(err, tstop_cursor_parse(restored->cursor, &t->cursor, err), "%s",
                             restored->path);
    const tstop_warm_start *warm_start = estimator->options.warm_start_from;
    if (!warm_start || restored) return TSTOP_OK;
    TSTOP_TRY(tstop_warm_start_apply(warm_start, t->model.runner, NULL, err));
    TSTOP_TRY(tstop_runner_draw_rest(t->model.runner, err));
    t->was_warm_started = true;
    t->first_checksum = tstop_saved_checksum(t->model.runner);
    return TSTOP_OK;
}

/* A program that is run again after it has used up its input must end as it did the first time, so only
 * `steps`, or a further call on the same estimator, starts that input again. */
static tstop_status position_input(tstop_trainer *t, tstop_error *err) {
    tstop_dataset *input = t->model.input;
    int64_t step = tstop_runner_step(t->model.runner);
    if (t->options->restart_input) t->cursor = (tstop_cursor){0};
    tstop_error failure;
    if (tstop_dataset_seek(input, &t->cursor, &failure) != TSTOP_OK) {
        if (failure.status != TSTOP_STATE) return tstop_fail(err, failure.status, "%s", failure.message);
        tstop_warn("%s. Training goes on from step %" PRId64 " with the input's first batch", failure.message,
                   step);
    } else if (tstop_dataset_has_ended(input) && (t->options->steps > 0 || t->estimator->has_trained)) {
        TSTOP_TRY(tstop_dataset_seek(input, &(tstop_cursor){0}, err));
    } else if (tstop_dataset_has_ended(input)) {
        tstop_warn("nothing to train: the input was used up by step %" PRId64
                   ". To go on, give it more epochs. To start afresh, choose another model_dir",
                   step);
    }
    t->cursor = tstop_dataset_cursor(input);
    if (t->cursor.epoch == 0 && t->cursor.row == 0) t->input_since = step;
    return TSTOP_OK;
}

static tstop_status prepare(tstop_trainer *t, tstop_input_fn *input_fn, tstop_error *err) {
    const tstop_train_options *options = t->options;
    TSTOP_TRY(check_options(options, err));
    TSTOP_TRY(tstop_saver_open(&t->saver, err));
    TSTOP_TRY(tstop_model_build(&t->model, t->estimator, input_fn, err));
    TSTOP_TRY(tstop_evaluator_prepare(&t->evaluator, err));
    TSTOP_TRY(tstop_model_start(&t->model, t->estimator, err));
    TSTOP_TRY(restore(t, err));
    TSTOP_TRY(tstop_runner_draw_rest(t->model.runner, err));
    t->is_restored = true;

    int64_t step = tstop_runner_step(t->model.runner);
    t->cursor_step = step;
    t->last_step = options->max_steps ? options->max_steps : INT64_MAX;
    if (options->steps > 0 && options->steps < INT64_MAX - step) t->last_step = step + options->steps;
    if (step < t->last_step) return position_input(t, err);
    tstop_inform("nothing to train: the model is at step %" PRId64 ", and max_steps is %" PRId64
                 ". Raise it to go on",
                 step, t->last_step);
    return TSTOP_OK;
}

static tstop_status request_loss(void *state, tstop_run *run, tstop_error *err) {
    const tstop_trainer *t = state;
    return tstop_run_is_training(run) ? tstop_run_also_fetch(run, t->model.spec.loss, err) : TSTOP_OK;
}

static tstop_status note_loss(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    tstop_trainer *t = state;
    const tstop_tensor *loss = tstop_run_tensor(run, t->model.spec.loss);
    if (loss && tstop_run_is_training(run) && !tstop_run_was_skipped(run))
        t->loss = tstop_tensor_get(loss, 0);
    return TSTOP_OK;
}

static tstop_status begin_hooks(tstop_trainer *t, tstop_error *err) {
    const tstop_run_config *config = &t->estimator->options.config;
    tstop_runner *runner = t->model.runner;
    t->events = tstop_open_training_events(t->estimator);
    t->summary_saver = (tstop_summary_saver){
        .events = t->events, .every_steps = config->save_summary_steps, .loss = t->model.spec.loss};
    t->step_counter = (tstop_step_counter){.events = t->events,
                                           .every_steps = config->log_step_count_steps,
                                           .quiet = !t->estimator->logs_step_count,
                                           .loss = t->model.spec.loss};
    TSTOP_TRY(tstop_runner_add_hook(
        runner, (tstop_hook){t, .before_run = request_loss, .after_run = note_loss}, err));
    if (t->events) TSTOP_TRY(tstop_runner_add_hook(runner, tstop_summary_saver_hook(&t->summary_saver), err));
    if (t->events || t->estimator->logs_step_count)
        TSTOP_TRY(tstop_runner_add_hook(runner, tstop_step_counter_hook(&t->step_counter), err));
    return tstop_model_begin_hooks(&t->model, err);
}

static tstop_status take_step(tstop_trainer *t, tstop_error *err) {
    tstop_model *model = &t->model;
    int64_t step = tstop_runner_step(model->runner);
    double start = tstop_clock_now();
    tstop_status status = tstop_trainer_run_step(t, err);
    if (tstop_runner_step(model->runner) == step) return status;
    t->seconds[t->steps_taken++ % TSTOP_TIMED_STEPS] = (float)(tstop_clock_now() - start);
    if (status != TSTOP_OK || !tstop_saver_is_due(&t->saver, step + 1)) return status;
    TSTOP_TRY(tstop_saver_save(&t->saver, model->runner, &t->cursor, err));
    return tstop_evaluator_after_save(&t->evaluator, err);
}

/* A stream's length is known only after its first epoch, so this is asked at each step. */
static void expect_end(const tstop_trainer *t) {
    tstop_runner *runner = t->model.runner;
    int64_t step = tstop_runner_step(runner), batches = tstop_dataset_batches_left(t->model.input);
    int64_t last_step = batches >= 0 && batches < t->last_step - step ? step + batches : t->last_step;
    if (last_step < INT64_MAX) tstop_runner_expect_last_step(runner, last_step);
}

static tstop_status take_steps(tstop_trainer *t, tstop_error *err) {
    tstop_runner *runner = t->model.runner;
    TSTOP_TRY(tstop_evaluator_begin(&t->evaluator, err));
    while (tstop_runner_step(runner) < t->last_step && !tstop_runner_should_stop(runner)) {
        if (tstop_dataset_has_ended(t->model.input)) {
            if (t->last_step < INT64_MAX && t->steps_taken > 0)
                tstop_inform("the input ended at step %" PRId64 ", before step %" PRId64
                             ". Give it more epochs to go on",
                             tstop_runner_step(runner), t->last_step);
            break;
        }
        expect_end(t);
        int64_t step = tstop_runner_step(runner);
        TSTOP_TRY(tstop_runner_announce_step(runner, err));
        if (tstop_runner_step(runner) != step || tstop_runner_should_stop(runner)) continue;
        bool was_abandoned;
        TSTOP_TRY(tstop_evaluator_before_step(&t->evaluator, &was_abandoned, err));
        if (!was_abandoned && !tstop_runner_should_stop(runner)) TSTOP_TRY(take_step(t, err));
    }
    return TSTOP_OK;
}

static tstop_status run(tstop_trainer *t, tstop_error *err) {
    tstop_runner *runner = t->model.runner;
    tstop_runner_set_trainer(runner, t);
    TSTOP_TRY(begin_hooks(t, err));
    TSTOP_TRY(tstop_saver_begin(&t->saver, runner, &t->cursor, err));
    t->has_begun = true;
    tstop_status status = take_steps(t, err);
    if (t->is_disowned) return status;
    if (status == TSTOP_OK) {
        TSTOP_TRY(tstop_saver_save_last(&t->saver, runner, &t->cursor, err));
        return tstop_evaluator_at_end(&t->evaluator, err);
    }
    /* A step that fails changes nothing, so the state is that of the last good one. */
    tstop_error failure;
    if (tstop_saver_save_last(&t->saver, runner, &t->cursor, &failure) != TSTOP_OK)
        tstop_warn("%s", failure.message);
    return status;
}

static int compare_floats(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

static double median_milliseconds(tstop_trainer *t) {
    if (t->steps_taken == 0) return NAN;
    size_t skipped =
        t->steps_taken > TSTOP_TIMED_STEPS ? 0 : tstop_size_min(WARM_UP_STEPS, t->steps_taken / 2);
    size_t count = tstop_size_min(t->steps_taken, TSTOP_TIMED_STEPS) - skipped;
    qsort(t->seconds + skipped, count, sizeof *t->seconds, compare_floats);
    return 1e3 * t->seconds[skipped + count / 2];
}

static tstop_status describe(tstop_trainer *t, tstop_train_result *result, tstop_error *err) {
    *result = (tstop_train_result){
        .steps_taken = (int64_t)t->steps_taken, .loss = t->loss, .ms_per_step = median_milliseconds(t)};
    if (!t->is_restored) return TSTOP_OK;
    result->step = tstop_runner_step(t->model.runner);
    return tstop_runner_digest(t->model.runner, &result->weights, err);
}

static void hand_over(tstop_trainer *t) {
    tstop_estimator *estimator = t->estimator;
    estimator->has_trained = true;
    if (tstop_run_config_saves(&estimator->options.config)) return;
    tstop_estimator_forget(estimator);
    estimator->memory.graph = t->model.graph;
    estimator->memory.runner = t->model.runner;
    estimator->memory.cursor = t->cursor;
    t->model.graph = NULL;
    t->model.runner = NULL;
}

/* Of `evaluator`, only the input_fn and the options are set. */
static tstop_status train(tstop_estimator *estimator, tstop_input_fn *input_fn,
                          const tstop_train_options *options, tstop_evaluator evaluator,
                          tstop_train_result *result, tstop_evaluation *evaluation, tstop_error *err) {
    tstop_trainer t = {
        .estimator = estimator,
        .options = options,
        .model = {.mode = TSTOP_TRAIN, .hooks = options->hooks, .hook_count = options->hook_count},
        .saver = {.config = &estimator->options.config,
                  .listeners = options->saving_listeners,
                  .listener_count = options->saving_listener_count},
        .evaluator = evaluator,
        .loss = NAN};
    t.evaluator.estimator = estimator;
    t.evaluator.training = &t.model;
    t.evaluator.every = options->evaluate_every;
    tstop_status status = prepare(&t, input_fn, err);
    if (status == TSTOP_OK) status = run(&t, err);
    /* The lock goes first: whoever learns from a hook that the job has ended may start the next. */
    tstop_saver_end(&t.saver, t.model.runner);
    tstop_model_end_hooks(&t.model, status == TSTOP_OK ? NULL : err);
    if (t.model.runner) tstop_runner_set_trainer(t.model.runner, NULL);

    tstop_error later;
    tstop_status described = result ? describe(&t, result, status == TSTOP_OK ? err : &later) : TSTOP_OK;
    if (evaluation) *evaluation = t.evaluator.last;
    if (t.has_begun && (status == TSTOP_OK || t.steps_taken > 0)) hand_over(&t);
    tstop_evaluator_release(&t.evaluator);
    tstop_events_close(t.events);
    tstop_model_release(&t.model);
    return status == TSTOP_OK ? described : status;
}

tstop_status(tstop_estimator_train)(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                    const tstop_train_options *options, tstop_train_result *result,
                                    tstop_error *err) {
    static const tstop_train_options defaults;
    return train(estimator, input_fn, options ? options : &defaults, (tstop_evaluator){.input_fn = input_fn},
                 result, NULL, err);
}

tstop_status(tstop_train_and_evaluate)(tstop_estimator *estimator, tstop_input_fn *train_input_fn,
                                       tstop_input_fn *eval_input_fn,
                                       const tstop_train_and_evaluate_options *options,
                                       tstop_train_result *result, tstop_evaluation *evaluation,
                                       tstop_error *err) {
    static const tstop_train_and_evaluate_options defaults;
    if (!options) options = &defaults;
    return train(estimator, train_input_fn, &options->train,
                 (tstop_evaluator){.input_fn = eval_input_fn, .options = options}, result, evaluation, err);
}
