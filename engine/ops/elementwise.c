#include "engine/ops/elementwise.h"

static tstop_status refuse_dtype(const tstop_op *op, tstop_dtype dtype, tstop_error *err) {
    const char *separator = "";
    tstop_error_set(err, TSTOP_INVALID, "cannot take %s. Cast it to one of: ", tstop_dtype_name(dtype));
    for (int i = 0; i < TSTOP_DTYPE_LIMIT; i++) {
        if (!op->map[i]) continue;
        tstop_error_append(err, "%s%s", separator, tstop_dtype_name((tstop_dtype)i));
        separator = ", ";
    }
    return tstop_error_status(err);
}

tstop_status tstop_elementwise_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_op *op = call->node->op;
    outputs[0] = call->inputs[0].type;
    for (size_t i = 1; i < call->node->input_count; i++) {
        const tstop_type *input = &call->inputs[i].type;
        TSTOP_TRY(tstop_require_same_dtype(outputs[0].dtype, input->dtype, err));
        TSTOP_TRY(tstop_broadcast_shapes(&outputs[0].shape, &input->shape, &outputs[0].shape, err));
    }
    return op->map[outputs[0].dtype] ? TSTOP_OK : refuse_dtype(op, outputs[0].dtype, err);
}

tstop_reason tstop_overflow_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"overflowed", "Lower the learning rate, or scale its inputs down"};
}
