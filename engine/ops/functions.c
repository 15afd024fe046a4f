/* Erf, Expm1, Log1p, Sinh, Cosh and Reciprocal. */
#include "engine/ops/function.h"

static tstop_value erf_slope(tstop_graph *g, tstop_value x) {
    tstop_value bell = tstop_exp(g, tstop_neg(g, tstop_mul(g, x, x)));
    return tstop_mul(g, bell, tstop_scalar_like(g, x, M_2_SQRTPI));
}

TSTOP_VECTOR_FUNCTION_OP(erf, "Erf", NULL, tstop_mul(g, dy, erf_slope(g, x)))

static tstop_reason growth_reason(const double *x) {
    (void)x;
    return (tstop_reason){"overflowed, as it grows exponentially", "Clip its input, or scale it down"};
}

TSTOP_VECTOR_FUNCTION_OP(expm1, "Expm1", growth_reason, tstop_mul(g, dy, tstop_exp(g, x)))

/* SLEEF's own overflow a little early. The formulas of the double angle do not. */
TSTOP_STAGED(sinh, 1, TSTOP_STAGE(t, sinh, x / 2) TSTOP_STAGE(u, cosh, x / 2), 2 * t[i] * u[i])
TSTOP_STAGED(cosh, 1, TSTOP_STAGE(t, sinh, x / 2), 2 * t[i] * t[i] + 1)
TSTOP_FUNCTION_OP(sinh, "Sinh", growth_reason, tstop_mul(g, dy, tstop_cosh(g, x)))
TSTOP_FUNCTION_OP(cosh, "Cosh", growth_reason, tstop_mul(g, dy, tstop_sinh(g, x)))

static tstop_reason log1p_reason(const double *x) {
    return (tstop_reason){x[0] == -1 ? "took the log of 1 + -1, which is 0"
                                     : "took the log of 1 plus a number below -1",
                          "Clip the input to just above -1"};
}

/* SLEEF's gives Inf for the largest floats. */
#define IS_HUGE (x > (real)1e30)
TSTOP_STAGED(log1p, 1, TSTOP_STAGE(t, log1p, IS_HUGE ? x / 256 : x),
             IS_HUGE ? t[i] + (real)(8 * M_LN2) : t[i])
TSTOP_FUNCTION_OP(log1p, "Log1p", log1p_reason, tstop_div(g, dy, tstop_one_plus(g, x)))

static tstop_reason reciprocal_reason(const double *x) {
    (void)x;
    return (tstop_reason){"divided 1 by 0", "Add a small epsilon to the input"};
}

TSTOP_FOR_FLOATS(TSTOP_UNARY, reciprocal, 1 / x)
TSTOP_FUNCTION_OP(reciprocal, "Reciprocal", reciprocal_reason,
                  tstop_neg(g, tstop_mul(g, tstop_mul(g, dy, y), y)))
