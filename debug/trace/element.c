#include "debug/trace/element.h"

#include <math.h>

#include "base/checked.h"

enum { BLOCK = 1024 };

tstop_severity tstop_value_severity(double value) {
    if (isnan(value)) return TSTOP_NAN;
    return isinf(value) ? TSTOP_INF : TSTOP_FINITE;
}

tstop_severity tstop_tensor_severity(const tstop_view_tensor *tensor) {
    if (tensor->summary.nan) return TSTOP_NAN;
    return tstop_summary_is_finite(&tensor->summary) ? TSTOP_FINITE : TSTOP_INF;
}

const tstop_view_tensor *tstop_view_input(const tstop_view *view, const Tstop__Node *node, size_t index) {
    const Tstop__Input *input = node->inputs[index];
    return input->shape_only ? NULL : tstop_view_output(view, input->node, input->output);
}

const tstop_op *tstop_view_op(const Tstop__Node *node) {
    const tstop_op *op;
    tstop_error unknown;
    return tstop_op_find(node->op, &op, &unknown) == TSTOP_OK ? op : NULL;
}

static tstop_status read_values(const tstop_view *view, const tstop_view_tensor *tensor, size_t first,
                                size_t count, double *values, tstop_error *err) {
    _Alignas(double) unsigned char bytes[BLOCK * sizeof(double)];
    tstop_slice all = tstop_slice_all(&tensor->type.shape);
    TSTOP_TRY(tstop_view_read(view, tensor, &all, first, count, bytes, err));
    tstop_tensor block = {{tensor->type.dtype, TSTOP_SHAPE((int64_t)count)}, bytes};
    for (size_t i = 0; i < count; i++) values[i] = tstop_tensor_get(&block, i);
    return TSTOP_OK;
}

tstop_status tstop_element_find(const tstop_view *view, const tstop_view_tensor *tensor,
                                tstop_severity severity, size_t first, size_t end, size_t *position,
                                tstop_error *err) {
    for (*position = first; *position < end;) {
        double values[BLOCK];
        size_t count = tstop_size_min(BLOCK, end - *position);
        TSTOP_TRY(read_values(view, tensor, *position, count, values, err));
        for (size_t i = 0; i < count; i++, ++*position)
            if (tstop_value_severity(values[i]) >= severity) return TSTOP_OK;
    }
    return TSTOP_OK;
}

/* Where broadcasting from the shape `from` to `to` took the element at `position`. False if it cannot. */
static bool unbroadcast(const tstop_shape *from, const tstop_shape *to, size_t position, size_t *source) {
    if (from->rank > to->rank) return false;
    size_t stride = 1;
    *source = 0;
    for (int back = 1; back <= from->rank; back++) {
        size_t length = (size_t)to->dims[to->rank - back], own = (size_t)from->dims[from->rank - back];
        if (own != length && own != 1) return false;
        *source += position % own * stride;
        position /= length;
        stride *= own;
    }
    return true;
}

static bool is_elementwise(const Tstop__Node *node) {
    const tstop_op *op = tstop_view_op(node);
    if (!op || node->n_inputs < op->min_inputs || node->n_inputs > TSTOP_MAX_ELEMENTWISE_INPUTS) return false;
    return tstop_op_is_elementwise(op);
}

tstop_status tstop_element_at(const tstop_view *view, const tstop_view_tensor *tensor, size_t position,
                              tstop_element *out, tstop_error *err) {
    *out = (tstop_element){.tensor = tensor, .position = position};
    TSTOP_TRY(read_values(view, tensor, position, 1, &out->value, err));
    if (!is_elementwise(tensor->node)) return TSTOP_OK;
    for (size_t i = 0; i < tensor->node->n_inputs; i++) {
        const tstop_view_tensor *input = tstop_view_input(view, tensor->node, i);
        size_t *source = &out->input_positions[i];
        if (!input || !unbroadcast(&input->type.shape, &tensor->type.shape, position, source))
            return TSTOP_OK;
        TSTOP_TRY(read_values(view, input, *source, 1, &out->inputs[i], err));
    }
    out->input_count = tensor->node->n_inputs;
    return TSTOP_OK;
}

tstop_status tstop_element_worst(const tstop_view *view, const tstop_view_tensor *tensor, tstop_element *out,
                                 tstop_error *err) {
    size_t count = tstop_shape_count(&tensor->type.shape), position;
    TSTOP_TRY(tstop_element_find(view, tensor, tstop_tensor_severity(tensor), 0, count, &position, err));
    if (position == count)
        return tstop_fail(err, TSTOP_CORRUPT, "the values of %s do not match its summary", tensor->name);
    return tstop_element_at(view, tensor, position, out, err);
}
