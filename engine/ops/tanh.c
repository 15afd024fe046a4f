#include "engine/ops/elementwise.h"
#include "engine/vector/functions.h"

TSTOP_FUNCTION_KERNEL(tanh_f32, tstop_tanh_f32)
TSTOP_FUNCTION_KERNEL(tanh_f64, tstop_tanh_f64)

static void tanh_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                          tstop_value *dx) {
    if (!wanted[0]) return;
    tstop_value y = tstop_result(node), square = tstop_mul(g, y, y);
    dx[0] = tstop_mul(g, dy[0], tstop_sub(g, tstop_scalar_like(g, y, 1), square));
}

const tstop_op tstop_op_tanh = {TSTOP_ELEMENTWISE("Tanh", 1), .map = {TSTOP_FLOAT_MAPS(tanh)},
                                .gradient = tanh_gradient};
TSTOP_UNARY_BUILDER(tanh)
