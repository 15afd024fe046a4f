/* Abs, and its slope, Sign. */
#include "engine/ops/elementwise.h"

TSTOP_UNARY(abs_f32, float, fabsf(x))
TSTOP_UNARY(abs_f64, double, fabs(x))
TSTOP_FOR_INTEGERS(TSTOP_UNARY, abs, x > 0 ? (uint64_t)x : 0 - (uint64_t)x)

static void abs_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_mul(g, dy[0], tstop_sign(g, node->inputs[0]));
}

const tstop_op tstop_op_abs = {TSTOP_ELEMENTWISE("Abs", 1), .map = {TSTOP_NUMBER_MAPS(abs)},
                               .gradient = abs_gradient};
TSTOP_UNARY_BUILDER(abs)

TSTOP_FOR_FLOATS(TSTOP_UNARY, sign, x > 0 ? 1 : x < 0 ? -1 : x)
TSTOP_FOR_INTEGERS(TSTOP_UNARY, sign, x > 0 ? 1 : x == 0 ? 0 : -1)

const tstop_op tstop_op_sign = {TSTOP_ELEMENTWISE("Sign", 1), .map = {TSTOP_NUMBER_MAPS(sign)}};
TSTOP_UNARY_BUILDER(sign)
