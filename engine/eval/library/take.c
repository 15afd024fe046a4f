/* Indexing by arrays, as functions. */
#include "engine/eval/library/library.h"

static tstop_status read_positions(tstop_eval *eval, const tstop_eval_value *value, tstop_tensor *out) {
    TSTOP_TRY(tstop_eval_as_array(eval, value, out));
    bool is_empty_list = tstop_eval_is_sequence(value) && tstop_shape_count(&out->type.shape) == 0;
    if (tstop_dtype_is_float(out->type.dtype) && !is_empty_list)
        return tstop_eval_fail(eval, TSTOP_INVALID, "the indices must be integers, not %s",
                               tstop_dtype_name(out->type.dtype));
    return tstop_eval_cast(eval, out, TSTOP_I64, out);
}

TSTOP_EVAL_BODY(call_take) {
    static const tstop_eval_value no_bounds[] = {
        {.kind = TSTOP_EVAL_NONE}, {.kind = TSTOP_EVAL_NONE}, {.kind = TSTOP_EVAL_NONE}};
    tstop_tensor array, positions;
    int axis = 0;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    if (!tstop_eval_is_given(&arguments[2]) || array.type.shape.rank == 0)
        array.type.shape = tstop_eval_row(tstop_shape_count(&array.type.shape));
    if (tstop_eval_is_given(&arguments[2]))
        TSTOP_TRY(tstop_eval_as_axis(eval, &arguments[2], array.type.shape.rank, &axis));
    TSTOP_TRY(read_positions(eval, &arguments[1], &positions));
    tstop_eval_value indexes[TSTOP_MAX_RANK], source = tstop_eval_of_array(array);
    for (int i = 0; i < axis; i++)
        indexes[i] = TSTOP_EVAL_OF(SLICE, .count = TSTOP_COUNT(no_bounds), .items = no_bounds);
    indexes[axis] = tstop_eval_of_array(positions);
    return tstop_eval_index(eval, &source, indexes, (size_t)axis + 1, out);
}

/* Every position on one axis of `shape`, in an array that broadcasts over the other axes. */
static tstop_status count_along(tstop_eval *eval, tstop_shape shape, int axis, tstop_eval_value *out) {
    for (int other = 0; other < shape.rank; other++)
        if (other != axis) shape.dims[other] = 1;
    tstop_tensor positions;
    TSTOP_TRY(tstop_eval_new(eval, TSTOP_I64, &shape, &positions));
    for (int64_t i = 0; i < shape.dims[axis]; i++) ((int64_t *)positions.data)[i] = i;
    *out = tstop_eval_of_array(positions);
    return tstop_eval_tick(eval, (size_t)shape.dims[axis]);
}

TSTOP_EVAL_BODY(call_take_along_axis) {
    const tstop_eval_value last = TSTOP_EVAL_OF(INTEGER, .integer = -1);
    tstop_tensor array, positions;
    int axis;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    if (arguments[2].kind == TSTOP_EVAL_NONE)
        array.type.shape = tstop_eval_row(tstop_shape_count(&array.type.shape));
    int rank = array.type.shape.rank;
    TSTOP_TRY(
        tstop_eval_as_axis(eval, tstop_eval_is_given(&arguments[2]) ? &arguments[2] : &last, rank, &axis));
    TSTOP_TRY(read_positions(eval, &arguments[1], &positions));
    if (positions.type.shape.rank != rank)
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "the indices, of shape %s, must have as many axes as the array, of shape %s. "
                               "Add one with [:, None]",
                               tstop_shape_format(&positions.type.shape).text,
                               tstop_shape_format(&array.type.shape).text);
    tstop_eval_value indexes[TSTOP_MAX_RANK], source = tstop_eval_of_array(array);
    for (int other = 0; other < rank; other++)
        if (other != axis) TSTOP_TRY(count_along(eval, array.type.shape, other, &indexes[other]));
    indexes[axis] = tstop_eval_of_array(positions);
    return tstop_eval_index(eval, &source, indexes, (size_t)rank, out);
}

const tstop_eval_function tstop_eval_take_functions[] = {
    {"take", TSTOP_CALL_EITHER, 2, {"a", "indices", "axis"}, call_take, NULL},
    {"take_along_axis", TSTOP_CALL_NUMPY, 2, {"arr", "indices", "axis"}, call_take_along_axis, NULL},
    {0},
};
