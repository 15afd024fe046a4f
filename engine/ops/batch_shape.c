#include "engine/ops/batch_shape.h"

static int batch_axis(const tstop_shape *declared) {
    for (int axis = 0; axis < declared->rank; axis++)
        if (declared->dims[axis] == TSTOP_ANY) return axis;
    return 0;
}

tstop_status tstop_batch_shape(const tstop_call *call, tstop_shape *out, tstop_error *err) {
    size_t last = call->node->input_count - 1;
    const tstop_shape *like = &call->inputs[last].type.shape;
    TSTOP_TRY(tstop_node_shape(call->node, "shape", out, err));
    for (int i = 0; i < out->rank; i++) {
        if (out->dims[i] < TSTOP_ANY)
            return tstop_fail(err, TSTOP_INVALID, "cannot use the shape %s: a dimension is negative",
                              tstop_shape_format(out).text);
        if (out->dims[i] != TSTOP_ANY) continue;
        if (like->rank == 0)
            return tstop_fail(
                err, TSTOP_INVALID,
                "does not know the batch size in the shape %s. Give as `like` a tensor that has it",
                tstop_shape_format(out).text);
        out->dims[i] = like->dims[batch_axis(&tstop_value_type(call->node->inputs[last])->shape)];
    }
    return TSTOP_OK;
}

tstop_value tstop_batch_or_scalar(tstop_graph *g, tstop_source source, tstop_value like) {
    return like.node ? like : tstop_scalar_at(g, source, TSTOP_BOOL, 0);
}
