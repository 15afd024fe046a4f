/* The statistics of batch norm.
 *
 * PartialMoments(x) gives, for each part of the rows, each channel's mean and sum of squared deviations.
 * BatchMoments(means, squares, moving mean, moving variance, x) joins them into the mean, the variance and
 * the unbiased variance. Outside training it gives the moving ones, and the parts are zero.
 * ApplyMovingAverage(variable, value...) moves a variable towards each value in turn. */
#include "engine/ops/batch_moments.h"

#include <math.h>

#include "engine/ops/update.h"

size_t tstop_batch_part_rows(const tstop_tensor *x) {
    enum { MIN_ROWS = 64 }; /* keeps the parts' results much smaller than the parts */
    return tstop_size_max(MIN_ROWS, 4 * tstop_items_per_tile(tstop_channel_count(x)));
}

size_t tstop_batch_rows(const tstop_tensor *x) {
    return tstop_shape_count(&x->type.shape) / tstop_channel_count(x);
}

tstop_status tstop_batch_parts_type(const tstop_tensor *x, tstop_type *out, tstop_error *err) {
    TSTOP_TRY(tstop_norm_channel_type(&x->type, out, err));
    const tstop_shape *shape = &x->type.shape;
    int64_t parts = tstop_norm_part_count(shape, shape->rank - 1, tstop_batch_part_rows(x));
    out->shape = TSTOP_SHAPE(parts, shape->dims[shape->rank - 1]);
    return TSTOP_OK;
}

size_t tstop_batch_part_stretch(const tstop_call *call) {
    return tstop_channel_count(&call->inputs[0]);
}

tstop_status tstop_batch_part_begin(const tstop_tensor *x, tstop_tile tile, tstop_channels *out,
                                    tstop_error *err) {
    TSTOP_TRY(tstop_channels_begin(x, out, err));
    out->first = tile.first * tstop_batch_part_rows(x);
    out->length =
        tstop_size_min(tstop_batch_part_rows(x) * out->count, tstop_shape_count(&x->type.shape) - out->first);
    return TSTOP_OK;
}

static tstop_reason variance_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"met values whose variance is more than its dtype holds",
                          "Lower the learning rate, or scale the input down"};
}

static tstop_status partial_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    TSTOP_TRY(tstop_batch_parts_type(&call->inputs[0], &outputs[0], err));
    outputs[0].dtype = TSTOP_F64;
    outputs[1] = outputs[0];
    return TSTOP_OK;
}

static tstop_status partial_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    double *means = call->outputs[0].data, *squares = call->outputs[1].data;
    bool trains = tstop_call_trains(call, TSTOP_TRAINING_BY_RUN);
    tstop_channels c;
    TSTOP_TRY(tstop_batch_part_begin(&call->inputs[0], tile, &c, err));
    if (trains) tstop_channels_moments(&c, &call->inputs[0]);
    for (size_t i = 0; i < c.count; i++) {
        means[tile.first + i] = trains ? c.mean[i] : 0;
        squares[tile.first + i] = trains ? c.product[i] : 0;
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_partial_moments = {.name = "PartialMoments",
                                           .min_inputs = 1,
                                           .max_inputs = 1,
                                           .outputs = 2,
                                           .shape = partial_shape,
                                           .kernel = partial_kernel,
                                           TSTOP_STRETCHES(tstop_batch_part_stretch),
                                           .reason = variance_reason};

enum { MEANS, SQUARES, MOVING_MEAN, MOVING_VARIANCE, X, INPUT_COUNT };
_Static_assert((int)MOVING_MEAN == (int)TSTOP_MOMENTS_MOVING_MEAN, "the header names the same inputs");

static tstop_status moments_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    tstop_type parts;
    TSTOP_TRY(tstop_batch_parts_type(&call->inputs[X], &parts, err));
    outputs[0] = outputs[1] = outputs[2] = (tstop_type){parts.dtype, TSTOP_SHAPE(parts.shape.dims[1])};
    parts.dtype = TSTOP_F64;
    TSTOP_TRY(tstop_norm_require(call, MEANS, MOVING_MEAN, &parts, err));
    return tstop_norm_require(call, MOVING_MEAN, X, &outputs[0], err);
}

/* Chan, Golub and LeVeque's way to join the moments of parts. */
static void join_parts(const tstop_call *call, size_t channel, double *mean, double *squares) {
    const tstop_tensor *x = &call->inputs[X];
    const double *means = call->inputs[MEANS].data, *parts = call->inputs[SQUARES].data;
    size_t rows = tstop_batch_rows(x), part_rows = tstop_batch_part_rows(x), count = tstop_channel_count(x);
    *mean = *squares = 0;
    for (size_t done = 0, at = channel; done < rows; done += part_rows, at += count) {
        double added = (double)tstop_size_min(part_rows, rows - done), share = added / ((double)done + added);
        double gap = means[at] - *mean;
        *mean += gap * share;
        *squares += parts[at] + gap * (double)done * share * gap;
    }
}

static tstop_status moments_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    double rows = (double)tstop_batch_rows(&call->inputs[X]);
    bool trains = rows > 0 && tstop_call_trains(call, TSTOP_TRAINING_BY_RUN);
    if (trains && rows == 1)
        return tstop_fail(err, TSTOP_INVALID,
                          "cannot find a variance from the one value for each channel in %s. Use a larger "
                          "batch, drop a short last batch, or use a layer norm",
                          tstop_shape_format(&call->inputs[X].type.shape).text);
    for (size_t i = tile.first; i < tile.first + tile.length; i++) {
        double mean = tstop_tensor_get(&call->inputs[MOVING_MEAN], i), squares = 0;
        double variance = tstop_tensor_get(&call->inputs[MOVING_VARIANCE], i);
        if (trains) join_parts(call, i, &mean, &squares);
        tstop_tensor_set(&call->outputs[TSTOP_MOMENTS_MEAN], i, mean);
        tstop_tensor_set(&call->outputs[TSTOP_MOMENTS_VARIANCE], i, trains ? squares / rows : variance);
        tstop_tensor_set(&call->outputs[TSTOP_MOMENTS_UNBIASED], i, trains ? squares / (rows - 1) : variance);
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_batch_moments = {.name = "BatchMoments",
                                         .min_inputs = INPUT_COUNT,
                                         .max_inputs = INPUT_COUNT,
                                         .outputs = 3,
                                         .shape_inputs = 1,
                                         .shape = moments_shape,
                                         .kernel = moments_kernel,
                                         .reason = variance_reason};

static tstop_status average_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    double momentum = tstop_node_real(call->node, "momentum", 0);
    if (!(momentum >= 0 && momentum <= 1))
        return tstop_fail(err, TSTOP_INVALID, "needs a momentum from 0 to 1, not %g", momentum);
    outputs[0] = call->inputs[0].type;
    TSTOP_TRY(tstop_require_float(outputs[0].dtype, err));
    return tstop_norm_require(call, 1, call->node->input_count, &outputs[0], err);
}

static tstop_status average_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    double momentum = tstop_node_real(call->node, "momentum", 0);
    for (size_t i = tile.first; i < tile.first + tile.length; i++) {
        double average = tstop_tensor_get(&call->inputs[0], i);
        for (size_t input = 1; input < call->node->input_count; input++)
            average = (1 - momentum) * average + momentum * tstop_tensor_get(&call->inputs[input], i);
        tstop_tensor_set(&call->outputs[0], i, average);
    }
    return TSTOP_OK;
}

static bool average_bound(const tstop_call *call, const double *in, double *out) {
    double largest = 0;
    for (size_t i = 0; i < call->node->input_count; i++) largest = fmax(largest, in[i]);
    out[0] = tstop_update_widen(largest);
    return tstop_update_fits(call, out[0]);
}

const tstop_op tstop_op_apply_moving_average = {.name = "ApplyMovingAverage",
                                                .min_inputs = 2,
                                                .max_inputs = SIZE_MAX,
                                                .outputs = 1,
                                                .shape = average_shape,
                                                .kernel = average_kernel,
                                                .bound = average_bound};
