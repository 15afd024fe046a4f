/* Add and Sub. Integers are computed unsigned, where they wrap around. */
#include "engine/ops/elementwise.h"

TSTOP_FOR_FLOATS(TSTOP_BINARY, add, a + b)
TSTOP_FOR_INTEGERS(TSTOP_BINARY, add, (uint64_t)a + (uint64_t)b)

static void add_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    (void)g, (void)node;
    if (wanted[0]) dx[0] = dy[0];
    if (wanted[1]) dx[1] = dy[0];
}

static tstop_reason add_reason(const double *x) {
    if (isinf(x[0]) && isinf(x[1]))
        return (tstop_reason){"cancelled one infinity against another",
                              "Mask with a large finite number, or use where"};
    return tstop_overflow_reason(x);
}

const tstop_op tstop_op_add = {TSTOP_ELEMENTWISE("Add", 2), .map = {TSTOP_NUMBER_MAPS(add)},
                               .gradient = add_gradient, .reason = add_reason};
TSTOP_BINARY_BUILDER(add)

TSTOP_FOR_FLOATS(TSTOP_BINARY, sub, a - b)
TSTOP_FOR_INTEGERS(TSTOP_BINARY, sub, (uint64_t)a - (uint64_t)b)

static void sub_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    (void)node;
    if (wanted[0]) dx[0] = dy[0];
    if (wanted[1]) dx[1] = tstop_neg(g, dy[0]);
}

const tstop_op tstop_op_sub = {TSTOP_ELEMENTWISE("Sub", 2), .map = {TSTOP_NUMBER_MAPS(sub)},
                               .gradient = sub_gradient, .reason = add_reason};
TSTOP_BINARY_BUILDER(sub)
