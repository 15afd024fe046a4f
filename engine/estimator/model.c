#include "engine/estimator/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "engine/estimator/config.h"
#include "engine/estimator/params.h"
#include "engine/node.h"

static const char *mode_name(tstop_mode mode) {
    return mode == TSTOP_TRAIN ? "training" : "evaluation";
}

static tstop_params params_of(const tstop_estimator *estimator, tstop_mode mode) {
    const tstop_estimator_options *options = &estimator->options;
    return tstop_params_for_call(options->params, options->param_count,
                                 mode == TSTOP_TRAIN ? options->train_batch_size : options->eval_batch_size,
                                 "train_batch_size");
}

static tstop_status find_feature(const tstop_feature_info *infos, size_t count, const char *name, size_t *out,
                                 tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    for (*out = 0; *out < count; ++*out) {
        if (strcmp(infos[*out].name, name) == 0) return TSTOP_OK;
        tstop_nearest_offer(&nearest, infos[*out].name);
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "the input has no feature \"%s\", only", name);
    for (size_t i = 0; i < count; i++) tstop_error_append(err, "%s \"%s\"", i ? "," : "", infos[i].name);
    return tstop_nearest_suggest(&nearest, err);
}

tstop_value tstop_feature_at(tstop_graph *g, tstop_source source, tstop_features *features,
                             const char *name) {
    tstop_error err;
    size_t i;
    if (find_feature(features->infos, features->count, name, &i, &err) != TSTOP_OK)
        return tstop_graph_fail(g, source, err.status, "%s", err.message);
    if (!features->placeholders[i].node) {
        const tstop_type *type = &features->infos[i].type;
        tstop_scope_begin(g, "/input");
        features->placeholders[i] = tstop_placeholder_at(g, source, name, type->dtype, type->shape);
        tstop_scope_end(g);
    }
    return features->placeholders[i];
}

tstop_status tstop_estimator_open_input(const tstop_estimator *estimator, tstop_input_fn *input_fn,
                                        tstop_mode mode, tstop_dataset **out, tstop_error *err) {
    *out = NULL;
    if (!input_fn) return tstop_fail(err, TSTOP_INVALID, "%s needs an input_fn", mode_name(mode));
    tstop_params params = params_of(estimator, mode);
    tstop_input_args args = {mode, &estimator->options.config, &params, estimator->options.context};
    TSTOP_TRY(tstop_params_status(&params, input_fn(&args, out, err), err));
    return *out ? TSTOP_OK
                : tstop_fail(err, TSTOP_INVALID, "input_fn made no dataset for %s", mode_name(mode));
}

static tstop_status check_scalar(const char *field, tstop_value value, tstop_mode mode, tstop_error *err) {
    if (!value.node)
        return tstop_fail(err, TSTOP_INVALID, "model_fn gave no %s, which %s needs", field, mode_name(mode));
    const tstop_shape *shape = &tstop_value_type(value)->shape;
    for (int i = 0; i < shape->rank; i++)
        if (shape->dims[i] != 1)
            return tstop_fail(err, TSTOP_INVALID,
                              "%s:%d: the %s must be one number, but %s has the shape %s. Take its mean",
                              value.node->source.file ? value.node->source.file : "model_fn",
                              value.node->source.line, field, tstop_value_name(value),
                              tstop_shape_format(shape).text);
    return TSTOP_OK;
}

static tstop_status check_spec(tstop_model *model, tstop_mode mode, tstop_error *err) {
    const tstop_estimator_spec *spec = &model->spec;
    TSTOP_TRY(check_scalar("loss", spec->loss, mode, err));
    if (mode == TSTOP_TRAIN && (!spec->train_op.node || spec->train_op.node->kind != TSTOP_NODE_TRAIN))
        return tstop_fail(
            err, TSTOP_INVALID,
            "model_fn gave no train_op, which training needs. Return the result of tstop_adam or tstop_sgd");
    for (; model->metric_count < TSTOP_MAX_METRICS && spec->metrics[model->metric_count].name;
         model->metric_count++) {
        const tstop_metric *metric = &spec->metrics[model->metric_count];
        if (strcmp(metric->name, "loss") == 0 || strlen(metric->name) >= TSTOP_METRIC_NAME_SIZE)
            return tstop_fail(
                err, TSTOP_INVALID,
                "a metric cannot be named \"%s\". Choose a name other than \"loss\", of under %d bytes",
                metric->name, TSTOP_METRIC_NAME_SIZE);
        TSTOP_TRY(
            tstop_context(err, check_scalar("metric", metric->value, mode, err), "\"%s\"", metric->name));
    }
    return TSTOP_OK;
}

tstop_status tstop_model_build(tstop_model *model, const tstop_estimator *estimator, tstop_input_fn *input_fn,
                               tstop_mode mode, tstop_error *err) {
    *model = (tstop_model){0};
    const tstop_run_config *config = &estimator->options.config;
    TSTOP_TRY(tstop_estimator_open_input(estimator, input_fn, mode, &model->input, err));
    tstop_features *features = &model->features;
    features->infos = tstop_dataset_features(model->input, &features->count);
    features->placeholders = calloc(features->count, sizeof *features->placeholders);
    model->feeds = calloc(features->count, sizeof *model->feeds);
    if (!features->placeholders || !model->feeds) return tstop_fail_no_memory(err);

    TSTOP_TRY(tstop_graph_new(&(tstop_graph_options){config->tf_random_seed, config->float_type},
                              &model->graph, err));
    tstop_params params = params_of(estimator, mode);
    model->spec = estimator->options.model_fn(
        model->graph, &(tstop_model_args){mode, config, &params, estimator->options.context, features, NULL});
    TSTOP_TRY(tstop_params_status(&params, tstop_graph_status(model->graph, err), err));
    TSTOP_TRY(check_spec(model, mode, err));

    TSTOP_TRY(tstop_runner_new(model->graph, &(tstop_runner_options){tstop_run_config_threads(config)},
                               &model->runner, err));
    return estimator->trained.runner ? tstop_runner_copy_state(model->runner, estimator->trained.runner, err)
                                     : TSTOP_OK;
}

void tstop_model_release(tstop_model *model) {
    tstop_runner_free(model->runner);
    tstop_graph_free(model->graph);
    tstop_dataset_free(model->input);
    free(model->features.placeholders);
    free(model->feeds);
    *model = (tstop_model){0};
}

tstop_status tstop_model_run(tstop_model *model, tstop_dataset *input, const tstop_value *fetches,
                             size_t fetch_count, tstop_tensor *results, size_t *rows, tstop_error *err) {
    tstop_batch batch;
    TSTOP_TRY(tstop_dataset_next(input, &batch, err));
    *rows = batch.rows;
    if (batch.rows == 0) return TSTOP_OK;
    size_t offered_count, feed_count = 0, position;
    const tstop_feature_info *offered = tstop_dataset_features(input, &offered_count);
    for (size_t i = 0; i < model->features.count; i++) {
        if (!model->features.placeholders[i].node) continue;
        TSTOP_TRY(find_feature(offered, offered_count, model->features.infos[i].name, &position, err));
        model->feeds[feed_count++] = (tstop_feed){model->features.placeholders[i], batch.tensors[position]};
    }
    return tstop_runner_run(model->runner, &(tstop_run_args){fetches, fetch_count, model->feeds, feed_count},
                            results, err);
}

tstop_status tstop_model_measure(tstop_model *model, tstop_dataset *input, const tstop_metric *metrics,
                                 size_t count, tstop_evaluation *out, tstop_error *err) {
    tstop_value fetches[TSTOP_MAX_METRICS + 1];
    tstop_tensor results[TSTOP_MAX_METRICS + 1];
    *out = (tstop_evaluation){.count = count};
    for (size_t i = 0; i < count; i++) {
        fetches[i] = metrics[i].value;
        memcpy(out->metrics[i].name, metrics[i].name, strlen(metrics[i].name) + 1); /* check_spec bounds it */
    }
    double total_rows = 0;
    while (!tstop_runner_should_stop(model->runner)) {
        size_t rows;
        TSTOP_TRY(tstop_model_run(model, input, fetches, count, results, &rows, err));
        if (rows == 0) break;
        for (size_t i = 0; i < count; i++)
            out->metrics[i].value += tstop_tensor_get(&results[i], 0) * (double)rows;
        total_rows += (double)rows;
    }
    for (size_t i = 0; i < count; i++) out->metrics[i].value /= total_rows;
    return TSTOP_OK;
}
