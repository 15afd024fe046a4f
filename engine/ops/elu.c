/* The rectifiers that let something through below 0: LeakyRelu, Elu and Selu. */
#include "engine/ops/activation.h"

#define READ_ALPHA(fallback) const real alpha = (real)tstop_node_real(node, "alpha", fallback);

static tstop_value add_with_alpha(tstop_graph *g, tstop_source source, const tstop_op *op, tstop_value x,
                                  double alpha) {
    if (!isfinite(alpha))
        return tstop_graph_fail(g, source, TSTOP_INVALID, "%s needs a finite alpha, not %g", op->name, alpha);
    return tstop_add_op(g, source, op, TSTOP_INPUTS(x), TSTOP_ATTRS(tstop_real_attr("alpha", alpha)));
}

TSTOP_STAGED(leaky_relu, 1, READ_ALPHA(0.01), x > 0 ? x : alpha * x)
TSTOP_STAGED(leaky_relu_grad, 2, READ_ALPHA(0.01), x > 0 ? first : alpha * first)
TSTOP_ACTIVATION_OPS(leaky_relu, "LeakyRelu", tstop_overflow_reason)
TSTOP_UNARY_BUILDER(leaky_relu)

tstop_value tstop_leaky_relu_with_at(tstop_graph *g, tstop_source source, tstop_value x, double alpha) {
    return add_with_alpha(g, source, &tstop_op_leaky_relu, x, alpha);
}

#define BELOW_0(function) TSTOP_STAGE(t, function, TSTOP_AT_MOST(x, 0))

TSTOP_STAGED(elu, 1, READ_ALPHA(1) BELOW_0(expm1), x > 0 ? x : alpha * t[i])
TSTOP_STAGED(elu_grad, 2, READ_ALPHA(1) BELOW_0(exp), (x > 0 ? 1 : alpha * t[i]) * first)
TSTOP_ACTIVATION_OPS(elu, "Elu", tstop_overflow_reason)
TSTOP_UNARY_BUILDER(elu)

tstop_value tstop_elu_with_at(tstop_graph *g, tstop_source source, tstop_value x, double alpha) {
    return add_with_alpha(g, source, &tstop_op_elu, x, alpha);
}

#define SELU_ALPHA ((real)1.6732632423543772)
#define SELU_GAMMA ((real)1.0507009873554805)

TSTOP_STAGED(selu, 1, BELOW_0(expm1), (x > 0 ? x : SELU_ALPHA * t[i]) * SELU_GAMMA)
TSTOP_STAGED(selu_grad, 2, BELOW_0(exp), (x > 0 ? 1 : SELU_ALPHA * t[i]) * SELU_GAMMA * first)
TSTOP_ACTIVATION_OPS(selu, "Selu", tstop_overflow_reason)
TSTOP_UNARY_BUILDER(selu)
