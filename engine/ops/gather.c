/* Gather, and its gradient, which adds the slices back in the order of the indices. With the attribute `ids`
 * the indices are a vocabulary's, and none counts from the end. */
#include <string.h>

#include <trainstop/gather.h>

#include "engine/ops/bad_value.h"
#include "engine/ops/elementwise.h"
#include "engine/ops/indices.h"
#include "engine/strided.h"

static tstop_status gathered_shape(const tstop_call *call, const tstop_shape *whole, tstop_shape *out,
                                   tstop_error *err) {
    const tstop_shape *indices = &call->inputs[TSTOP_INDICES_INPUT].type.shape;
    int axis;
    TSTOP_TRY(tstop_check_indices(call, whole, &axis, err));
    *out = TSTOP_SCALAR;
    for (int i = 0; i < axis; i++) TSTOP_TRY(tstop_append_dimension(out, whole->dims[i], err));
    for (int i = 0; i < indices->rank; i++) TSTOP_TRY(tstop_append_dimension(out, indices->dims[i], err));
    for (int i = axis + 1; i < whole->rank; i++) TSTOP_TRY(tstop_append_dimension(out, whole->dims[i], err));
    return TSTOP_OK;
}

static tstop_status gather_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[0].dtype = call->inputs[0].type.dtype;
    return gathered_shape(call, &call->inputs[0].type.shape, &outputs[0].shape, err);
}

/* The whole is (slabs, size, width), and what is gathered from it (slabs, picks, width). */
typedef struct {
    size_t size, picks, width;
} layout;

static layout layout_of(const tstop_call *call, const tstop_shape *whole) {
    int axis = tstop_indexed_axis(call, whole);
    return (layout){(size_t)whole->dims[axis],
                    tstop_shape_count(&call->inputs[TSTOP_INDICES_INPUT].type.shape),
                    (size_t)tstop_shape_stride(whole, axis)};
}

static tstop_status refuse_id(const tstop_call *call, size_t pick, size_t size, tstop_error *err) {
    return tstop_fail_bad_value(
        call, TSTOP_INDICES_INPUT, pick, "id", err,
        "the vocabulary has %zu ids, from 0. Use the vocabulary that the data was made with", size);
}

static tstop_status gather_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    const tstop_tensor *x = &call->inputs[0];
    layout l = layout_of(call, &x->type.shape);
    bool are_ids = tstop_node_int(call->node, "ids", 0) != 0;
    size_t element = tstop_dtype_size(x->type.dtype), end = tile.first + tile.length;
    for (size_t position = tile.first, run; position < end; position += run) {
        size_t line = position / l.width, within = position % l.width, pick = line % l.picks;
        int64_t index = tstop_index_at(&call->inputs[TSTOP_INDICES_INPUT], pick);
        size_t row = are_ids ? (size_t)index : tstop_wrap_index(index, l.size);
        if (row >= l.size) return (are_ids ? refuse_id : tstop_refuse_index)(call, pick, l.size, err);
        run = tstop_size_min(l.width - within, end - position);
        memcpy(tstop_element(&call->outputs[0], position),
               tstop_element(x, (line / l.picks * l.size + row) * l.width + within), run * element);
    }
    return TSTOP_OK;
}

static void gather_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                            tstop_value *dx) {
    if (wanted[0])
        dx[0] = tstop_add_like(g, node, &tstop_op_gather_grad, dy[0], node->inputs[1], node->inputs[0]);
}

const tstop_op tstop_op_gather = {TSTOP_SIGNATURE("Gather", 2), .shape = gather_shape,
                                  .kernel = gather_kernel, TSTOP_STRETCHES(tstop_default_stretch),
                                  .gradient = gather_gradient};

tstop_value tstop_gather_at(tstop_graph *g, tstop_source source, tstop_value x, tstop_value indices,
                            int64_t axis) {
    return tstop_add_op(g, source, &tstop_op_gather, TSTOP_INPUTS(x, indices),
                        TSTOP_ATTRS(tstop_int_attr("axis", axis)));
}

static tstop_status gather_grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    tstop_shape part;
    outputs[0] = (tstop_type){call->inputs[0].type.dtype, call->inputs[2].type.shape};
    TSTOP_TRY(tstop_require_float(outputs[0].dtype, err));
    TSTOP_TRY(gathered_shape(call, &outputs[0].shape, &part, err));
    return tstop_require_same_shape(&call->inputs[0].type.shape, &part, err);
}

/* Each tile owns some rows, and looks through all the indices for them. It is made so long that this costs
 * less than clearing it. */
static size_t gather_grad_stretch(const tstop_call *call) {
    enum { ELEMENTS_PER_INDEX = 32 };
    layout l = layout_of(call, &call->outputs[0].type.shape);
    size_t rows = tstop_size_min(tstop_divide_up(l.picks, l.width) * ELEMENTS_PER_INDEX, l.size);
    return tstop_size_max(rows, tstop_items_per_tile(l.width)) * l.width;
}

TSTOP_FOR_FLOATS(TSTOP_BINARY, sum, a + b)

static tstop_status gather_grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    const tstop_tensor *dy = &call->inputs[0], *dx = &call->outputs[0];
    tstop_map_kernel *sum = dx->type.dtype == TSTOP_F32 ? sum_f32 : sum_f64;
    layout l = layout_of(call, &dx->type.shape);
    size_t first = tile.first / l.width, end = first + tile.length / l.width;
    tstop_clear_stretch(dx, tile);
    for (size_t slab = first / l.size; slab * l.size < end; slab++) {
        for (size_t pick = 0; pick < l.picks; pick++) {
            size_t row = tstop_wrap_index(tstop_index_at(&call->inputs[TSTOP_INDICES_INPUT], pick), l.size);
            size_t line = slab * l.size + row;
            if (row >= l.size || line < first || line >= end) continue;
            void *total = tstop_element(dx, line * l.width);
            sum(call->node, total,
                (const void *[]){total, tstop_element(dy, (slab * l.picks + pick) * l.width)}, l.width);
        }
    }
    return TSTOP_OK;
}

const tstop_op tstop_op_gather_grad = {TSTOP_SIGNATURE("GatherGrad", 3),     .shape_inputs = 1,
                                       .shape = gather_grad_shape,           .kernel = gather_grad_kernel,
                                       TSTOP_STRETCHES(gather_grad_stretch), .reason = tstop_overflow_reason};
