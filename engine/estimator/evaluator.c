#include "engine/estimator/evaluator.h"

#include "base/clock.h"
#include "engine/exec/loop.h"

static const double default_throttle_seconds = 600;

static tstop_status prepare_between_steps(tstop_evaluator *evaluator, tstop_error *err) {
    if (evaluator->training->metric_count == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "evaluate_every is set, but the model has no metrics. Add one, or set it to 0");
    TSTOP_TRY(tstop_estimator_open_input(evaluator->estimator, evaluator->input_fn, TSTOP_EVAL,
                                         &evaluator->input, err));
    return tstop_evaluate_check_input(evaluator->input, 0, err);
}

static tstop_status prepare_after_saves(const tstop_evaluator *evaluator, tstop_error *err) {
    const tstop_train_and_evaluate_options *options = evaluator->options;
    if (!(options->throttle_secs >= 0 || options->throttle_secs == TSTOP_NEVER))
        return tstop_fail(err, TSTOP_RANGE,
                          "throttle_secs is %g. Give a number above 0, TSTOP_NEVER, or 0 for the default",
                          options->throttle_secs);
    if (options->evaluate.checkpoint_path)
        return tstop_fail(err, TSTOP_INVALID,
                          "train_and_evaluate evaluates what it trains. Leave out checkpoint_path");
    TSTOP_TRY(tstop_evaluate_check_options(&options->evaluate, err));
    tstop_model trial = {.mode = TSTOP_EVAL};
    tstop_status status = tstop_model_build(&trial, evaluator->estimator, evaluator->input_fn, err);
    if (status == TSTOP_OK) status = tstop_evaluate_check_input(trial.input, options->evaluate.steps, err);
    tstop_model_end_hooks(&trial, NULL);
    tstop_model_release(&trial);
    return status;
}

tstop_status tstop_evaluator_prepare(tstop_evaluator *evaluator, tstop_error *err) {
    if (evaluator->every > 0) TSTOP_TRY(prepare_between_steps(evaluator, err));
    return evaluator->options ? prepare_after_saves(evaluator, err) : TSTOP_OK;
}

static tstop_status report(const tstop_evaluator *evaluator, const tstop_evaluation *evaluation,
                           tstop_error *err) {
    tstop_events_evaluation(evaluator->events, evaluation);
    return tstop_runner_report_evaluation(evaluator->training->runner, evaluation, err);
}

/* It takes the weights from memory, so it need not wait for the checkpoint to reach the disk. */
static tstop_status evaluate_apart(tstop_evaluator *evaluator, tstop_error *err) {
    tstop_evaluation evaluation;
    TSTOP_TRY(tstop_evaluate_model(evaluator->estimator, evaluator->input_fn, &evaluator->options->evaluate,
                                   evaluator->training->runner, &evaluation, err));
    evaluator->last = evaluation;
    double throttle = evaluator->options->throttle_secs;
    evaluator->next_time = tstop_clock_now() + (throttle == 0 ? default_throttle_seconds : throttle);
    return report(evaluator, &evaluation, err);
}

tstop_status tstop_evaluator_begin(tstop_evaluator *evaluator, tstop_error *err) {
    const tstop_train_and_evaluate_options *options = evaluator->options;
    if (!options && evaluator->every == 0) return TSTOP_OK;
    int64_t step = tstop_runner_step(evaluator->training->runner);
    evaluator->events =
        tstop_open_evaluation_events(evaluator->estimator, options ? options->evaluate.name : NULL);
    tstop_events_start(evaluator->events, step + 1);

    /* A run may have been killed between a save and its evaluation. Where no clock decides, early stopping
     * must see the same evaluations as in a run that was not. */
    int64_t save_steps = evaluator->estimator->options.config.save_checkpoints_steps;
    bool may_be_owed = options && options->throttle_secs == TSTOP_NEVER && save_steps > 0 && step > 0 &&
                       step % save_steps == 0;
    return may_be_owed ? evaluate_apart(evaluator, err) : TSTOP_OK;
}

tstop_status tstop_evaluator_before_step(tstop_evaluator *evaluator, bool *was_abandoned, tstop_error *err) {
    tstop_model *model = evaluator->training;
    int64_t step = tstop_runner_step(model->runner);
    *was_abandoned = false;
    if (!evaluator->input || step % evaluator->every != 0 || step < evaluator->next_step) return TSTOP_OK;
    tstop_evaluation evaluation;
    TSTOP_TRY(tstop_dataset_seek(evaluator->input, &(tstop_cursor){0}, err));
    TSTOP_TRY(tstop_model_measure(model, evaluator->input, false, 0, &evaluation, err));
    *was_abandoned = tstop_runner_has_abandoned(model->runner);
    if (*was_abandoned || tstop_runner_should_stop(model->runner)) return TSTOP_OK;
    evaluator->next_step = step + 1;
    return report(evaluator, &evaluation, err);
}

tstop_status tstop_evaluator_after_save(tstop_evaluator *evaluator, tstop_error *err) {
    if (!evaluator->options || tstop_clock_now() < evaluator->next_time) return TSTOP_OK;
    return evaluate_apart(evaluator, err);
}

tstop_status tstop_evaluator_at_end(tstop_evaluator *evaluator, tstop_error *err) {
    bool is_fresh =
        evaluator->last.count > 0 && evaluator->last.step == tstop_runner_step(evaluator->training->runner);
    return !evaluator->options || is_fresh ? TSTOP_OK : evaluate_apart(evaluator, err);
}

void tstop_evaluator_branch(tstop_evaluator *evaluator) {
    int64_t step = tstop_runner_step(evaluator->training->runner);
    tstop_events_start(evaluator->events, step + 1);
    evaluator->next_step = step;
    if (evaluator->last.step > step) evaluator->last = (tstop_evaluation){0};
}

void tstop_evaluator_release(tstop_evaluator *evaluator) {
    tstop_dataset_free(evaluator->input);
    tstop_events_close(evaluator->events);
}
