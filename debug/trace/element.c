#include "debug/trace/element.h"

#include <float.h>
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

bool tstop_counts_as_zero(const tstop_view_tensor *tensor, double value) {
    return fabs(value) < (tensor->type.dtype == TSTOP_F64 ? DBL_MIN : FLT_MIN);
}

static tstop_status read_region(const tstop_view *view, const tstop_region *region, size_t first,
                                size_t count, double *values, tstop_error *err) {
    _Alignas(double) unsigned char bytes[BLOCK * sizeof(double)];
    TSTOP_TRY(tstop_view_read(view, region->tensor, &region->slice, first, count, bytes, err));
    tstop_tensor block = {{region->tensor->type.dtype, TSTOP_SHAPE((int64_t)count)}, bytes};
    for (size_t i = 0; i < count; i++) values[i] = tstop_tensor_get(&block, i);
    return TSTOP_OK;
}

static tstop_status read_values(const tstop_view *view, const tstop_view_tensor *tensor, size_t first,
                                size_t count, double *values, tstop_error *err) {
    tstop_region all = {tensor, tstop_slice_all(&tensor->type.shape)};
    return read_region(view, &all, first, count, values, err);
}

static int badness(double value) {
    return isnan(value) ? 3 : value == INFINITY ? 2 : value == -INFINITY;
}

static void count_in(const tstop_view_tensor *tensor, tstop_pick pick, tstop_survey *survey) {
    if (!isfinite(pick.value)) {
        survey->negative_inf += pick.value == -INFINITY;
        if (badness(pick.value) > badness(survey->worst.value)) survey->worst = pick;
        return;
    }
    if (!survey->finite || fabs(pick.value) > fabs(survey->largest.value)) survey->largest = pick;
    if (!survey->finite || pick.value > survey->highest.value) survey->highest = pick;
    survey->finite++;
    survey->zeros += tstop_counts_as_zero(tensor, pick.value);
}

/* From a position in a region that is not empty, to that in its tensor. */
static size_t position_in_tensor(const tstop_region *region, size_t within) {
    size_t position = 0, stride = 1;
    for (int axis = region->slice.rank; axis-- > 0;) {
        tstop_range range = region->slice.axes[axis];
        position += (size_t)(range.start + (int64_t)(within % (size_t)range.count) * range.step) * stride;
        within /= (size_t)range.count;
        stride *= (size_t)region->tensor->type.shape.dims[axis];
    }
    return position;
}

tstop_status tstop_region_survey(const tstop_view *view, const tstop_region *region, tstop_survey *out,
                                 tstop_error *err) {
    *out = (tstop_survey){.count = region->tensor ? tstop_slice_count(&region->slice) : 0};
    if (!out->count) return TSTOP_OK;
    for (size_t first = 0; first < out->count; first += BLOCK) {
        double values[BLOCK];
        size_t count = tstop_size_min(BLOCK, out->count - first);
        TSTOP_TRY(read_region(view, region, first, count, values, err));
        for (size_t i = 0; i < count; i++) count_in(region->tensor, (tstop_pick){first + i, values[i]}, out);
    }
    out->worst.position = position_in_tensor(region, out->worst.position);
    out->largest.position = position_in_tensor(region, out->largest.position);
    out->highest.position = position_in_tensor(region, out->highest.position);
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
        if (length == 0 || (own != length && own != 1)) return false;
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
