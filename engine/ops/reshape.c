/* The views, which give the same elements another shape: Identity, StopGradient, Reshape, ReshapeLike,
 * Unsqueeze and Squeeze. Reshape takes a 0 as a size, as ONNX's does under allowzero. */
#include <inttypes.h>

#include <trainstop/math.h>

#include "engine/ops/support.h"

static tstop_status identity_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    (void)err;
    outputs[0] = call->inputs[0].type;
    return TSTOP_OK;
}

static void identity_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                              const bool *wanted, tstop_value *dx) {
    (void)g, (void)node;
    if (wanted[0]) dx[0] = dy[0];
}

const tstop_op tstop_op_identity = {TSTOP_SIGNATURE("Identity", 1), .is_view = true, .shape = identity_shape,
                                    .gradient = identity_gradient};
TSTOP_UNARY_BUILDER(identity)

const tstop_op tstop_op_stop_gradient = {TSTOP_SIGNATURE("StopGradient", 1), .is_view = true,
                                         .shape = identity_shape};
TSTOP_UNARY_BUILDER(stop_gradient)

typedef struct {
    int64_t known; /* the product of the dimensions other than TSTOP_ANY */
    int open_count, open_axis;
} extent;

static tstop_status measure(const tstop_shape *shape, extent *out, tstop_error *err) {
    *out = (extent){.known = 1};
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] == TSTOP_ANY) {
            out->open_count++;
            out->open_axis = i;
        } else if (shape->dims[i] < 0 || __builtin_mul_overflow(out->known, shape->dims[i], &out->known)) {
            return tstop_fail(err, TSTOP_INVALID,
                              "cannot use the shape %s: a dimension is negative or too large",
                              tstop_shape_format(shape).text);
        }
    }
    return TSTOP_OK;
}

static bool is_multiple(int64_t count, int64_t part) {
    return part ? count % part == 0 : count == 0;
}

/* Whether some sizes of the open dimensions give both shapes the same number of elements. */
static tstop_status require_same_count(const tstop_shape *from, const tstop_shape *to, extent *have,
                                       extent *want, tstop_error *err) {
    TSTOP_TRY(measure(from, have, err));
    TSTOP_TRY(measure(to, want, err));
    bool fits = have->open_count   ? want->open_count || is_multiple(want->known, have->known)
                : want->open_count ? is_multiple(have->known, want->known)
                                   : have->known == want->known;
    if (fits) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      "cannot reshape %s to %s: one holds %s%" PRId64 " elements, and the other %s%" PRId64,
                      tstop_shape_format(from).text, tstop_shape_format(to).text,
                      have->open_count ? "a multiple of " : "", have->known,
                      want->open_count ? "a multiple of " : "", want->known);
}

static tstop_status reshape_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    tstop_shape *to = &outputs[0].shape;
    extent have, want;
    outputs[0].dtype = call->inputs[0].type.dtype;
    TSTOP_TRY(tstop_node_shape(call->node, "shape", to, err));
    TSTOP_TRY(require_same_count(&call->inputs[0].type.shape, to, &have, &want, err));
    if (want.open_count == 0) return TSTOP_OK;
    if (want.open_count > 1 || want.known == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "cannot work out the shape %s. Leave only one dimension open, and not beside a 0",
                          tstop_shape_format(to).text);
    if (have.open_count == 0) to->dims[want.open_axis] = have.known / want.known;
    return TSTOP_OK;
}

static void reshape_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                             const bool *wanted, tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_reshape_like(g, dy[0], node->inputs[0]);
}

const tstop_op tstop_op_reshape = {TSTOP_SIGNATURE("Reshape", 1), .is_view = true, .shape = reshape_shape,
                                   .gradient = reshape_gradient};

tstop_value tstop_reshape_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_shape shape) {
    return tstop_add_op(g, source, &tstop_op_reshape, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_shape_attr("shape", &shape)));
}

static tstop_status reshape_like_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    extent have, want;
    outputs[0] = (tstop_type){call->inputs[0].type.dtype, call->inputs[1].type.shape};
    return require_same_count(&call->inputs[0].type.shape, &outputs[0].shape, &have, &want, err);
}

const tstop_op tstop_op_reshape_like = {TSTOP_SIGNATURE("ReshapeLike", 2), .shape_inputs = 1, .is_view = true,
                                        .shape = reshape_like_shape, .gradient = reshape_gradient};
TSTOP_BINARY_BUILDER(reshape_like)

static tstop_status unsqueeze_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *x = &call->inputs[0].type;
    tstop_shape *shape = &outputs[0].shape;
    tstop_axes axes;
    bool added[TSTOP_MAX_RANK];
    outputs[0] = *x;
    TSTOP_TRY(tstop_node_axes(call->node, "axes", &axes, err));
    if (axes.count == 0) return TSTOP_OK;
    for (size_t i = 0; i < axes.count; i++) TSTOP_TRY(tstop_append_dimension(shape, 1, err));
    TSTOP_TRY(tstop_resolve_axes(&axes, shape->rank, added, err));
    for (int i = 0, next = 0; i < shape->rank; i++) shape->dims[i] = added[i] ? 1 : x->shape.dims[next++];
    return TSTOP_OK;
}

const tstop_op tstop_op_unsqueeze = {TSTOP_SIGNATURE("Unsqueeze", 1), .is_view = true,
                                     .shape = unsqueeze_shape, .gradient = reshape_gradient};

tstop_value tstop_unsqueeze_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_axes axes) {
    return tstop_add_op(g, source, &tstop_op_unsqueeze, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_axes_attr("axes", &axes)));
}

static tstop_status squeeze_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_shape *shape = &call->inputs[0].type.shape;
    tstop_axes axes;
    bool dropped[TSTOP_MAX_RANK];
    TSTOP_TRY(tstop_node_axes(call->node, "axes", &axes, err));
    if (axes.count == 0)
        return tstop_fail(err, TSTOP_INVALID, "needs the axes to drop, as a batch may be of 1 too");
    TSTOP_TRY(tstop_resolve_axes(&axes, shape->rank, dropped, err));
    outputs[0] = (tstop_type){.dtype = call->inputs[0].type.dtype};
    for (int i = 0; i < shape->rank; i++) {
        if (!dropped[i])
            outputs[0].shape.dims[outputs[0].shape.rank++] = shape->dims[i];
        else if (!tstop_dimensions_agree(shape->dims[i], 1))
            return tstop_fail(err, TSTOP_INVALID, "cannot drop axis %d of %s, whose size is not 1", i,
                              tstop_shape_format(shape).text);
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_squeeze = {TSTOP_SIGNATURE("Squeeze", 1), .is_view = true, .shape = squeeze_shape,
                                   .gradient = reshape_gradient};

tstop_value tstop_squeeze_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_axes axes) {
    return tstop_add_op(g, source, &tstop_op_squeeze, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_axes_attr("axes", &axes)));
}
