/* Element-wise functions that keep an integer an integer, and the operators by their names. */
#include <math.h>

#include "engine/eval/library/library.h"

TSTOP_EVAL_KERNEL1(same_integer, int64_t, int64_t, x)
TSTOP_EVAL_KERNEL1(absolute_real, double, double, fabs(x))
TSTOP_EVAL_KERNEL1(absolute_single, float, float, fabsf(x))
TSTOP_EVAL_KERNEL1(absolute_integer, int64_t, uint64_t, x < 0 ? -(uint64_t)x : (uint64_t)x)
TSTOP_EVAL_KERNEL1(sign_real, double, double, isnan(x) ? x : (x > 0) - (x < 0))
TSTOP_EVAL_KERNEL1(sign_integer, int64_t, int64_t, (x > 0) - (x < 0))
TSTOP_EVAL_KERNEL1(sign_natural, uint64_t, uint64_t, x > 0)
TSTOP_EVAL_KERNEL1(square_real, double, double, (x * x))
TSTOP_EVAL_KERNEL1(square_integer, uint64_t, uint64_t, (x * x))
TSTOP_EVAL_KERNEL1(floor_real, double, double, floor(x))
TSTOP_EVAL_KERNEL1(ceil_real, double, double, ceil(x))
TSTOP_EVAL_KERNEL1(trunc_real, double, double, trunc(x))
TSTOP_EVAL_KERNEL1(rint_real, double, double, rint(x))

const tstop_ufunc tstop_eval_absolute = {"absolute",
                                         1,
                                         TSTOP_UFUNC_SAME,
                                         .real = absolute_real,
                                         .single = absolute_single,
                                         .integer = absolute_integer,
                                         .natural = same_integer};
static const tstop_ufunc round_evenly = {"rint", 1, TSTOP_UFUNC_FLOAT, .real = rint_real};
static const tstop_ufunc sign = {
    "sign", 1, TSTOP_UFUNC_NO_BOOL, .real = sign_real, .integer = sign_integer, .natural = sign_natural};
static const tstop_ufunc square = {"square", 1, TSTOP_UFUNC_NUMBER, .real = square_real,
                                   .integer = square_integer};
static const tstop_ufunc round_down = {"floor", 1, TSTOP_UFUNC_SAME, .real = floor_real,
                                       .integer = same_integer};
static const tstop_ufunc round_up = {"ceil", 1, TSTOP_UFUNC_SAME, .real = ceil_real, .integer = same_integer};
static const tstop_ufunc round_inwards = {"trunc", 1, TSTOP_UFUNC_SAME, .real = trunc_real,
                                          .integer = same_integer};

/* `strict` passes NaN on, and `lenient` takes the other operand. */
#define DEFINE_EXTREMES(strict, lenient, beats)                                        \
    TSTOP_EVAL_KERNEL2(strict##_real, double, double, (x beats y) | isnan(x) ? x : y)  \
    TSTOP_EVAL_KERNEL2(lenient##_real, double, double, (x beats y) | isnan(y) ? x : y) \
    TSTOP_EVAL_KERNEL2(strict##_integer, int64_t, int64_t, x beats y ? x : y)          \
    TSTOP_EVAL_KERNEL2(strict##_natural, uint64_t, uint64_t, x beats y ? x : y)        \
    const tstop_ufunc tstop_eval_##strict = {#strict,                                  \
                                             2,                                        \
                                             TSTOP_UFUNC_SAME,                         \
                                             .real = strict##_real,                    \
                                             .integer = strict##_integer,              \
                                             .natural = strict##_natural};             \
    const tstop_ufunc tstop_eval_##lenient = {#lenient,                                \
                                              2,                                       \
                                              TSTOP_UFUNC_SAME,                        \
                                              .real = lenient##_real,                  \
                                              .integer = strict##_integer,             \
                                              .natural = strict##_natural};
DEFINE_EXTREMES(maximum, fmax, >)
DEFINE_EXTREMES(minimum, fmin, <)

TSTOP_EVAL_BODY(call_operator) {
    return tstop_eval_operate(eval, *(const tstop_operator *)function->detail, arguments, out);
}

tstop_status tstop_eval_round(tstop_eval *eval, const tstop_eval_value *value, const tstop_eval_value *digits,
                              tstop_eval_value *out) {
    tstop_tensor array;
    int64_t decimals = 0;
    TSTOP_TRY(tstop_eval_as_array(eval, value, &array));
    TSTOP_TRY(tstop_eval_optional_integer(eval, digits, &decimals));
    tstop_dtype dtype = array.type.dtype;
    *out = tstop_eval_of_array(array);
    if (dtype == TSTOP_BOOL && decimals != 0)
        return tstop_eval_fail(eval, TSTOP_INVALID, "bool has no decimals. Use .astype(float) first");
    if (dtype != TSTOP_BOOL && !tstop_dtype_is_float(dtype) && decimals >= 0) return TSTOP_OK;
    if (decimals == 0) return tstop_ufunc_apply(eval, &round_evenly, out, out);
    tstop_eval_value scale = TSTOP_EVAL_OF(FLOAT, .real = pow(10, fabs((double)decimals)));
    tstop_operator there = decimals > 0 ? TSTOP_OPERATOR_MULTIPLY : TSTOP_OPERATOR_DIVIDE;
    tstop_operator back = decimals > 0 ? TSTOP_OPERATOR_DIVIDE : TSTOP_OPERATOR_MULTIPLY;
    TSTOP_TRY(tstop_eval_combine(eval, *out, there, scale, out));
    TSTOP_TRY(tstop_ufunc_apply(eval, &round_evenly, out, out));
    TSTOP_TRY(tstop_eval_combine(eval, *out, back, scale, out));
    return tstop_eval_give(eval, &out->array, dtype, out);
}

TSTOP_EVAL_BODY(call_round) {
    return tstop_eval_round(eval, &arguments[0], &arguments[1], out);
}

/* Whether a Python integer lies past that end of an integer dtype, so that it clips nothing. */
static bool is_beyond(const tstop_eval_value *bound, tstop_dtype dtype, bool is_upper) {
    char kind = tstop_dtype_kind(dtype);
    if (bound->kind != TSTOP_EVAL_INTEGER || (kind != 'i' && kind != 'u')) return false;
    double span = ldexp(1, 8 * (int)tstop_dtype_size(dtype)), lowest = kind == 'i' ? -span / 2 : 0;
    return is_upper ? (double)bound->integer > lowest + span - 1 : (double)bound->integer < lowest;
}

TSTOP_EVAL_BODY(call_clip) {
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, &arguments[0], &array));
    tstop_eval_value operands[3] = {tstop_eval_of_array(array)};
    const tstop_ufunc *limits[3];
    size_t count = 1;
    for (int side = 0; side < 2; side++) {
        const char *keyword = side == 0 ? "min" : "max";
        const tstop_eval_value *bound = &arguments[1 + side],
                               *synonym = tstop_eval_keyword(function, arguments, keyword);
        if (tstop_eval_is_given(bound) && tstop_eval_is_given(synonym))
            return tstop_eval_fail(eval, TSTOP_INVALID, "give %s or %s, not both",
                                   function->parameters[1 + side], keyword);
        if (tstop_eval_is_given(synonym)) bound = synonym;
        if (!tstop_eval_is_given(bound) || is_beyond(bound, array.type.dtype, side == 1)) continue;
        limits[count] = side == 0 ? &tstop_eval_maximum : &tstop_eval_minimum;
        operands[count++] = *bound;
    }
    tstop_dtype dtype;
    TSTOP_TRY(tstop_eval_result_type(eval, operands, count, &dtype));
    TSTOP_TRY(tstop_eval_give(eval, &array, dtype, out));
    for (size_t i = 1; i < count; i++)
        TSTOP_TRY(tstop_ufunc_apply(eval, limits[i], (const tstop_eval_value[]){*out, operands[i]}, out));
    return TSTOP_OK;
}

#define UFUNC1(name, ufunc) {name, TSTOP_CALL_EITHER, 1, {"x"}, tstop_eval_call_ufunc, &(ufunc)}
#define UFUNC2(name, ufunc) {name, TSTOP_CALL_EITHER, 2, {"x1", "x2"}, tstop_eval_call_ufunc, &(ufunc)}
#define OPERATOR1(name, OP)                                                         \
    {                                                                               \
        name, TSTOP_CALL_EITHER, 1, {"x"}, call_operator, &(const tstop_operator) { \
            TSTOP_OPERATOR_##OP                                                     \
        }                                                                           \
    }
#define OPERATOR2(name, OP)                                                                \
    {                                                                                      \
        name, TSTOP_CALL_EITHER, 2, {"x1", "x2"}, call_operator, &(const tstop_operator) { \
            TSTOP_OPERATOR_##OP                                                            \
        }                                                                                  \
    }

const tstop_eval_function tstop_eval_arithmetic_functions[] = {
    UFUNC1("abs", tstop_eval_absolute),
    UFUNC1("absolute", tstop_eval_absolute),
    UFUNC1("sign", sign),
    UFUNC1("square", square),
    UFUNC1("floor", round_down),
    UFUNC1("ceil", round_up),
    UFUNC1("trunc", round_inwards),
    UFUNC1("rint", round_evenly),
    UFUNC2("maximum", tstop_eval_maximum),
    UFUNC2("minimum", tstop_eval_minimum),
    UFUNC2("fmax", tstop_eval_fmax),
    UFUNC2("fmin", tstop_eval_fmin),
    {"round", TSTOP_CALL_EITHER, 1, {"a", "decimals"}, call_round, NULL},
    {"around", TSTOP_CALL_EITHER, 1, {"a", "decimals"}, call_round, NULL},
    {"clip", TSTOP_CALL_EITHER, 1, {"a", "a_min", "a_max", "*", "min", "max"}, call_clip, NULL},
    OPERATOR1("negative", NEGATIVE),
    OPERATOR1("positive", POSITIVE),
    OPERATOR1("invert", INVERT),
    OPERATOR2("add", ADD),
    OPERATOR2("subtract", SUBTRACT),
    OPERATOR2("multiply", MULTIPLY),
    OPERATOR2("divide", DIVIDE),
    OPERATOR2("true_divide", DIVIDE),
    OPERATOR2("floor_divide", FLOOR_DIVIDE),
    OPERATOR2("mod", MODULO),
    OPERATOR2("remainder", MODULO),
    OPERATOR2("power", POWER),
    OPERATOR2("matmul", MATMUL),
    OPERATOR2("bitwise_and", BIT_AND),
    OPERATOR2("bitwise_or", BIT_OR),
    OPERATOR2("bitwise_xor", BIT_XOR),
    OPERATOR2("equal", EQUAL),
    OPERATOR2("not_equal", NOT_EQUAL),
    OPERATOR2("less", LESS),
    OPERATOR2("less_equal", LESS_EQUAL),
    OPERATOR2("greater", GREATER),
    OPERATOR2("greater_equal", GREATER_EQUAL),
    {0},
};
