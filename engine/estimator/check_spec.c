/* Checks what model_fn returned against what the mode needs. */
#include <string.h>

#include "engine/estimator/model.h"
#include "engine/node.h"

static tstop_status fail_missing(const tstop_model *model, const char *field, const char *way_out,
                                 tstop_error *err) {
    const tstop_estimator_spec *spec = &model->spec;
    tstop_mode_names mode = tstop_mode_names_of(model->mode);
    if (!spec->loss.node && !spec->train_op.node && !spec->metrics[0].name && !spec->predictions[0].name)
        return tstop_fail(err, TSTOP_INVALID,
                          "model_fn leaves out the mode %s: it gave an empty spec, and %s needs %s. %s",
                          mode.constant, mode.work, field, way_out);
    return tstop_fail(err, TSTOP_INVALID, "model_fn gave no %s, which %s needs, in the mode %s. %s", field,
                      mode.work, mode.constant, way_out);
}

static tstop_status point_at(tstop_value value, tstop_error *err) {
    const tstop_source *source = &value.node->source;
    if (source->file) tstop_error_prefix(err, "%s:%d", source->file, source->line);
    return tstop_error_status(err);
}

/* A value kept from an earlier call points into a graph that is gone, so it is compared and never read. */
static tstop_status check_origin(const tstop_model *model, const char *field, tstop_value value,
                                 tstop_error *err) {
    for (size_t id = 0, count = tstop_graph_node_count(model->graph); id < count; id++)
        if (tstop_graph_node(model->graph, id) == value.node) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "the %s belongs to another graph. Each call has a new one, so build it in model_fn",
                      field);
}

static tstop_status check_loss(const tstop_model *model, tstop_error *err) {
    tstop_value loss = model->spec.loss;
    if (!loss.node) return fail_missing(model, "loss", "Set .loss", err);
    TSTOP_TRY(check_origin(model, "loss", loss, err));
    const tstop_type *type = tstop_value_type(loss);
    bool is_one_number = type->dtype != TSTOP_NO_DTYPE;
    for (int i = 0; i < type->shape.rank; i++) is_one_number &= type->shape.dims[i] == 1;
    if (is_one_number) return TSTOP_OK;
    if (type->dtype == TSTOP_NO_DTYPE)
        tstop_error_set(err, TSTOP_INVALID, "the loss must be one number, but %s is no tensor",
                        tstop_value_name(loss));
    else
        tstop_error_set(err, TSTOP_INVALID,
                        "the loss must be one number, but %s has the shape %s. Take its mean",
                        tstop_value_name(loss), tstop_shape_format(&type->shape).text);
    return point_at(loss, err);
}

static tstop_status check_train_op(const tstop_model *model, tstop_error *err) {
    tstop_value train_op = model->spec.train_op;
    if (train_op.node) TSTOP_TRY(check_origin(model, "train_op", train_op, err));
    if (train_op.node && train_op.node->kind == TSTOP_NODE_TRAIN) return TSTOP_OK;
    return fail_missing(model, "train_op", "Set .train_op to the result of tstop_adam or tstop_sgd", err);
}

static tstop_status check_metrics(tstop_model *model, tstop_error *err) {
    model->metric_count = 0;
    for (size_t i = 0; i < TSTOP_MAX_METRICS; i++) {
        tstop_metric metric = model->spec.metrics[i];
        if (!metric.name && !metric.value.node && !metric.predictions.node) continue;
        if (!metric.name) return tstop_fail(err, TSTOP_INVALID, "metrics[%zu] has no name. Give it one", i);
        if (strcmp(metric.name, "loss") == 0 || strcmp(metric.name, "global_step") == 0)
            return tstop_fail(err, TSTOP_INVALID,
                              "a metric cannot be named \"%s\", which evaluation reports itself. Rename it",
                              metric.name);
        for (size_t j = 0; j < model->metric_count; j++)
            if (strcmp(model->spec.metrics[j].name, metric.name) == 0)
                return tstop_fail(err, TSTOP_INVALID, "two metrics are named \"%s\". Rename one",
                                  metric.name);
        TSTOP_TRY(tstop_metric_check(&metric, err));
        metric.name = tstop_arena_strdup(&model->arena, metric.name);
        if (!metric.name) return tstop_fail_no_memory(err);
        model->spec.metrics[model->metric_count++] = metric;
    }
    return TSTOP_OK;
}

static tstop_status check_prediction(const tstop_model *model, const tstop_prediction *prediction,
                                     tstop_error *err) {
    for (size_t i = 0; i < model->prediction_count; i++)
        if (strcmp(model->spec.predictions[i].name, prediction->name) == 0)
            return tstop_fail(err, TSTOP_INVALID, "two predictions are named \"%s\". Rename one",
                              prediction->name);
    if (!prediction->value.node)
        return tstop_fail(err, TSTOP_INVALID, "the prediction \"%s\" has no value. Give it a tensor",
                          prediction->name);
    TSTOP_TRY(check_origin(model, "prediction", prediction->value, err));
    if (tstop_value_type(prediction->value)->shape.rank > 0) return TSTOP_OK;
    tstop_error_set(
        err, TSTOP_INVALID,
        "the prediction \"%s\" must have a row for each record, but %s has the shape (). Keep the "
        "batch as its first dimension",
        prediction->name, tstop_value_name(prediction->value));
    return point_at(prediction->value, err);
}

static tstop_status check_predictions(tstop_model *model, tstop_error *err) {
    model->prediction_count = 0;
    for (size_t i = 0; i < TSTOP_MAX_PREDICTIONS; i++) {
        tstop_prediction prediction = model->spec.predictions[i];
        if (!prediction.name && !prediction.value.node) continue;
        if (!prediction.name)
            return tstop_fail(err, TSTOP_INVALID, "predictions[%zu] has no name. Give it one", i);
        TSTOP_TRY(check_prediction(model, &prediction, err));
        prediction.name = tstop_arena_strdup(&model->arena, prediction.name);
        if (!prediction.name) return tstop_fail_no_memory(err);
        model->spec.predictions[model->prediction_count++] = prediction;
    }
    if (model->prediction_count > 0) return TSTOP_OK;
    return fail_missing(model, "predictions", "Set .predictions = {{\"NAME\", value}}", err);
}

tstop_status tstop_model_check_spec(tstop_model *model, tstop_error *err) {
    if (model->mode == TSTOP_PREDICT) return check_predictions(model, err);
    TSTOP_TRY(check_loss(model, err));
    if (model->mode == TSTOP_TRAIN) TSTOP_TRY(check_train_op(model, err));
    return check_metrics(model, err);
}
