#include "engine/ops/elementwise.h"

TSTOP_FOR_FLOATS(TSTOP_UNARY, neg, -x)
TSTOP_FOR_INTEGERS(TSTOP_UNARY, neg, 0 - (uint64_t)x)

static void neg_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    (void)node;
    if (wanted[0]) dx[0] = tstop_neg(g, dy[0]);
}

const tstop_op tstop_op_neg = {TSTOP_ELEMENTWISE("Neg", 1), .map = {TSTOP_NUMBER_MAPS(neg)},
                               .gradient = neg_gradient};
TSTOP_UNARY_BUILDER(neg)
