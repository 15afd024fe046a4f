/* Means, variances and norms. */
#include <math.h>
#include <string.h>

#include "engine/eval/library/reduce.h"

typedef struct {
    enum { MEAN, VARIANCE, DEVIATION } kind;
    bool skips_nan;
} moment;

static tstop_status measure_lane(tstop_eval *eval, const moment *wanted, double ddof,
                                 const tstop_eval_lanes *lanes, size_t lane, double *out) {
    tstop_eval_fold fold = tstop_eval_summing;
    tstop_eval_number total;
    size_t skipped;
    fold.skips_nan = wanted->skips_nan;
    TSTOP_TRY(tstop_eval_fold_lane(eval, &fold, lanes, lane, TSTOP_F64, &total, &skipped));
    double count = (double)(lanes->length - skipped);
    *out = total.real / count;
    if (wanted->kind == MEAN) return TSTOP_OK;
    fold.squares = true;
    fold.center = *out;
    TSTOP_TRY(tstop_eval_fold_lane(eval, &fold, lanes, lane, TSTOP_F64, &total, &skipped));
    bool is_undefined = count <= ddof && wanted->skips_nan && tstop_dtype_is_float(lanes->array.type.dtype);
    *out = is_undefined ? NAN : total.real / fmax(count - ddof, 0);
    if (wanted->kind == DEVIATION) *out = sqrt(*out);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_moment) {
    const moment *wanted = function->detail;
    tstop_eval_lanes lanes;
    tstop_tensor result;
    double ddof = 0;
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], &arguments[1],
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    tstop_dtype dtype = tstop_eval_inexact(lanes.array.type.dtype);
    TSTOP_TRY(tstop_eval_optional_dtype(eval, &arguments[2], &dtype));
    if (wanted->kind != MEAN)
        TSTOP_TRY(tstop_eval_optional_real(eval, tstop_eval_keyword(function, arguments, "ddof"), &ddof));
    TSTOP_TRY(tstop_eval_new(eval, TSTOP_F64, &lanes.reduced, &result));
    for (size_t lane = 0; lane < lanes.count; lane++)
        TSTOP_TRY(measure_lane(eval, wanted, ddof, &lanes, lane, (double *)result.data + lane));
    return tstop_eval_give(eval, &result, dtype, out);
}

static tstop_status raise_to(tstop_eval *eval, tstop_tensor *array, double exponent) {
    tstop_eval_value power;
    TSTOP_TRY(tstop_eval_combine(eval, tstop_eval_of_array(*array), TSTOP_OPERATOR_POWER,
                                 TSTOP_EVAL_OF(FLOAT, .real = exponent), &power));
    *array = power.array;
    return TSTOP_OK;
}

/* Norms are never negative, so the greatest of none is 0. */
static const tstop_eval_fold greatest_or_zero = {&tstop_eval_maximum, .has_identity = true};

/* As float64. */
static tstop_status vector_norms(tstop_eval *eval, tstop_eval_lanes lanes, double order, tstop_tensor *out) {
    tstop_eval_fold fold = !isinf(order) ? tstop_eval_summing
                           : order > 0   ? greatest_or_zero
                                         : tstop_eval_least;
    bool has_root = isfinite(order) && order != 0 && order != 1;
    if (order == 2) {
        fold.squares = true;
    } else if (order == 0) {
        TSTOP_TRY(tstop_eval_cast(eval, &lanes.array, TSTOP_BOOL, &lanes.array));
    } else {
        tstop_eval_value sizes;
        TSTOP_TRY(tstop_eval_give(eval, &lanes.array, tstop_eval_inexact(lanes.array.type.dtype), &sizes));
        TSTOP_TRY(tstop_ufunc_apply(eval, &tstop_eval_absolute, &sizes, &sizes));
        lanes.array = sizes.array;
        if (has_root) TSTOP_TRY(raise_to(eval, &lanes.array, order));
    }
    TSTOP_TRY(tstop_eval_fold_lanes(eval, &fold, &lanes, TSTOP_F64, out));
    return has_root ? raise_to(eval, out, 1 / order) : TSTOP_OK;
}

/* The greatest or least sum of a column (1 or -1) or of a row (inf or -inf). It keeps both axes. */
static tstop_status matrix_norms(tstop_eval *eval, const tstop_tensor *array, const tstop_eval_value *axes,
                                 double order, tstop_tensor *out) {
    if (fabs(order) != 1 && !isinf(order))
        return tstop_eval_fail(eval, TSTOP_UNSUPPORTED,
                               "for a matrix, ord is None, 'fro', 1, -1, np.inf or -np.inf. For the norm of "
                               "its elements, use .ravel()");
    int pair[2] = {0, 1}, summed = isinf(order) ? 1 : 0;
    for (int i = 0; i < 2 && tstop_eval_is_sequence(axes); i++)
        TSTOP_TRY(tstop_eval_as_axis(eval, &axes->items[i], array->type.shape.rank, &pair[i]));
    TSTOP_TRY(vector_norms(eval, tstop_eval_lanes_of(array, 1U << pair[summed], true), 1, out));
    return vector_norms(eval, tstop_eval_lanes_of(out, 1U << pair[1 - summed], true),
                        copysign(INFINITY, order), out);
}

TSTOP_EVAL_BODY(call_norm) {
    const tstop_eval_value *ord = &arguments[1], *axes = &arguments[2];
    tstop_eval_lanes lanes;
    tstop_tensor norms;
    unsigned chosen;
    double order = 2;
    TSTOP_TRY(tstop_eval_lanes_over(eval, &arguments[0], axes,
                                    tstop_eval_keyword(function, arguments, "keepdims"), &lanes));
    TSTOP_TRY(tstop_eval_as_axes(eval, axes, lanes.array.type.shape.rank, &chosen));
    int axis_count = __builtin_popcount(chosen);
    if ((tstop_eval_is_given(ord) || tstop_eval_is_given(axes)) && axis_count != 1 && axis_count != 2)
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "a norm is over one axis or two, not %d. Give an axis, or use .ravel()",
                               axis_count);
    bool is_frobenius = axis_count == 2 && ord->kind == TSTOP_EVAL_STRING && strcmp(ord->text, "fro") == 0;
    if (!is_frobenius) TSTOP_TRY(tstop_eval_optional_real(eval, ord, &order));
    if (axis_count == 2 && tstop_eval_is_given(ord) && !is_frobenius)
        TSTOP_TRY(matrix_norms(eval, &lanes.array, axes, order, &norms));
    else
        TSTOP_TRY(vector_norms(eval, lanes, order, &norms));
    norms.type.shape = lanes.reduced;
    return tstop_eval_give(eval, &norms, tstop_eval_inexact(lanes.array.type.dtype), out);
}

#define AVERAGE(name, skips_nan)                                                                            \
    {                                                                                                       \
        name, TSTOP_CALL_EITHER, 1, {"a", "axis", "dtype", "*", "keepdims"}, call_moment, &(const moment) { \
            MEAN, skips_nan                                                                                 \
        }                                                                                                   \
    }
#define SPREAD(name, kind, skips_nan)                                                             \
    {                                                                                             \
        name, TSTOP_CALL_EITHER, 1, {"a", "axis", "dtype", "*", "keepdims", "ddof"}, call_moment, \
            &(const moment) {                                                                     \
            kind, skips_nan                                                                       \
        }                                                                                         \
    }

const tstop_eval_function tstop_eval_moments_functions[] = {
    AVERAGE("mean", false),
    AVERAGE("nanmean", true),
    SPREAD("var", VARIANCE, false),
    SPREAD("nanvar", VARIANCE, true),
    SPREAD("std", DEVIATION, false),
    SPREAD("nanstd", DEVIATION, true),
    {"linalg.norm", TSTOP_CALL_NUMPY, 1, {"x", "ord", "axis", "keepdims"}, call_norm, NULL},
    {0},
};
