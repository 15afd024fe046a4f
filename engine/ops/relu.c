/* Relu, which keeps NaN, and ReluGrad(dy, y), which is its gradient in one pass. */
#include "engine/ops/elementwise.h"

TSTOP_FOR_NUMBERS(TSTOP_UNARY, relu, x <= 0 ? 0 : x)
TSTOP_FOR_FLOATS(TSTOP_BINARY, relu_grad, b <= 0 ? 0 : a)

static void relu_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                          tstop_value *dx) {
    if (wanted[0])
        dx[0] = tstop_add_op(g, node->source, &tstop_op_relu_grad, TSTOP_INPUTS(dy[0], tstop_result(node)));
}

const tstop_op tstop_op_relu = {TSTOP_ELEMENTWISE("Relu", 1), .map = {TSTOP_NUMBER_MAPS(relu)},
                                .gradient = relu_gradient};
TSTOP_UNARY_BUILDER(relu)

static void relu_grad_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                               const bool *wanted, tstop_value *dx) {
    if (wanted[0])
        dx[0] = tstop_add_op(g, node->source, &tstop_op_relu_grad, TSTOP_INPUTS(dy[0], node->inputs[1]));
}

const tstop_op tstop_op_relu_grad = {TSTOP_ELEMENTWISE("ReluGrad", 2), .map = {TSTOP_FLOAT_MAPS(relu_grad)},
                                     .gradient = relu_grad_gradient};
