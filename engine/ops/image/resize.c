/* Resize, of the height and the width, and ResizeGrad(dy, x). In ONNX's words, nearest is asymmetric and
 * rounds down, and linear is half_pixel or align_corners. */
#include "engine/ops/elementwise.h"
#include "engine/ops/image/blend.h"

typedef struct {
    tstop_image from, to;
    bool is_linear, aligns_corners;
} resizing;

static bool has_list(const tstop_node *node, const char *name) {
    const tstop_attr *attr = tstop_node_attr(node, name);
    return attr && attr->count;
}

static tstop_status read_resizing(const tstop_node *node, const tstop_type *x, resizing *out,
                                  tstop_error *err) {
    int64_t mode = tstop_node_int(node, "mode", TSTOP_NEAREST);
    bool is_scaled = has_list(node, "scales");
    out->is_linear = mode == TSTOP_BILINEAR;
    out->aligns_corners = tstop_node_int(node, "align_corners", 0) != 0;
    TSTOP_TRY(tstop_read_image(x, &out->from, err));
    if (!out->is_linear && (mode != TSTOP_NEAREST || out->aligns_corners))
        return tstop_fail(err, TSTOP_INVALID, "is nearest or bilinear, and only bilinear can align corners");
    if (is_scaled == has_list(node, "sizes"))
        return tstop_fail(err, TSTOP_INVALID, "needs either a scale or a size. Give one of them");
    out->to = out->from;
    TSTOP_TRY(tstop_read_sizes(node, is_scaled ? "scales" : "sizes", &out->from, 1, out->to.sides, err));
    for (int i = 0; i < TSTOP_IMAGE_AXES; i++) {
        int64_t side = out->from.sides[i];
        if (is_scaled) out->to.sides[i] = side == TSTOP_ANY ? TSTOP_ANY : side * out->to.sides[i];
        if (side == 0 && !is_scaled) return tstop_fail(err, TSTOP_INVALID, "has no pixel to enlarge");
    }
    return TSTOP_OK;
}

static tstop_mixture neighbours(const void *state, int axis, size_t place) {
    const resizing *how = state;
    size_t from = (size_t)how->from.sides[axis], to = (size_t)how->to.sides[axis];
    if (!how->is_linear || from == to)
        return (tstop_mixture){{to % from ? place * from / to : place / (to / from), 1, 1}, 1, 0};
    double position = how->aligns_corners
                          ? (double)place * (double)(from - 1) / (double)tstop_size_max(to - 1, 1)
                          : fmax(((double)place + 0.5) * (double)from / (double)to - 0.5, 0);
    size_t first = (size_t)position;
    if (first + 1 >= from) return (tstop_mixture){{from - 1, 1, 1}, 1, 0};
    double beyond = position - (double)first;
    return (tstop_mixture){{first, 2, 1}, 1 - beyond, beyond};
}

static tstop_status resize_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    resizing how;
    TSTOP_TRY(read_resizing(call->node, &call->inputs[0].type, &how, err));
    outputs[0] = (tstop_type){call->inputs[0].type.dtype, tstop_image_shape(&how.to)};
    return TSTOP_OK;
}

static tstop_status resize_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    resizing how;
    TSTOP_TRY(read_resizing(call->node, &call->inputs[0].type, &how, err));
    return tstop_blend(call, (tstop_blending){neighbours, &how}, tile, err);
}

static void resize_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                            tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_add_image_grad(g, &tstop_op_resize_grad, node, dy[0]);
}

const tstop_op tstop_op_resize = {TSTOP_SIGNATURE("Resize", 1), .shape = resize_shape,
                                  .kernel = resize_kernel,      TSTOP_STRETCHES(tstop_image_rows_stretch),
                                  .gradient = resize_gradient,  .reason = tstop_overflow_reason};

tstop_value tstop_upsample_at(tstop_graph *g, tstop_source source, tstop_value x,
                              const tstop_upsampling *how) {
    return tstop_add_op(g, source, &tstop_op_resize, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_axes_attr("scales", &how->scale),
                                    tstop_axes_attr("sizes", &how->size), tstop_int_attr("mode", how->method),
                                    tstop_int_attr("align_corners", how->align_corners)));
}

static tstop_status resize_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    return tstop_image_grad_shape(&tstop_op_resize, call, outputs, err);
}

static tstop_status resize_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    resizing how;
    TSTOP_TRY(read_resizing(call->node, &call->inputs[1].type, &how, err));
    return tstop_blend_back(call, (tstop_blending){neighbours, &how}, tile, err);
}

const tstop_op tstop_op_resize_grad = {TSTOP_SIGNATURE("ResizeGrad", 2),
                                       .shape_inputs = 1,
                                       .shape = resize_grad_shape,
                                       .kernel = resize_grad_kernel,
                                       TSTOP_STRETCHES(tstop_image_rows_stretch),
                                       .reason = tstop_overflow_reason};
