/* One array out of several. */
#include "engine/eval/library/library.h"

typedef struct {
    tstop_tensor *arrays;
    size_t count;
} parts;

/* The items of a list or a tuple, or the rows of an array. */
static tstop_status read_parts(tstop_eval *eval, const tstop_eval_value *value, parts *out) {
    tstop_eval_value whole = *value;
    bool is_sequence = tstop_eval_is_sequence(value);
    if (!is_sequence) whole = tstop_eval_of_array((tstop_tensor){0});
    if (!is_sequence) TSTOP_TRY(tstop_eval_as_array(eval, value, &whole.array));
    out->count = is_sequence                       ? value->count
                 : whole.array.type.shape.rank > 0 ? (size_t)whole.array.type.shape.dims[0]
                                                   : 0;
    if (out->count == 0)
        return tstop_eval_fail(eval, TSTOP_INVALID, "it takes a list of one array or more, such as [x, y]");
    out->arrays = tstop_eval_alloc(eval, out->count, sizeof *out->arrays);
    if (!out->arrays) return tstop_error_status(eval->err);
    for (size_t i = 0; i < out->count; i++) {
        tstop_eval_value part;
        if (is_sequence)
            part = value->items[i];
        else
            TSTOP_TRY(
                tstop_eval_index(eval, &whole, &TSTOP_EVAL_OF(INTEGER, .integer = (int64_t)i), 1, &part));
        TSTOP_TRY(tstop_eval_as_array(eval, &part, &out->arrays[i]));
        TSTOP_TRY(tstop_eval_tick(eval, TSTOP_EVAL_CHUNK));
    }
    return TSTOP_OK;
}

static tstop_status joined_type(tstop_eval *eval, const parts *all, int axis, tstop_type *out) {
    *out = all->arrays[0].type;
    for (size_t i = 1; i < all->count; i++) {
        const tstop_type *next = &all->arrays[i].type;
        tstop_shape across = next->shape;
        across.dims[axis] = out->shape.dims[axis];
        if (!tstop_shape_equal(&across, &out->shape) ||
            __builtin_add_overflow(across.dims[axis], next->shape.dims[axis], &out->shape.dims[axis]))
            return tstop_eval_fail(
                eval, TSTOP_INVALID,
                "%s and %s cannot be joined along axis %d: their other sizes must be equal",
                tstop_shape_format(&all->arrays[0].type.shape).text, tstop_shape_format(&next->shape).text,
                axis);
        out->dtype = tstop_eval_promote(out->dtype, next->dtype);
    }
    return TSTOP_OK;
}

static tstop_status join(tstop_eval *eval, const parts *all, const tstop_eval_value *along,
                         tstop_eval_value *out) {
    tstop_type type;
    tstop_tensor joined;
    int axis;
    TSTOP_TRY(tstop_eval_as_axis(eval, along, all->arrays[0].type.shape.rank, &axis));
    TSTOP_TRY(joined_type(eval, all, axis, &type));
    TSTOP_TRY(tstop_eval_new(eval, type.dtype, &type.shape, &joined));
    *out = tstop_eval_of_array(joined);
    if (tstop_shape_count(&type.shape) == 0) return TSTOP_OK;
    /* Each lane of the result is a lane of each part, one after another. */
    unsigned inner_axes = (1U << type.shape.rank) - (1U << axis);
    size_t size = tstop_dtype_size(type.dtype),
           length = tstop_eval_lanes_of(&joined, inner_axes, false).length;
    char *place = joined.data;
    for (size_t i = 0; i < all->count; i++) {
        tstop_eval_lanes part = tstop_eval_lanes_of(&all->arrays[i], inner_axes, false);
        for (size_t lane = 0; part.length > 0 && lane < part.count; lane++)
            TSTOP_TRY(tstop_eval_lane_read(eval, &part, lane, 0, part.length, type.dtype,
                                           place + lane * length * size));
        place += part.length * size;
    }
    return TSTOP_OK;
}

static const tstop_eval_value first_axis = {.kind = TSTOP_EVAL_INTEGER};

TSTOP_EVAL_BODY(call_concatenate) {
    parts all;
    TSTOP_TRY(read_parts(eval, &arguments[0], &all));
    for (size_t i = 0; arguments[1].kind == TSTOP_EVAL_NONE && i < all.count; i++)
        all.arrays[i].type.shape = tstop_eval_row(tstop_shape_count(&all.arrays[i].type.shape));
    return join(eval, &all, tstop_eval_is_given(&arguments[1]) ? &arguments[1] : &first_axis, out);
}

TSTOP_EVAL_BODY(call_stack) {
    const tstop_eval_value *axis = tstop_eval_is_given(&arguments[1]) ? &arguments[1] : &first_axis;
    parts all;
    TSTOP_TRY(read_parts(eval, &arguments[0], &all));
    const tstop_shape first = all.arrays[0].type.shape;
    for (size_t i = 0; i < all.count; i++) {
        tstop_shape *shape = &all.arrays[i].type.shape;
        if (!tstop_shape_equal(shape, &first))
            return tstop_eval_fail(eval, TSTOP_INVALID, "the arrays must have one shape, not %s and %s",
                                   tstop_shape_format(&first).text, tstop_shape_format(shape).text);
        TSTOP_TRY(tstop_eval_expand(eval, axis, shape));
    }
    return join(eval, &all, axis, out);
}

/* Puts axes of size 1 before those of each part, until it has `rank`. */
static tstop_status raise_rank(tstop_eval *eval, const parts *all, int rank) {
    for (size_t i = 0; i < all->count; i++)
        while (all->arrays[i].type.shape.rank < rank)
            TSTOP_TRY(tstop_eval_expand(eval, &first_axis, &all->arrays[i].type.shape));
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_vstack) {
    parts all;
    TSTOP_TRY(read_parts(eval, &arguments[0], &all));
    TSTOP_TRY(raise_rank(eval, &all, 2));
    return join(eval, &all, &first_axis, out);
}

TSTOP_EVAL_BODY(call_hstack) {
    parts all;
    TSTOP_TRY(read_parts(eval, &arguments[0], &all));
    TSTOP_TRY(raise_rank(eval, &all, 1));
    return join(eval, &all, &TSTOP_EVAL_OF(INTEGER, .integer = all.arrays[0].type.shape.rank > 1), out);
}

const tstop_eval_function tstop_eval_join_functions[] = {
    {"concatenate", TSTOP_CALL_NUMPY, 1, {"arrays", "axis"}, call_concatenate, NULL},
    {"stack", TSTOP_CALL_NUMPY, 1, {"arrays", "axis"}, call_stack, NULL},
    {"vstack", TSTOP_CALL_NUMPY, 1, {"tup"}, call_vstack, NULL},
    {"hstack", TSTOP_CALL_NUMPY, 1, {"tup"}, call_hstack, NULL},
    {0},
};
