#include "engine/ops/update.h"

#include <float.h>

tstop_status tstop_update_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *variable = &call->inputs[0].type;
    size_t gradient = call->node->op->outputs;
    if (!tstop_dtype_is_float(variable->dtype))
        return tstop_fail(err, TSTOP_INVALID, "can train only floats, not %s",
                          tstop_dtype_name(variable->dtype));
    for (size_t i = 1; i <= gradient; i++) {
        const tstop_type *type = &call->inputs[i].type;
        bool is_alike = type->dtype == variable->dtype && type->shape.rank == variable->shape.rank;
        for (int axis = 0; is_alike && axis < type->shape.rank; axis++)
            is_alike = tstop_dimensions_agree(type->shape.dims[axis], variable->shape.dims[axis]);
        if (!is_alike)
            return tstop_fail(err, TSTOP_INVALID, "needs a gradient and slots of its variable's type");
    }
    for (size_t i = gradient + 1; i < call->node->input_count; i++)
        if (call->inputs[i].type.shape.rank != 0)
            return tstop_fail(err, TSTOP_INVALID, "needs a scalar as input %zu", i);
    for (size_t i = 0; i < gradient; i++) outputs[i] = *variable;
    return TSTOP_OK;
}

tstop_status tstop_scalars_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    for (size_t i = 0; i < call->node->input_count; i++)
        if (call->inputs[i].type.shape.rank != 0)
            return tstop_fail(err, TSTOP_INVALID, "takes only scalars, and input %zu is %s", i,
                              tstop_shape_format(&call->inputs[i].type.shape).text);
    *out = (tstop_type){.dtype = TSTOP_F64};
    return TSTOP_OK;
}

tstop_update_terms tstop_update_terms_of(const tstop_call *call) {
    const tstop_node *node = call->node;
    size_t optional = node->op->min_inputs;
    double rate = tstop_update_scalar(call, node->op->outputs + 1);
    double scale = node->input_count > optional ? tstop_update_scalar(call, optional) : 1;
    if (call->clip > 0 && call->clip < scale) scale = call->clip;
    double decay = node->input_count > optional + 1 ? tstop_update_scalar(call, optional + 1) : 0;
    if (tstop_node_int(node, "decoupled", 0)) return (tstop_update_terms){rate, scale, 0, 1 - rate * decay};
    return (tstop_update_terms){rate, scale, decay, 1};
}

double tstop_update_gradient_bound(const tstop_call *call, const double *inputs) {
    const tstop_update_terms terms = tstop_update_terms_of(call);
    double scale = fabs(terms.scale), decay = fabs(terms.decay);
    double bound = tstop_update_widen(scale * inputs[call->node->op->outputs] + decay * inputs[0]);
    return tstop_update_fits(call, scale + decay + bound) ? bound : INFINITY;
}

double tstop_update_widen(double bound) {
    return bound * (1 + 16.0 * FLT_EPSILON) + FLT_MIN;
}

bool tstop_update_fits(const tstop_call *call, double magnitude) {
    return magnitude <= (call->inputs[0].type.dtype == TSTOP_F32 ? FLT_MAX : DBL_MAX) / 2;
}

tstop_reason tstop_adaptive_update_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"overflowed in the gradient's square or in the step, or divided 0 by 0",
                          "Clip the gradients or lower the learning rate, and keep epsilon above 0"};
}
