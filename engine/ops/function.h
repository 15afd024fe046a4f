/* An element-wise function of floats whose gradient is a formula of ordinary nodes. */
#ifndef ENGINE_OPS_FUNCTION_H
#define ENGINE_OPS_FUNCTION_H

#include <trainstop/math.h>

#include "engine/ops/staged.h"

/* Defines the op and its builder from the kernels NAME_f32 and NAME_f64. The formula sees `g`, `x`, `y` and
 * `dy`. */
#define TSTOP_FUNCTION_OP(function, op_name, own_reason, gradient_formula)                            \
    static void function##_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dys,   \
                                    const bool *wanted, tstop_value *dx) {                            \
        __attribute__((unused)) tstop_value x = node->inputs[0], y = tstop_result(node), dy = dys[0]; \
        if (wanted[0]) dx[0] = (gradient_formula);                                                    \
    }                                                                                                 \
    const tstop_op tstop_op_##function = {TSTOP_ELEMENTWISE(op_name, 1),                              \
                                          .map = {TSTOP_FLOAT_MAPS(function)},                        \
                                          .gradient = function##_gradient, .reason = (own_reason)};   \
    TSTOP_UNARY_BUILDER(function)

/* The same, for a function that vector/functions.h has. */
#define TSTOP_VECTOR_FUNCTION_OP(function, op_name, own_reason, gradient_formula) \
    TSTOP_FUNCTION_KERNEL(function##_f32, tstop_##function##_f32)                 \
    TSTOP_FUNCTION_KERNEL(function##_f64, tstop_##function##_f64)                 \
    TSTOP_FUNCTION_OP(function, op_name, own_reason, gradient_formula)

static inline tstop_value tstop_one_plus(tstop_graph *g, tstop_value x) {
    return tstop_add(g, x, tstop_scalar_like(g, x, 1));
}

#endif
