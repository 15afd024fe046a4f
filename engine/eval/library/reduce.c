/* Sums, products and extremes over axes, and their running forms. */
#include "engine/eval/library/reduce.h"

#include <math.h>
#include <string.h>

TSTOP_EVAL_KERNEL2(add_real, double, double, x + y)
TSTOP_EVAL_KERNEL2(add_integer, uint64_t, uint64_t, x + y)
TSTOP_EVAL_KERNEL2(multiply_real, double, double, (x * y))
TSTOP_EVAL_KERNEL2(multiply_integer, uint64_t, uint64_t, (x * y))
static const tstop_ufunc add = {.real = add_real, .integer = add_integer};
static const tstop_ufunc multiply = {.real = multiply_real, .integer = multiply_integer};

const tstop_eval_fold tstop_eval_summing = {&add, .has_identity = true};
const tstop_eval_fold tstop_eval_greatest = {.combine = &tstop_eval_maximum};
const tstop_eval_fold tstop_eval_least = {.combine = &tstop_eval_minimum};
static const tstop_eval_fold nan_summing = {&add, .has_identity = true, .skips_nan = true};
static const tstop_eval_fold multiplying = {&multiply, .has_identity = true, .identity = 1};
static const tstop_eval_fold nan_multiplying = {&multiply, .has_identity = true, .identity = 1,
                                                .skips_nan = true};
static const tstop_eval_fold nan_greatest = {.combine = &tstop_eval_fmax};
static const tstop_eval_fold nan_least = {.combine = &tstop_eval_fmin};
static const tstop_eval_fold any_true = {&tstop_eval_maximum, .has_identity = true};
static const tstop_eval_fold all_true = {&tstop_eval_minimum, .has_identity = true, .identity = 1};

static tstop_eval_number identity_of(const tstop_eval_fold *fold, tstop_dtype wide) {
    return wide == TSTOP_F64 ? (tstop_eval_number){.real = fold->identity}
                             : (tstop_eval_number){.integer = fold->identity};
}

/* Returns how many it skipped. */
static size_t prepare(const tstop_eval_fold *fold, tstop_eval_number *chunk, size_t count) {
    size_t skipped = 0;
    for (size_t i = 0; i < count; i++) {
        double x = chunk[i].real, deviation = x - fold->center;
        bool skips = fold->skips_nan && isnan(x);
        skipped += skips;
        chunk[i].real = skips ? fold->identity : fold->squares ? deviation * deviation : x;
    }
    return skipped;
}

static void merge(const tstop_ufunc *combine, tstop_dtype wide, tstop_eval_number *into,
                  const tstop_eval_number *from, size_t count) {
    tstop_ufunc_kernel *kernel = wide == TSTOP_F64 ? combine->real : combine->integer;
    if (wide == TSTOP_U64 && combine->natural) kernel = combine->natural;
    tstop_eval_number merged[TSTOP_EVAL_CHUNK];
    kernel(merged, (const void *[]){into, from}, count);
    memcpy(into, merged, count * sizeof *into);
}

static tstop_status refuse_empty(tstop_eval *eval) {
    return tstop_eval_fail(eval, TSTOP_INVALID, "there are no elements to reduce. Test .size first");
}

tstop_status tstop_eval_fold_lane(tstop_eval *eval, const tstop_eval_fold *fold,
                                  const tstop_eval_lanes *lanes, size_t lane, tstop_dtype wide,
                                  tstop_eval_number *out, size_t *skipped) {
    tstop_eval_number running[TSTOP_EVAL_CHUNK], next[TSTOP_EVAL_CHUNK];
    running[0] = identity_of(fold, wide);
    *skipped = 0;
    for (size_t first = 0; first < lanes->length; first += TSTOP_EVAL_CHUNK) {
        size_t count = tstop_size_min(TSTOP_EVAL_CHUNK, lanes->length - first);
        tstop_eval_number *chunk = first == 0 ? running : next;
        TSTOP_TRY(tstop_eval_lane_read(eval, lanes, lane, first, count, wide, chunk));
        if (wide == TSTOP_F64 && (fold->skips_nan || fold->squares)) *skipped += prepare(fold, chunk, count);
        if (first > 0) merge(fold->combine, wide, running, next, count);
    }
    for (size_t left = tstop_size_min(TSTOP_EVAL_CHUNK, lanes->length); left > 1; left -= left / 2)
        merge(fold->combine, wide, running, running + left - left / 2, left / 2);
    *out = running[0];
    return tstop_eval_tick(eval, 1);
}

tstop_status tstop_eval_fold_lanes(tstop_eval *eval, const tstop_eval_fold *fold,
                                   const tstop_eval_lanes *lanes, tstop_dtype wide, tstop_tensor *out) {
    if (lanes->length == 0 && !fold->has_identity) return refuse_empty(eval);
    TSTOP_TRY(tstop_eval_new(eval, wide, &lanes->reduced, out));
    for (size_t lane = 0, skipped; lane < lanes->count; lane++)
        TSTOP_TRY(tstop_eval_fold_lane(eval, fold, lanes, lane, wide, (tstop_eval_number *)out->data + lane,
                                       &skipped));
    return TSTOP_OK;
}

static tstop_status reduce_to(tstop_eval *eval, const tstop_eval_fold *fold, const tstop_eval_lanes *lanes,
                              tstop_dtype dtype, tstop_eval_value *out) {
    tstop_tensor wide;
    TSTOP_TRY(tstop_eval_fold_lanes(eval, fold, lanes, tstop_eval_wide(dtype), &wide));
    return tstop_eval_give(eval, &wide, dtype, out);
}

/* The dtype of a sum or a product. If it is asked for, the elements are converted to it first. */
static tstop_status choose_total_dtype(tstop_eval *eval, const tstop_eval_value *asked, tstop_tensor *array,
                                       tstop_dtype *out) {
    *out = array->type.dtype;
    if (!tstop_dtype_is_float(*out)) *out = tstop_dtype_kind(*out) == 'u' ? TSTOP_U64 : TSTOP_I64;
    if (!tstop_eval_is_given(asked)) return TSTOP_OK;
    TSTOP_TRY(tstop_eval_as_dtype(eval, asked, out));
    return *out == TSTOP_F64 ? TSTOP_OK : tstop_eval_cast(eval, array, *out, array);
}

TSTOP_EVAL_BODY(call_total) {
    tstop_eval_lanes lanes;
    tstop_dtype dtype;
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], &arguments[1],
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    TSTOP_TRY(choose_total_dtype(eval, &arguments[2], &lanes.array, &dtype));
    return reduce_to(eval, function->detail, &lanes, dtype, out);
}

TSTOP_EVAL_BODY(call_extreme) {
    tstop_eval_lanes lanes;
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], &arguments[1],
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    return reduce_to(eval, function->detail, &lanes, lanes.array.type.dtype, out);
}

TSTOP_EVAL_BODY(call_ptp) {
    tstop_eval_lanes lanes;
    tstop_eval_value least;
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], &arguments[1],
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    TSTOP_TRY(reduce_to(eval, &tstop_eval_greatest, &lanes, lanes.array.type.dtype, out));
    TSTOP_TRY(reduce_to(eval, &tstop_eval_least, &lanes, lanes.array.type.dtype, &least));
    return tstop_eval_combine(eval, *out, TSTOP_OPERATOR_SUBTRACT, least, out);
}

TSTOP_EVAL_BODY(call_over_truths) {
    tstop_eval_lanes lanes;
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], &arguments[1],
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    TSTOP_TRY(tstop_eval_cast(eval, &lanes.array, TSTOP_BOOL, &lanes.array));
    bool counts = function->detail == &tstop_eval_summing;
    return reduce_to(eval, function->detail, &lanes, counts ? TSTOP_I64 : TSTOP_BOOL, out);
}

static void accumulate(const tstop_eval_fold *fold, bool is_real, tstop_eval_number *running,
                       tstop_eval_number *chunk, size_t count) {
    bool adds = fold->combine == &add;
    if (is_real && fold->skips_nan) prepare(fold, chunk, count);
    for (size_t i = 0; i < count; i++) {
        if (is_real)
            running->real = adds ? running->real + chunk[i].real : running->real * chunk[i].real;
        else
            running->natural =
                adds ? running->natural + chunk[i].natural : running->natural * chunk[i].natural;
        chunk[i] = *running;
    }
}

TSTOP_EVAL_BODY(call_running) {
    tstop_eval_lanes lanes, result;
    tstop_dtype dtype;
    tstop_eval_value flat = {.kind = TSTOP_EVAL_NONE};
    TSTOP_TRY(tstop_eval_lanes_along(eval, &arguments[0],
                                     tstop_eval_is_given(&arguments[1]) ? &arguments[1] : &flat, &lanes));
    TSTOP_TRY(choose_total_dtype(eval, &arguments[2], &lanes.array, &dtype));
    TSTOP_TRY(tstop_eval_new_lanes(eval, &lanes, dtype, &result));
    tstop_dtype wide = tstop_eval_wide(dtype);
    for (size_t lane = 0; lane < result.count; lane++) {
        tstop_eval_number running = identity_of(function->detail, wide), chunk[TSTOP_EVAL_CHUNK];
        for (size_t first = 0; first < lanes.length; first += TSTOP_EVAL_CHUNK) {
            size_t count = tstop_size_min(TSTOP_EVAL_CHUNK, lanes.length - first);
            TSTOP_TRY(tstop_eval_lane_read(eval, &lanes, lane, first, count, wide, chunk));
            accumulate(function->detail, wide == TSTOP_F64, &running, chunk, count);
            TSTOP_TRY(tstop_eval_lane_write(eval, &result, lane, first, count, wide, chunk));
        }
    }
    *out = tstop_eval_of_array(result.array);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_trace) {
    tstop_tensor array;
    int64_t offset = 0;
    tstop_dtype dtype;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    TSTOP_TRY(tstop_eval_optional_integer(eval, &arguments[1], &offset));
    TSTOP_TRY(tstop_eval_diagonal(eval, &array, offset, &array));
    TSTOP_TRY(choose_total_dtype(eval, tstop_eval_keyword(function, arguments, "dtype"), &array, &dtype));
    tstop_eval_lanes lanes = tstop_eval_lanes_of(&array, 1U << (array.type.shape.rank - 1), false);
    return reduce_to(eval, &tstop_eval_summing, &lanes, dtype, out);
}

#define TOTAL(name, fold) \
    {name, TSTOP_CALL_EITHER, 1, {"a", "axis", "dtype", "*", "keepdims"}, call_total, &(fold)}
#define OVER(name, body, fold) {name, TSTOP_CALL_EITHER, 1, {"a", "axis", "*", "keepdims"}, body, fold}
#define RUNNING(name, fold) {name, TSTOP_CALL_EITHER, 1, {"a", "axis", "dtype"}, call_running, &(fold)}

const tstop_eval_function tstop_eval_reduce_functions[] = {
    TOTAL("sum", tstop_eval_summing),
    TOTAL("nansum", nan_summing),
    TOTAL("prod", multiplying),
    TOTAL("nanprod", nan_multiplying),
    OVER("max", call_extreme, &tstop_eval_greatest),
    OVER("amax", call_extreme, &tstop_eval_greatest),
    OVER("nanmax", call_extreme, &nan_greatest),
    OVER("min", call_extreme, &tstop_eval_least),
    OVER("amin", call_extreme, &tstop_eval_least),
    OVER("nanmin", call_extreme, &nan_least),
    OVER("ptp", call_ptp, NULL),
    OVER("any", call_over_truths, &any_true),
    OVER("all", call_over_truths, &all_true),
    OVER("count_nonzero", call_over_truths, &tstop_eval_summing),
    RUNNING("cumsum", tstop_eval_summing),
    RUNNING("nancumsum", nan_summing),
    RUNNING("cumprod", multiplying),
    RUNNING("nancumprod", nan_multiplying),
    {"trace", TSTOP_CALL_EITHER, 1, {"a", "offset", "*", "dtype"}, call_trace, NULL},
    {0},
};
