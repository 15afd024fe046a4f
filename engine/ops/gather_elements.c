/* GatherElements, and its gradient. Along the other axes the data and the indices broadcast, as in NumPy's
 * take_along_axis. */
#include <string.h>

#include <trainstop/gather.h>

#include "engine/ops/elementwise.h"
#include "engine/ops/indices.h"
#include "engine/strided.h"

static tstop_status picked_shape(const tstop_call *call, const tstop_shape *whole, tstop_shape *out,
                                 tstop_error *err) {
    const tstop_shape *indices = &call->inputs[TSTOP_INDICES_INPUT].type.shape;
    int axis;
    TSTOP_TRY(tstop_check_indices(call, whole, &axis, err));
    tstop_shape others = *whole;
    others.dims[axis] = 1;
    if (indices->rank == whole->rank && tstop_broadcast_shapes(&others, indices, out, err) == TSTOP_OK)
        return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_INVALID,
        "cannot pick from %s with indices of %s. Give them as many axes, whose sizes are the same "
        "or 1, but for axis %d",
        tstop_shape_format(whole).text, tstop_shape_format(indices).text, axis);
}

static tstop_status gather_elements_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0].dtype = call->inputs[0].type.dtype;
    return picked_shape(call, &call->inputs[0].type.shape, &outputs[0].shape, err);
}

/* Leads from each picked element to its index, and to the start of the line that it is picked from. */
typedef struct {
    tstop_strided indices, lines;
    size_t size, stride; /* of a line */
} picker;

static picker picker_of(const tstop_call *call, const tstop_shape *whole, const tstop_shape *picked) {
    int axis = tstop_indexed_axis(call, whole);
    picker p = {.indices = tstop_strided_broadcast(&call->inputs[TSTOP_INDICES_INPUT].type.shape, picked),
                .size = (size_t)whole->dims[axis],
                .stride = (size_t)tstop_shape_stride(whole, axis)};
    for (int i = 0; i < picked->rank; i++)
        tstop_strided_add_axis(&p.lines, picked->dims[i],
                               i == axis || whole->dims[i] == 1 ? 0 : tstop_shape_stride(whole, i));
    return p;
}

static tstop_status find_source(const tstop_call *call, const picker *p, size_t position, size_t *source,
                                tstop_error *err) {
    size_t pick = tstop_strided_offset(&p->indices, position);
    size_t index = tstop_wrap_index(tstop_index_at(&call->inputs[TSTOP_INDICES_INPUT], pick), p->size);
    *source = tstop_strided_offset(&p->lines, position) + index * p->stride;
    return index < p->size ? TSTOP_OK : tstop_refuse_index(call, pick, p->size, err);
}

static tstop_status gather_elements_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *x = &call->inputs[0], *y = &call->outputs[0];
    picker p = picker_of(call, &x->type.shape, &y->type.shape);
    size_t element = tstop_dtype_size(x->type.dtype);
    for (size_t position = tile.first, source; position < tile.first + tile.length; position++) {
        TSTOP_TRY(find_source(call, &p, position, &source, err));
        memcpy(tstop_element(y, position), tstop_element(x, source), element);
    }
    return TSTOP_OK;
}

static void gather_elements_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                                     const bool *wanted, tstop_value *dx) {
    if (wanted[0])
        dx[0] =
            tstop_add_like(g, node, &tstop_op_gather_elements_grad, dy[0], node->inputs[1], node->inputs[0]);
}

const tstop_op tstop_op_gather_elements = {
    TSTOP_SIGNATURE("GatherElements", 2), .shape = gather_elements_shape, .kernel = gather_elements_kernel,
    TSTOP_STRETCHES(tstop_default_stretch), .gradient = gather_elements_gradient};

tstop_value tstop_gather_elements_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_value indices,
                                     int64_t axis) {
    return tstop_add_op(g, source, &tstop_op_gather_elements, TSTOP_INPUTS(x, indices),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis)));
}

static tstop_status gather_elements_grad_shape(const tstop_call *call, tstop_type *outputs,
                                               tstop_error *err) {
    tstop_shape picked;
    outputs[0] = (tstop_type){call->inputs[0].type.dtype, call->inputs[2].type.shape};
    TSTOP_TRY(tstop_require_float(outputs[0].dtype, err));
    TSTOP_TRY(picked_shape(call, &outputs[0].shape, &picked, err));
    return tstop_require_same_shape(&call->inputs[0].type.shape, &picked, err);
}

/* The work falls into slabs that share no element, along the leading axes that are neither indexed nor
 * broadcast. */
static size_t count_slabs(const tstop_call *call) {
    const tstop_shape *whole = &call->outputs[0].type.shape, *picked = &call->inputs[0].type.shape;
    size_t slabs = 1;
    for (int i = 0; i < tstop_indexed_axis(call, whole) && whole->dims[i] == picked->dims[i]; i++)
        slabs *= (size_t)whole->dims[i];
    return slabs;
}

static size_t gather_elements_grad_stretch(const tstop_call *call) {
    size_t slab = tstop_shape_count(&call->outputs[0].type.shape) / count_slabs(call);
    return tstop_items_per_tile(slab) * slab;
}

static tstop_status gather_elements_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *dy = &call->inputs[0], *dx = &call->outputs[0];
    picker p = picker_of(call, &dx->type.shape, &dy->type.shape);
    size_t slabs = count_slabs(call), slab = tstop_shape_count(&dx->type.shape) / slabs,
           picks = tstop_shape_count(&dy->type.shape) / slabs;
    size_t end = (tile.first + tile.length) / slab * picks;
    tstop_clear_stretch(dx, tile);
    for (size_t position = tile.first / slab * picks, source; position < end; position++) {
        TSTOP_TRY(find_source(call, &p, position, &source, err));
        tstop_tensor_set(dx, source, tstop_tensor_get(dx, source) + tstop_tensor_get(dy, position));
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_gather_elements_grad = {
    TSTOP_SIGNATURE("GatherElementsGrad", 3),      .shape_inputs = 1,
    .shape = gather_elements_grad_shape,           .kernel = gather_elements_grad_kernel,
    TSTOP_STRETCHES(gather_elements_grad_stretch), .reason = tstop_overflow_reason};
