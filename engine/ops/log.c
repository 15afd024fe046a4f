#include "engine/ops/elementwise.h"
#include "engine/vector/functions.h"

TSTOP_FUNCTION_KERNEL(log_f32, tstop_log_f32)
TSTOP_FUNCTION_KERNEL(log_f64, tstop_log_f64)

static void log_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                         tstop_value *dx) {
    if (wanted[0]) dx[0] = tstop_div(g, dy[0], node->inputs[0]);
}

static tstop_reason log_reason(const double *x) {
    /* Kernels read a denormal as 0. */
    if (x[0] >= 0) return (tstop_reason){"took the log of 0", "Use log_softmax, or add a small epsilon"};
    return (tstop_reason){"took the log of a negative number", "Check the input's range, or clip it"};
}

const tstop_op tstop_op_log = {TSTOP_ELEMENTWISE("Log", 1), .map = {TSTOP_FLOAT_MAPS(log)},
                               .gradient = log_gradient, .reason = log_reason};
TSTOP_UNARY_BUILDER(log)
