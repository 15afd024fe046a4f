/* ExpandLike and SumLike, each the gradient of the other, and Expand, which is given its shape. */
#include <string.h>

#include <trainstop/arrays.h>

#include "engine/ops/batch_shape.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/fold.h"
#include "engine/strided.h"

/* Adds the node, unless `x` is sure to have the shape already. */
static tstop_value add_like(tstop_graph *g, tstop_source source, const tstop_op *op, tstop_value x,
                            tstop_value like) {
    const tstop_shape *shape = &tstop_value_type(x)->shape;
    if (x.node && like.node && tstop_shape_is_known(shape) &&
        tstop_shape_equal(shape, &tstop_value_type(like)->shape))
        return x;
    return tstop_add_op(g, source, op, TSTOP_INPUTS(x, like));
}

static tstop_status expand_like_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0] = (tstop_type){call->inputs[0].type.dtype, call->inputs[1].type.shape};
    return tstop_require_broadcast(&call->inputs[0].type.shape, &outputs[0].shape, err);
}

static tstop_status expand_like_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    tstop_strided walk = tstop_strided_broadcast(&call->inputs[0].type.shape, &call->outputs[0].type.shape);
    tstop_strided_copy(&walk, &call->inputs[0], tile.first, tile.length,
                       tstop_element(&call->outputs[0], tile.first));
    return TSTOP_OK;
}

static void expand_like_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                                 const bool *wanted, tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_sum_like(g, dy[0], node->inputs[0]);
}

const tstop_op tstop_op_expand_like = {TSTOP_SIGNATURE("ExpandLike", 2),
                                       .shape_inputs = 1,
                                       .may_be_view = true,
                                       .shape = expand_like_shape,
                                       .kernel = expand_like_kernel,
                                       TSTOP_STRETCHES(tstop_default_stretch),
                                       .gradient = expand_like_gradient};

tstop_value tstop_expand_like_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) {
    return add_like(g, source, &tstop_op_expand_like, a, b);
}

static tstop_status expand_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0].dtype = call->inputs[0].type.dtype;
    TSTOP_TRY(tstop_batch_shape(call, &outputs[0].shape, err));
    return tstop_require_broadcast(&call->inputs[0].type.shape, &outputs[0].shape, err);
}

const tstop_op tstop_op_expand = {TSTOP_SIGNATURE("Expand", 2),
                                  .shape_inputs = 1,
                                  .shape = expand_shape,
                                  .kernel = expand_like_kernel,
                                  TSTOP_STRETCHES(tstop_default_stretch),
                                  .gradient = expand_like_gradient};

tstop_value tstop_broadcast_to_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_value like,
                                  tstop_shape shape) {
    return tstop_add_op(g, source, &tstop_op_expand, TSTOP_INPUTS(x, tstop_batch_or_scalar(g, source, like)),
                        TSTOP_ATTRS(tstop_shape_attr("shape", &shape)));
}

static tstop_status sum_like_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0] = (tstop_type){call->inputs[0].type.dtype, call->inputs[1].type.shape};
    TSTOP_TRY(tstop_require_number(outputs[0].dtype, err));
    return tstop_require_broadcast(&outputs[0].shape, &call->inputs[0].type.shape, err);
}

static tstop_status sum_like_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    const tstop_tensor *x = &call->inputs[0], *y = &call->outputs[0];
    if (tstop_shape_count(&x->type.shape) == tstop_shape_count(&y->type.shape)) {
        memcpy(tstop_element(y, tile.first), tstop_element(x, tile.first),
               tile.length * tstop_dtype_size(x->type.dtype));
        return TSTOP_OK;
    }
    bool folded[TSTOP_MAX_RANK];
    int added = x->type.shape.rank - y->type.shape.rank;
    for (int i = 0; i < x->type.shape.rank; i++) folded[i] = i < added || y->type.shape.dims[i - added] == 1;
    tstop_fold(TSTOP_FOLD_SUM, x, folded, y, tile);
    return TSTOP_OK;
}

static void sum_like_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                              const bool *wanted, tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_expand_like(g, dy[0], node->inputs[0]);
}

const tstop_op tstop_op_sum_like = {TSTOP_SIGNATURE("SumLike", 2), .shape_inputs = 1,
                                    .may_be_view = true,           .shape = sum_like_shape,
                                    .kernel = sum_like_kernel,     TSTOP_STRETCHES(tstop_fold_stretch),
                                    .gradient = sum_like_gradient, .reason = tstop_overflow_reason};

tstop_value tstop_sum_like_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) {
    return add_like(g, source, &tstop_op_sum_like, a, b);
}
