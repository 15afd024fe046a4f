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

double tstop_update_widen(double bound) {
    return bound * (1 + 16.0 * FLT_EPSILON) + FLT_MIN;
}

bool tstop_update_fits(const tstop_call *call, double magnitude) {
    return magnitude <= (call->inputs[0].type.dtype == TSTOP_F32 ? FLT_MAX : DBL_MAX) / 2;
}
