#include <inttypes.h>

#include <trainstop/arrays.h>

#include "engine/ops/bad_value.h"
#include "engine/ops/support.h"

static tstop_status one_hot_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *indices = &call->inputs[0].type;
    int64_t depth = tstop_node_int(call->node, "depth", 0);
    if (tstop_dtype_is_float(indices->dtype))
        return tstop_fail(err, TSTOP_INVALID, "takes integer indices, not %s. Cast them first",
                          tstop_dtype_name(indices->dtype));
    if (depth < 1) return tstop_fail(err, TSTOP_INVALID, "needs a depth of 1 or more, not %" PRId64, depth);
    outputs[0].shape = indices->shape;
    TSTOP_TRY(tstop_append_dimension(&outputs[0].shape, depth, err));
    return tstop_node_dtype(call->node, "dtype", &outputs[0].dtype, err);
}

static size_t depth_of(const tstop_call *call) {
    return (size_t)tstop_node_int(call->node, "depth", 0);
}

static size_t one_hot_stretch(const tstop_call *call) {
    return tstop_items_per_tile(depth_of(call)) * depth_of(call);
}

static tstop_status one_hot_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    bool is_strict = tstop_node_int(call->node, "strict", 0);
    const tstop_tensor *y = &call->outputs[0];
    size_t depth = depth_of(call);
    tstop_clear_stretch(y, tile);
    for (size_t row = tile.first / depth; row < (tile.first + tile.length) / depth; row++) {
        double index = tstop_tensor_get(&call->inputs[0], row);
        if (is_strict && index >= (double)depth)
            return tstop_fail_bad_value(call, 0, row, "label", err,
                                        "there are %zu classes. Number the labels from 0, or add classes",
                                        depth);
        if (index < 0) index += (double)depth;
        if (index >= 0 && index < (double)depth) tstop_tensor_set(y, row * depth + (size_t)index, 1);
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_one_hot = {TSTOP_SIGNATURE("OneHot", 1), .shape = one_hot_shape,
                                   .kernel = one_hot_kernel, TSTOP_STRETCHES(one_hot_stretch)};

tstop_value tstop_one_hot_at(tstop_graph *g, tstop_source source, tstop_value indices, int64_t depth,
                             tstop_dtype dtype) {
    return tstop_add_op(g, source, &tstop_op_one_hot, TSTOP_INPUTS(indices),
                        TSTOP_ATTRS(tstop_int_attr("depth", depth), tstop_dtype_attr("dtype", dtype)));
}

tstop_value tstop_one_hot_labels_at(tstop_graph *g, tstop_source source, tstop_value labels, int64_t classes,
                                    tstop_dtype dtype) {
    return tstop_add_op(g, source, &tstop_op_one_hot, TSTOP_INPUTS(labels),
                        TSTOP_ATTRS(tstop_int_attr("depth", classes), tstop_dtype_attr("dtype", dtype),
                                    tstop_int_attr("strict", true)));
}
