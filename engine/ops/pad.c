/* Pad and Tile, along one axis, and PadGrad, the gradient of both. Each line of the result is a copy of one
 * line of the input, or a constant. */
#include <inttypes.h>
#include <string.h>

#include <trainstop/arrays.h>

#include "engine/ops/elementwise.h"
#include "engine/strided.h"

/* A slab holds `size` lines of `inner` elements in the input, and `padded` lines in the result. */
typedef struct {
    size_t size, padded, inner;
    int64_t before;
    tstop_pad_mode mode;
} padding;

static tstop_pad_mode mode_of(const tstop_node *node) {
    return (tstop_pad_mode)tstop_node_int(node, "mode", TSTOP_PAD_CONSTANT);
}

static padding padding_of(const tstop_node *node, const tstop_shape *plain, const tstop_shape *padded) {
    int axis = tstop_node_axis(node, 0, plain->rank);
    return (padding){(size_t)plain->dims[axis], (size_t)padded->dims[axis],
                     (size_t)tstop_shape_stride(plain, axis), tstop_node_int(node, "before", 0),
                     mode_of(node)};
}

/* Sets the line of the input that a line of the result copies, or -1. Returns how many lines go on like that.
 */
static size_t find_source(const padding *pad, size_t line, int64_t *source) {
    int64_t size = (int64_t)pad->size, at = (int64_t)line - pad->before, run = 1;
    if (at >= 0 && at < size) {
        *source = at;
        run = size - at;
    } else if (pad->mode == TSTOP_PAD_CONSTANT || size == 0) {
        *source = -1;
        run = at < 0 ? -at : INT64_MAX;
    } else if (pad->mode == TSTOP_PAD_WRAP) {
        *source = (at % size + size) % size;
        run = size - *source;
    } else if (pad->mode == TSTOP_PAD_EDGE || size == 1) {
        *source = at < 0 ? 0 : size - 1;
    } else {
        int64_t period = 2 * (size - 1), phase = imaxabs(at) % period;
        *source = phase < size ? phase : period - phase;
    }
    return tstop_size_min((size_t)run, pad->padded - line);
}

static tstop_status pad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_node *node = call->node;
    int64_t before = tstop_node_int(node, "before", 0), after = tstop_node_int(node, "after", 0),
            repeats = tstop_node_int(node, "repeats", 1);
    int axis;
    outputs[0] = call->inputs[0].type;
    TSTOP_TRY(tstop_resolve_axis(tstop_node_int(node, "axis", 0), outputs[0].shape.rank, &axis, err));
    if (repeats < 0)
        return tstop_fail(err, TSTOP_INVALID, "cannot repeat an axis %" PRId64 " times", repeats);
    if (before < 0 || after < 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "cannot pad by %" PRId64 " and %" PRId64 ". To cut elements off, slice", before,
                          after);
    if ((unsigned)mode_of(node) > TSTOP_PAD_WRAP)
        return tstop_fail(err, TSTOP_INVALID, "has no mode %d. Use one such as TSTOP_PAD_REFLECT",
                          (int)mode_of(node));
    int64_t *size = &outputs[0].shape.dims[axis];
    if (*size == TSTOP_ANY) return TSTOP_OK;
    if (*size == 0 && (before > 0 || after > 0) && mode_of(node) != TSTOP_PAD_CONSTANT)
        return tstop_fail(err, TSTOP_INVALID,
                          "has nothing to copy along the empty axis %d. Pad it with a constant", axis);
    if (__builtin_mul_overflow(*size, repeats, size) || __builtin_add_overflow(*size, before, size) ||
        __builtin_add_overflow(*size, after, size))
        return tstop_fail(err, TSTOP_LIMIT, "would make axis %d too long", axis);
    return TSTOP_OK;
}

/* Whole slabs of the output, for all three ops. */
static size_t slab_stretch(const tstop_call *call) {
    const tstop_shape *shape = &call->outputs[0].type.shape;
    padding own = padding_of(call->node, shape, shape);
    return tstop_items_per_tile(own.size * own.inner) * own.size * own.inner;
}

static void fill(const tstop_tensor *y, size_t first, size_t count, double value) {
    size_t size = tstop_dtype_size(y->type.dtype);
    tstop_tensor_set(y, first, value);
    for (size_t done = 1; done < count; done *= 2)
        memcpy(tstop_element(y, first + done), tstop_element(y, first),
               tstop_size_min(done, count - done) * size);
}

static tstop_status pad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    const tstop_tensor *x = &call->inputs[0], *y = &call->outputs[0];
    padding pad = padding_of(call->node, &x->type.shape, &y->type.shape);
    double value = tstop_node_real(call->node, "value", 0);
    size_t length = pad.padded * pad.inner, line_bytes = pad.inner * tstop_dtype_size(y->type.dtype);
    for (size_t slab = tile.first / length; slab < (tile.first + tile.length) / length; slab++)
        for (size_t line = 0, run; line < pad.padded; line += run) {
            int64_t source;
            run = find_source(&pad, line, &source);
            size_t to = slab * length + line * pad.inner;
            if (source < 0)
                fill(y, to, run * pad.inner, value);
            else
                memcpy(tstop_element(y, to), tstop_element(x, (slab * pad.size + (size_t)source) * pad.inner),
                       run * line_bytes);
        }
    return TSTOP_OK;
}

static void pad_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_add_like(g, node, &tstop_op_pad_grad, dy[0], node->inputs[0]);
}

const tstop_op tstop_op_pad = {TSTOP_SIGNATURE("Pad", 1), .shape = pad_shape, .kernel = pad_kernel,
                               TSTOP_STRETCHES(slab_stretch), .gradient = pad_gradient};

tstop_value tstop_pad_axis_at(tstop_graph *g, tstop_source source, tstop_value x,
                              const tstop_pad_options *options) {
    return tstop_add_op(
        g, source, &tstop_op_pad, TSTOP_INPUTS(x),
        TSTOP_ATTRS(tstop_int_attr("axis", options->axis), tstop_int_attr("before", options->before),
                    tstop_int_attr("after", options->after), tstop_int_attr("mode", options->mode),
                    tstop_real_attr("value", options->value)));
}

const tstop_op tstop_op_tile = {TSTOP_SIGNATURE("Tile", 1), .shape = pad_shape, .kernel = pad_kernel,
                                TSTOP_STRETCHES(slab_stretch), .gradient = pad_gradient};

tstop_value tstop_tile_axis_at(tstop_graph *g, tstop_source source, tstop_value x, int64_t axis,
                               int64_t repeats) {
    return tstop_add_op(g, source, &tstop_op_tile, TSTOP_INPUTS(x),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis), tstop_int_attr("repeats", repeats),
                                    tstop_int_attr("mode", TSTOP_PAD_WRAP)));
}

static tstop_status pad_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    tstop_type padded;
    outputs[0] = (tstop_type){call->inputs[0].type.dtype, call->inputs[1].type.shape};
    TSTOP_TRY(tstop_require_float(outputs[0].dtype, err));
    TSTOP_TRY(pad_shape(&(tstop_call){.node = call->node, .inputs = &call->inputs[1]}, &padded, err));
    return tstop_require_same_shape(&call->inputs[0].type.shape, &padded.shape, err);
}

static tstop_status pad_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    const tstop_tensor *dy = &call->inputs[0], *dx = &call->outputs[0];
    padding pad = padding_of(call->node, &dx->type.shape, &dy->type.shape);
    tstop_map_kernel *add = tstop_op_add.map[dx->type.dtype];
    size_t length = pad.size * pad.inner;
    tstop_clear_stretch(dx, tile);
    for (size_t slab = tile.first / length; slab < (tile.first + tile.length) / length; slab++)
        for (size_t line = 0, run; line < pad.padded; line += run) {
            int64_t source;
            run = find_source(&pad, line, &source);
            if (source < 0) continue;
            void *sum = tstop_element(dx, slab * length + (size_t)source * pad.inner);
            add(call->node, sum,
                (const void *[]){sum, tstop_element(dy, (slab * pad.padded + line) * pad.inner)},
                run * pad.inner);
        }
    return TSTOP_OK;
}

const tstop_op tstop_op_pad_grad = {TSTOP_SIGNATURE("PadGrad", 2), .shape_inputs = 1,
                                    .shape = pad_grad_shape,       .kernel = pad_grad_kernel,
                                    TSTOP_STRETCHES(slab_stretch), .reason = tstop_overflow_reason};
