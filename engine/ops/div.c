#include "engine/ops/elementwise.h"

/* The processor traps on a divisor of 0, and on the least integer over -1. */
TSTOP_INLINE int64_t quotient(int64_t a, int64_t b) {
    return b == 0 ? 0 : b == -1 ? (int64_t)(0 - (uint64_t)a) : a / b;
}

TSTOP_FOR_FLOATS(TSTOP_BINARY, div, a / b)
TSTOP_FOR_INTEGERS(TSTOP_BINARY, div, quotient(a, b))

static void div_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    tstop_value scaled = tstop_div(g, dy[0], node->inputs[1]);
    if (wanted[0]) dx[0] = scaled;
    if (wanted[1]) dx[1] = tstop_neg(g, tstop_mul(g, scaled, tstop_result(node)));
}

static tstop_reason div_reason(const double *x) {
    const char *remedy = "Add a small epsilon to the divisor";
    if (x[1] == 0) return (tstop_reason){x[0] == 0 ? "divided 0 by 0" : "divided by 0", remedy};
    if (isinf(x[1])) return (tstop_reason){"divided one infinity by another", "Scale both down first"};
    return (tstop_reason){"overflowed, dividing by a tiny number", remedy};
}

const tstop_op tstop_op_div = {TSTOP_ELEMENTWISE("Div", 2), .map = {TSTOP_NUMBER_MAPS(div)},
                               .gradient = div_gradient, .reason = div_reason};
TSTOP_BINARY_BUILDER(div)
