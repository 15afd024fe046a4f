#include "engine/ops/elementwise.h"

TSTOP_UNARY(sqrt_f32, float, sqrtf(x))
TSTOP_UNARY(sqrt_f64, double, sqrt(x))

static void sqrt_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                          tstop_value *dx) {
    tstop_value y = tstop_result(node);
    if (wanted[0]) dx[0] = tstop_div(g, dy[0], tstop_add(g, y, y));
}

static tstop_reason sqrt_reason(const double *x) {
    (void)x;
    return (tstop_reason){"took the square root of a negative number", "Clip the input at a small epsilon"};
}

const tstop_op tstop_op_sqrt = {TSTOP_ELEMENTWISE("Sqrt", 1), .map = {TSTOP_FLOAT_MAPS(sqrt)},
                                .gradient = sqrt_gradient, .reason = sqrt_reason};
TSTOP_UNARY_BUILDER(sqrt)
