#include "engine/estimator/evaluate.h"

#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "engine/exec/loop.h"

tstop_status tstop_evaluate_check_options(const tstop_evaluate_options *options, tstop_error *err) {
    if (options->steps < 0)
        return tstop_fail(err, TSTOP_RANGE,
                          "the evaluation's steps is %" PRId64 ". Give 1 or more, or 0 for the whole input",
                          options->steps);
    if (options->name && strchr(options->name, '/'))
        return tstop_fail(err, TSTOP_INVALID,
                          "the evaluation's name \"%s\" becomes part of a folder's. Leave out the slash",
                          options->name);
    return TSTOP_OK;
}

tstop_status tstop_evaluate_check_input(const tstop_dataset *input, int64_t steps, tstop_error *err) {
    if (steps == 0 && tstop_dataset_batching(input)->epochs == TSTOP_FOR_EVER)
        return tstop_fail(err, TSTOP_INVALID,
                          "the input for evaluation repeats for ever, so evaluation would never end. Give it "
                          "one epoch in the mode TSTOP_EVAL, or set the evaluation's steps");
    return TSTOP_OK;
}

static tstop_status add_batches(tstop_model *model, tstop_dataset *input, int64_t steps, tstop_tally *tally,
                                tstop_error *err) {
    size_t count;
    const tstop_value *fetches = tstop_tally_fetches(tally, &count);
    tstop_tensor results[TSTOP_MAX_TALLY_FETCHES];
    for (int64_t i = 0; (steps == 0 || i < steps) && !tstop_runner_should_stop(model->runner); i++) {
        tstop_batch batch;
        tstop_runner_choose_draw(model->runner, i);
        TSTOP_TRY(tstop_model_run(model, input, fetches, count, results, &batch, err));
        if (batch.rows == 0 || tstop_runner_has_abandoned(model->runner)) break;
        TSTOP_TRY(tstop_tally_add(tally, results, batch.rows, err));
    }
    return TSTOP_OK;
}

tstop_status tstop_model_measure(tstop_model *model, tstop_dataset *input, bool with_loss, int64_t steps,
                                 tstop_evaluation *out, tstop_error *err) {
    tstop_metric metrics[TSTOP_MAX_METRICS + 1];
    size_t count = 0;
    if (with_loss) metrics[count++] = tstop_mean_of("loss", model->spec.loss);
    for (size_t i = 0; i < model->metric_count; i++) metrics[count++] = model->spec.metrics[i];
    tstop_tally *tally;
    TSTOP_TRY(tstop_tally_new(metrics, count, &tally, err));
    tstop_status status = add_batches(model, input, steps, tally, err);
    if (status == TSTOP_OK) {
        tstop_tally_result(tally, out);
        out->step = tstop_runner_step(model->runner);
    }
    tstop_tally_free(tally);
    return status;
}

static tstop_status evaluate(tstop_model *model, const tstop_estimator *estimator, tstop_input_fn *input_fn,
                             const tstop_evaluate_options *options, const tstop_runner *training,
                             tstop_evaluation *out, tstop_error *err) {
    TSTOP_TRY(tstop_evaluate_check_options(options, err));
    if (training) {
        TSTOP_TRY(tstop_model_build(model, estimator, input_fn, err));
        TSTOP_TRY(tstop_model_start(model, estimator, err));
        TSTOP_TRY(tstop_runner_copy_state(model->runner, training, err));
    } else {
        TSTOP_TRY(tstop_model_load(model, estimator, input_fn, options->checkpoint_path, err));
    }
    TSTOP_TRY(tstop_evaluate_check_input(model->input, options->steps, err));
    TSTOP_TRY(tstop_model_begin_hooks(model, err));
    return tstop_model_measure(model, model->input, true, options->steps, out, err);
}

tstop_status tstop_evaluate_model(const tstop_estimator *estimator, tstop_input_fn *input_fn,
                                  const tstop_evaluate_options *options, const tstop_runner *training,
                                  tstop_evaluation *out, tstop_error *err) {
    *out = (tstop_evaluation){0};
    tstop_model model = {.mode = TSTOP_EVAL, .hooks = options->hooks, .hook_count = options->hook_count};
    tstop_status status = evaluate(&model, estimator, input_fn, options, training, out, err);
    if (status == TSTOP_OK) status = tstop_runner_report_evaluation(model.runner, out, err);
    tstop_model_end_hooks(&model, status == TSTOP_OK ? NULL : err);
    tstop_model_release(&model);
    return status;
}

static tstop_events *open_events(const char *model_dir, const char *subfolder, const char *name) {
    if (!model_dir) return NULL;
    tstop_text folder = {0};
    tstop_text_format(&folder, "%s%s", model_dir, subfolder);
    if (name && *name) tstop_text_format(&folder, "_%s", name);
    tstop_events *events = NULL;
    tstop_error err;
    if (tstop_text_status(&folder, &err) != TSTOP_OK ||
        tstop_events_open(folder.bytes, &events, &err) != TSTOP_OK)
        tstop_warn("%s. Going on without these summaries", err.message);
    tstop_text_release(&folder);
    return events;
}

tstop_events *tstop_open_training_events(const tstop_estimator *estimator) {
    return open_events(estimator->options.model_dir, "", NULL);
}

tstop_events *tstop_open_evaluation_events(const tstop_estimator *estimator, const char *name) {
    return open_events(estimator->options.model_dir, "/eval", name);
}

tstop_status(tstop_estimator_evaluate)(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                       const tstop_evaluate_options *options, tstop_evaluation *out,
                                       tstop_error *err) {
    static const tstop_evaluate_options defaults;
    if (!options) options = &defaults;
    TSTOP_TRY(tstop_evaluate_model(estimator, input_fn, options, NULL, out, err));
    tstop_events *events = tstop_open_evaluation_events(estimator, options->name);
    tstop_events_evaluation(events, out);
    tstop_events_close(events);
    return TSTOP_OK;
}
