/* Sin, Cos, Tan, their inverses, and Atan2. */
#include "engine/ops/function.h"

static tstop_reason angle_reason(const double *x) {
    (void)x;
    return (tstop_reason){"was given an infinite angle", "Keep masked values out of it"};
}

TSTOP_VECTOR_FUNCTION_OP(sin, "Sin", angle_reason, tstop_mul(g, dy, tstop_cos(g, x)))
TSTOP_VECTOR_FUNCTION_OP(cos, "Cos", angle_reason, tstop_neg(g, tstop_mul(g, dy, tstop_sin(g, x))))
TSTOP_VECTOR_FUNCTION_OP(tan, "Tan", angle_reason, tstop_mul(g, dy, tstop_one_plus(g, tstop_mul(g, y, y))))

static tstop_reason inverse_reason(const double *x) {
    (void)x;
    return (tstop_reason){"was given a number outside [-1, 1]",
                          "Clip the input to just inside that range, at whose ends the slope is infinite"};
}

/* (1 - x)(1 + x) keeps the digits that 1 - x² loses near the ends. */
static tstop_value arcsine_gradient(tstop_graph *g, tstop_value x, tstop_value dy) {
    tstop_value below = tstop_sub(g, tstop_scalar_like(g, x, 1), x), above = tstop_one_plus(g, x);
    return tstop_div(g, dy, tstop_sqrt(g, tstop_mul(g, below, above)));
}

TSTOP_VECTOR_FUNCTION_OP(asin, "Asin", inverse_reason, arcsine_gradient(g, x, dy))
TSTOP_VECTOR_FUNCTION_OP(acos, "Acos", inverse_reason, tstop_neg(g, arcsine_gradient(g, x, dy)))
TSTOP_VECTOR_FUNCTION_OP(atan, "Atan", NULL, tstop_div(g, dy, tstop_one_plus(g, tstop_mul(g, x, x))))

/* The angle within the first octant, which is then mirrored into its own. `first` is the rise. */
#define RISE fabs(first)
#define RUN fabs(x)
TSTOP_STAGED(atan2, 2,
             TSTOP_STAGE_LOOP(u, (RISE > RUN ? RUN : RISE) / (RISE > RUN ? RISE : RUN))
                 TSTOP_STAGE(t, atan,
                             RISE != RUN ? u[i]
                             : RUN == 0  ? 0
                                         : 1) TSTOP_STAGE_LOOP(t, RISE > RUN ? (real)M_PI_2 - t[i] : t[i]),
             copysign(copysign((real)1, x) < 0 ? (real)M_PI - t[i] : t[i], first))

static void atan2_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                           tstop_value *dx) {
    tstop_value rise = node->inputs[0], run = node->inputs[1];
    tstop_value rise_squared = tstop_mul(g, rise, rise), run_squared = tstop_mul(g, run, run);
    tstop_value scaled = tstop_div(g, dy[0], tstop_add(g, rise_squared, run_squared));
    if (wanted[0]) dx[0] = tstop_mul(g, scaled, run);
    if (wanted[1]) dx[1] = tstop_neg(g, tstop_mul(g, scaled, rise));
}

const tstop_op tstop_op_atan2 = {TSTOP_ELEMENTWISE("Atan2", 2), .map = {TSTOP_FLOAT_MAPS(atan2)},
                                 .gradient = atan2_gradient};
TSTOP_BINARY_BUILDER(atan2)
