#include "debug/inspect/excerpt.h"

#include <stdlib.h>
#include <string.h>

enum { BOTH_EDGES = 2 * TSTOP_EXCERPT_EDGE };

/* A block that lies at one end of each long axis. Bit i of `far_ends` picks the end of axis i. */
static tstop_slice corner_of(const tstop_slice *slice, unsigned far_ends) {
    tstop_slice corner = *slice;
    for (int axis = 0; axis < corner.rank; axis++) {
        tstop_range *range = &corner.axes[axis];
        if (range->count <= BOTH_EDGES) continue;
        if (far_ends >> axis & 1) range->start += (range->count - TSTOP_EXCERPT_EDGE) * range->step;
        range->count = TSTOP_EXCERPT_EDGE;
    }
    return corner;
}

/* Where an element of a corner lies among all those shown. */
static size_t place_of(const tstop_slice *corner, unsigned long_axes, unsigned far_ends, size_t element) {
    size_t place = 0, stride = 1;
    for (int axis = corner->rank - 1; axis >= 0; axis--) {
        size_t count = (size_t)corner->axes[axis].count;
        place += stride * (element % count + (far_ends >> axis & 1 ? TSTOP_EXCERPT_EDGE : 0));
        stride *= long_axes >> axis & 1 ? BOTH_EDGES : count;
        element /= count;
    }
    return place;
}

static tstop_status read_corners(const tstop_view *view, const tstop_selection *selection, char *shown,
                                 tstop_error *err) {
    unsigned long_axes = 0;
    for (int axis = 0; axis < selection->slice.rank; axis++)
        if (selection->slice.axes[axis].count > BOTH_EDGES) long_axes |= 1U << axis;
    tstop_slice corner = corner_of(&selection->slice, 0);
    size_t count = tstop_slice_count(&corner), size = tstop_dtype_size(selection->tensor->type.dtype);
    char *block = calloc(count, size);
    tstop_status status = block ? TSTOP_OK : tstop_fail_no_memory(err);
    for (unsigned far_ends = 0; block && status == TSTOP_OK && far_ends <= long_axes; far_ends++) {
        if (far_ends & ~long_axes) continue;
        corner = corner_of(&selection->slice, far_ends);
        status = tstop_view_read(view, selection->tensor, &corner, 0, count, block, err);
        for (size_t i = 0; i < count; i++)
            memcpy(shown + place_of(&corner, long_axes, far_ends, i) * size, block + i * size, size);
    }
    free(block);
    return status;
}

tstop_status tstop_excerpt_read(const tstop_view *view, const tstop_selection *selection, bool whole,
                                tstop_excerpt *out, tstop_error *err) {
    *out = (tstop_excerpt){.shape = selection->shape, .highlight = selection->highlight};
    out->is_shortened = !whole && tstop_shape_count(&out->shape) > TSTOP_EXCERPT_THRESHOLD;
    tstop_type type = {selection->tensor->type.dtype, selection->shape};
    for (int axis = 0; out->is_shortened && axis < type.shape.rank; axis++)
        if (type.shape.dims[axis] > BOTH_EDGES) type.shape.dims[axis] = BOTH_EDGES;
    size_t count = tstop_shape_count(&type.shape);
    if (count > TSTOP_EXCERPT_LIMIT)
        return tstop_fail(
            err, TSTOP_LIMIT,
            "that would print %zu elements of %s, and the limit is %d. Take a slice, such as [0]", count,
            selection->tensor->name, TSTOP_EXCERPT_LIMIT);
    TSTOP_TRY(tstop_tensor_alloc(&type, &out->shown, err));
    if (count == 0) return TSTOP_OK;
    tstop_status status = out->is_shortened ? read_corners(view, selection, out->shown.data, err)
                                            : tstop_view_read(view, selection->tensor, &selection->slice, 0,
                                                              count, out->shown.data, err);
    if (status != TSTOP_OK) tstop_tensor_release(&out->shown);
    return status;
}

static tstop_status read_memory(void *state, size_t tensor, const tstop_slice *slice, size_t first,
                                size_t count, void *out, tstop_error *err) {
    (void)tensor;
    (void)err;
    tstop_slice_copy(state, slice, first, count, out);
    return TSTOP_OK;
}

tstop_status tstop_excerpt_take(const tstop_tensor *tensor, bool whole, tstop_excerpt *out,
                                tstop_error *err) {
    tstop_tensor values = *tensor;
    tstop_view_tensor only = {.name = "the result", .type = tensor->type};
    tstop_view view = {
        .tensors = &only, .tensor_count = 1, .source = {.state = &values, .read = read_memory}};
    tstop_selection all = {
        .tensor = &only, .slice = tstop_slice_all(&only.type.shape), .shape = only.type.shape};
    return tstop_excerpt_read(&view, &all, whole, out, err);
}
