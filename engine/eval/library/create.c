/* New arrays, and conversions. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "engine/eval/library/library.h"

TSTOP_EVAL_BODY(call_array) {
    tstop_tensor array;
    tstop_type type;
    TSTOP_TRY(tstop_eval_type_of(eval, &arguments[0], &type));
    if (function->parameters[1]) TSTOP_TRY(tstop_eval_optional_dtype(eval, &arguments[1], &type.dtype));
    TSTOP_TRY(tstop_eval_as_array_of(eval, &arguments[0], type.dtype, &array));
    *out = tstop_eval_of_array(array);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_item) {
    tstop_tensor array;
    int64_t place = 0;
    TSTOP_TRY(tstop_eval_as_vector(eval, &arguments[0], TSTOP_NO_DTYPE, &array));
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[1], &place));
    int64_t count = array.type.shape.dims[0];
    if (!tstop_eval_is_given(&arguments[1]) && count != 1)
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "the array has %" PRId64 " elements, not one. Index it first", count);
    if (place < -count || place >= count)
        return tstop_eval_fail(eval, TSTOP_RANGE, "index %" PRId64 " is outside the %" PRId64 " elements",
                               place, count);
    return tstop_eval_item(eval, &array, (size_t)(place < 0 ? place + count : place), out);
}

static tstop_status list_axis(tstop_eval *eval, const tstop_tensor *array, int axis, size_t *position,
                              tstop_eval_value *out) {
    TSTOP_TRY(tstop_eval_tick(eval, 1));
    if (axis == array->type.shape.rank) return tstop_eval_item(eval, array, (*position)++, out);
    size_t count = (size_t)array->type.shape.dims[axis];
    tstop_eval_value *items = tstop_eval_alloc(eval, count, sizeof *items);
    if (!items) return tstop_error_status(eval->err);
    for (size_t i = 0; i < count; i++) TSTOP_TRY(list_axis(eval, array, axis + 1, position, &items[i]));
    *out = TSTOP_EVAL_OF(LIST, .count = count, .items = items);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_tolist) {
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    return list_axis(eval, &array, 0, &(size_t){0}, out);
}

typedef struct {
    bool is_like;          /* the first argument is an array to imitate, not a shape */
    tstop_eval_value fill; /* or else it is the second argument */
} filling;

TSTOP_EVAL_BODY(call_full) {
    const filling *how = function->detail;
    bool has_own_fill = tstop_eval_is_given(&how->fill);
    const tstop_eval_value *fill = has_own_fill ? &how->fill : &arguments[1];
    tstop_type type;
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_type_of(eval, how->is_like ? &arguments[0] : fill, &type));
    if (!how->is_like) TSTOP_TRY(tstop_eval_as_shape(eval, &arguments[0], &type.shape));
    TSTOP_TRY(tstop_eval_optional_dtype(eval, &arguments[has_own_fill ? 1 : 2], &type.dtype));
    TSTOP_TRY(tstop_eval_as_array_of(eval, fill, type.dtype, &array));
    tstop_shape *own = &array.type.shape;
    while (own->rank > type.shape.rank &&
           own->dims[0] == 1) /* as in an assignment, leading axes of size 1 go */
        memmove(own->dims, own->dims + 1, (size_t)--own->rank * sizeof *own->dims);
    TSTOP_TRY(tstop_eval_broadcast_to(eval, &array, &type.shape, &array));
    *out = tstop_eval_of_array(array);
    return TSTOP_OK;
}

enum { START, STOP, STEP, BOUNDS };

static tstop_status new_range(tstop_eval *eval, tstop_dtype dtype, double count, tstop_tensor *out) {
    if (!(fabs(count) < (double)INT64_MAX))
        return tstop_eval_fail(eval, TSTOP_RANGE,
                               "the range has no end. Its step cannot be 0, and its bounds must be finite");
    return tstop_eval_new(eval, dtype, &TSTOP_SHAPE(count > 0 ? (int64_t)count : 0), out);
}

static tstop_status range_of_integers(tstop_eval *eval, const tstop_eval_value *bounds, tstop_tensor *out) {
    int64_t at[BOUNDS];
    for (int i = 0; i < BOUNDS; i++) TSTOP_TRY(tstop_eval_as_integer(eval, &bounds[i], &at[i]));
    TSTOP_TRY(new_range(eval, TSTOP_I64, (double)ceill(((long double)at[STOP] - at[START]) / at[STEP]), out));
    for (uint64_t i = 0; i < (uint64_t)out->type.shape.dims[0]; i++)
        ((uint64_t *)out->data)[i] = (uint64_t)at[START] + i * (uint64_t)at[STEP];
    return TSTOP_OK;
}

static tstop_status range_of_reals(tstop_eval *eval, const tstop_eval_value *bounds, tstop_tensor *out) {
    double at[BOUNDS];
    for (int i = 0; i < BOUNDS; i++) TSTOP_TRY(tstop_eval_as_real(eval, &bounds[i], &at[i]));
    double span = at[STOP] - at[START], steps = span / at[STEP];
    /* A step so large that the quotient vanishes still leaves the start. */
    bool is_start_alone = steps == 0 && span != 0 && !signbit(steps);
    TSTOP_TRY(new_range(eval, TSTOP_F64, is_start_alone ? 1 : ceil(steps), out));
    double step = (at[START] + at[STEP]) - at[START]; /* rounded as NumPy's is */
    for (int64_t i = 0; i < out->type.shape.dims[0]; i++)
        ((double *)out->data)[i] = i == 0 ? at[START] : at[START] + (double)i * step;
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_arange) {
    tstop_eval_value bounds[BOUNDS] = {TSTOP_EVAL_OF(INTEGER, .integer = 0), arguments[START],
                                       TSTOP_EVAL_OF(INTEGER, .integer = 1)};
    if (tstop_eval_is_given(&arguments[STOP])) {
        bounds[START] = arguments[START];
        bounds[STOP] = arguments[STOP];
    }
    if (tstop_eval_is_given(&arguments[STEP])) bounds[STEP] = arguments[STEP];
    tstop_dtype dtype;
    tstop_tensor range;
    TSTOP_TRY(tstop_eval_result_type(eval, bounds, BOUNDS, &dtype));
    TSTOP_TRY((tstop_dtype_is_float(dtype) ? range_of_reals : range_of_integers)(eval, bounds, &range));
    TSTOP_TRY(tstop_eval_tick(eval, tstop_shape_count(&range.type.shape)));
    dtype = range.type.dtype;
    TSTOP_TRY(tstop_eval_optional_dtype(eval, &arguments[BOUNDS], &dtype));
    return tstop_eval_give(eval, &range, dtype, out);
}

tstop_status tstop_eval_linspace(tstop_eval *eval, double start, double stop, int64_t count,
                                 bool has_endpoint, tstop_dtype dtype, tstop_tensor *out) {
    if (count < 0) return tstop_eval_fail(eval, TSTOP_RANGE, "num cannot be negative");
    TSTOP_TRY(tstop_eval_new(eval, dtype, &TSTOP_SHAPE(count), out));
    start = tstop_eval_rounded(start, dtype);
    double span = tstop_eval_rounded(tstop_eval_rounded(stop, dtype) - start, dtype);
    double step = tstop_eval_rounded(span / fmax((double)(count - has_endpoint), 1), dtype);
    for (size_t i = 0; i < (size_t)count; i++) {
        tstop_tensor_set(out, i, tstop_eval_rounded((double)i * step, dtype) + start);
        TSTOP_TRY(tstop_eval_tick(eval, 1));
    }
    if (has_endpoint && count > 1) tstop_tensor_set(out, (size_t)count - 1, stop);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_linspace) {
    enum { DEFAULT_COUNT = 50 };
    double start, stop;
    int64_t count = DEFAULT_COUNT;
    bool has_endpoint = true;
    tstop_dtype dtype;
    tstop_tensor points;
    TSTOP_TRY(tstop_eval_as_real(eval, &arguments[0], &start));
    TSTOP_TRY(tstop_eval_as_real(eval, &arguments[1], &stop));
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[2], &count));
    TSTOP_TRY(tstop_eval_optional_flag(eval, &arguments[3], &has_endpoint));
    TSTOP_TRY(tstop_eval_result_type(eval, arguments, 2, &dtype));
    TSTOP_TRY(
        tstop_eval_linspace(eval, start, stop, count, has_endpoint, tstop_eval_inexact(dtype), &points));
    *out = tstop_eval_of_array(points);
    return TSTOP_OK;
}

#define FILLED(value) .fill = {.kind = TSTOP_EVAL_FLOAT, .real = (value)}
#define FULL(...)                 \
    call_full, &(const filling) { \
        __VA_ARGS__               \
    }

const tstop_eval_function tstop_eval_create_functions[] = {
    {"array", TSTOP_CALL_NUMPY, 1, {"object", "dtype"}, call_array, NULL},
    {"asarray", TSTOP_CALL_NUMPY, 1, {"a", "dtype"}, call_array, NULL},
    {"astype", TSTOP_CALL_EITHER, 2, {"x", "dtype"}, call_array, NULL},
    {"copy", TSTOP_CALL_EITHER, 1, {"a"}, call_array, NULL},
    {"item", TSTOP_CALL_EITHER, 1, {"a", "index"}, call_item, NULL},
    {"tolist", TSTOP_CALL_EITHER, 1, {"a"}, call_tolist, NULL},
    {"zeros", TSTOP_CALL_NUMPY, 1, {"shape", "dtype"}, FULL(FILLED(0))},
    {"ones", TSTOP_CALL_NUMPY, 1, {"shape", "dtype"}, FULL(FILLED(1))},
    {"full", TSTOP_CALL_NUMPY, 2, {"shape", "fill_value", "dtype"}, FULL(.is_like = false)},
    {"zeros_like", TSTOP_CALL_NUMPY, 1, {"a", "dtype"}, FULL(.is_like = true, FILLED(0))},
    {"ones_like", TSTOP_CALL_NUMPY, 1, {"a", "dtype"}, FULL(.is_like = true, FILLED(1))},
    {"full_like", TSTOP_CALL_NUMPY, 2, {"a", "fill_value", "dtype"}, FULL(.is_like = true)},
    {"arange", TSTOP_CALL_NUMPY, 1, {"start", "stop", "step", "dtype"}, call_arange, NULL},
    {"linspace", TSTOP_CALL_NUMPY, 2, {"start", "stop", "num", "endpoint"}, call_linspace, NULL},
    {0},
};
