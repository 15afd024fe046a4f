/* Losses that are made of other ops. */
#include <math.h>

#include <trainstop/losses.h>

#include "engine/ops/support.h"

static bool shapes_agree(const tstop_shape *a, const tstop_shape *b, int rank) {
    for (int i = 0; i < rank; i++)
        if (!tstop_dimensions_agree(a->dims[i], b->dims[i])) return false;
    return true;
}

/* Broadcasting (N, 1) against (N) would compare each prediction with every label, and train all the same. */
static tstop_value fit_labels(tstop_graph *g, tstop_source source, const char *name, tstop_value predictions,
                              tstop_value labels) {
    const tstop_type *type = tstop_value_type(predictions);
    const tstop_shape *wanted = &type->shape, *given = &tstop_value_type(labels)->shape;
    tstop_error err;
    if (!predictions.node || !labels.node)
        return tstop_graph_fail(g, source, TSTOP_INVALID, "%s was given no value", name);
    if (tstop_require_float(type->dtype, &err) != TSTOP_OK)
        return tstop_graph_fail(g, source, err.status, "%s %s", name, err.message);
    if (tstop_value_type(labels)->dtype != type->dtype)
        labels = tstop_cast_at(g, source, labels, type->dtype);
    if (given->rank == 0 || (given->rank == wanted->rank && shapes_agree(given, wanted, given->rank)))
        return labels;
    if (given->rank + 1 == wanted->rank && wanted->dims[given->rank] == 1 &&
        shapes_agree(given, wanted, given->rank))
        return tstop_unsqueeze_at(g, source, labels, TSTOP_AXES(-1));
    if (given->rank == wanted->rank + 1 && given->dims[wanted->rank] == 1 &&
        shapes_agree(given, wanted, wanted->rank))
        return tstop_squeeze_at(g, source, labels, TSTOP_AXES(-1));
    return tstop_graph_fail(g, source, TSTOP_INVALID,
                            "%s cannot match labels %s with predictions %s. Give them the same shape", name,
                            tstop_shape_format(given).text, tstop_shape_format(wanted).text);
}

static tstop_value error_of(tstop_graph *g, tstop_source source, const char *name, tstop_value predictions,
                            tstop_value labels) {
    return tstop_sub_at(g, source, predictions, fit_labels(g, source, name, predictions, labels));
}

tstop_value tstop_squared_error_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) {
    tstop_value error = error_of(g, source, "squared_error", a, b);
    return tstop_mul_at(g, source, error, error);
}

tstop_value tstop_absolute_error_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) {
    return tstop_abs_at(g, source, error_of(g, source, "absolute_error", a, b));
}

tstop_value tstop_huber_loss_at(tstop_graph *g, tstop_source source, tstop_value predictions,
                                tstop_value labels, double delta) {
    if (!(delta > 0))
        return tstop_graph_fail(g, source, TSTOP_INVALID, "huber_loss needs a delta above 0, not %g", delta);
    tstop_value size = tstop_abs_at(g, source, error_of(g, source, "huber_loss", predictions, labels));
    tstop_value slope = tstop_minimum_at(g, source, size, tstop_scalar_like_at(g, source, size, delta));
    tstop_value half = tstop_mul_at(g, source, slope, tstop_scalar_like_at(g, source, size, 0.5));
    return tstop_mul_at(g, source, slope, tstop_sub_at(g, source, size, half));
}

tstop_value tstop_sigmoid_cross_entropy_at(tstop_graph *g, tstop_source source, tstop_value a,
                                           tstop_value b) {
    tstop_value labels = fit_labels(g, source, "sigmoid_cross_entropy", a, b);
    return tstop_add_op(g, source, &tstop_op_sigmoid_cross_entropy, TSTOP_INPUTS(a, labels));
}

tstop_value tstop_kl_divergence_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) {
    tstop_value labels = fit_labels(g, source, "kl_divergence", a, b);
    /* A class of probability 0 adds nothing, even where it is masked out of the prediction. */
    tstop_value zero = tstop_scalar_like_at(g, source, labels, 0),
                is_absent = tstop_equal_at(g, source, labels, zero);
    tstop_value safe =
        tstop_where_at(g, source, is_absent, tstop_scalar_like_at(g, source, labels, 1), labels);
    tstop_value log_ratio = tstop_sub_at(g, source, tstop_log_at(g, source, safe), a);
    tstop_value terms =
        tstop_mul_at(g, source, labels, tstop_where_at(g, source, is_absent, zero, log_ratio));
    return tstop_sum_at(g, source, &(tstop_reduction){.x = terms, .axes = TSTOP_AXES(-1)});
}

/* Mixes in the loss against a uniform label. */
static tstop_value smooth(tstop_graph *g, tstop_source source, tstop_value losses, tstop_value logits,
                          double share) {
    tstop_reduction classes = {.x = tstop_log_softmax_at(g, source, logits, -1), .axes = TSTOP_AXES(-1)};
    tstop_value mean = tstop_mean_at(g, source, &classes);
    tstop_value uniform = tstop_mul_at(g, source, mean, tstop_scalar_like_at(g, source, logits, share));
    return tstop_sub_at(g, source,
                        tstop_mul_at(g, source, losses, tstop_scalar_like_at(g, source, logits, 1 - share)),
                        uniform);
}

static tstop_value find_counted(tstop_graph *g, tstop_source source, tstop_value labels, int64_t ignored) {
    if (tstop_dtype_is_float(tstop_value_type(labels)->dtype))
        return tstop_graph_fail(g, source, TSTOP_INVALID,
                                "a label can be ignored only among class numbers, but %s is %s. Cast it, or "
                                "multiply the loss by a mask",
                                tstop_value_name(labels), tstop_dtype_name(tstop_value_type(labels)->dtype));
    if (tstop_value_type(labels)->dtype != TSTOP_I64) labels = tstop_cast_at(g, source, labels, TSTOP_I64);
    return tstop_not_equal_at(g, source, labels, tstop_scalar_like_at(g, source, labels, (double)ignored));
}

static tstop_value mean_of_counted(tstop_graph *g, tstop_source source, tstop_value losses,
                                   tstop_value is_counted) {
    if (!is_counted.node) return tstop_mean_at(g, source, &(tstop_reduction){.x = losses});
    tstop_value ones = tstop_cast_at(g, source, is_counted, tstop_value_type(losses)->dtype);
    tstop_value count = tstop_sum_at(g, source, &(tstop_reduction){.x = ones});
    tstop_value divisor = tstop_maximum_at(g, source, count, tstop_scalar_like_at(g, source, count, 1));
    return tstop_div_at(g, source, tstop_sum_at(g, source, &(tstop_reduction){.x = losses}), divisor);
}

tstop_value tstop_cross_entropy_at(tstop_graph *g, tstop_source source, tstop_value logits,
                                   const tstop_cross_entropy_options *options) {
    double share = options->label_smoothing;
    if (!(share >= 0 && share <= 1))
        return tstop_graph_fail(g, source, TSTOP_INVALID, "label_smoothing must be from 0 to 1, not %g",
                                share);
    tstop_value labels = options->labels, is_counted = {0};
    if (options->ignores) {
        is_counted = find_counted(g, source, labels, options->ignore_label);
        labels = tstop_where_at(g, source, is_counted, labels, tstop_scalar_like_at(g, source, labels, 0));
    }
    tstop_value losses = tstop_softmax_cross_entropy_at(g, source, logits, labels);
    if (share > 0) losses = smooth(g, source, losses, logits, share);
    if (options->ignores)
        losses = tstop_where_at(g, source, is_counted, losses, tstop_scalar_like_at(g, source, losses, 0));
    return options->averages ? mean_of_counted(g, source, losses, is_counted) : losses;
}
