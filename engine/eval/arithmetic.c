/* NumPy's operators. Integers wrap around, so their arithmetic is done unsigned. */
#include <math.h>

#include "engine/eval/interpreter.h"

#define FLOAT_KERNELS(name, arity, formula)                        \
    TSTOP_EVAL_KERNEL##arity(name##_real, double, double, formula) \
        TSTOP_EVAL_KERNEL##arity(name##_single, float, float, formula)
#define NUMBER_KERNELS(name, arity, formula) \
    FLOAT_KERNELS(name, arity, formula)      \
    TSTOP_EVAL_KERNEL##arity(name##_integer, uint64_t, uint64_t, formula)
#define COMPARISON_KERNELS(name, formula)                         \
    TSTOP_EVAL_KERNEL2(name##_real, double, uint8_t, formula)     \
    TSTOP_EVAL_KERNEL2(name##_single, float, uint8_t, formula)    \
    TSTOP_EVAL_KERNEL2(name##_integer, int64_t, uint8_t, formula) \
    TSTOP_EVAL_KERNEL2(name##_natural, uint64_t, uint8_t, formula)

#define FLOATS(name) .real = name##_real, .single = name##_single
#define NUMBERS(name) FLOATS(name), .integer = name##_integer
#define INTEGERS(name) .integer = name##_integer, .natural = name##_natural

/* The quotient rounds down, and the remainder has the divisor's sign. Going by the exact remainder keeps
 * the two consistent where x / y would round up to a whole number. */
#define DEFINE_FLOORED(T, suffix)                           \
    static T remainder_of_##T(T x, T y) {                   \
        T rest = fmod##suffix(x, y);                        \
        if (rest == 0) return copysign##suffix(0, y);       \
        return (rest < 0) != (y < 0) ? rest + y : rest;     \
    }                                                       \
    static T quotient_of_##T(T x, T y) {                    \
        if (y == 0) return x / y;                           \
        T rest = fmod##suffix(x, y), near = (x - rest) / y; \
        if (rest != 0 && (rest < 0) != (y < 0)) near -= 1;  \
        if (near == 0) return copysign##suffix(0, x / y);   \
        T whole = floor##suffix(near);                      \
        return near - whole > 0.5F ? whole + 1 : whole;     \
    }

DEFINE_FLOORED(double, )
DEFINE_FLOORED(float, f)

static int64_t quotient_of_integers(int64_t x, int64_t y) {
    if (y == 0) return 0;
    if (y == -1) return (int64_t)(0 - (uint64_t)x);
    return x / y - (x % y != 0 && (x < 0) != (y < 0));
}

static int64_t remainder_of_integers(int64_t x, int64_t y) {
    int64_t rest = y == 0 || y == -1 ? 0 : x % y;
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

static uint64_t power_of_integers(uint64_t base, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent > 0; exponent >>= 1, base *= base)
        if (exponent & 1) power *= base;
    return power;
}

NUMBER_KERNELS(add, 2, x + y)
NUMBER_KERNELS(subtract, 2, x - y)
NUMBER_KERNELS(multiply, 2, (x) * (y))
NUMBER_KERNELS(positive, 1, x)
NUMBER_KERNELS(negative, 1, -x)
FLOAT_KERNELS(divide, 2, x / y)
NUMBER_KERNELS(square, 1, (x) * (x))
COMPARISON_KERNELS(less, x < y)
COMPARISON_KERNELS(less_equal, x <= y)
COMPARISON_KERNELS(greater, x > y)
COMPARISON_KERNELS(greater_equal, x >= y)
COMPARISON_KERNELS(equal, x == y)
COMPARISON_KERNELS(not_equal, x != y)
TSTOP_EVAL_KERNEL2(quotient_real, double, double, quotient_of_double(x, y))
TSTOP_EVAL_KERNEL2(quotient_single, float, float, quotient_of_float(x, y))
TSTOP_EVAL_KERNEL2(quotient_integer, int64_t, int64_t, quotient_of_integers(x, y))
TSTOP_EVAL_KERNEL2(quotient_natural, uint64_t, uint64_t, y ? x / y : 0)
TSTOP_EVAL_KERNEL2(remainder_real, double, double, remainder_of_double(x, y))
TSTOP_EVAL_KERNEL2(remainder_single, float, float, remainder_of_float(x, y))
TSTOP_EVAL_KERNEL2(remainder_integer, int64_t, int64_t, remainder_of_integers(x, y))
TSTOP_EVAL_KERNEL2(remainder_natural, uint64_t, uint64_t, y ? x % y : 0)
TSTOP_EVAL_KERNEL2(power_real, double, double, pow(x, y))
TSTOP_EVAL_KERNEL2(power_integer, uint64_t, uint64_t, power_of_integers(x, y))
TSTOP_EVAL_KERNEL1(root_real, double, double, sqrt(x))
TSTOP_EVAL_KERNEL2(or_integer, uint64_t, uint64_t, x | y)
TSTOP_EVAL_KERNEL2(xor_integer, uint64_t, uint64_t, x ^ y)
TSTOP_EVAL_KERNEL2(and_integer, uint64_t, uint64_t, (x) & (y))
TSTOP_EVAL_KERNEL1(invert_integer, uint64_t, uint64_t, ~x)
TSTOP_EVAL_KERNEL1(not_integer, uint64_t, uint8_t, !x)
TSTOP_EVAL_KERNEL2(left_integer, uint64_t, uint64_t, y < 64 ? x << y : 0)
TSTOP_EVAL_KERNEL2(right_integer, int64_t, int64_t, x >> ((uint64_t)y < 64 ? y : 63))
TSTOP_EVAL_KERNEL2(right_natural, uint64_t, uint64_t, y < 64 ? x >> y : 0)

#define COMPARISON(spelling, name) {spelling, 2, TSTOP_UFUNC_PREDICATE, FLOATS(name), INTEGERS(name)}

static const tstop_ufunc ufuncs[TSTOP_OPERATOR_LIMIT] = {
    [TSTOP_OPERATOR_LESS] = COMPARISON("<", less),
    [TSTOP_OPERATOR_LESS_EQUAL] = COMPARISON("<=", less_equal),
    [TSTOP_OPERATOR_GREATER] = COMPARISON(">", greater),
    [TSTOP_OPERATOR_GREATER_EQUAL] = COMPARISON(">=", greater_equal),
    [TSTOP_OPERATOR_EQUAL] = COMPARISON("==", equal),
    [TSTOP_OPERATOR_NOT_EQUAL] = COMPARISON("!=", not_equal),
    [TSTOP_OPERATOR_BIT_OR] = {"|", 2, TSTOP_UFUNC_SAME, .integer = or_integer},
    [TSTOP_OPERATOR_BIT_XOR] = {"^", 2, TSTOP_UFUNC_SAME, .integer = xor_integer},
    [TSTOP_OPERATOR_BIT_AND] = {"&", 2, TSTOP_UFUNC_SAME, .integer = and_integer},
    [TSTOP_OPERATOR_SHIFT_LEFT] = {"<<", 2, TSTOP_UFUNC_NUMBER, .integer = left_integer},
    [TSTOP_OPERATOR_SHIFT_RIGHT] = {">>", 2, TSTOP_UFUNC_NUMBER, INTEGERS(right)},
    [TSTOP_OPERATOR_ADD] = {"+", 2, TSTOP_UFUNC_SAME, NUMBERS(add)},
    [TSTOP_OPERATOR_SUBTRACT] = {"-", 2, TSTOP_UFUNC_NO_BOOL, NUMBERS(subtract)},
    [TSTOP_OPERATOR_MULTIPLY] = {"*", 2, TSTOP_UFUNC_SAME, NUMBERS(multiply)},
    [TSTOP_OPERATOR_DIVIDE] = {"/", 2, TSTOP_UFUNC_QUOTIENT, FLOATS(divide)},
    [TSTOP_OPERATOR_FLOOR_DIVIDE] = {"//", 2, TSTOP_UFUNC_NUMBER, FLOATS(quotient), INTEGERS(quotient)},
    [TSTOP_OPERATOR_MODULO] = {"%", 2, TSTOP_UFUNC_NUMBER, FLOATS(remainder), INTEGERS(remainder)},
    [TSTOP_OPERATOR_POWER] = {"**", 2, TSTOP_UFUNC_NUMBER, .real = power_real, .integer = power_integer},
    [TSTOP_OPERATOR_POSITIVE] = {"+", 1, TSTOP_UFUNC_NO_BOOL, NUMBERS(positive)},
    [TSTOP_OPERATOR_NEGATIVE] = {"-", 1, TSTOP_UFUNC_NO_BOOL, NUMBERS(negative)},
    [TSTOP_OPERATOR_INVERT] = {"~", 1, TSTOP_UFUNC_SAME, .integer = invert_integer},
};

const tstop_ufunc *tstop_eval_operator_ufunc(tstop_operator op) {
    return ufuncs[op].name ? &ufuncs[op] : NULL;
}

static tstop_status refuse_negative_exponents(tstop_eval *eval, const tstop_eval_value *exponents) {
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, exponents, &array));
    for (size_t i = 0, count = tstop_shape_count(&array.type.shape); i < count; i++) {
        if (tstop_tensor_get(&array, i) < 0)
            return tstop_eval_fail(eval, TSTOP_INVALID,
                                   "an integer cannot be raised to a negative integer. Make one a float");
        TSTOP_TRY(tstop_eval_tick(eval, 1));
    }
    return TSTOP_OK;
}

/* Like NumPy, it spares the two commonest exponents the slow pow. */
static tstop_status raise_to_power(tstop_eval *eval, const tstop_eval_value *operands,
                                   tstop_eval_value *out) {
    static const tstop_ufunc square = {"**", 1, TSTOP_UFUNC_NUMBER, NUMBERS(square)};
    static const tstop_ufunc root = {"**", 1, TSTOP_UFUNC_SAME, .real = root_real};
    const tstop_eval_value *base = &operands[0], *exponent = &operands[1];
    if (base->kind == TSTOP_EVAL_ARRAY && base->array.type.shape.rank > 0) {
        if (exponent->kind == TSTOP_EVAL_INTEGER && exponent->integer == 2)
            return tstop_ufunc_apply(eval, &square, base, out);
        if (exponent->kind == TSTOP_EVAL_FLOAT && exponent->real == 0.5 &&
            tstop_dtype_is_float(base->array.type.dtype))
            return tstop_ufunc_apply(eval, &root, base, out);
    }
    tstop_dtype dtype = TSTOP_NO_DTYPE;
    TSTOP_TRY(tstop_eval_result_type(eval, operands, 2, &dtype));
    if (!tstop_dtype_is_float(dtype)) TSTOP_TRY(refuse_negative_exponents(eval, exponent));
    return tstop_ufunc_apply(eval, &ufuncs[TSTOP_OPERATOR_POWER], operands, out);
}

tstop_status tstop_eval_operate(tstop_eval *eval, tstop_operator op, const tstop_eval_value *operands,
                                tstop_eval_value *out) {
    static const tstop_ufunc invert_bools = {"~", 1, TSTOP_UFUNC_PREDICATE, .integer = not_integer};
    if (op == TSTOP_OPERATOR_MATMUL) return tstop_eval_matmul(eval, operands, out);
    if (op == TSTOP_OPERATOR_POWER) return raise_to_power(eval, operands, out);
    tstop_dtype dtype = TSTOP_NO_DTYPE;
    if (op == TSTOP_OPERATOR_INVERT) TSTOP_TRY(tstop_eval_result_type(eval, operands, 1, &dtype));
    return tstop_ufunc_apply(eval, dtype == TSTOP_BOOL ? &invert_bools : &ufuncs[op], operands, out);
}
