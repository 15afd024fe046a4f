#include "engine/ops/norm.h"

#include <math.h>

#include "engine/ops/sample_norm.h"

bool tstop_call_trains(const tstop_call *call, tstop_training fallback) {
    int64_t training = tstop_node_int(call->node, "training", fallback);
    return training == TSTOP_TRAINING_BY_RUN ? call->is_training : training == TSTOP_TRAINING_ALWAYS;
}

double tstop_norm_scale(double variance, double epsilon) {
    /* A scale of 0 would hide that the variance overflowed. */
    return isinf(variance) ? NAN : 1 / sqrt(variance + epsilon);
}

double tstop_norm_epsilon(const tstop_node *node) {
    return tstop_node_real(node, "epsilon", 1e-5);
}

tstop_status tstop_norm_require(const tstop_call *call, size_t first, size_t end, const tstop_type *type,
                                tstop_error *err) {
    for (size_t i = first; i < end; i++) {
        TSTOP_TRY(tstop_require_same_dtype(type->dtype, call->inputs[i].type.dtype, err));
        TSTOP_TRY(tstop_require_same_shape(&type->shape, &call->inputs[i].type.shape, err));
    }
    double epsilon = tstop_norm_epsilon(call->node);
    if (isfinite(epsilon) && epsilon >= 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "needs a small positive epsilon, such as 1e-5, not %g", epsilon);
}

tstop_status tstop_norm_channel_type(const tstop_type *x, tstop_type *out, tstop_error *err) {
    TSTOP_TRY(tstop_require_float(x->dtype, err));
    if (x->shape.rank < 2)
        return tstop_fail(err, TSTOP_INVALID, "takes (batch, ..., channels), not %s. Reshape it first",
                          tstop_shape_format(&x->shape).text);
    *out = (tstop_type){x->dtype, TSTOP_SHAPE(x->shape.dims[x->shape.rank - 1])};
    return TSTOP_OK;
}

int64_t tstop_norm_part_count(const tstop_shape *shape, int axis, size_t part_rows) {
    if (!tstop_shape_is_known(shape)) return TSTOP_ANY;
    tstop_shape rows = *shape;
    rows.rank = axis;
    return tstop_shape_count(shape) ? (int64_t)tstop_divide_up(tstop_shape_count(&rows), part_rows) : 0;
}

tstop_reason tstop_norm_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"met values or a gamma too large for its dtype to hold the result",
                          "Lower the learning rate, or scale the input down"};
}

tstop_reason tstop_norm_gradient_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"scaled a gradient beyond what its dtype holds",
                          "Raise epsilon if the input is nearly constant, or scale the loss down"};
}

const tstop_node *tstop_norm_add_gradient(tstop_graph *g, const tstop_node *forward, const tstop_op *op,
                                          const tstop_value *inputs) {
    const tstop_node_args args = {op, .inputs = inputs, .input_count = op->min_inputs,
                                  .attrs = forward->attrs, .attr_count = forward->attr_count};
    return tstop_graph_add(g, forward->source, &args).node;
}

tstop_value tstop_norm_sum_parts(tstop_graph *g, const tstop_node *node, int output) {
    return tstop_sum(g, ((tstop_value){node, output}), .axes = TSTOP_AXES(0));
}

void tstop_sample_norm_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                                const bool *wanted, tstop_value *dx) {
    if (!dy[Y].node) return;
    const tstop_op *op =
        node->op == &tstop_op_layer_norm ? &tstop_op_layer_norm_grad : &tstop_op_group_norm_grad;
    const tstop_value inputs[] = {node->inputs[X], dy[Y], {node, MEAN}, {node, SCALE}, node->inputs[GAMMA]};
    const tstop_node *grad = tstop_norm_add_gradient(g, node, op, inputs);
    dx[X] = (tstop_value){grad, DX};
    if (wanted[GAMMA]) dx[GAMMA] = tstop_norm_sum_parts(g, grad, DGAMMA);
    if (wanted[BETA]) dx[BETA] = tstop_norm_sum_parts(g, grad, DBETA);
}
