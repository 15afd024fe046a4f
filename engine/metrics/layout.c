#include "engine/metrics/layout.h"

#include <string.h>

#include "engine/node.h"

/* (rows, 1) is as good as (rows,). */
static tstop_shape squeezed(tstop_shape shape) {
    while (shape.rank > 1 && shape.dims[shape.rank - 1] == 1) shape.rank--;
    return shape;
}

static bool starts_with(const tstop_shape *shape, const tstop_shape *start) {
    for (int i = 0; i < start->rank && i < shape->rank; i++)
        if (shape->dims[i] != start->dims[i] && shape->dims[i] != TSTOP_ANY && start->dims[i] != TSTOP_ANY)
            return false;
    return start->rank <= shape->rank;
}

static bool line_up(tstop_shape a, tstop_shape b) {
    a = squeezed(a);
    b = squeezed(b);
    return starts_with(&a, &b) && a.rank == b.rank;
}

static bool has_one_element(const tstop_shape *shape) {
    for (int i = 0; i < shape->rank; i++)
        if (shape->dims[i] != 1) return false;
    return true;
}

bool tstop_metric_is_batch_mean(const tstop_metric *metric) {
    return metric->kind == TSTOP_METRIC_MEAN && has_one_element(&tstop_value_type(metric->value)->shape);
}

tstop_status tstop_metric_form(const tstop_metric *metric, const tstop_type *labels,
                               const tstop_type *predictions, tstop_prediction_form *out, tstop_error *err) {
    bool is_float = tstop_dtype_is_float(predictions->dtype);
    if (line_up(labels->shape, predictions->shape)) {
        *out = is_float || metric->kind == TSTOP_METRIC_AUC ? TSTOP_PREDICTS_PROBABILITIES
                                                            : TSTOP_PREDICTS_CLASSES;
        if (is_float && squeezed(labels->shape).rank > 1 && metric->kind != TSTOP_METRIC_AUC &&
            metric->threshold == 0)
            return tstop_fail(
                err, TSTOP_INVALID,
                "labels and predictions both have the shape %s, which can be read two ways. If the "
                "labels are one-hot, take their argmax. If each is a yes or no, give a threshold",
                tstop_shape_format(&predictions->shape).text);
        return TSTOP_OK;
    }
    tstop_shape rows = predictions->shape;
    rows.rank -= rows.rank > 0;
    *out = TSTOP_PREDICTS_SCORES;
    if (is_float && line_up(labels->shape, rows) && predictions->shape.dims[rows.rank] != 0) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_INVALID,
        "the labels have the shape %s, and the predictions are %s %s. Give a prediction for each "
        "label, or floats with one more axis, for the classes",
        tstop_shape_format(&labels->shape).text, tstop_dtype_name(predictions->dtype),
        tstop_shape_format(&predictions->shape).text);
}

tstop_status tstop_metric_check_weights(const tstop_shape *weights, const tstop_shape *weighed,
                                        tstop_error *err) {
    tstop_shape start = squeezed(*weights);
    if (starts_with(weighed, &start)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "weights of the shape %s do not fit %s. Give one for each element, or for each row",
                      tstop_shape_format(weights).text, tstop_shape_format(weighed).text);
}

static tstop_status require_tensor(tstop_value value, const char *field, tstop_error *err) {
    if (tstop_value_type(value)->dtype != TSTOP_NO_DTYPE) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "it needs a tensor as its %s", field);
}

static tstop_status check_options(const tstop_metric *metric, tstop_prediction_form form, tstop_error *err) {
    bool averages = metric->kind != TSTOP_METRIC_ACCURACY && metric->kind != TSTOP_METRIC_AUC;
    if ((unsigned)metric->average > TSTOP_MACRO)
        return tstop_fail(err, TSTOP_INVALID, "%d is not an average", (int)metric->average);
    if (metric->average != TSTOP_AVERAGE_DEFAULT && !averages)
        return tstop_fail(err, TSTOP_INVALID, "only precision, recall and F1 take an average. Leave it out");
    if (metric->average == TSTOP_BINARY && metric->ignores_class && metric->ignored_class == 1)
        return tstop_fail(err, TSTOP_INVALID, "a binary average is of class 1, which cannot then be ignored");
    if (!(metric->threshold >= 0 && metric->threshold < 1))
        return tstop_fail(err, TSTOP_RANGE, "its threshold is %g. Give a probability between 0 and 1",
                          metric->threshold);
    if (metric->threshold != 0 && metric->kind == TSTOP_METRIC_AUC)
        return tstop_fail(err, TSTOP_INVALID, "AUC is taken over all thresholds. Leave the threshold out");
    if (metric->threshold != 0 && form != TSTOP_PREDICTS_PROBABILITIES)
        return tstop_fail(err, TSTOP_INVALID,
                          "a threshold needs one probability for each label. Give those, or leave it out");
    return TSTOP_OK;
}

static tstop_status check_tensors(const tstop_metric *metric, tstop_error *err) {
    if ((unsigned)metric->kind > TSTOP_METRIC_AUC)
        return tstop_fail(err, TSTOP_INVALID, "%d is not a kind of metric", (int)metric->kind);
    bool is_mean = metric->kind == TSTOP_METRIC_MEAN;
    tstop_value weighed = is_mean ? metric->value : metric->labels;
    TSTOP_TRY(require_tensor(weighed, is_mean ? "value" : "labels", err));
    if (!is_mean) {
        tstop_prediction_form form;
        TSTOP_TRY(require_tensor(metric->predictions, "predictions", err));
        TSTOP_TRY(tstop_metric_form(metric, tstop_value_type(metric->labels),
                                    tstop_value_type(metric->predictions), &form, err));
        TSTOP_TRY(check_options(metric, form, err));
    } else if (metric->average != TSTOP_AVERAGE_DEFAULT || metric->ignores_class || metric->threshold != 0) {
        return tstop_fail(err, TSTOP_INVALID,
                          "a mean takes weights, but no average, ignored class or threshold");
    }
    if (!metric->weights.node) return TSTOP_OK;
    TSTOP_TRY(require_tensor(metric->weights, "weights", err));
    if (tstop_metric_is_batch_mean(metric)) return TSTOP_OK;
    return tstop_metric_check_weights(&tstop_value_type(metric->weights)->shape,
                                      &tstop_value_type(weighed)->shape, err);
}

tstop_status tstop_metric_check(const tstop_metric *metric, tstop_error *err) {
    if (!metric->name || !*metric->name || strlen(metric->name) >= TSTOP_METRIC_NAME_SIZE)
        return tstop_fail(err, TSTOP_INVALID,
                          "a metric cannot be named \"%s\". Choose a name of 1 to %d bytes",
                          metric->name ? metric->name : "", TSTOP_METRIC_NAME_SIZE - 1);
    return tstop_context(err, check_tensors(metric, err), "metric \"%s\"", metric->name);
}
