/* GroupNormalization(x, gamma, beta) gives y, and the mean and 1 / deviation of each group of each sample.
 * GroupNormalizationGrad(x, dy, mean, scale, gamma) gives dx, and each sample's part of dgamma and dbeta. */
#include <inttypes.h>

#include "engine/ops/channels.h"
#include "engine/ops/sample_norm.h"
#include "engine/strided.h"

static int64_t group_count(const tstop_call *call) {
    return tstop_node_int(call->node, "num_groups", 1);
}

/* Finds the types of one number for each channel, and of one for each group of each sample. */
static tstop_status split_type(const tstop_call *call, tstop_type *channel, tstop_type *statistic,
                               tstop_error *err) {
    const tstop_type *x = &call->inputs[X].type;
    TSTOP_TRY(tstop_norm_channel_type(x, channel, err));
    int64_t groups = group_count(call), channels = channel->shape.dims[0];
    if (groups < 1) return tstop_fail(err, TSTOP_INVALID, "needs 1 or more groups, not %" PRId64, groups);
    if (channels != TSTOP_ANY && channels % groups != 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "cannot split %" PRId64 " channels into %" PRId64
                          " groups of one size. Choose a divisor of %" PRId64,
                          channels, groups, channels);
    for (int axis = 1; axis < x->shape.rank; axis++)
        if (x->shape.dims[axis] == 0)
            return tstop_fail(err, TSTOP_INVALID, "cannot normalise the empty axis %d of %s", axis,
                              tstop_shape_format(&x->shape).text);
    *statistic = (tstop_type){x->dtype, TSTOP_SHAPE(x->shape.dims[0], groups)};
    return TSTOP_OK;
}

static tstop_status shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    tstop_type channel;
    TSTOP_TRY(split_type(call, &channel, &outputs[MEAN], err));
    outputs[Y] = call->inputs[X].type;
    outputs[SCALE] = outputs[MEAN];
    return tstop_norm_require(call, GAMMA, BETA + 1, &channel, err);
}

static size_t sample_length(const tstop_call *call) {
    return (size_t)tstop_shape_stride(&call->inputs[X].type.shape, 0);
}

static size_t stretch(const tstop_call *call) {
    return tstop_items_per_tile(sample_length(call)) * sample_length(call);
}

/* The channels from `first` up to `end` of one sample. */
typedef struct {
    size_t index; /* among the statistics */
    size_t first, end;
    double rows, elements;
} group;

static group group_of(const tstop_channels *c, size_t groups, size_t index) {
    size_t size = c->count / groups, rows = c->length / c->count, sample = c->first / c->length;
    return (group){sample * groups + index, index * size, (index + 1) * size, (double)rows,
                   (double)(rows * size)};
}

static void normalize_group(const tstop_call *call, const tstop_channels *c, group at, double epsilon) {
    double mean = 0, squares = 0;
    for (size_t i = at.first; i < at.end; i++) mean += c->mean[i];
    mean /= (double)(at.end - at.first);
    for (size_t i = at.first; i < at.end; i++)
        squares += c->product[i] + at.rows * (c->mean[i] - mean) * (c->mean[i] - mean);
    double scale = tstop_norm_scale(squares / at.elements, epsilon);
    tstop_tensor_set(&call->outputs[MEAN], at.index, mean);
    tstop_tensor_set(&call->outputs[SCALE], at.index, scale);
    for (size_t i = at.first; i < at.end; i++) {
        c->mean[i] = mean;
        c->slope[i] = scale * tstop_tensor_get(&call->inputs[GAMMA], i);
        c->shift[i] = tstop_tensor_get(&call->inputs[BETA], i);
    }
}

static tstop_status kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const size_t groups = (size_t)group_count(call);
    const double epsilon = tstop_norm_epsilon(call->node);
    tstop_channels c;
    TSTOP_TRY(tstop_channels_begin(&call->inputs[X], &c, err));
    c.length = sample_length(call);
    for (c.first = tile.first; c.first < tile.first + tile.length; c.first += c.length) {
        tstop_channels_moments(&c, &call->inputs[X]);
        for (size_t i = 0; i < groups; i++) normalize_group(call, &c, group_of(&c, groups, i), epsilon);
        tstop_channels_apply(&c, &call->inputs[X], NULL, &call->outputs[Y]);
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_group_norm = {TSTOP_SAMPLE_NORM("GroupNormalization"), .shape = shape,
                                      .kernel = kernel, TSTOP_STRETCHES(stretch)};

static tstop_status grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *x = &call->inputs[X].type;
    tstop_type channel, statistic;
    TSTOP_TRY(split_type(call, &channel, &statistic, err));
    TSTOP_TRY(tstop_norm_require(call, GRAD_DY, GRAD_MEAN, x, err));
    TSTOP_TRY(tstop_norm_require(call, GRAD_MEAN, GRAD_GAMMA, &statistic, err));
    outputs[DX] = *x;
    outputs[DGAMMA] = (tstop_type){x->dtype, TSTOP_SHAPE(x->shape.dims[0], channel.shape.dims[0])};
    outputs[DBETA] = outputs[DGAMMA];
    return tstop_norm_require(call, GRAD_GAMMA, GRAD_INPUT_COUNT, &channel, err);
}

static void differentiate_group(const tstop_call *call, const tstop_channels *c, group at) {
    const size_t part = c->first / c->length * c->count;
    double scale = tstop_tensor_get(&call->inputs[GRAD_SCALE], at.index), sum = 0, product = 0;
    for (size_t i = at.first; i < at.end; i++) {
        c->weight[i] = scale * tstop_tensor_get(&call->inputs[GRAD_GAMMA], i);
        sum += c->weight[i] * c->sum[i];
        product += c->weight[i] * c->product[i];
        tstop_tensor_set(&call->outputs[DGAMMA], part + i, c->product[i] * scale);
        tstop_tensor_set(&call->outputs[DBETA], part + i, c->sum[i]);
    }
    for (size_t i = at.first; i < at.end; i++) {
        c->slope[i] = -product * scale * scale / at.elements;
        c->shift[i] = -sum / at.elements;
    }
}

static tstop_status grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const size_t groups = (size_t)group_count(call);
    tstop_channels c;
    TSTOP_TRY(tstop_channels_begin(&call->inputs[X], &c, err));
    c.length = sample_length(call);
    for (c.first = tile.first; c.first < tile.first + tile.length; c.first += c.length) {
        for (size_t i = 0; i < groups; i++) {
            group at = group_of(&c, groups, i);
            double mean = tstop_tensor_get(&call->inputs[GRAD_MEAN], at.index);
            for (size_t channel = at.first; channel < at.end; channel++) c.mean[channel] = mean;
        }
        tstop_channels_sums(&c, &call->inputs[X], &call->inputs[GRAD_DY]);
        for (size_t i = 0; i < groups; i++) differentiate_group(call, &c, group_of(&c, groups, i));
        tstop_channels_apply(&c, &call->inputs[X], &call->inputs[GRAD_DY], &call->outputs[DX]);
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_group_norm_grad = {TSTOP_SAMPLE_NORM_GRAD("GroupNormalizationGrad"),
                                           .shape = grad_shape, .kernel = grad_kernel,
                                           TSTOP_STRETCHES(stretch)};
