/* Layers: a few ops and their variables, under one scope. */
#include <inttypes.h>
#include <math.h>

#include <trainstop/ops.h>

#include "base/checked.h"

static tstop_value initial_value(tstop_graph *g, tstop_source source, tstop_initializer how,
                                 const tstop_type *type) {
    switch (how.kind) {
    case TSTOP_INIT_CONSTANT: return tstop_fill_at(g, source, type->dtype, type->shape, how.scale);
    case TSTOP_INIT_UNIFORM:
        return tstop_uniform_at(g, source, type->dtype, type->shape, -how.scale, how.scale);
    case TSTOP_INIT_NORMAL: return tstop_normal_at(g, source, type->dtype, type->shape, 0, how.scale);
    case TSTOP_INIT_TRUNCATED_NORMAL:
        return tstop_truncated_normal_at(g, source, type->dtype, type->shape, 0, how.scale);
    default:
        return tstop_graph_fail(g, source, TSTOP_INVALID,
                                "an initializer needs a kind, such as TSTOP_INIT_NORMAL, beside its scale");
    }
}

static tstop_value parameter(tstop_graph *g, tstop_source source, const char *scope, tstop_initializer how,
                             tstop_initializer fallback, const tstop_type *type) {
    bool left_out = how.kind == TSTOP_INIT_DEFAULT && how.scale == 0;
    tstop_scope_begin(g, scope);
    tstop_value initial = initial_value(g, source, left_out ? fallback : how, type);
    tstop_value variable = tstop_variable_at(g, source, initial, &(tstop_variable_options){0});
    tstop_scope_end(g);
    return variable;
}

static tstop_value activate(tstop_graph *g, tstop_source source, tstop_activation activation, tstop_value x) {
    static tstop_unary_builder *const builders[] = {[TSTOP_LINEAR] = tstop_identity_at,
                                                    [TSTOP_RELU] = tstop_relu_at,
                                                    [TSTOP_TANH] = tstop_tanh_at,
                                                    [TSTOP_SIGMOID] = tstop_sigmoid_at};
    if ((size_t)activation < TSTOP_COUNT(builders)) return builders[activation](g, source, x);
    return tstop_graph_fail(g, source, TSTOP_INVALID, "%d is no activation. Use one such as TSTOP_RELU",
                            (int)activation);
}

tstop_value tstop_dense_at(tstop_graph *g, tstop_source source, tstop_value x,
                           const tstop_dense_options *options) {
    const tstop_type *type = tstop_value_type(x);
    const char *name = options->name ? options->name : "dense", *label = *name ? name : "dense";
    int64_t units = options->units,
            features = type->shape.rank ? type->shape.dims[type->shape.rank - 1] : TSTOP_ANY;
    if (!x.node) return tstop_graph_fail(g, source, TSTOP_INVALID, "%s was given no value", label);
    if (units < 1)
        return tstop_graph_fail(g, source, TSTOP_INVALID, "%s needs 1 or more units, not %" PRId64, label,
                                units);
    if (!tstop_dtype_is_float(type->dtype))
        return tstop_graph_fail(g, source, TSTOP_INVALID, "%s takes floats, but %s is %s. Cast it first",
                                label, tstop_value_name(x), tstop_dtype_name(type->dtype));
    if (features == TSTOP_ANY)
        return tstop_graph_fail(
            g, source, TSTOP_INVALID,
            "%s needs a last dimension of known size, but %s has the shape %s. Reshape it first", label,
            tstop_value_name(x), tstop_shape_format(&type->shape).text);

    tstop_initializer glorot = {TSTOP_INIT_UNIFORM, sqrt(6 / ((double)features + (double)units))};
    tstop_initializer zeros = {TSTOP_INIT_CONSTANT, 0};
    if (*name) tstop_scope_begin(g, name);
    tstop_value weights = parameter(g, source, "weights", options->weights, glorot,
                                    &(tstop_type){type->dtype, TSTOP_SHAPE(features, units)});
    tstop_value biases = parameter(g, source, "biases", options->biases, zeros,
                                   &(tstop_type){type->dtype, TSTOP_SHAPE(units)});
    tstop_value y = activate(g, source, options->activation,
                             tstop_add_at(g, source, tstop_matmul_at(g, source, x, weights), biases));
    if (*name) tstop_scope_end(g);
    return y;
}
