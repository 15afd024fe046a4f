/* Indexing an array, in two steps. First the basic indexes cut a slice, in which the axes that masks and
 * integer arrays name stay whole. Then those arrays pick from the slice. */
#include <string.h>

#include "engine/eval/interpreter.h"
#include "engine/eval/slicing.h"

/* A mask or an integer array, which picks along `axes` neighbouring axes. */
typedef struct {
    tstop_tensor array;
    int axes;
    int source_axis, sliced_axis; /* the first of them, in the array and in the slice */
    size_t basic_position;
} picker;

enum { MAX_INDEXES = 2 * TSTOP_MAX_RANK + 1 }; /* a number for each axis, as many of None, and ... */

typedef struct {
    tstop_eval_value basic[MAX_INDEXES];
    size_t basic_count;
    picker pickers[MAX_INDEXES];
    size_t picker_count;
    /* Beside a picker, a number counts as one. If they all stand together, the axes that they make take their
     * place in the result, and otherwise come first. */
    int groups;
    bool is_in_group;
} plan;

static tstop_status add_basic(tstop_eval *eval, plan *out, tstop_eval_value index) {
    if (out->basic_count == MAX_INDEXES)
        return tstop_eval_fail(eval, TSTOP_RANGE, "there are more indexes than axes");
    out->basic[out->basic_count++] = index;
    return TSTOP_OK;
}

static bool picks(const tstop_eval_value *index) {
    if (index->kind != TSTOP_EVAL_ARRAY)
        return index->kind == TSTOP_EVAL_BOOL || tstop_eval_is_sequence(index);
    return index->array.type.shape.rank > 0 || index->array.type.dtype == TSTOP_BOOL;
}

static tstop_status add_picker(tstop_eval *eval, plan *out, const tstop_eval_value *index) {
    static const tstop_eval_value no_bounds[3];
    picker added = {.axes = 1, .basic_position = out->basic_count};
    TSTOP_TRY(tstop_eval_as_array(eval, index, &added.array));
    const tstop_type *type = &added.array.type;
    bool is_empty_list = tstop_eval_is_sequence(index) && tstop_shape_count(&type->shape) == 0;
    if (tstop_dtype_is_float(type->dtype) && !is_empty_list)
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "an array of indexes holds integers or bools, not %s. Use astype(int)",
                               tstop_dtype_name(type->dtype));
    if (type->dtype == TSTOP_BOOL) added.axes = type->shape.rank;
    if (added.axes == 0) TSTOP_TRY(add_basic(eval, out, (tstop_eval_value){.kind = TSTOP_EVAL_NONE}));
    for (int i = 0; i < added.axes; i++)
        TSTOP_TRY(add_basic(eval, out, TSTOP_EVAL_OF(SLICE, .count = 3, .items = no_bounds)));
    if (added.axes == 0) { /* a lone bool masks a new axis */
        added.axes = 1;
        added.array.type.shape = TSTOP_SHAPE(1);
    }
    out->pickers[out->picker_count++] = added;
    return TSTOP_OK;
}

static tstop_status add_index(tstop_eval *eval, plan *out, const tstop_eval_value *index) {
    bool is_grouped = picks(index) || index->kind == TSTOP_EVAL_INTEGER || index->kind == TSTOP_EVAL_ARRAY;
    out->groups += is_grouped && !out->is_in_group;
    out->is_in_group = is_grouped;
    return picks(index) ? add_picker(eval, out, index) : add_basic(eval, out, *index);
}

static void locate_pickers(plan *indexes, int rank) {
    int free_axes = rank, source_axis = 0, sliced_axis = 0;
    for (size_t i = 0; i < indexes->basic_count; i++)
        free_axes -=
            indexes->basic[i].kind != TSTOP_EVAL_NONE && indexes->basic[i].kind != TSTOP_EVAL_ELLIPSIS;
    for (size_t i = 0, next = 0; next < indexes->picker_count; i++) {
        if (indexes->pickers[next].basic_position == i) {
            indexes->pickers[next].source_axis = source_axis;
            indexes->pickers[next++].sliced_axis = sliced_axis;
        }
        tstop_eval_kind kind = indexes->basic[i].kind;
        source_axis += kind == TSTOP_EVAL_ELLIPSIS ? free_axes : kind != TSTOP_EVAL_NONE;
        sliced_axis +=
            kind == TSTOP_EVAL_ELLIPSIS ? free_axes : kind == TSTOP_EVAL_NONE || kind == TSTOP_EVAL_SLICE;
    }
}

/* Turns a mask into the positions that it picks, as if its axes were one. */
static tstop_status unmask(tstop_eval *eval, picker *mask, const tstop_shape *sliced) {
    tstop_shape *own = &mask->array.type.shape, masked = {.rank = mask->axes};
    for (int i = 0; i < mask->axes; i++) masked.dims[i] = sliced->dims[mask->sliced_axis + i];
    if (!tstop_shape_equal(own, &masked))
        return tstop_eval_fail(eval, TSTOP_RANGE,
                               "the mask has the shape %s, but the axes that it masks have %s",
                               tstop_shape_format(own).text, tstop_shape_format(&masked).text);
    *own = TSTOP_SHAPE((int64_t)tstop_shape_count(&masked));
    return tstop_eval_nonzero(eval, &mask->array, &mask->array);
}

static tstop_status add_offsets(tstop_eval *eval, const picker *from, const tstop_shape *sliced,
                                const tstop_tensor *offsets) {
    tstop_tensor indexes;
    TSTOP_TRY(tstop_eval_cast(eval, &from->array, TSTOP_I64, &indexes));
    tstop_strided walk = tstop_strided_broadcast(&indexes.type.shape, &offsets->type.shape);
    int64_t size = 1, stride = tstop_shape_stride(sliced, from->sliced_axis + from->axes - 1);
    for (int i = 0; i < from->axes; i++) size *= sliced->dims[from->sliced_axis + i];
    for (size_t i = 0, count = tstop_shape_count(&offsets->type.shape); i < count; i++) {
        int64_t index = ((const int64_t *)indexes.data)[tstop_strided_offset(&walk, i)];
        TSTOP_TRY(tstop_eval_place(eval, from->source_axis, size, &index));
        ((int64_t *)offsets->data)[i] += index * stride;
        TSTOP_TRY(tstop_eval_tick(eval, 1));
    }
    return TSTOP_OK;
}

/* Where in the slice each pick starts, in the shape that the pickers broadcast to. */
static tstop_status find_offsets(tstop_eval *eval, plan *indexes, const tstop_shape *sliced,
                                 tstop_tensor *out) {
    tstop_shape shape = {0};
    for (picker *each = indexes->pickers; each < indexes->pickers + indexes->picker_count; each++) {
        if (each->array.type.dtype == TSTOP_BOOL) TSTOP_TRY(unmask(eval, each, sliced));
        TSTOP_TRY(tstop_eval_broadcast(eval, &shape, &each->array.type.shape));
    }
    TSTOP_TRY(tstop_eval_new(eval, TSTOP_I64, &shape, out));
    memset(out->data, 0, tstop_shape_count(&shape) * sizeof(int64_t));
    for (size_t i = 0; i < indexes->picker_count; i++)
        TSTOP_TRY(add_offsets(eval, &indexes->pickers[i], sliced, out));
    return TSTOP_OK;
}

/* Adds those of the slice's axes [first, end) that no picker names to the result's shape, and to a walk. */
static tstop_status keep_axes(tstop_eval *eval, const plan *indexes, const tstop_shape *sliced, int first,
                              int end, tstop_shape *shape, tstop_strided *walk) {
    unsigned picked = 0;
    for (size_t i = 0; i < indexes->picker_count; i++)
        picked |= ((1U << indexes->pickers[i].axes) - 1) << indexes->pickers[i].sliced_axis;
    for (int axis = first; axis < end; axis++) {
        if (picked >> axis & 1) continue;
        TSTOP_TRY(tstop_eval_add_axis(eval, shape, sliced->dims[axis]));
        tstop_strided_add_axis(walk, sliced->dims[axis], tstop_shape_stride(sliced, axis));
    }
    return TSTOP_OK;
}

static tstop_status pick(tstop_eval *eval, plan *indexes, const tstop_tensor *slice, tstop_tensor *out) {
    const tstop_shape *sliced = &slice->type.shape;
    tstop_tensor offsets;
    TSTOP_TRY(find_offsets(eval, indexes, sliced, &offsets));
    int place = indexes->groups == 1 ? indexes->pickers[0].sliced_axis : 0;
    tstop_shape shape = {0};
    tstop_strided outer = {0}, inner = {0};
    TSTOP_TRY(keep_axes(eval, indexes, sliced, 0, place, &shape, &outer));
    for (int i = 0; i < offsets.type.shape.rank; i++)
        TSTOP_TRY(tstop_eval_add_axis(eval, &shape, offsets.type.shape.dims[i]));
    TSTOP_TRY(keep_axes(eval, indexes, sliced, place, sliced->rank, &shape, &inner));
    TSTOP_TRY(tstop_eval_new(eval, slice->type.dtype, &shape, out));
    if (tstop_shape_count(&shape) == 0) return TSTOP_OK;

    size_t picks_each = tstop_shape_count(&offsets.type.shape),
           count = tstop_strided_count(&outer) * picks_each;
    size_t bytes = tstop_strided_count(&inner) * tstop_dtype_size(slice->type.dtype);
    for (size_t i = 0; i < count; i++) {
        inner.start = (ptrdiff_t)tstop_strided_offset(&outer, i / picks_each) +
                      ((const int64_t *)offsets.data)[i % picks_each];
        TSTOP_TRY(tstop_eval_copy(eval, slice, &inner, (char *)out->data + i * bytes));
    }
    return TSTOP_OK;
}

tstop_status tstop_eval_index_array(tstop_eval *eval, const tstop_eval_value *array,
                                    const tstop_eval_value *indexes, size_t count, tstop_eval_value *out) {
    const tstop_shape *shape = &array->array.type.shape;
    plan split = {0};
    tstop_slicing slicing;
    tstop_tensor slice, picked;
    for (size_t i = 0; i < count; i++) TSTOP_TRY(add_index(eval, &split, &indexes[i]));
    TSTOP_TRY(tstop_context(eval->err,
                            tstop_eval_slice(eval, shape, split.basic, split.basic_count, &slicing),
                            "cannot index an array of shape %s", tstop_shape_format(shape).text));
    TSTOP_TRY(tstop_eval_cut(eval, array, &slicing.slice, &slicing.shape, &slice));
    locate_pickers(&split, shape->rank);
    if (split.picker_count > 0) TSTOP_TRY(pick(eval, &split, &slice, &picked));
    *out = tstop_eval_of_array(split.picker_count > 0 ? picked : slice);
    return TSTOP_OK;
}
