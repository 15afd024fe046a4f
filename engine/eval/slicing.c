#include "engine/eval/slicing.h"

#include <inttypes.h>

#include "engine/eval/array.h"

typedef struct {
    tstop_eval *eval;
    const tstop_shape *shape;
    int axis; /* the array's next */
    tstop_slicing *out;
} slicer;

tstop_status tstop_eval_place(tstop_eval *eval, int axis, int64_t size, int64_t *index) {
    if (*index < -size || *index >= size)
        return tstop_eval_fail(eval, TSTOP_RANGE,
                               "index %" PRId64 " is outside axis %d, whose size is %" PRId64, *index, axis,
                               size);
    if (*index < 0) *index += size;
    return TSTOP_OK;
}

static tstop_status read_integer(slicer *cut, const tstop_eval_value *value, int64_t *out) {
    cut->out->culprit = value;
    if (value->kind != TSTOP_EVAL_INTEGER && value->kind != TSTOP_EVAL_ARRAY)
        return tstop_eval_fail(cut->eval, TSTOP_INVALID,
                               "an index is a whole number, START:STOP:STEP, ... or None, not %s",
                               tstop_eval_describe(value));
    return tstop_eval_as_integer(cut->eval, value, out);
}

static tstop_status keep_axes(slicer *cut, int count) {
    for (; count > 0; count--)
        TSTOP_TRY(tstop_eval_add_axis(cut->eval, &cut->out->shape, cut->shape->dims[cut->axis++]));
    return TSTOP_OK;
}

static tstop_status apply_number(slicer *cut, const tstop_eval_value *value) {
    int64_t index = 0;
    TSTOP_TRY(read_integer(cut, value, &index));
    TSTOP_TRY(tstop_eval_place(cut->eval, cut->axis, cut->shape->dims[cut->axis], &index));
    cut->out->slice.axes[cut->axis++] = (tstop_range){index, 1, 1};
    return TSTOP_OK;
}

static tstop_status apply_range(slicer *cut, const tstop_eval_value *parts) {
    int64_t numbers[] = {INT64_MIN, INT64_MIN, 1};
    for (size_t i = 0; i < 3; i++) {
        if (!tstop_eval_is_given(&parts[i])) continue;
        TSTOP_TRY(read_integer(cut, &parts[i], &numbers[i]));
        if (numbers[i] == INT64_MIN) numbers[i]++; /* clipped alike, and not taken for one left out */
    }
    if (numbers[2] == 0) return tstop_eval_fail(cut->eval, TSTOP_INVALID, "a step cannot be 0");
    tstop_range range = tstop_range_between(numbers[0], numbers[1], numbers[2], cut->shape->dims[cut->axis]);
    cut->out->slice.axes[cut->axis++] = range;
    return tstop_eval_add_axis(cut->eval, &cut->out->shape, range.count);
}

/* Finds how many axes no index names. */
static tstop_status count_free_axes(slicer *cut, const tstop_eval_value *indexes, size_t count,
                                    int *free_axes) {
    bool has_ellipsis = false;
    *free_axes = cut->shape->rank;
    for (size_t i = 0; i < count; i++) {
        cut->out->culprit = &indexes[i];
        if (indexes[i].kind == TSTOP_EVAL_ELLIPSIS && has_ellipsis)
            return tstop_eval_fail(cut->eval, TSTOP_INVALID, "there may be only one ...");
        if (indexes[i].kind == TSTOP_EVAL_ELLIPSIS)
            has_ellipsis = true;
        else if (indexes[i].kind != TSTOP_EVAL_NONE && --*free_axes < 0)
            return tstop_eval_fail(cut->eval, TSTOP_RANGE, "there are more indexes than axes");
    }
    return TSTOP_OK;
}

tstop_status tstop_eval_slice(tstop_eval *eval, const tstop_shape *shape, const tstop_eval_value *indexes,
                              size_t count, tstop_slicing *out) {
    *out = (tstop_slicing){.slice = tstop_slice_all(shape)};
    slicer cut = {.eval = eval, .shape = shape, .out = out};
    int free_axes = 0;
    TSTOP_TRY(count_free_axes(&cut, indexes, count, &free_axes));
    for (size_t i = 0; i < count; i++) {
        out->culprit = &indexes[i];
        switch (indexes[i].kind) {
        case TSTOP_EVAL_NONE: TSTOP_TRY(tstop_eval_add_axis(eval, &out->shape, 1)); break;
        case TSTOP_EVAL_ELLIPSIS: TSTOP_TRY(keep_axes(&cut, free_axes)); break;
        case TSTOP_EVAL_SLICE: TSTOP_TRY(apply_range(&cut, indexes[i].items)); break;
        default: TSTOP_TRY(apply_number(&cut, &indexes[i]));
        }
    }
    return keep_axes(&cut, shape->rank - cut.axis);
}
