/* AveragePool, and AveragePoolGrad(dy, x). */
#include "engine/ops/elementwise.h"
#include "engine/ops/image/blend.h"
#include "engine/ops/image/pooling.h"

typedef struct {
    tstop_window window;
    bool counts_padding;
} averaging;

static tstop_status read_averaging(const tstop_node *node, const tstop_type *x, averaging *out,
                                   tstop_error *err) {
    out->counts_padding = tstop_node_int(node, "count_include_pad", 0) != 0;
    return tstop_pooling_window(node, x, &out->window, err);
}

/* What ceil_mode lets overhang the padding never counts. */
static size_t count_with_padding(tstop_slide slide, size_t place) {
    slide.size += slide.before + slide.after;
    slide.before = 0;
    return tstop_slide_span(&slide, place).count;
}

static tstop_mixture equal_parts(const void *state, int axis, size_t place) {
    const averaging *how = state;
    const tstop_slide *slide = &how->window.axes[axis];
    tstop_span span = tstop_slide_span(slide, place);
    size_t parts = how->counts_padding ? count_with_padding(*slide, place) : span.count;
    double weight = 1 / (double)tstop_size_max(parts, 1);
    return (tstop_mixture){span, weight, weight};
}

static tstop_status average_pool_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    averaging how;
    TSTOP_TRY(read_averaging(call->node, &call->inputs[0].type, &how, err));
    return tstop_blend(call, (tstop_blending){equal_parts, &how}, tile, err);
}

static void average_pool_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                                  const bool *wanted, tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_add_image_grad(g, &tstop_op_average_pool_grad, node, dy[0]);
}

const tstop_op tstop_op_average_pool = {
    TSTOP_SIGNATURE("AveragePool", 1), .shape = tstop_pooling_shape,
    .kernel = average_pool_kernel,     TSTOP_STRETCHES(tstop_image_rows_stretch),
    .gradient = average_pool_gradient, .reason = tstop_overflow_reason};

tstop_value tstop_average_pool_at(tstop_graph *g, tstop_source source, tstop_value x,
                                  const tstop_pooling *how) {
    return tstop_add_pooling(g, source, &tstop_op_average_pool, x, how);
}

static tstop_status average_pool_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    return tstop_image_grad_shape(&tstop_op_average_pool, call, outputs, err);
}

static tstop_status average_pool_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    averaging how;
    TSTOP_TRY(read_averaging(call->node, &call->inputs[1].type, &how, err));
    return tstop_blend_back(call, (tstop_blending){equal_parts, &how}, tile, err);
}

const tstop_op tstop_op_average_pool_grad = {
    TSTOP_SIGNATURE("AveragePoolGrad", 2),     .shape_inputs = 1,
    .shape = average_pool_grad_shape,          .kernel = average_pool_grad_kernel,
    TSTOP_STRETCHES(tstop_image_rows_stretch), .reason = tstop_overflow_reason};
