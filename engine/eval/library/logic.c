/* Tests of elements, and the functions that choose by one. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "engine/eval/library/library.h"

TSTOP_EVAL_KERNEL1(never, int64_t, uint8_t, ((void)x, false))
TSTOP_EVAL_KERNEL1(always, int64_t, uint8_t, ((void)x, true))
TSTOP_EVAL_KERNEL1(is_below_zero, int64_t, uint8_t, x < 0)

#define PREDICATE(name, formula)                              \
    TSTOP_EVAL_KERNEL1(name##_real, double, uint8_t, formula) \
    TSTOP_EVAL_KERNEL1(name##_single, float, uint8_t, formula)
#define KERNELS(name) 1, TSTOP_UFUNC_PREDICATE, .real = name##_real, .single = name##_single
PREDICATE(nan, isnan(x) != 0)
PREDICATE(inf, isinf(x) != 0)
PREDICATE(finite, isfinite(x) != 0)
PREDICATE(posinf, x == INFINITY)
PREDICATE(neginf, x == -INFINITY)
PREDICATE(sign, signbit(x) != 0)
const tstop_ufunc tstop_eval_isnan = {"isnan", KERNELS(nan), .integer = never};
const tstop_ufunc tstop_eval_isfinite = {"isfinite", KERNELS(finite), .integer = always};
static const tstop_ufunc is_inf = {"isinf", KERNELS(inf), .integer = never};
static const tstop_ufunc is_posinf = {"isposinf", KERNELS(posinf), .integer = never};
static const tstop_ufunc is_neginf = {"isneginf", KERNELS(neginf), .integer = never};
static const tstop_ufunc has_sign = {"signbit", KERNELS(sign), .integer = is_below_zero, .natural = never};

TSTOP_EVAL_BODY(call_logical) {
    tstop_eval_value truths[2];
    for (int i = 0; i < function->required; i++) {
        tstop_tensor array;
        TSTOP_TRY(tstop_eval_as_array(eval, &arguments[i], &array));
        TSTOP_TRY(tstop_eval_give(eval, &array, TSTOP_BOOL, &truths[i]));
    }
    return tstop_eval_operate(eval, *(const tstop_operator *)function->detail, truths, out);
}

tstop_status tstop_eval_where(tstop_eval *eval, const tstop_eval_value *condition,
                              const tstop_eval_value *yes, const tstop_eval_value *no,
                              tstop_eval_value *out) {
    enum { CONDITION, YES, NO, INPUTS };
    tstop_tensor in[INPUTS], result;
    tstop_strided walks[INPUTS];
    tstop_dtype dtype;
    tstop_shape shape = TSTOP_SCALAR;
    TSTOP_TRY(tstop_eval_result_type(eval, (const tstop_eval_value[]){*yes, *no}, 2, &dtype));
    TSTOP_TRY(tstop_eval_as_array_of(eval, condition, TSTOP_BOOL, &in[CONDITION]));
    for (int i = YES; i <= NO;
         i++) { /* unlike the operators, np.where wraps a Python integer that does not fit */
        TSTOP_TRY(tstop_eval_as_array(eval, i == YES ? yes : no, &in[i]));
        TSTOP_TRY(tstop_eval_cast(eval, &in[i], dtype, &in[i]));
    }
    for (int i = 0; i < INPUTS; i++) TSTOP_TRY(tstop_eval_broadcast(eval, &shape, &in[i].type.shape));
    TSTOP_TRY(tstop_eval_new(eval, dtype, &shape, &result));
    for (int i = 0; i < INPUTS; i++) walks[i] = tstop_strided_broadcast(&in[i].type.shape, &shape);
    size_t total = tstop_shape_count(&shape), size = tstop_dtype_size(dtype);
    for (size_t first = 0; first < total; first += TSTOP_EVAL_CHUNK) {
        size_t count = tstop_size_min(TSTOP_EVAL_CHUNK, total - first);
        uint8_t truths[TSTOP_EVAL_CHUNK];
        char others[TSTOP_EVAL_CHUNK * sizeof(double)], *chosen = (char *)result.data + first * size;
        tstop_strided_copy(&walks[CONDITION], &in[CONDITION], first, count, truths);
        tstop_strided_copy(&walks[YES], &in[YES], first, count, chosen);
        tstop_strided_copy(&walks[NO], &in[NO], first, count, others);
        for (size_t i = 0; i < count; i++)
            if (!truths[i]) memcpy(chosen + i * size, others + i * size, size);
        TSTOP_TRY(tstop_eval_tick(eval, count));
    }
    *out = tstop_eval_of_array(result);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_nan_to_num) {
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    tstop_eval_value original = tstop_eval_of_array(array);
    tstop_dtype dtype = array.type.dtype;
    *out = original;
    if (!tstop_dtype_is_float(dtype)) return TSTOP_OK;
    static const double largest_finite[] = {
        [TSTOP_F16] = 65504, [TSTOP_BF16] = 0x1.FEp127, [TSTOP_F32] = FLT_MAX, [TSTOP_F64] = DBL_MAX};
    double largest = largest_finite[dtype];
    const tstop_ufunc *const tests[] = {&tstop_eval_isnan, &is_posinf, &is_neginf};
    const double defaults[] = {0, largest, -largest};
    for (size_t i = 0; i < TSTOP_COUNT(tests); i++) {
        tstop_eval_value mask, substitute = TSTOP_EVAL_OF(FLOAT, .real = defaults[i]);
        TSTOP_TRY(tstop_eval_optional_real(eval, &arguments[2 + i], &substitute.real));
        TSTOP_TRY(tstop_ufunc_apply(eval, tests[i], &original, &mask));
        TSTOP_TRY(tstop_eval_where(eval, &mask, &substitute, out, out));
    }
    return TSTOP_OK;
}

/* Reads a tensor now, once, and leaves Python's numbers as they are. */
static tstop_status load(tstop_eval *eval, const tstop_eval_value *value, tstop_eval_value *out) {
    *out = *value;
    if (tstop_eval_is_number(value)) return TSTOP_OK;
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, value, &array));
    *out = tstop_eval_of_array(array);
    return TSTOP_OK;
}

static tstop_status find_equal(tstop_eval *eval, tstop_eval_value a, tstop_eval_value b,
                               const tstop_eval_value *equal_nan, tstop_eval_value *out) {
    bool matches_nan = false;
    TSTOP_TRY(tstop_eval_optional_flag(eval, equal_nan, &matches_nan));
    TSTOP_TRY(tstop_eval_combine(eval, a, TSTOP_OPERATOR_EQUAL, b, out));
    if (!matches_nan) return TSTOP_OK;
    TSTOP_TRY(tstop_ufunc_apply(eval, &tstop_eval_isnan, &a, &a));
    TSTOP_TRY(tstop_ufunc_apply(eval, &tstop_eval_isnan, &b, &b));
    TSTOP_TRY(tstop_eval_combine(eval, a, TSTOP_OPERATOR_BIT_AND, b, &a));
    return tstop_eval_combine(eval, *out, TSTOP_OPERATOR_BIT_OR, a, out);
}

/* (abs(a - b) <= atol + rtol * abs(b)) & isfinite(b) | (a == b) */
TSTOP_EVAL_BODY(call_isclose) {
    tstop_eval_value a, b, gap, room, finite;
    tstop_eval_value rtol = TSTOP_EVAL_OF(FLOAT, .real = 1e-5), atol = TSTOP_EVAL_OF(FLOAT, .real = 1e-8);
    TSTOP_TRY(load(eval, &arguments[0], &a));
    TSTOP_TRY(load(eval, &arguments[1], &b));
    TSTOP_TRY(tstop_eval_optional_real(eval, &arguments[2], &rtol.real));
    TSTOP_TRY(tstop_eval_optional_real(eval, &arguments[3], &atol.real));
    if (b.kind == TSTOP_EVAL_ARRAY)
        TSTOP_TRY(tstop_eval_give(eval, &b.array, tstop_eval_inexact(b.array.type.dtype), &b));
    else if (b.kind != TSTOP_EVAL_FLOAT)
        b = TSTOP_EVAL_OF(FLOAT, .real = (double)b.integer);
    TSTOP_TRY(tstop_eval_combine(eval, a, TSTOP_OPERATOR_SUBTRACT, b, &gap));
    TSTOP_TRY(tstop_ufunc_apply(eval, &tstop_eval_absolute, &gap, &gap));
    TSTOP_TRY(tstop_ufunc_apply(eval, &tstop_eval_absolute, &b, &room));
    TSTOP_TRY(tstop_eval_combine(eval, rtol, TSTOP_OPERATOR_MULTIPLY, room, &room));
    TSTOP_TRY(tstop_eval_combine(eval, atol, TSTOP_OPERATOR_ADD, room, &room));
    TSTOP_TRY(tstop_eval_combine(eval, gap, TSTOP_OPERATOR_LESS_EQUAL, room, &gap));
    TSTOP_TRY(tstop_ufunc_apply(eval, &tstop_eval_isfinite, &b, &finite));
    TSTOP_TRY(tstop_eval_combine(eval, gap, TSTOP_OPERATOR_BIT_AND, finite, &gap));
    TSTOP_TRY(find_equal(eval, a, b, &arguments[4], out));
    return tstop_eval_combine(eval, *out, TSTOP_OPERATOR_BIT_OR, gap, out);
}

static tstop_eval_value all_hold(const tstop_tensor *truths) {
    size_t count = tstop_shape_count(&truths->type.shape);
    return TSTOP_EVAL_OF(BOOL, .integer = count == 0 || !memchr(truths->data, false, count));
}

TSTOP_EVAL_BODY(call_allclose) {
    TSTOP_TRY(call_isclose(eval, function, arguments, out));
    *out = all_hold(&out->array);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_array_equal) {
    tstop_tensor a, b;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &a));
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[1], &b));
    *out = TSTOP_EVAL_OF(BOOL, .integer = false);
    if (!tstop_shape_equal(&a.type.shape, &b.type.shape)) return TSTOP_OK;
    TSTOP_TRY(find_equal(eval, tstop_eval_of_array(a), tstop_eval_of_array(b), &arguments[2], out));
    *out = all_hold(&out->array);
    return TSTOP_OK;
}

#define TEST(name, ufunc) {name, TSTOP_CALL_EITHER, 1, {"x"}, tstop_eval_call_ufunc, &(ufunc)}
#define BY(OP)                              \
    call_logical, &(const tstop_operator) { \
        TSTOP_OPERATOR_##OP                 \
    }

const tstop_eval_function tstop_eval_logic_functions[] = {
    TEST("isnan", tstop_eval_isnan),
    TEST("isinf", is_inf),
    TEST("isfinite", tstop_eval_isfinite),
    TEST("isposinf", is_posinf),
    TEST("isneginf", is_neginf),
    TEST("signbit", has_sign),
    {"logical_not", TSTOP_CALL_EITHER, 1, {"x"}, BY(INVERT)},
    {"logical_and", TSTOP_CALL_EITHER, 2, {"x1", "x2"}, BY(BIT_AND)},
    {"logical_or", TSTOP_CALL_EITHER, 2, {"x1", "x2"}, BY(BIT_OR)},
    {"logical_xor", TSTOP_CALL_EITHER, 2, {"x1", "x2"}, BY(BIT_XOR)},
    {"nan_to_num", TSTOP_CALL_EITHER, 1, {"x", "copy", "nan", "posinf", "neginf"}, call_nan_to_num, NULL},
    {"isclose", TSTOP_CALL_EITHER, 2, {"a", "b", "rtol", "atol", "equal_nan"}, call_isclose, NULL},
    {"allclose", TSTOP_CALL_EITHER, 2, {"a", "b", "rtol", "atol", "equal_nan"}, call_allclose, NULL},
    {"array_equal", TSTOP_CALL_EITHER, 2, {"a1", "a2", "equal_nan"}, call_array_equal, NULL},
    {0},
};
