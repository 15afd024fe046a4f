/* ReduceSum, ReduceMean, ReduceMax and ReduceMin, and ReduceCount, the divisor of a mean's gradient. */
#include "engine/ops/elementwise.h"
#include "engine/ops/fold.h"

static tstop_status read_axes(const tstop_call *call, bool *folded, tstop_error *err) {
    tstop_axes axes;
    TSTOP_TRY(tstop_node_axes(call->node, "axes", &axes, err));
    return tstop_resolve_axes(&axes, call->inputs[0].type.shape.rank, folded, err);
}

static tstop_status reduce_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *x = &call->inputs[0].type;
    tstop_shape shape = {0};
    bool folded[TSTOP_MAX_RANK], keepdims = tstop_node_int(call->node, "keepdims", 1);
    TSTOP_TRY(read_axes(call, folded, err));
    for (int i = 0; i < x->shape.rank; i++)
        if (!folded[i] || keepdims) shape.dims[shape.rank++] = folded[i] ? 1 : x->shape.dims[i];
    outputs[0] = (tstop_type){x->dtype, shape};
    return TSTOP_OK;
}

static tstop_status total_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    TSTOP_TRY(tstop_require_number(call->inputs[0].type.dtype, err));
    return reduce_shape(call, outputs, err);
}

static tstop_status reduce(tstop_fold_kind kind, const tstop_call *call, tstop_tile tile, tstop_error *err) {
    bool folded[TSTOP_MAX_RANK];
    TSTOP_TRY(read_axes(call, folded, err));
    tstop_fold(kind, &call->inputs[0], folded, &call->outputs[0], tile);
    return TSTOP_OK;
}

static tstop_value add_reduction(tstop_graph *g, tstop_source source, const tstop_op *op, const char *name,
                                 const tstop_reduction *args) {
    return tstop_add_op(
        g, source, op, .name = name, TSTOP_INPUTS(args->x),
        TSTOP_ATTRS(tstop_axes_attr("axes", &args->axes), tstop_int_attr("keepdims", args->keepdims)));
}

/* Of a node that its shape rule has accepted. */
static tstop_axes axes_of(const tstop_node *node) {
    tstop_axes axes;
    tstop_error err;
    return tstop_node_axes(node, "axes", &axes, &err) == TSTOP_OK ? axes : TSTOP_ALL_AXES;
}

/* Makes a value of the output's shape broadcast against the input. */
static tstop_value with_kept_dims(tstop_graph *g, const tstop_node *node, tstop_value value) {
    tstop_axes axes = axes_of(node);
    return axes.count == 0 || tstop_node_int(node, "keepdims", 1) ? value : tstop_unsqueeze(g, value, axes);
}

static tstop_status sum_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    return reduce(TSTOP_FOLD_SUM, call, tile, err);
}

static void sum_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_expand_like(g, with_kept_dims(g, node, dy[0]), node->inputs[0]);
}

const tstop_op tstop_op_reduce_sum = {
    TSTOP_SIGNATURE("ReduceSum", 1),     .shape = total_shape,     .kernel = sum_kernel,
    TSTOP_STRETCHES(tstop_fold_stretch), .gradient = sum_gradient, .reason = tstop_overflow_reason};

tstop_value tstop_sum_at(tstop_graph *g, tstop_source source, const tstop_reduction *args) {
    return add_reduction(g, source, &tstop_op_reduce_sum, "Sum", args);
}

static tstop_status count_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    bool folded[TSTOP_MAX_RANK];
    outputs[0] = (tstop_type){.dtype = call->inputs[0].type.dtype};
    return read_axes(call, folded, err);
}

static tstop_status count_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_shape *shape = &call->inputs[0].type.shape;
    bool folded[TSTOP_MAX_RANK];
    int64_t count = 1;
    TSTOP_TRY(read_axes(call, folded, err));
    for (int i = 0; i < shape->rank; i++) count *= folded[i] ? shape->dims[i] : 1;
    tstop_tensor_set(&call->outputs[0], tile.first, (double)count);
    return TSTOP_OK;
}

const tstop_op tstop_op_reduce_count = {TSTOP_SIGNATURE("ReduceCount", 1), .shape_inputs = 1,
                                        .shape = count_shape, .kernel = count_kernel};

static tstop_status mean_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    return reduce(TSTOP_FOLD_MEAN, call, tile, err);
}

static void mean_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                          tstop_value *dx) {
    if (!wanted[0]) return;
    tstop_reduction same = {.x = node->inputs[0], .axes = axes_of(node)};
    tstop_value share =
        tstop_div(g, dy[0], add_reduction(g, node->source, &tstop_op_reduce_count, "Count", &same));
    sum_gradient(g, node, &share, wanted, dx);
}

static tstop_reason mean_reason(const double *x) {
    (void)x;
    return (tstop_reason){"averaged no elements, or overflowed",
                          "Check that the batch is not empty, and that its values are in scale"};
}

const tstop_op tstop_op_reduce_mean = {
    TSTOP_SIGNATURE("ReduceMean", 1),    .shape = total_shape,      .kernel = mean_kernel,
    TSTOP_STRETCHES(tstop_fold_stretch), .gradient = mean_gradient, .reason = mean_reason};

tstop_value tstop_mean_at(tstop_graph *g, tstop_source source, const tstop_reduction *args) {
    return add_reduction(g, source, &tstop_op_reduce_mean, "Mean", args);
}

/* Elements that tie share the gradient. */
static void extreme_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                             const bool *wanted, tstop_value *dx) {
    if (!wanted[0]) return;
    tstop_value x = node->inputs[0];
    tstop_value chosen = tstop_equal(g, x, with_kept_dims(g, node, tstop_result(node)));
    tstop_value mask = tstop_cast(g, chosen, tstop_value_type(x)->dtype);
    tstop_value ties = tstop_sum(g, mask, .axes = axes_of(node), .keepdims = true);
    dx[0] = tstop_mul(g, mask, tstop_div(g, with_kept_dims(g, node, dy[0]), ties));
}

static tstop_status max_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    return reduce(TSTOP_FOLD_MAX, call, tile, err);
}

const tstop_op tstop_op_reduce_max = {TSTOP_SIGNATURE("ReduceMax", 1), .shape = reduce_shape,
                                      .kernel = max_kernel, TSTOP_STRETCHES(tstop_fold_stretch),
                                      .gradient = extreme_gradient};

tstop_value tstop_max_at(tstop_graph *g, tstop_source source, const tstop_reduction *args) {
    return add_reduction(g, source, &tstop_op_reduce_max, "Max", args);
}

static tstop_status min_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    return reduce(TSTOP_FOLD_MIN, call, tile, err);
}

const tstop_op tstop_op_reduce_min = {TSTOP_SIGNATURE("ReduceMin", 1), .shape = reduce_shape,
                                      .kernel = min_kernel, TSTOP_STRETCHES(tstop_fold_stretch),
                                      .gradient = extreme_gradient};

tstop_value tstop_min_at(tstop_graph *g, tstop_source source, const tstop_reduction *args) {
    return add_reduction(g, source, &tstop_op_reduce_min, "Min", args);
}
