/* BatchNormalization(x, gamma, beta, mean, variance). In training the last two are the moments of x, and the
 * gradient for x allows for that. They get no gradient themselves.
 *
 * BatchNormalizationSums(x, dy, mean, variance) gives each part's share of dgamma and dbeta.
 * BatchNormalizationGrad(x, dy, mean, variance, gamma, dgamma, dbeta) gives dx. */
#include "engine/ops/batch_moments.h"

enum { X, GAMMA, BETA, MEAN, VARIANCE, INPUT_COUNT };
enum { GRAD_DY = 1, GRAD_MEAN, GRAD_VARIANCE, GRAD_GAMMA, GRAD_DGAMMA, GRAD_DBETA, GRAD_INPUT_COUNT };

/* The inputs before `first` are like x, and the others have one number for each channel. */
static tstop_status check_inputs(const tstop_call *call, size_t first, tstop_error *err) {
    tstop_type channel;
    TSTOP_TRY(tstop_norm_channel_type(&call->inputs[X].type, &channel, err));
    TSTOP_TRY(tstop_norm_require(call, X, first, &call->inputs[X].type, err));
    return tstop_norm_require(call, first, call->node->input_count, &channel, err);
}

static tstop_status shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0] = call->inputs[X].type;
    return check_inputs(call, GAMMA, err);
}

static size_t stretch(const tstop_call *call) {
    return tstop_batch_part_rows(&call->inputs[X]) * tstop_channel_count(&call->inputs[X]);
}

static double input(const tstop_call *call, size_t which, size_t channel) {
    return tstop_tensor_get(&call->inputs[which], channel);
}

static tstop_status kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const double epsilon = tstop_norm_epsilon(call->node);
    tstop_channels c;
    TSTOP_TRY(tstop_channels_begin(&call->inputs[X], &c, err));
    c.first = tile.first;
    c.length = tile.length;
    for (size_t i = 0; i < c.count; i++) {
        c.mean[i] = input(call, MEAN, i);
        c.slope[i] = input(call, GAMMA, i) * tstop_norm_scale(input(call, VARIANCE, i), epsilon);
        c.shift[i] = input(call, BETA, i);
    }
    tstop_channels_apply(&c, &call->inputs[X], NULL, &call->outputs[0]);
    return TSTOP_OK;
}

static void gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                     tstop_value *dx) {
    const tstop_value *in = node->inputs;
    tstop_value inputs[GRAD_INPUT_COUNT] = {in[X], dy[0], in[MEAN], in[VARIANCE], in[GAMMA]};
    const tstop_node *sums = tstop_norm_add_gradient(g, node, &tstop_op_batch_norm_sums, inputs);
    dx[GAMMA] = inputs[GRAD_DGAMMA] = tstop_norm_sum_parts(g, sums, 0);
    dx[BETA] = inputs[GRAD_DBETA] = tstop_norm_sum_parts(g, sums, 1);
    if (wanted[X]) dx[X].node = tstop_norm_add_gradient(g, node, &tstop_op_batch_norm_grad, inputs);
}

static tstop_reason reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"met a negative variance, or values too large for its dtype to hold the result",
                          "Look at its moving variance and its gamma"};
}

const tstop_op tstop_op_batch_norm = {TSTOP_SIGNATURE("BatchNormalization", INPUT_COUNT),
                                      .shape = shape,
                                      .kernel = kernel,
                                      TSTOP_STRETCHES(stretch),
                                      .gradient = gradient,
                                      .reason = reason};

static tstop_status sums_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    TSTOP_TRY(tstop_batch_parts_type(&call->inputs[X], &outputs[0], err));
    outputs[1] = outputs[0];
    return check_inputs(call, GRAD_MEAN, err);
}

static tstop_status sums_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const double epsilon = tstop_norm_epsilon(call->node);
    tstop_channels c;
    TSTOP_TRY(tstop_batch_part_begin(&call->inputs[X], tile, &c, err));
    for (size_t i = 0; i < c.count; i++) c.mean[i] = input(call, GRAD_MEAN, i);
    tstop_channels_sums(&c, &call->inputs[X], &call->inputs[GRAD_DY]);
    for (size_t i = 0; i < c.count; i++) {
        double scale = tstop_norm_scale(input(call, GRAD_VARIANCE, i), epsilon);
        tstop_tensor_set(&call->outputs[0], tile.first + i, c.product[i] * scale);
        tstop_tensor_set(&call->outputs[1], tile.first + i, c.sum[i]);
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_batch_norm_sums = {.name = "BatchNormalizationSums",
                                           .min_inputs = GRAD_GAMMA,
                                           .max_inputs = GRAD_GAMMA,
                                           .outputs = 2,
                                           .shape = sums_shape,
                                           .kernel = sums_kernel,
                                           TSTOP_STRETCHES(tstop_batch_part_stretch),
                                           .reason = tstop_norm_gradient_reason};

static tstop_status grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0] = call->inputs[X].type;
    return check_inputs(call, GRAD_MEAN, err);
}

static tstop_status grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const double epsilon = tstop_norm_epsilon(call->node), rows = (double)tstop_batch_rows(&call->inputs[X]);
    const bool trains = tstop_call_trains(call, TSTOP_TRAINING_NEVER);
    tstop_channels c;
    TSTOP_TRY(tstop_channels_begin(&call->inputs[X], &c, err));
    c.first = tile.first;
    c.length = tile.length;
    for (size_t i = 0; i < c.count; i++) {
        double scale = tstop_norm_scale(input(call, GRAD_VARIANCE, i), epsilon);
        c.mean[i] = input(call, GRAD_MEAN, i);
        c.weight[i] = input(call, GRAD_GAMMA, i) * scale;
        c.slope[i] = trains ? -c.weight[i] * input(call, GRAD_DGAMMA, i) * scale / rows : 0;
        c.shift[i] = trains ? -c.weight[i] * input(call, GRAD_DBETA, i) / rows : 0;
    }
    tstop_channels_apply(&c, &call->inputs[X], &call->inputs[GRAD_DY], &call->outputs[0]);
    return TSTOP_OK;
}

const tstop_op tstop_op_batch_norm_grad = {TSTOP_SIGNATURE("BatchNormalizationGrad", GRAD_INPUT_COUNT),
                                           .shape = grad_shape, .kernel = grad_kernel,
                                           TSTOP_STRETCHES(stretch), .reason = tstop_norm_gradient_reason};
