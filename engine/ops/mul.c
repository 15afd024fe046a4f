#include "engine/ops/elementwise.h"

TSTOP_FOR_FLOATS(TSTOP_BINARY, mul, (a * b))
TSTOP_FOR_INTEGERS(TSTOP_BINARY, mul, ((uint64_t)a * (uint64_t)b))

static void mul_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_mul(g, dy[0], node->inputs[1]);
    if (wanted[1]) dx[1] = tstop_mul(g, dy[0], node->inputs[0]);
}

static tstop_reason mul_reason(const double *x) {
    if (x[0] == 0 || x[1] == 0)
        return (tstop_reason){"multiplied an infinity by 0", "Mask with where, not by multiplying"};
    return tstop_overflow_reason(x);
}

const tstop_op tstop_op_mul = {TSTOP_ELEMENTWISE("Mul", 2), .map = {TSTOP_NUMBER_MAPS(mul)},
                               .gradient = mul_gradient, .reason = mul_reason};
TSTOP_BINARY_BUILDER(mul)
