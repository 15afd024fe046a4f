#include "engine/ops/elementwise.h"
#include "engine/vector/functions.h"

TSTOP_FUNCTION_KERNEL(exp_f32, tstop_exp_f32)
TSTOP_FUNCTION_KERNEL(exp_f64, tstop_exp_f64)

static void exp_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_mul(g, dy[0], tstop_result(node));
}

static tstop_reason exp_reason(const double *x) {
    (void)x;
    return (tstop_reason){"overflowed, taking the exponential of a large number",
                          "Subtract the largest input first, or use softmax or sigmoid"};
}

const tstop_op tstop_op_exp = {TSTOP_ELEMENTWISE("Exp", 1), .map = {TSTOP_FLOAT_MAPS(exp)},
                               .gradient = exp_gradient, .reason = exp_reason};
TSTOP_UNARY_BUILDER(exp)
