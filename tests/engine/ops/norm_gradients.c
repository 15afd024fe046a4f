#include <trainstop/norm.h>

#include "engine/ops/support.h"
#include "gradient_cases.h"

static tstop_value affine(tstop_graph *g, const tstop_op *op, tstop_value x, tstop_shape shape,
                          tstop_attr attr) {
    tstop_value gamma = checked_input(shape), beta = checked_input(shape);
    return tstop_add_op(g, TSTOP_HERE, op, TSTOP_INPUTS(x, gamma, beta), TSTOP_ATTRS(attr));
}

static tstop_value batch_norm(tstop_graph *g, tstop_value x, tstop_training training) {
    const tstop_node *layer = tstop_batch_norm(g, x, .training = training).node;
    tstop_value gamma = checked_input(TSTOP_SHAPE(4)), beta = checked_input(TSTOP_SHAPE(4));
    return tstop_add_op(g, TSTOP_HERE, layer->op,
                        TSTOP_INPUTS(x, gamma, beta, layer->inputs[3], layer->inputs[4]),
                        .attrs = layer->attrs, .attr_count = layer->attr_count);
}

CASE(last_axis, affine(g, &tstop_op_layer_norm, a, TSTOP_SHAPE(19), tstop_int_attr("axis", -1)))
CASE(last_two_axes, affine(g, &tstop_op_layer_norm, a, TSTOP_SHAPE(3, 4), tstop_int_attr("axis", 1)))
CASE(two_groups, affine(g, &tstop_op_group_norm, a, TSTOP_SHAPE(4), tstop_int_attr("num_groups", 2)))
CASE(batch_statistics, batch_norm(g, a, TSTOP_TRAINING_ALWAYS))
CASE(moving_statistics, batch_norm(g, a, TSTOP_TRAINING_BY_RUN))
CASE(dropped, tstop_dropout(g, a, .rate = 0.4, .training = TSTOP_TRAINING_ALWAYS))
CASE(not_dropped, tstop_dropout(g, a, .rate = 0.4))
CASE(dropped_twice_over, gradient_of(g, tstop_exp(g, dropped(g, at, a, b)), a))

static const gradient_case cases[] = {
    {.build = last_axis, .a = {2, {3, 19}}, .low = -2},
    OF_STACK(last_two_axes),
    OF_STACK(two_groups),
    OF_STACK(batch_statistics),
    OF_STACK(moving_statistics),
    OF_STACK(dropped),
    OF_STACK(not_dropped),
    OF_STACK(dropped_twice_over),
};
GRADIENT_FAMILY(norm, cases);
