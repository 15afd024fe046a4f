/* Concat, and its gradient, which cuts one input's part out again. */
#include <string.h>

#include "engine/ops/support.h"
#include "engine/slice.h"

static tstop_status read_axis(const tstop_call *call, int *axis, tstop_error *err) {
    return tstop_resolve_axis(tstop_node_int(call->node, "axis", 0), call->inputs[0].type.shape.rank, axis,
                              err);
}

static bool join(tstop_shape *whole, const tstop_shape *part, int axis) {
    if (part->rank != whole->rank) return false;
    for (int i = 0; i < whole->rank; i++) {
        int64_t *size = &whole->dims[i], added = part->dims[i];
        if (i != axis && !tstop_dimensions_agree(*size, added)) return false;
        if (i != axis && added != TSTOP_ANY) *size = added;
    }
    int64_t *size = &whole->dims[axis];
    if (*size != TSTOP_ANY && part->dims[axis] != TSTOP_ANY)
        return !__builtin_add_overflow(*size, part->dims[axis], size);
    *size = TSTOP_ANY;
    return true;
}

static tstop_status concat_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    int axis;
    TSTOP_TRY(read_axis(call, &axis, err));
    outputs[0] = call->inputs[0].type;
    for (size_t i = 1; i < call->node->input_count; i++) {
        const tstop_type *part = &call->inputs[i].type;
        TSTOP_TRY(tstop_require_same_dtype(outputs[0].dtype, part->dtype, err));
        if (!join(&outputs[0].shape, &part->shape, axis))
            return tstop_fail(err, TSTOP_INVALID,
                              "cannot join %s with %s along axis %d: all other dimensions must be equal",
                              tstop_shape_format(&call->inputs[0].type.shape).text,
                              tstop_shape_format(&part->shape).text, axis);
    }
    return TSTOP_OK;
}

/* The elements from one index of the axes before `axis` to the next. */
static size_t row_length(const tstop_tensor *tensor, int axis) {
    return (size_t)(tensor->type.shape.dims[axis] * tstop_shape_stride(&tensor->type.shape, axis));
}

static tstop_status concat_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *out = &call->outputs[0];
    int axis;
    TSTOP_TRY(read_axis(call, &axis, err));
    size_t width = row_length(out, axis), element = tstop_dtype_size(out->type.dtype);
    size_t end = tile.first + tile.length, column = 0;
    for (size_t i = 0; i < call->node->input_count; i++) {
        size_t length = row_length(&call->inputs[i], axis);
        for (size_t row = tile.first / width; row * width < end; row++) {
            size_t start = row * width + column;
            size_t from = tstop_size_max(start, tile.first), to = tstop_size_min(start + length, end);
            if (from < to)
                memcpy(tstop_element(out, from), tstop_element(&call->inputs[i], row * length + from - start),
                       (to - from) * element);
        }
        column += length;
    }
    return TSTOP_OK;
}

/* Each part is found from the shapes of the inputs up to it, as only a run knows the size of a batch. */
static void concat_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                            tstop_value *dx) {
    tstop_value inputs[1 + TSTOP_MAX_CONCAT] = {dy[0]};
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i + 1] = node->inputs[i];
        if (wanted[i])
            dx[i] = tstop_add_op(g, node->source, &tstop_op_concat_grad, .inputs = inputs,
                                 .input_count = i + 2, .attrs = node->attrs, .attr_count = node->attr_count);
    }
}

const tstop_op tstop_op_concat = {.name = "Concat",
                                  .min_inputs = 1,
                                  .max_inputs = TSTOP_MAX_CONCAT,
                                  .outputs = 1,
                                  .shape = concat_shape,
                                  .kernel = concat_kernel,
                                  TSTOP_STRETCHES(tstop_default_stretch),
                                  .gradient = concat_gradient};

tstop_value tstop_concat_at(tstop_graph *g, tstop_source source, const tstop_value *parts, size_t count,
                            int64_t axis) {
    return tstop_add_op(g, source, &tstop_op_concat, .inputs = parts, .input_count = count,
                        TSTOP_ATTRS(tstop_int_attr("axis", axis)));
}

static tstop_status concat_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *whole = &call->inputs[0].type;
    tstop_type so_far;
    int axis;
    TSTOP_TRY(read_axis(call, &axis, err));
    const tstop_node parts = {.input_count = call->node->input_count - 1,
                              .attrs = call->node->attrs,
                              .attr_count = call->node->attr_count};
    TSTOP_TRY(concat_shape(&(tstop_call){.node = &parts, .inputs = &call->inputs[1]}, &so_far, err));
    TSTOP_TRY(tstop_require_same_dtype(whole->dtype, so_far.dtype, err));
    outputs[0] = call->inputs[parts.input_count].type;
    so_far.shape.dims[axis] = whole->shape.dims[axis]; /* The kernel checks that the part lies within. */
    return tstop_require_same_shape(&whole->shape, &so_far.shape, err);
}

static tstop_status concat_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    int axis;
    TSTOP_TRY(read_axis(call, &axis, err));
    tstop_slice slice = tstop_slice_all(&call->outputs[0].type.shape);
    for (size_t i = 1; i + 1 < call->node->input_count; i++)
        slice.axes[axis].start += call->inputs[i].type.shape.dims[axis];
    TSTOP_TRY(tstop_slice_check(&slice, &call->inputs[0].type.shape, err));
    tstop_slice_copy(&call->inputs[0], &slice, tile.first, tile.length,
                     tstop_element(&call->outputs[0], tile.first));
    return TSTOP_OK;
}

const tstop_op tstop_op_concat_grad = {.name = "ConcatGrad",
                                       .min_inputs = 2,
                                       .max_inputs = 1 + TSTOP_MAX_CONCAT,
                                       .outputs = 1,
                                       .shape_inputs = TSTOP_ALL_BUT_THE_FIRST,
                                       .shape = concat_grad_shape,
                                       .kernel = concat_grad_kernel,
                                       TSTOP_STRETCHES(tstop_default_stretch)};
