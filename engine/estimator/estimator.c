#include "engine/estimator/estimator.h"

#include <stdlib.h>

#include "engine/estimator/config.h"
#include "engine/input/serial.h"

static tstop_status resolve_batch_sizes(tstop_estimator_options *options, tstop_error *err) {
    if (options->train_batch_size < 0 || options->eval_batch_size < 0 || options->predict_batch_size < 0)
        return tstop_fail(err, TSTOP_RANGE,
                          "train_batch_size, eval_batch_size and predict_batch_size cannot be negative");
    if (options->eval_batch_size == 0) options->eval_batch_size = options->train_batch_size;
    if (options->predict_batch_size == 0) options->predict_batch_size = options->eval_batch_size;
    return TSTOP_OK;
}

static tstop_status take_options(tstop_estimator *estimator, tstop_error *err) {
    tstop_estimator_options *options = &estimator->options;
    if (!options->model_fn) return tstop_fail(err, TSTOP_INVALID, "an estimator needs a model_fn");
    estimator->logs_step_count = options->config.log_step_count_steps > 0;
    TSTOP_TRY(tstop_run_config_resolve(&options->config, options->model_dir, &estimator->arena, err));
    options->model_dir = options->config.model_dir;
    TSTOP_TRY(
        tstop_params_copy(options->params, options->param_count, &estimator->arena, &options->params, err));
    TSTOP_TRY(resolve_batch_sizes(options, err));
    return options->warm_start_from ? tstop_warm_start_check(options->warm_start_from, err) : TSTOP_OK;
}

tstop_status tstop_estimator_new(const tstop_estimator_options *options, tstop_estimator **out,
                                 tstop_error *err) {
    *out = NULL;
    tstop_estimator *estimator = calloc(1, sizeof *estimator);
    if (!estimator) return tstop_fail_no_memory(err);
    estimator->options = *options;
    tstop_status status = take_options(estimator, err);
    if (status == TSTOP_OK)
        *out = estimator;
    else
        tstop_estimator_free(estimator);
    return status;
}

void tstop_estimator_forget(tstop_estimator *estimator) {
    tstop_runner_free(estimator->memory.runner);
    tstop_graph_free(estimator->memory.graph);
    estimator->memory = (__typeof__(estimator->memory)){0};
}

void tstop_estimator_free(tstop_estimator *estimator) {
    if (!estimator) return;
    tstop_estimator_forget(estimator);
    tstop_arena_release(&estimator->arena);
    free(estimator);
}

tstop_mode_names tstop_mode_names_of(tstop_mode mode) {
    static const tstop_mode_names names[] = {[TSTOP_TRAIN] = {"TSTOP_TRAIN", "training"},
                                             [TSTOP_EVAL] = {"TSTOP_EVAL", "evaluation"},
                                             [TSTOP_PREDICT] = {"TSTOP_PREDICT", "prediction"}};
    return names[mode];
}

tstop_params tstop_estimator_params(const tstop_estimator *estimator, tstop_mode mode) {
    const tstop_estimator_options *options = &estimator->options;
    const struct {
        int64_t size;
        const char *option;
    } batches[] = {[TSTOP_TRAIN] = {options->train_batch_size, "train_batch_size"},
                   [TSTOP_EVAL] = {options->eval_batch_size, "eval_batch_size"},
                   [TSTOP_PREDICT] = {options->predict_batch_size, "predict_batch_size"}};
    return tstop_params_for_call(options->params, options->param_count, batches[mode].size,
                                 batches[mode].option);
}

tstop_status tstop_estimator_open_input(const tstop_estimator *estimator, tstop_input_fn *input_fn,
                                        tstop_mode mode, tstop_dataset **out, tstop_error *err) {
    *out = NULL;
    const char *work = tstop_mode_names_of(mode).work;
    if (!input_fn) return tstop_fail(err, TSTOP_INVALID, "%s needs an input_fn", work);
    tstop_params params = tstop_estimator_params(estimator, mode);
    tstop_input_args args = {mode, &estimator->options.config, &params, estimator->options.context};
    tstop_dataset *dataset = NULL;
    uint64_t first_new_serial = tstop_dataset_next_serial();
    tstop_status status = input_fn(&args, &dataset, err);
    if (status != TSTOP_OK) return tstop_params_status(&params, status, err);
    if (!dataset) return tstop_fail(err, TSTOP_INVALID, "input_fn made no dataset for %s. Set *out", work);
    if (tstop_dataset_serial(dataset) < first_new_serial) /* so it is not ours to free */
        return tstop_fail(
            err, TSTOP_INVALID,
            "input_fn gave a dataset that was built before it was called. It is a factory, which "
            "each start and restart calls again, so build the dataset inside it: "
            "return tstop_dataset_open(&data, &batching, out, err)");
    status = tstop_params_status(&params, TSTOP_OK, err);
    if (status == TSTOP_OK)
        *out = dataset;
    else
        tstop_dataset_free(dataset);
    return status;
}
