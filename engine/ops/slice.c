/* Slice, along one axis and with Python's bounds, and its gradient, which puts the elements back among zeros.
 */
#include "engine/slice.h"

#include <string.h>

#include "engine/ops/support.h"

static tstop_range range_of(const tstop_node *node, int64_t size) {
    return tstop_range_between(tstop_node_int(node, "start", TSTOP_OMITTED),
                               tstop_node_int(node, "stop", TSTOP_OMITTED), tstop_node_int(node, "step", 1),
                               size);
}

static tstop_status read_axis(const tstop_node *node, const tstop_shape *shape, int *axis, tstop_error *err) {
    return tstop_resolve_axis(tstop_node_int(node, "axis", 0), shape->rank, axis, err);
}

static tstop_status sliced_type(const tstop_node *node, const tstop_type *whole, tstop_type *out,
                                tstop_error *err) {
    int axis;
    TSTOP_TRY(read_axis(node, &whole->shape, &axis, err));
    if (tstop_node_int(node, "step", 1) == 0)
        return tstop_fail(err, TSTOP_INVALID, "cannot take a step of 0");
    *out = *whole;
    if (out->shape.dims[axis] != TSTOP_ANY)
        out->shape.dims[axis] = range_of(node, whole->shape.dims[axis]).count;
    return TSTOP_OK;
}

static tstop_status slice_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    return sliced_type(call->node, &call->inputs[0].type, &outputs[0], err);
}

static tstop_status slice_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_shape *shape = &call->inputs[0].type.shape;
    int axis;
    TSTOP_TRY(read_axis(call->node, shape, &axis, err));
    tstop_slice slice = tstop_slice_all(shape);
    slice.axes[axis] = range_of(call->node, shape->dims[axis]);
    tstop_slice_copy(&call->inputs[0], &slice, tile.first, tile.length,
                     tstop_element(&call->outputs[0], tile.first));
    return TSTOP_OK;
}

static void slice_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                           tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_add_like(g, node, &tstop_op_slice_grad, dy[0], node->inputs[0]);
}

const tstop_op tstop_op_slice = {TSTOP_SIGNATURE("Slice", 1), .shape = slice_shape, .kernel = slice_kernel,
                                 TSTOP_STRETCHES(tstop_default_stretch), .gradient = slice_gradient};

tstop_value tstop_slice_axis_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis,
                                int64_t start, int64_t stop, int64_t step) {
    return tstop_add_op(g, source, &tstop_op_slice, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis), tstop_int_attr("start", start),
                                    tstop_int_attr("stop", stop), tstop_int_attr("step", step)));
}

static tstop_status slice_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    tstop_type part;
    outputs[0] = (tstop_type){call->inputs[0].type.dtype, call->inputs[1].type.shape};
    TSTOP_TRY(sliced_type(call->node, &outputs[0], &part, err));
    return tstop_require_same_shape(&call->inputs[0].type.shape, &part.shape, err);
}

static tstop_status slice_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *dx = &call->outputs[0];
    int axis;
    TSTOP_TRY(read_axis(call->node, &dx->type.shape, &axis, err));
    size_t size = (size_t)dx->type.shape.dims[axis],
           inner = (size_t)tstop_shape_stride(&dx->type.shape, axis);
    size_t element = tstop_dtype_size(dx->type.dtype), end = tile.first + tile.length;
    tstop_range range = range_of(call->node, (int64_t)size);
    tstop_clear_stretch(dx, tile);
    for (size_t position = tile.first, run; position < end; position += run) {
        size_t line = position / inner, within = position % inner;
        run = tstop_size_min(inner - within, end - position);
        int64_t distance = (int64_t)(line % size) - range.start, taken = distance / range.step;
        if (distance % range.step != 0 || taken < 0 || taken >= range.count) continue;
        size_t from = (line / size * (size_t)range.count + (size_t)taken) * inner + within;
        memcpy(tstop_element(dx, position), tstop_element(&call->inputs[0], from), run * element);
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_slice_grad = {TSTOP_SIGNATURE("SliceGrad", 2), .shape_inputs = 1,
                                      .shape = slice_grad_shape, .kernel = slice_grad_kernel,
                                      TSTOP_STRETCHES(tstop_default_stretch)};
