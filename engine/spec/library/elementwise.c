/* Arithmetic, comparisons and logic, element by element. */
#include <trainstop/math.h>

#include "engine/spec/library/family.h"

static tstop_value build_square(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_mul_at(site->g, site->source, arguments[0].tensor, arguments[0].tensor);
}

static tstop_value build_clip(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor;
    if (arguments[1].is_given) x = tstop_maximum_at(site->g, site->source, x, arguments[1].tensor);
    return arguments[2].is_given ? tstop_minimum_at(site->g, site->source, x, arguments[2].tensor) : x;
}

static tstop_value build_where(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_where_at(site->g, site->source, arguments[0].tensor, arguments[1].tensor,
                          arguments[2].tensor);
}

const tstop_function tstop_spec_elementwise[] = {
    BINARY("add", ADD, NUMBERS, tstop_add_at),
    BINARY("subtract", SUBTRACT, NUMBERS, tstop_sub_at),
    BINARY("multiply", MULTIPLY, NUMBERS, tstop_mul_at),
    BINARY("divide", DIVIDE, FLOATS, tstop_div_at),
    BINARY("power", POWER, NUMBERS, tstop_pow_at),
    BINARY("matmul", MATMUL, FLOATS, tstop_matmul_at),
    BINARY("maximum", NONE, NUMBERS, tstop_maximum_at),
    BINARY("minimum", NONE, NUMBERS, tstop_minimum_at),
    UNARY("negative", NEGATIVE, NUMBERS, tstop_neg_at),
    UNARY("identity", POSITIVE, TENSOR, tstop_identity_at),
    UNARY("abs", NONE, NUMBERS, tstop_abs_at),
    UNARY("sign", NONE, NUMBERS, tstop_sign_at),
    UNARY("exp", NONE, FLOATS, tstop_exp_at),
    UNARY("log", NONE, FLOATS, tstop_log_at),
    UNARY("sqrt", NONE, FLOATS, tstop_sqrt_at),
    FUNCTION("square", build_square, NEEDS("x", NUMBERS)),
    FUNCTION("clip", build_clip, NEEDS("x", NUMBERS), MAY_HAVE("min", NUMBERS), MAY_HAVE("max", NUMBERS)),
    BINARY("equal", EQUAL, VALUES, tstop_equal_at),
    BINARY("not_equal", NOT_EQUAL, VALUES, tstop_not_equal_at),
    BINARY("less", LESS, NUMBERS, tstop_less_at),
    BINARY("less_equal", LESS_EQUAL, NUMBERS, tstop_less_equal_at),
    BINARY("greater", GREATER, NUMBERS, tstop_greater_at),
    BINARY("greater_equal", GREATER_EQUAL, NUMBERS, tstop_greater_equal_at),
    BINARY("logical_and", BIT_AND, CONDITION, tstop_and_at),
    BINARY("logical_or", BIT_OR, CONDITION, tstop_or_at),
    BINARY("logical_xor", BIT_XOR, CONDITION, tstop_not_equal_at),
    UNARY("logical_not", INVERT, CONDITION, tstop_not_at),
    FUNCTION("where", build_where, NEEDS("condition", CONDITION), NEEDS("a", VALUES), NEEDS("b", VALUES)),
    UNARY("sin", NONE, FLOATS, tstop_sin_at),
    UNARY("cos", NONE, FLOATS, tstop_cos_at),
    UNARY("tan", NONE, FLOATS, tstop_tan_at),
    UNARY("sinh", NONE, FLOATS, tstop_sinh_at),
    UNARY("cosh", NONE, FLOATS, tstop_cosh_at),
    UNARY("erf", NONE, FLOATS, tstop_erf_at),
    UNARY("reciprocal", NONE, FLOATS, tstop_reciprocal_at),
    UNARY("expm1", NONE, FLOATS, tstop_expm1_at),
    UNARY("log1p", NONE, FLOATS, tstop_log1p_at),
    UNARY("floor", NONE, FLOATS, tstop_floor_at),
    UNARY("ceil", NONE, FLOATS, tstop_ceil_at),
    UNARY("round", NONE, FLOATS, tstop_round_at),
    UNARY("arcsin", NONE, FLOATS, tstop_asin_at),
    UNARY("arccos", NONE, FLOATS, tstop_acos_at),
    UNARY("arctan", NONE, FLOATS, tstop_atan_at),
    BINARY("arctan2", NONE, FLOATS, tstop_atan2_at),
    UNARY("isnan", NONE, FLOATS, tstop_is_nan_at),
    UNARY("isinf", NONE, FLOATS, tstop_is_inf_at),
    UNARY("isfinite", NONE, FLOATS, tstop_is_finite_at),
    {0},
};
