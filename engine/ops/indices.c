#include "engine/ops/indices.h"

#include "engine/ops/bad_value.h"

tstop_status tstop_check_indices(const tstop_call *call, const tstop_shape *picked_from, int *axis,
                                 tstop_error *err) {
    tstop_dtype dtype = call->inputs[TSTOP_INDICES_INPUT].type.dtype;
    if (tstop_dtype_is_float(dtype) || dtype == TSTOP_BOOL)
        return tstop_fail(err, TSTOP_INVALID, "takes integer indices, not %s. Cast them first",
                          tstop_dtype_name(dtype));
    return tstop_resolve_axis(tstop_node_int(call->node, "axis", 0), picked_from->rank, axis, err);
}

int tstop_indexed_axis(const tstop_call *call, const tstop_shape *picked_from) {
    return tstop_node_axis(call->node, 0, picked_from->rank);
}

tstop_status tstop_refuse_index(const tstop_call *call, size_t position, size_t size, tstop_error *err) {
    return tstop_fail_bad_value(call, TSTOP_INDICES_INPUT, position, "index", err,
                                "the axis has %zu elements. Keep the indices within it", size);
}
