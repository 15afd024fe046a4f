/* The same elements in another shape or order. */
#include <inttypes.h>

#include "engine/eval/library/library.h"

/* A method takes x.f(2, 3) for x.f((2, 3)). */
static const tstop_eval_value *unpacked(const tstop_eval_function *function,
                                        const tstop_eval_value *argument) {
    return function->ways == TSTOP_CALL_METHOD && argument->count == 1 ? &argument->items[0] : argument;
}

static tstop_status give_as(tstop_tensor array, const tstop_shape *shape, tstop_eval_value *out) {
    array.type.shape = *shape;
    *out = tstop_eval_of_array(array);
    return TSTOP_OK;
}

/* Replaces a negative size with what is left of `count`. Returns whether the shape then holds as many. */
static bool complete_shape(tstop_shape *shape, size_t count) {
    int64_t *open = NULL;
    size_t known = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0 && !open)
            open = &shape->dims[axis];
        else if (shape->dims[axis] < 0 || !tstop_size_multiply(known, (size_t)shape->dims[axis], &known))
            return false;
    }
    if (!open) return known == count;
    if (known == 0 || count % known != 0) return false;
    *open = (int64_t)(count / known);
    return true;
}

TSTOP_EVAL_BODY(call_reshape) {
    tstop_tensor array;
    tstop_type type;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(tstop_eval_as_shape(eval, unpacked(function, &arguments[1]), &type.shape));
    size_t count = tstop_shape_count(&array.type.shape), bytes;
    if (!complete_shape(&type.shape, count))
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "the %zu elements of %s do not fill %s. One size may be -1, for what is left",
                               count, tstop_shape_format(&array.type.shape).text,
                               tstop_shape_format(&type.shape).text);
    type.dtype = array.type.dtype;
    TSTOP_TRY(tstop_type_bytes(&type, &bytes, eval->err));
    return give_as(array, &type.shape, out);
}

TSTOP_EVAL_BODY(call_ravel) {
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_vector(eval, &arguments[0], TSTOP_NO_DTYPE, &array));
    return give_as(array, &array.type.shape, out);
}

TSTOP_EVAL_BODY(call_squeeze) {
    tstop_tensor array;
    tstop_shape shape = TSTOP_SCALAR;
    unsigned axes;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(tstop_eval_as_axes(eval, &arguments[1], array.type.shape.rank, &axes));
    for (int axis = 0; axis < array.type.shape.rank; axis++) {
        int64_t size = array.type.shape.dims[axis];
        bool is_chosen = axes >> axis & 1;
        if (is_chosen && size != 1 && tstop_eval_is_given(&arguments[1]))
            return tstop_eval_fail(eval, TSTOP_INVALID, "axis %d has the size %" PRId64 ", not 1", axis,
                                   size);
        if (!is_chosen || size != 1) shape.dims[shape.rank++] = size;
    }
    return give_as(array, &shape, out);
}

tstop_status tstop_eval_expand(tstop_eval *eval, const tstop_eval_value *axes, tstop_shape *shape) {
    size_t rank = (size_t)shape->rank + (tstop_eval_is_sequence(axes) ? axes->count : 1);
    if (rank > TSTOP_MAX_RANK)
        return tstop_eval_fail(eval, TSTOP_LIMIT, "an array has at most %d axes", TSTOP_MAX_RANK);
    if (!tstop_eval_is_given(axes))
        return tstop_eval_fail(eval, TSTOP_INVALID, "axis is an integer, not None");
    tstop_shape expanded = {.rank = (int)rank};
    unsigned added;
    TSTOP_TRY(tstop_eval_as_axes(eval, axes, expanded.rank, &added));
    for (int axis = 0, old = 0; axis < expanded.rank; axis++)
        expanded.dims[axis] = added >> axis & 1 ? 1 : shape->dims[old++];
    *shape = expanded;
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_expand_dims) {
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(tstop_eval_expand(eval, &arguments[1], &array.type.shape));
    return give_as(array, &array.type.shape, out);
}

static tstop_status give_transposed(tstop_eval *eval, tstop_tensor array, const int *order,
                                    tstop_eval_value *out) {
    TSTOP_TRY(tstop_eval_transpose(eval, &array, order, &array));
    return give_as(array, &array.type.shape, out);
}

TSTOP_EVAL_BODY(call_transpose) {
    const tstop_eval_value *axes = unpacked(function, &arguments[1]);
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    bool is_left_out = function->ways == TSTOP_CALL_METHOD && arguments[1].count == 0;
    if (is_left_out || !tstop_eval_is_given(axes)) return give_transposed(eval, array, NULL, out);
    tstop_shape asked;
    int order[TSTOP_MAX_RANK], rank = array.type.shape.rank;
    unsigned seen = 0;
    TSTOP_TRY(tstop_eval_as_shape(eval, axes, &asked));
    for (int i = 0; i < asked.rank; i++) {
        TSTOP_TRY(
            tstop_eval_as_axis(eval, &TSTOP_EVAL_OF(INTEGER, .integer = asked.dims[i]), rank, &order[i]));
        seen |= 1U << order[i];
    }
    if (asked.rank != rank || __builtin_popcount(seen) != rank)
        return tstop_eval_fail(eval, TSTOP_INVALID, "axes must name each of the %d axes once", rank);
    return give_transposed(eval, array, order, out);
}

TSTOP_EVAL_BODY(call_swapaxes) {
    tstop_tensor array;
    int order[TSTOP_MAX_RANK], one, other;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(tstop_eval_as_axis(eval, &arguments[1], array.type.shape.rank, &one));
    TSTOP_TRY(tstop_eval_as_axis(eval, &arguments[2], array.type.shape.rank, &other));
    for (int axis = 0; axis < TSTOP_MAX_RANK; axis++)
        order[axis] = axis == one ? other : axis == other ? one : axis;
    return give_transposed(eval, array, order, out);
}

TSTOP_EVAL_BODY(call_flip) {
    tstop_tensor array;
    unsigned axes;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    const tstop_shape shape = array.type.shape;
    TSTOP_TRY(tstop_eval_as_axes(eval, &arguments[1], shape.rank, &axes));
    if (tstop_shape_count(&shape) == 0) return give_as(array, &shape, out);
    tstop_strided walk = {0};
    for (int axis = 0; axis < shape.rank; axis++) {
        ptrdiff_t stride = tstop_shape_stride(&shape, axis);
        if (axes >> axis & 1) walk.start += (shape.dims[axis] - 1) * stride;
        tstop_strided_add_axis(&walk, shape.dims[axis], axes >> axis & 1 ? -stride : stride);
    }
    TSTOP_TRY(tstop_eval_gather(eval, &array, &walk, &shape, &array));
    return give_as(array, &shape, out);
}

tstop_status tstop_eval_broadcast_to(tstop_eval *eval, const tstop_tensor *array, const tstop_shape *shape,
                                     tstop_tensor *out) {
    tstop_shape joint = *shape;
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(&(tstop_type){array->type.dtype, *shape}, &bytes, eval->err));
    TSTOP_TRY(tstop_eval_broadcast(eval, &joint, &array->type.shape));
    if (!tstop_shape_equal(&joint, shape))
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s does not broadcast to %s",
                               tstop_shape_format(&array->type.shape).text, tstop_shape_format(shape).text);
    tstop_strided walk = tstop_strided_broadcast(&array->type.shape, shape);
    return tstop_eval_gather(eval, array, &walk, shape, out);
}

TSTOP_EVAL_BODY(call_broadcast_to) {
    tstop_tensor array;
    tstop_shape shape;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(tstop_eval_as_shape(eval, &arguments[1], &shape));
    TSTOP_TRY(tstop_eval_broadcast_to(eval, &array, &shape, &array));
    return give_as(array, &shape, out);
}

/* The type of an array, which costs no read. */
TSTOP_EVAL_BODY(call_shape) {
    tstop_type type;
    tstop_eval_value sizes[TSTOP_MAX_RANK];
    TSTOP_TRY(tstop_eval_type_of(eval, &arguments[0], &type));
    for (int axis = 0; axis < type.shape.rank; axis++)
        sizes[axis] = TSTOP_EVAL_OF(INTEGER, .integer = type.shape.dims[axis]);
    return tstop_eval_tuple(eval, sizes, (size_t)type.shape.rank, out);
}

TSTOP_EVAL_BODY(call_ndim) {
    tstop_type type;
    TSTOP_TRY(tstop_eval_type_of(eval, &arguments[0], &type));
    *out = TSTOP_EVAL_OF(INTEGER, .integer = type.shape.rank);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_size) {
    tstop_type type;
    TSTOP_TRY(tstop_eval_type_of(eval, &arguments[0], &type));
    *out = TSTOP_EVAL_OF(INTEGER, .integer = (int64_t)tstop_shape_count(&type.shape));
    return TSTOP_OK;
}

const tstop_eval_function tstop_eval_shape_functions[] = {
    {"reshape", TSTOP_CALL_NUMPY, 2, {"a", "shape"}, call_reshape, NULL},
    {"reshape", TSTOP_CALL_METHOD, 1, {"a", "*shape"}, call_reshape, NULL},
    {"transpose", TSTOP_CALL_NUMPY, 1, {"a", "axes"}, call_transpose, NULL},
    {"transpose", TSTOP_CALL_METHOD, 1, {"a", "*axes"}, call_transpose, NULL},
    {"ravel", TSTOP_CALL_EITHER, 1, {"a"}, call_ravel, NULL},
    {"flatten", TSTOP_CALL_EITHER, 1, {"a"}, call_ravel, NULL},
    {"squeeze", TSTOP_CALL_EITHER, 1, {"a", "axis"}, call_squeeze, NULL},
    {"expand_dims", TSTOP_CALL_EITHER, 2, {"a", "axis"}, call_expand_dims, NULL},
    {"swapaxes", TSTOP_CALL_EITHER, 3, {"a", "axis1", "axis2"}, call_swapaxes, NULL},
    {"flip", TSTOP_CALL_EITHER, 1, {"m", "axis"}, call_flip, NULL},
    {"broadcast_to", TSTOP_CALL_EITHER, 2, {"array", "shape"}, call_broadcast_to, NULL},
    {"shape", TSTOP_CALL_NUMPY, 1, {"a"}, call_shape, NULL},
    {"ndim", TSTOP_CALL_NUMPY, 1, {"a"}, call_ndim, NULL},
    {"size", TSTOP_CALL_NUMPY, 1, {"a"}, call_size, NULL},
    {0},
};
