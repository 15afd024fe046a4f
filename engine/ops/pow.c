#include "engine/ops/elementwise.h"

/* A negative power is a quotient, and so rounds towards zero. */
static int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1, factor = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, factor *= factor)
        if (bits & 1) result *= factor;
    return (int64_t)result;
}

/* C makes pow(1, NaN) and pow(NaN, 0) into 1, which would hide a fault. */
TSTOP_BINARY(pow_f32, float, isunordered(a, b) ? a + b : powf(a, b))
TSTOP_BINARY(pow_f64, double, isunordered(a, b) ? a + b : pow(a, b))
TSTOP_FOR_INTEGERS(TSTOP_BINARY, pow, integer_power(a, b))

static tstop_value one_in_place_of_zero(tstop_graph *g, tstop_value x) {
    tstop_value is_zero = tstop_equal(g, x, tstop_scalar_like(g, x, 0));
    return tstop_where(g, is_zero, tstop_scalar_like(g, x, 1), x);
}

/* The slopes of x^0 and of 0^x are 0, where the plain formulas would multiply 0 by an infinity. */
static void pow_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    tstop_value base = node->inputs[0], exponent = node->inputs[1];
    if (wanted[0]) {
        tstop_value safe = one_in_place_of_zero(g, exponent);
        tstop_value lower = tstop_pow(g, base, tstop_sub(g, safe, tstop_scalar_like(g, safe, 1)));
        dx[0] = tstop_mul(g, dy[0], tstop_mul(g, exponent, lower));
    }
    if (wanted[1]) {
        tstop_value logarithm = tstop_log(g, one_in_place_of_zero(g, base));
        dx[1] = tstop_mul(g, dy[0], tstop_mul(g, tstop_result(node), logarithm));
    }
}

static tstop_reason pow_reason(const double *x) {
    if (x[0] == 0) return (tstop_reason){"raised 0 to a negative power", "Add a small epsilon to the base"};
    if (x[0] < 0 && x[1] != trunc(x[1]))
        return (tstop_reason){"raised a negative number to a fractional power",
                              "Take the base's absolute value, or clip it at 0"};
    return tstop_overflow_reason(x);
}

const tstop_op tstop_op_pow = {TSTOP_ELEMENTWISE("Pow", 2), .map = {TSTOP_NUMBER_MAPS(pow)},
                               .gradient = pow_gradient, .reason = pow_reason};
TSTOP_BINARY_BUILDER(pow)
