#include "engine/ops/elementwise.h"

/* A negative power is a quotient, and so rounds towards zero. */
static int64_t integer_power(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    uint64_t result = 1, factor = (uint64_t)base;
    for (uint64_t bits = (uint64_t)exponent; bits; bits >>= 1, factor *= factor)
        if (bits & 1) result *= factor;
    return (int64_t)result;
}

/* This goes by the node and not by the stretch, so that an element's bits do not depend on the cut. */
static bool has_one_exponent(const tstop_node *node) {
    const tstop_shape *shape = &tstop_value_type(node->inputs[1])->shape;
    return tstop_shape_is_known(shape) && tstop_shape_count(shape) == 1;
}

#define SHORTCUT(T, power, formula)    \
    if (exponent == (power)) {         \
        TSTOP_EACH(i, count) {         \
            const T x = bases[i];      \
            ((T *)out)[i] = (formula); \
        }                              \
        return;                        \
    }

/* A gradient lowers the exponent by 1, so the common powers come with their neighbours. C makes pow(1, NaN)
 * and pow(NaN, 0) into 1, which would hide a fault. */
#define DEFINE_POWER(name, T, general, root)                                         \
    TSTOP_MAP_KERNEL(name) {                                                         \
        const T *bases = in[0], *exponents = in[1];                                  \
        const T exponent = count > 0 && has_one_exponent(node) ? exponents[0] : NAN; \
        SHORTCUT(T, 2, x *x)                                                         \
        SHORTCUT(T, 1, x)                                                            \
        SHORTCUT(T, 0, isnan(x) ? x : 1)                                             \
        SHORTCUT(T, 3, x *x *x)                                                      \
        SHORTCUT(T, 4, (x * x) * (x * x))                                            \
        SHORTCUT(T, 5, (x * x) * (x * x) * x)                                        \
        SHORTCUT(T, 6, (x * x * x) * (x * x * x))                                    \
        SHORTCUT(T, -1, 1 / x)                                                       \
        SHORTCUT(T, -2, (1 / x) * (1 / x))                                           \
        SHORTCUT(T, -3, (1 / x) * (1 / x) * (1 / x))                                 \
        SHORTCUT(T, 0.5, root(x))                                                    \
        SHORTCUT(T, 1.5, root(x) * x)                                                \
        SHORTCUT(T, -0.5, 1 / root(x))                                               \
        SHORTCUT(T, -1.5, 1 / root(x) / x)                                           \
        for (size_t i = 0; i < count; i++) {                                         \
            const T a = bases[i], b = exponents[i];                                  \
            ((T *)out)[i] = isunordered(a, b) ? a + b : general(a, b);               \
        }                                                                            \
    }

DEFINE_POWER(pow_f32, float, powf, sqrtf)
DEFINE_POWER(pow_f64, double, pow, sqrt)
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
