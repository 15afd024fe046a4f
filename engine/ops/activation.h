/* An activation is an op and a second one, NAMEGrad(dy, x), which is its gradient in one pass. */
#ifndef ENGINE_OPS_ACTIVATION_H
#define ENGINE_OPS_ACTIVATION_H

#include <trainstop/activations.h>

#include "engine/ops/staged.h"

/* Defines both ops from the kernels NAME_f32, NAME_f64, NAME_grad_f32 and NAME_grad_f64. */
#define TSTOP_ACTIVATION_OPS(function, op_name, own_reason)                                        \
    const tstop_op tstop_op_##function##_grad = {TSTOP_ELEMENTWISE(op_name "Grad", 2),             \
                                                 .map = {TSTOP_FLOAT_MAPS(function##_grad)},       \
                                                 .reason = (own_reason)};                          \
    static void function##_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, \
                                    const bool *wanted, tstop_value *dx) {                         \
        if (wanted[0])                                                                             \
            dx[0] = tstop_add_op(g, node->source, &tstop_op_##function##_grad,                     \
                                 TSTOP_INPUTS(dy[0], node->inputs[0]), .attrs = node->attrs,       \
                                 .attr_count = node->attr_count);                                  \
    }                                                                                              \
    const tstop_op tstop_op_##function = {TSTOP_ELEMENTWISE(op_name, 1),                           \
                                          .map = {TSTOP_FLOAT_MAPS(function)},                     \
                                          .gradient = function##_gradient, .reason = (own_reason)};

/* Each keeps NaN. */
#define TSTOP_AT_MOST(x, limit) ((x) > (limit) ? (limit) : (x))
#define TSTOP_AT_LEAST(x, limit) ((x) < (limit) ? (limit) : (x))
#define TSTOP_BETWEEN(x, low, high) TSTOP_AT_MOST(TSTOP_AT_LEAST(x, low), high)

/* The reason of an activation that multiplies its input by a gate. */
tstop_reason tstop_gate_reason(const double *inputs);

#endif
