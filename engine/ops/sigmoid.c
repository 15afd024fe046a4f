#include "engine/ops/elementwise.h"
#include "engine/vector/functions.h"

/* Where exp(-x) overflows, the result is rightly 0. */
#define DEFINE_SIGMOID(name, T, exponential)        \
    TSTOP_MAP_KERNEL(name) {                        \
        const T *x = in[0];                         \
        __typeof__(T) *y = out;                     \
        TSTOP_EACH(i, count) y[i] = -x[i];          \
        exponential(y, y, count);                   \
        TSTOP_EACH(i, count) y[i] = 1 / (1 + y[i]); \
    }

DEFINE_SIGMOID(sigmoid_f32, float, tstop_exp_f32)
DEFINE_SIGMOID(sigmoid_f64, double, tstop_exp_f64)

static void sigmoid_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                             const bool *wanted, tstop_value *dx) {
    if (!wanted[0]) return;
    tstop_value y = tstop_result(node), rest = tstop_sub(g, tstop_scalar_like(g, y, 1), y);
    dx[0] = tstop_mul(g, dy[0], tstop_mul(g, y, rest));
}

const tstop_op tstop_op_sigmoid = {TSTOP_ELEMENTWISE("Sigmoid", 1), .map = {TSTOP_FLOAT_MAPS(sigmoid)},
                                   .gradient = sigmoid_gradient};
TSTOP_UNARY_BUILDER(sigmoid)
