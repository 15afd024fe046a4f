/* Adding a batch to a metric. results.c makes a number of the sums. */
#include "engine/metrics/accumulator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

/* 24 bytes each. The curves of one metric share them, down to the least that each needs. */
enum { CURVE_POINTS = 1 << 20, LEAST_CURVE_POINTS = 1 << 10 };

/* The predictions of a batch. */
typedef struct {
    const tstop_tensor *tensor;
    tstop_prediction_form form;
    size_t classes; /* how many they can tell apart */
} predictions;

static tstop_status read_weight(const tstop_tensor *weights, size_t position, double *out, tstop_error *err) {
    *out = weights ? tstop_tensor_get(weights, position) : 1;
    if (isfinite(*out) && *out >= 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE, "a weight is %g. Weights must be finite, and not negative", *out);
}

static tstop_status read_class(double number, size_t classes, const char *what, size_t *out,
                               tstop_error *err) {
    if (!(number >= 0 && number < (double)classes && number == floor(number)))
        return tstop_fail(
            err, TSTOP_RANGE,
            "a %s is %g, but classes are whole numbers from 0 to %zu. If it is padding, give it the "
            "weight 0",
            what, number, classes - 1);
    *out = (size_t)number;
    return TSTOP_OK;
}

static tstop_status predict_class(tstop_accumulator *a, const predictions *given, size_t element, size_t *out,
                                  tstop_error *err) {
    *out = 0;
    if (given->form == TSTOP_PREDICTS_SCORES) {
        double best = -INFINITY;
        for (size_t i = 0; i < given->classes; i++) {
            double score = tstop_tensor_get(given->tensor, element * given->classes + i);
            a->has_nan |= isnan(score) != 0;
            if (score > best) {
                best = score;
                *out = i;
            }
        }
        return TSTOP_OK;
    }
    double number = tstop_tensor_get(given->tensor, element);
    if (given->form == TSTOP_PREDICTS_CLASSES)
        return read_class(number, given->classes, "prediction", out, err);
    if (number < 0 || number > 1)
        return tstop_fail(
            err, TSTOP_RANGE,
            "a prediction is %g, which is no probability. Take the sigmoid of logits, and cast class "
            "numbers to an integer type",
            number);
    a->has_nan |= isnan(number) != 0;
    *out = number > (a->metric.threshold != 0 ? a->metric.threshold : 0.5);
    return TSTOP_OK;
}

static tstop_status cover_classes(tstop_accumulator *a, size_t count, tstop_error *err) {
    if (count <= a->class_count) return TSTOP_OK;
    if (count > 2 && a->metric.average == TSTOP_BINARY)
        return tstop_fail(err, TSTOP_RANGE,
                          "there is a class %zu, so the average cannot be binary. Choose micro or macro",
                          count - 1);
    TSTOP_TRY(tstop_reserve(a->classes, a->class_capacity, count, err));
    memset(a->classes + a->class_count, 0, (count - a->class_count) * sizeof *a->classes);
    a->class_count = count;
    return TSTOP_OK;
}

static tstop_status count_prediction(tstop_accumulator *a, const predictions *given, size_t element,
                                     size_t label, double weight, tstop_error *err) {
    size_t predicted;
    TSTOP_TRY(predict_class(a, given, element, &predicted, err));
    double correct = predicted == label ? weight : 0;
    a->sum += correct;
    if (a->metric.kind == TSTOP_METRIC_ACCURACY) return TSTOP_OK;
    size_t highest =
        given->form == TSTOP_PREDICTS_CLASSES ? tstop_size_max(label, predicted) : given->classes - 1;
    TSTOP_TRY(cover_classes(a, highest + 1, err));
    a->classes[label].correct += correct;
    a->classes[label].labelled += weight;
    a->classes[predicted].predicted += weight;
    return TSTOP_OK;
}

static tstop_status make_curves(tstop_accumulator *a, size_t count, tstop_error *err) {
    if (a->curves)
        return count == a->curve_count
                   ? TSTOP_OK
                   : tstop_fail(err, TSTOP_INVALID, "the number of classes differs from batch to batch");
    a->curves = calloc(count, sizeof *a->curves);
    if (!a->curves) return tstop_fail_no_memory(err);
    a->curve_count = count;
    for (size_t i = 0; i < count; i++)
        a->curves[i].limit = tstop_size_max(CURVE_POINTS / count, LEAST_CURVE_POINTS);
    return TSTOP_OK;
}

static double score_for_curve(const predictions *given, size_t element, size_t curve) {
    if (given->form != TSTOP_PREDICTS_SCORES) return tstop_tensor_get(given->tensor, element);
    size_t first = element * given->classes;
    /* Of two logits, as of two probabilities, the difference grows with the chance of class 1. */
    if (given->classes == 2)
        return tstop_tensor_get(given->tensor, first + 1) - tstop_tensor_get(given->tensor, first);
    return tstop_tensor_get(given->tensor, first + curve);
}

static tstop_status rank_prediction(tstop_accumulator *a, const predictions *given, size_t element,
                                    size_t label, double weight, tstop_error *err) {
    TSTOP_TRY(make_curves(a, given->classes == 2 ? 1 : given->classes, err));
    for (size_t curve = 0; curve < a->curve_count; curve++) {
        double score = score_for_curve(given, element, curve);
        bool is_positive = label == (given->classes == 2 ? 1 : curve);
        if (isnan(score))
            a->has_nan = true;
        else
            TSTOP_TRY(tstop_roc_add(&a->curves[curve], score, is_positive, weight, err));
    }
    return TSTOP_OK;
}

static tstop_status add_element(tstop_accumulator *a, double value, const predictions *given, size_t element,
                                double weight, tstop_error *err) {
    const tstop_metric *metric = &a->metric;
    if (metric->ignores_class && value == (double)metric->ignored_class &&
        (value < 0 || metric->kind == TSTOP_METRIC_ACCURACY))
        return TSTOP_OK;
    a->weight += weight;
    if (metric->kind == TSTOP_METRIC_MEAN) {
        a->sum += value * weight;
        return TSTOP_OK;
    }
    size_t label;
    TSTOP_TRY(read_class(value, given->classes, "label", &label, err));
    return (metric->kind == TSTOP_METRIC_AUC ? rank_prediction : count_prediction)(a, given, element, label,
                                                                                   weight, err);
}

static tstop_status add_batch_mean(tstop_accumulator *a, const tstop_metric_batch *batch, tstop_error *err) {
    double total = batch->weights ? 0 : (double)batch->rows, weight;
    for (size_t i = 0, count = batch->weights ? tstop_shape_count(&batch->weights->type.shape) : 0; i < count;
         i++) {
        TSTOP_TRY(read_weight(batch->weights, i, &weight, err));
        total += weight;
    }
    if (total > 0) a->sum += tstop_tensor_get(batch->values, 0) * total;
    a->weight += total;
    return TSTOP_OK;
}

static tstop_status read_predictions(const tstop_metric *metric, const tstop_metric_batch *batch,
                                     predictions *out, tstop_error *err) {
    const tstop_type *type = &batch->predictions->type;
    *out = (predictions){.tensor = batch->predictions, .classes = 2};
    TSTOP_TRY(tstop_metric_form(metric, &batch->values->type, type, &out->form, err));
    if (out->form == TSTOP_PREDICTS_CLASSES) out->classes = TSTOP_MAX_METRIC_CLASSES;
    if (out->form == TSTOP_PREDICTS_SCORES) out->classes = (size_t)type->shape.dims[type->shape.rank - 1];
    if (out->classes <= TSTOP_MAX_METRIC_CLASSES) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "there are %zu classes, and the limit is %d", out->classes,
                      TSTOP_MAX_METRIC_CLASSES);
}

tstop_status tstop_accumulator_add(tstop_accumulator *accumulator, const tstop_metric_batch *batch,
                                   tstop_error *err) {
    if (tstop_metric_is_batch_mean(&accumulator->metric)) return add_batch_mean(accumulator, batch, err);
    const tstop_shape *shape = &batch->values->type.shape;
    predictions given = {0};
    if (accumulator->metric.kind != TSTOP_METRIC_MEAN)
        TSTOP_TRY(read_predictions(&accumulator->metric, batch, &given, err));
    if (batch->weights) TSTOP_TRY(tstop_metric_check_weights(&batch->weights->type.shape, shape, err));

    size_t count = tstop_shape_count(shape);
    size_t weight_count = batch->weights ? tstop_shape_count(&batch->weights->type.shape) : 1;
    for (size_t i = 0; i < weight_count; i++) {
        double weight;
        TSTOP_TRY(read_weight(batch->weights, i, &weight, err));
        size_t share = count / weight_count;
        for (size_t element = i * share; weight > 0 && element < (i + 1) * share; element++)
            TSTOP_TRY(add_element(accumulator, tstop_tensor_get(batch->values, element), &given, element,
                                  weight, err));
    }
    return TSTOP_OK;
}

void tstop_accumulator_release(tstop_accumulator *accumulator) {
    for (size_t i = 0; i < accumulator->curve_count; i++) tstop_roc_release(&accumulator->curves[i]);
    free(accumulator->curves);
    free(accumulator->classes);
}
