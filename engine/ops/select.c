/* The ops that pick one of two values: Where, Max and Min. In a tie, the gradient goes to the first. */
#include "engine/ops/elementwise.h"

static void route_gradient(tstop_graph *g, tstop_value first_chosen, tstop_value dy, const bool *wanted,
                           tstop_value *dx) {
    tstop_value zero = tstop_scalar_like(g, dy, 0);
    if (wanted[0]) dx[0] = tstop_where(g, first_chosen, dy, zero);
    if (wanted[1]) dx[1] = tstop_where(g, first_chosen, zero, dy);
}

static tstop_status where_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *condition = &call->inputs[0].type, *a = &call->inputs[1].type,
                     *b = &call->inputs[2].type;
    if (condition->dtype != TSTOP_BOOL)
        return tstop_fail(err, TSTOP_INVALID, "needs a bool condition, not %s. Compare it with 0",
                          tstop_dtype_name(condition->dtype));
    TSTOP_TRY(tstop_require_same_dtype(a->dtype, b->dtype, err));
    outputs[0].dtype = a->dtype;
    TSTOP_TRY(tstop_broadcast_shapes(&a->shape, &b->shape, &outputs[0].shape, err));
    return tstop_broadcast_shapes(&outputs[0].shape, &condition->shape, &outputs[0].shape, err);
}

#define DEFINE_WHERE(name, T, formula)         \
    TSTOP_MAP_KERNEL(name) {                   \
        const uint8_t *condition = in[0];      \
        const T *left = in[1], *right = in[2]; \
        TSTOP_EACH(i, count) {                 \
            const T a = left[i], b = right[i]; \
            ((T *)out)[i] = (formula);         \
        }                                      \
    }

TSTOP_FOR_NUMBERS(DEFINE_WHERE, where, condition[i] ? a : b)

static void where_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                           tstop_value *dx) {
    route_gradient(g, node->inputs[0], dy[0], wanted + 1, dx + 1);
}

const tstop_op tstop_op_where = {TSTOP_SIGNATURE("Where", 3), .shape = where_shape,
                                 .map = {TSTOP_ALL_MAPS(where)}, .gradient = where_gradient};

tstop_value tstop_where_at(tstop_graph *g, tstop_source source, tstop_value condition, tstop_value a,
                           tstop_value b) {
    return tstop_add_op(g, source, &tstop_op_where, TSTOP_INPUTS(condition, a, b));
}

TSTOP_FOR_FLOATS(TSTOP_BINARY, maximum, a > b || isnan(a) ? a : b)
TSTOP_FOR_INTEGERS(TSTOP_BINARY, maximum, a > b ? a : b)

static void maximum_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                             const bool *wanted, tstop_value *dx) {
    route_gradient(g, tstop_greater_equal(g, node->inputs[0], node->inputs[1]), dy[0], wanted, dx);
}

const tstop_op tstop_op_maximum = {TSTOP_ELEMENTWISE("Max", 2), .map = {TSTOP_NUMBER_MAPS(maximum)},
                                   .gradient = maximum_gradient};

tstop_value tstop_maximum_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) {
    return tstop_add_op(g, source, &tstop_op_maximum, .name = "Maximum", TSTOP_INPUTS(a, b));
}

TSTOP_FOR_FLOATS(TSTOP_BINARY, minimum, a < b || isnan(a) ? a : b)
TSTOP_FOR_INTEGERS(TSTOP_BINARY, minimum, a < b ? a : b)

static void minimum_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                             const bool *wanted, tstop_value *dx) {
    route_gradient(g, tstop_less_equal(g, node->inputs[0], node->inputs[1]), dy[0], wanted, dx);
}

const tstop_op tstop_op_minimum = {TSTOP_ELEMENTWISE("Min", 2), .map = {TSTOP_NUMBER_MAPS(minimum)},
                                   .gradient = minimum_gradient};

tstop_value tstop_minimum_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) {
    return tstop_add_op(g, source, &tstop_op_minimum, .name = "Minimum", TSTOP_INPUTS(a, b));
}
