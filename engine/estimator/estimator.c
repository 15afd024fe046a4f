#include <stdlib.h>
#include <string.h>

#include "engine/estimator/config.h"
#include "engine/estimator/model.h"

tstop_status tstop_estimator_new(const tstop_estimator_options *options, tstop_estimator **out,
                                 tstop_error *err) {
    *out = NULL;
    if (!options->model_fn) return tstop_fail(err, TSTOP_INVALID, "an estimator needs a model_fn");
    *out = calloc(1, sizeof **out);
    if (!*out) return tstop_fail_no_memory(err);
    (*out)->options = *options;
    tstop_status status =
        tstop_run_config_resolve(&(*out)->options.config, options->model_dir, &(*out)->arena, err);
    if (status != TSTOP_OK) {
        tstop_estimator_free(*out);
        *out = NULL;
    }
    return status;
}

void tstop_estimator_free(tstop_estimator *estimator) {
    if (!estimator) return;
    tstop_model_release(&estimator->trained);
    tstop_arena_release(&estimator->arena);
    free(estimator);
}

tstop_status(tstop_estimator_evaluate)(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                       const tstop_evaluate_options *options, tstop_evaluation *out,
                                       tstop_error *err) {
    (void)options;
    if (!estimator->trained.runner)
        return tstop_fail(err, TSTOP_STATE, "there are no weights to evaluate. Train first");
    tstop_model model;
    tstop_status status = tstop_model_build(&model, estimator, input_fn, TSTOP_EVAL, err);
    if (status == TSTOP_OK) {
        tstop_metric metrics[TSTOP_MAX_METRICS + 1] = {tstop_mean_of("loss", model.spec.loss)};
        memcpy(metrics + 1, model.spec.metrics, sizeof model.spec.metrics);
        status = tstop_model_measure(&model, model.input, metrics, model.metric_count + 1, out, err);
    }
    tstop_model_release(&model);
    return status;
}
