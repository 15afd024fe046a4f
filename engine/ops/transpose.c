#include "engine/ops/support.h"
#include "engine/strided.h"

/* Fills in an order that was left out, and resolves negative axes. */
static tstop_status read_order(const tstop_node *node, const tstop_shape *shape, tstop_axes *order,
                               tstop_error *err) {
    bool seen[TSTOP_MAX_RANK];
    TSTOP_TRY(tstop_node_axes(node, "perm", order, err));
    if (order->count == 0)
        for (int axis = shape->rank - 1; axis >= 0; axis--) order->items[order->count++] = axis;
    if (order->count != (size_t)shape->rank)
        return tstop_fail(err, TSTOP_INVALID, "needs an order for all %d axes of %s, and was given %zu",
                          shape->rank, tstop_shape_format(shape).text, order->count);
    TSTOP_TRY(tstop_resolve_axes(order, shape->rank, seen, err));
    for (size_t i = 0; i < order->count; i++)
        if (order->items[i] < 0) order->items[i] += shape->rank;
    return TSTOP_OK;
}

static tstop_status transpose_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *x = &call->inputs[0].type;
    tstop_axes order;
    TSTOP_TRY(read_order(call->node, &x->shape, &order, err));
    outputs[0] = *x;
    for (size_t i = 0; i < order.count; i++) outputs[0].shape.dims[i] = x->shape.dims[order.items[i]];
    return TSTOP_OK;
}

static tstop_status transpose_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_shape *shape = &call->inputs[0].type.shape;
    tstop_axes order;
    tstop_strided walk = {0};
    TSTOP_TRY(read_order(call->node, shape, &order, err));
    for (size_t i = 0; i < order.count; i++)
        tstop_strided_add_axis(&walk, shape->dims[order.items[i]],
                               tstop_shape_stride(shape, (int)order.items[i]));
    tstop_strided_copy(&walk, &call->inputs[0], tile.first, tile.length,
                       tstop_element(&call->outputs[0], tile.first));
    return TSTOP_OK;
}

static void transpose_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                               const bool *wanted, tstop_value *dx) {
    tstop_axes order, inverse = {0};
    tstop_error err;
    if (!wanted[0] || read_order(node, &tstop_value_type(node->inputs[0])->shape, &order, &err) != TSTOP_OK)
        return;
    for (; inverse.count < order.count; inverse.count++)
        inverse.items[order.items[inverse.count]] = (int64_t)inverse.count;
    dx[0] = tstop_transpose(g, dy[0], inverse);
}

const tstop_op tstop_op_transpose = {TSTOP_SIGNATURE("Transpose", 1), .shape = transpose_shape,
                                     .kernel = transpose_kernel, TSTOP_STRETCHES(tstop_default_stretch),
                                     .gradient = transpose_gradient};

tstop_value tstop_transpose_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_axes order) {
    return tstop_add_op(g, source, &tstop_op_transpose, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_axes_attr("perm", &order)));
}
