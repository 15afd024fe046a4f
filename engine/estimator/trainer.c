#include "engine/estimator/training.h"
#include "engine/exec/loop.h"
#include "engine/exec/state.h"

const char *tstop_trainer_model_dir(const tstop_trainer *trainer) {
    return trainer->estimator->options.config.model_dir;
}

const tstop_dataset *tstop_trainer_input(const tstop_trainer *trainer) {
    return trainer->model.input;
}

tstop_cursor tstop_trainer_cursor(const tstop_trainer *trainer) {
    bool has_counted = tstop_runner_step(trainer->model.runner) != trainer->cursor_step;
    return has_counted ? tstop_dataset_cursor(trainer->model.input) : trainer->cursor;
}

int64_t tstop_trainer_input_since(const tstop_trainer *trainer) {
    return trainer->input_since;
}

tstop_status tstop_trainer_run_step(tstop_trainer *trainer, tstop_error *err) {
    tstop_model *model = &trainer->model;
    trainer->cursor_step = tstop_runner_step(model->runner);
    tstop_batch batch;
    tstop_status status = tstop_model_run(model, model->input, &model->spec.train_op, 1, NULL, &batch, err);
    if (status == TSTOP_OK && batch.rows == 0 && batch.left_out > 0)
        tstop_runner_set_step(model->runner, trainer->cursor_step + 1);
    /* The batch counts even if a hook failed after the commit. */
    trainer->cursor = tstop_trainer_cursor(trainer);
    trainer->cursor_step = tstop_runner_step(model->runner);
    if (status != TSTOP_OK || batch.rows == 0 || !tstop_runner_has_abandoned(model->runner)) return status;
    return tstop_dataset_seek(model->input, &trainer->cursor, err);
}

tstop_status tstop_trainer_leave_out(tstop_trainer *trainer, const int64_t *numbers, size_t count,
                                     tstop_error *err) {
    return tstop_dataset_leave_out(trainer->model.input, numbers, count, err);
}

tstop_status tstop_trainer_checkpoint(tstop_trainer *trainer, bool keeps_earlier, const char **path,
                                      tstop_error *err) {
    *path = NULL;
    tstop_saver *saver = &trainer->saver;
    if (!saver->dir)
        return tstop_fail(err, TSTOP_STATE,
                          "the job has no model_dir to hold a checkpoint. Start it with one (--model-dir)");
    if (trainer->is_disowned)
        return tstop_fail(err, TSTOP_STATE,
                          "the job is about to rewind, so its state is of an abandoned branch. Save before "
                          "the rewind, or once it is done");
    if (keeps_earlier) tstop_model_dir_keep_all(saver->dir);
    tstop_cursor cursor = tstop_trainer_cursor(trainer);
    TSTOP_TRY(tstop_saver_write(saver, trainer->model.runner, &cursor, true, err));
    *path = tstop_model_dir_latest(saver->dir);
    return TSTOP_OK;
}

tstop_status tstop_trainer_checkpoint_in(const tstop_trainer *trainer, const char *folder, tstop_error *err) {
    if (trainer->is_disowned)
        return tstop_fail(err, TSTOP_STATE, "the weights are of an abandoned branch, so they were not saved");
    tstop_saver saver = {0};
    TSTOP_TRY(tstop_model_dir_open(folder, &(tstop_model_dir_options){0}, &saver.dir, err));
    tstop_cursor cursor = tstop_trainer_cursor(trainer);
    tstop_status status = tstop_saver_write(&saver, trainer->model.runner, &cursor, true, err);
    tstop_model_dir_close(saver.dir);
    return status;
}

static tstop_status evaluate(const tstop_trainer *trainer, tstop_model *model, tstop_evaluation *out,
                             tstop_error *err) {
    const tstop_evaluator *evaluator = &trainer->evaluator;
    int64_t steps = evaluator->options ? evaluator->options->evaluate.steps : 0;
    TSTOP_TRY(tstop_model_build(model, trainer->estimator, evaluator->input_fn, err));
    TSTOP_TRY(tstop_evaluate_check_input(model->input, steps, err));
    TSTOP_TRY(tstop_model_start(model, trainer->estimator, err));
    TSTOP_TRY(tstop_runner_copy_state(model->runner, trainer->model.runner, err));
    return tstop_model_measure(model, model->input, true, steps, out, err);
}

tstop_status tstop_trainer_evaluate(tstop_trainer *trainer, tstop_evaluation *out, tstop_error *err) {
    *out = (tstop_evaluation){0};
    tstop_model model = {.mode = TSTOP_EVAL};
    tstop_status status = evaluate(trainer, &model, out, err);
    tstop_model_end_hooks(&model, status == TSTOP_OK ? NULL : err);
    tstop_model_release(&model);
    return status;
}
