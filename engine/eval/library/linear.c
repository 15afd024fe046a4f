/* Products, diagonals and differences. */
#include <string.h>

#include "engine/eval/library/library.h"

/* The product of the sizes of the axes [first, end). */
static int64_t span_of(const tstop_shape *shape, int first, int end) {
    uint64_t span = 1;
    for (int axis = first; axis < end; axis++) span *= (uint64_t)shape->dims[axis];
    return (int64_t)span;
}

/* Sums over the last axis of `a` and the last but one of `b`, as one product of two matrices. */
static tstop_status contract(tstop_eval *eval, tstop_tensor a, tstop_tensor b, tstop_eval_value *out) {
    tstop_shape shape = a.type.shape;
    int order[TSTOP_MAX_RANK], rank = b.type.shape.rank;
    shape.rank--;
    for (int axis = 0; axis < rank; axis++)
        order[axis] = axis == 0 ? rank - 2 : axis == rank - 1 ? axis : axis - 1;
    TSTOP_TRY(tstop_eval_transpose(eval, &b, order, &b));
    a.type.shape = TSTOP_SHAPE(span_of(&shape, 0, shape.rank), a.type.shape.dims[shape.rank]);
    for (int axis = 1; axis < rank; axis++)
        TSTOP_TRY(tstop_eval_add_axis(eval, &shape, b.type.shape.dims[axis]));
    b.type.shape = TSTOP_SHAPE(b.type.shape.dims[0], span_of(&b.type.shape, 1, rank));
    TSTOP_TRY(
        tstop_eval_combine(eval, tstop_eval_of_array(a), TSTOP_OPERATOR_MATMUL, tstop_eval_of_array(b), out));
    out->array.type.shape = shape;
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_dot) {
    tstop_tensor a, b;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &a));
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[1], &b));
    bool has_scalar = a.type.shape.rank == 0 || b.type.shape.rank == 0;
    if (!has_scalar && b.type.shape.rank > 2) return contract(eval, a, b, out);
    return tstop_eval_combine(eval, tstop_eval_of_array(a),
                              has_scalar ? TSTOP_OPERATOR_MULTIPLY : TSTOP_OPERATOR_MATMUL,
                              tstop_eval_of_array(b), out);
}

TSTOP_EVAL_BODY(call_outer) {
    tstop_tensor column, row;
    TSTOP_TRY(tstop_eval_as_vector(eval, &arguments[0], TSTOP_NO_DTYPE, &column));
    TSTOP_TRY(tstop_eval_as_vector(eval, &arguments[1], TSTOP_NO_DTYPE, &row));
    column.type.shape = TSTOP_SHAPE(column.type.shape.dims[0], 1);
    return tstop_eval_combine(eval, tstop_eval_of_array(column), TSTOP_OPERATOR_MULTIPLY,
                              tstop_eval_of_array(row), out);
}

/* Where a diagonal of a matrix starts, and its length. A positive offset lies above the main one. */
static int64_t find_diagonal(const tstop_shape *shape, int64_t offset, int64_t *start) {
    int64_t rows = shape->dims[0], columns = shape->dims[1];
    *start = 0;
    if (offset >= columns || offset <= -rows) return 0;
    *start = offset >= 0 ? offset : -offset * columns;
    if (offset >= 0)
        columns -= offset;
    else
        rows += offset;
    return rows < columns ? rows : columns;
}

tstop_status tstop_eval_diagonal(tstop_eval *eval, const tstop_tensor *array, int64_t offset,
                                 tstop_tensor *out) {
    const tstop_shape *from = &array->type.shape;
    if (from->rank < 2)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s has no diagonal, which takes two axes",
                               tstop_shape_format(from).text);
    int64_t start, length = find_diagonal(from, offset, &start), inner = span_of(from, 2, from->rank);
    tstop_shape shape = TSTOP_SCALAR;
    for (int axis = 2; axis < from->rank; axis++) shape.dims[shape.rank++] = from->dims[axis];
    shape.dims[shape.rank++] = length;
    tstop_strided walk = {.start = start * inner};
    tstop_strided_add_axis(&walk, inner, 1);
    tstop_strided_add_axis(&walk, length, length > 1 ? (from->dims[1] + 1) * inner : 1);
    return tstop_eval_gather(eval, array, &walk, &shape, out);
}

/* Writes zeros, and along a diagonal `elements`, which are `stride` elements apart. */
static tstop_status give_diagonal(tstop_eval *eval, const tstop_tensor *elements, size_t stride,
                                  const tstop_shape *shape, int64_t offset, tstop_eval_value *out) {
    TSTOP_TRY(tstop_eval_give_zeros(eval, elements->type.dtype, shape, out));
    int64_t start, length = find_diagonal(shape, offset, &start);
    size_t size = tstop_dtype_size(elements->type.dtype);
    for (int64_t i = 0; i < length; i++)
        memcpy((char *)out->array.data + (size_t)(start + i * shape->dims[1] + i) * size,
               (const char *)elements->data + (size_t)i * stride * size, size);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_diag) {
    tstop_tensor array;
    int64_t offset = 0, side;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[1], &offset));
    const tstop_shape *shape = &array.type.shape;
    if (shape->rank == 2) {
        TSTOP_TRY(tstop_eval_diagonal(eval, &array, offset, &array));
        return tstop_eval_give(eval, &array, array.type.dtype, out);
    }
    if (shape->rank != 1)
        return tstop_eval_fail(eval, TSTOP_INVALID, "v has one axis or two, not %d", shape->rank);
    if (offset < 0 ? __builtin_sub_overflow(shape->dims[0], offset, &side)
                   : __builtin_add_overflow(shape->dims[0], offset, &side))
        return tstop_eval_fail(eval, TSTOP_LIMIT, "k is too large");
    return give_diagonal(eval, &array, 1, &TSTOP_SHAPE(side, side), offset, out);
}

TSTOP_EVAL_BODY(call_eye) {
    tstop_shape shape = {.rank = 2};
    tstop_dtype dtype = TSTOP_F64;
    tstop_tensor one;
    int64_t offset = 0;
    TSTOP_TRY(tstop_eval_as_integer(eval, &arguments[0], &shape.dims[0]));
    shape.dims[1] = shape.dims[0];
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[1], &shape.dims[1]));
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[2], &offset));
    TSTOP_TRY(tstop_eval_optional_dtype(eval, &arguments[3], &dtype));
    TSTOP_TRY(tstop_eval_as_array_of(eval, &TSTOP_EVAL_OF(INTEGER, .integer = 1), dtype, &one));
    return give_diagonal(eval, &one, 0, &shape, offset, out);
}

/* All along an axis but the first element, or all but the last. */
static tstop_status drop_end(tstop_eval *eval, const tstop_tensor *array, int axis, bool drops_first,
                             tstop_eval_value *out) {
    tstop_shape shape = array->type.shape;
    tstop_strided walk = {.start = drops_first ? tstop_shape_stride(&shape, axis) : 0};
    shape.dims[axis]--;
    for (int i = 0; i < shape.rank; i++)
        tstop_strided_add_axis(&walk, shape.dims[i], tstop_shape_stride(&array->type.shape, i));
    *out = tstop_eval_of_array(*array);
    return tstop_eval_gather(eval, array, &walk, &shape, &out->array);
}

TSTOP_EVAL_BODY(call_diff) {
    tstop_tensor array;
    tstop_eval_value along = TSTOP_EVAL_OF(INTEGER, .integer = -1), earlier, later;
    int64_t times = 1;
    int axis = 0;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[1], &times));
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[2], &along.integer));
    if (times < 0) return tstop_eval_fail(eval, TSTOP_RANGE, "n cannot be negative");
    if (times > 0) TSTOP_TRY(tstop_eval_as_axis(eval, &along, array.type.shape.rank, &axis));
    tstop_operator op = array.type.dtype == TSTOP_BOOL ? TSTOP_OPERATOR_NOT_EQUAL : TSTOP_OPERATOR_SUBTRACT;
    *out = tstop_eval_of_array(array);
    for (; times > 0 && out->array.type.shape.dims[axis] > 0; times--) {
        TSTOP_TRY(drop_end(eval, &out->array, axis, true, &later));
        TSTOP_TRY(drop_end(eval, &out->array, axis, false, &earlier));
        TSTOP_TRY(tstop_eval_combine(eval, later, op, earlier, out));
        TSTOP_TRY(tstop_eval_tick(eval, TSTOP_EVAL_CHUNK));
    }
    return TSTOP_OK;
}

const tstop_eval_function tstop_eval_linear_functions[] = {
    {"dot", TSTOP_CALL_EITHER, 2, {"a", "b"}, call_dot, NULL},
    {"outer", TSTOP_CALL_EITHER, 2, {"a", "b"}, call_outer, NULL},
    {"diag", TSTOP_CALL_EITHER, 1, {"v", "k"}, call_diag, NULL},
    {"eye", TSTOP_CALL_NUMPY, 1, {"N", "M", "k", "dtype"}, call_eye, NULL},
    {"diff", TSTOP_CALL_EITHER, 1, {"a", "n", "axis"}, call_diff, NULL},
    {0},
};
