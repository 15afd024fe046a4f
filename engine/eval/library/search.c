/* Functions that say where elements are. */
#include <inttypes.h>
#include <math.h>

#include "engine/eval/library/sort.h"

typedef struct {
    bool is_least, skips_nan;
} extreme;

/* The first NaN wins, unless NaN is skipped. Then it ties with the worst infinity, as it does in NumPy. */
static tstop_status find_extreme(tstop_eval *eval, const extreme *wanted, const tstop_eval_lanes *lanes,
                                 size_t lane, int64_t *out) {
    tstop_dtype wide = tstop_eval_wide(lanes->array.type.dtype);
    uint64_t flip = wanted->is_least ? UINT64_MAX : 0, best = 0;
    size_t nan_count = 0;
    *out = 0;
    for (size_t first = 0; first < lanes->length; first += TSTOP_EVAL_CHUNK) {
        tstop_eval_number chunk[TSTOP_EVAL_CHUNK];
        size_t count = tstop_size_min(TSTOP_EVAL_CHUNK, lanes->length - first);
        TSTOP_TRY(tstop_eval_lane_read(eval, lanes, lane, first, count, wide, chunk));
        for (size_t i = 0; i < count; i++) {
            bool is_nan = wide == TSTOP_F64 && isnan(chunk[i].real);
            if (is_nan) chunk[i].real = wanted->is_least ? INFINITY : -INFINITY;
            nan_count += is_nan;
            uint64_t key =
                is_nan && !wanted->skips_nan ? UINT64_MAX : tstop_eval_sort_key(chunk[i], wide) ^ flip;
            if (key <= best) continue;
            best = key;
            *out = (int64_t)(first + i);
        }
    }
    if (wanted->skips_nan && nan_count == lanes->length)
        return tstop_eval_fail(eval, TSTOP_INVALID, "all the elements to choose from are NaN");
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_arg_extreme) {
    tstop_eval_lanes lanes;
    tstop_tensor places;
    if (tstop_eval_is_sequence(&arguments[1]))
        return tstop_eval_fail(eval, TSTOP_INVALID, "axis is one integer, or None for all the elements");
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], &arguments[1],
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    if (lanes.length == 0)
        return tstop_eval_fail(eval, TSTOP_INVALID, "there are no elements to choose from. Test .size first");
    TSTOP_TRY(tstop_eval_new(eval, TSTOP_I64, &lanes.reduced, &places));
    for (size_t lane = 0; lane < lanes.count; lane++)
        TSTOP_TRY(find_extreme(eval, function->detail, &lanes, lane, (int64_t *)places.data + lane));
    *out = tstop_eval_of_array(places);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_nonzero) {
    tstop_tensor array, indexes[TSTOP_MAX_RANK];
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    if (array.type.shape.rank == 0)
        return tstop_eval_fail(eval, TSTOP_INVALID, "a scalar has no indexes. Use .ravel() first");
    TSTOP_TRY(tstop_eval_nonzero(eval, &array, indexes));
    return tstop_eval_give_all(eval, indexes, (size_t)array.type.shape.rank, out);
}

TSTOP_EVAL_BODY(call_flatnonzero) {
    tstop_tensor array, places;
    TSTOP_TRY(tstop_eval_as_vector(eval, &arguments[0], TSTOP_NO_DTYPE, &array));
    TSTOP_TRY(tstop_eval_nonzero(eval, &array, &places));
    *out = tstop_eval_of_array(places);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_argwhere) {
    tstop_type type;
    tstop_tensor rows;
    TSTOP_TRY(tstop_eval_type_of(eval, &arguments[0], &type));
    TSTOP_TRY(call_flatnonzero(eval, function, arguments, out));
    int64_t count = out->array.type.shape.dims[0], rank = type.shape.rank;
    TSTOP_TRY(tstop_eval_new(eval, TSTOP_I64, &TSTOP_SHAPE(count, rank), &rows));
    for (int64_t row = 0; row < count; row++) {
        int64_t place = ((const int64_t *)out->array.data)[row];
        for (int64_t axis = rank - 1; axis >= 0; place /= type.shape.dims[axis--])
            ((int64_t *)rows.data)[row * rank + axis] = place % type.shape.dims[axis];
        TSTOP_TRY(tstop_eval_tick(eval, (size_t)rank));
    }
    *out = tstop_eval_of_array(rows);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_where) {
    bool has_yes = tstop_eval_is_given(&arguments[1]), has_no = tstop_eval_is_given(&arguments[2]);
    if (has_yes != has_no) return tstop_eval_fail(eval, TSTOP_INVALID, "give both x and y, or neither");
    return has_yes ? tstop_eval_where(eval, &arguments[0], &arguments[1], &arguments[2], out)
                   : call_nonzero(eval, function, arguments, out);
}

TSTOP_EVAL_BODY(call_unravel_index) {
    tstop_tensor places, indexes[TSTOP_MAX_RANK];
    tstop_type indexed = {.dtype = TSTOP_BOOL};
    size_t size;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &places));
    TSTOP_TRY(tstop_eval_as_shape(eval, &arguments[1], &indexed.shape));
    TSTOP_TRY(tstop_type_bytes(&indexed, &size, eval->err));
    if (tstop_dtype_is_float(places.type.dtype))
        return tstop_eval_fail(eval, TSTOP_INVALID, "indices are integers, not %s",
                               tstop_dtype_name(places.type.dtype));
    TSTOP_TRY(tstop_eval_cast(eval, &places, TSTOP_I64, &places));
    const tstop_shape *shape = &indexed.shape;
    for (int axis = 0; axis < shape->rank; axis++)
        TSTOP_TRY(tstop_eval_new(eval, TSTOP_I64, &places.type.shape, &indexes[axis]));
    for (size_t i = 0, count = tstop_shape_count(&places.type.shape); i < count; i++) {
        int64_t place = ((const int64_t *)places.data)[i];
        if (place < 0 || (size_t)place >= size)
            return tstop_eval_fail(eval, TSTOP_RANGE, "index %" PRId64 " is outside the shape %s", place,
                                   tstop_shape_format(shape).text);
        for (int axis = shape->rank; axis-- > 0; place /= shape->dims[axis])
            ((int64_t *)indexes[axis].data)[i] = place % shape->dims[axis];
        TSTOP_TRY(tstop_eval_tick(eval, (size_t)shape->rank));
    }
    return tstop_eval_give_all(eval, indexes, (size_t)shape->rank, out);
}

#define ARG(name, ...)                                                                                   \
    {                                                                                                    \
        name, TSTOP_CALL_EITHER, 1, {"a", "axis", "*", "keepdims"}, call_arg_extreme, &(const extreme) { \
            __VA_ARGS__                                                                                  \
        }                                                                                                \
    }

const tstop_eval_function tstop_eval_search_functions[] = {
    ARG("argmax", .is_least = false),
    ARG("argmin", .is_least = true),
    ARG("nanargmax", .skips_nan = true),
    ARG("nanargmin", .is_least = true, .skips_nan = true),
    {"nonzero", TSTOP_CALL_EITHER, 1, {"a"}, call_nonzero, NULL},
    {"flatnonzero", TSTOP_CALL_EITHER, 1, {"a"}, call_flatnonzero, NULL},
    {"argwhere", TSTOP_CALL_EITHER, 1, {"a"}, call_argwhere, NULL},
    {"where", TSTOP_CALL_EITHER, 1, {"condition", "x", "y"}, call_where, NULL},
    {"unravel_index", TSTOP_CALL_EITHER, 2, {"indices", "shape"}, call_unravel_index, NULL},
    {0},
};
