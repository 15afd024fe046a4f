/* The comparisons. Nothing equals NaN, and nothing lies above or below it. */
#include "engine/ops/elementwise.h"

static tstop_status compare_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    TSTOP_TRY(tstop_elementwise_shape(call, outputs, err));
    outputs[0].dtype = TSTOP_BOOL;
    return TSTOP_OK;
}

#define DEFINE_COMPARISON(name, op_name, formula)                                          \
    TSTOP_FOR_NUMBERS(TSTOP_PREDICATE, name, formula)                                      \
    const tstop_op tstop_op_##name = {TSTOP_SIGNATURE(op_name, 2), .shape = compare_shape, \
                                      .map = {TSTOP_ALL_MAPS(name)}};                      \
    TSTOP_BINARY_BUILDER(name)

DEFINE_COMPARISON(equal, "Equal", a == b)
DEFINE_COMPARISON(less, "Less", a < b)
DEFINE_COMPARISON(less_equal, "LessOrEqual", a <= b)
DEFINE_COMPARISON(greater, "Greater", a > b)
DEFINE_COMPARISON(greater_equal, "GreaterOrEqual", a >= b)

tstop_value tstop_not_equal_at(tstop_graph *g, tstop_source source, tstop_value a, tstop_value b) {
    return tstop_not_at(g, source, tstop_equal_at(g, source, a, b));
}
