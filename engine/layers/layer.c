#include "engine/layers/layer.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/checked.h"
#include "engine/graph/builder.h"

bool tstop_layer_begin_any(tstop_layer *layer, tstop_graph *g, tstop_source source, const char *name,
                           const char *kind, tstop_value x) {
    if (!name) name = kind;
    tstop_dtype dtype = tstop_value_type(x)->dtype;
    *layer = (tstop_layer){.g = g, .source = source, .label = *name ? name : kind};
    if (!x.node) {
        tstop_layer_fail(layer, "was given no value");
        return false;
    }
    layer->dtype = tstop_dtype_is_float(dtype) ? dtype : tstop_graph_float_type(g);
    layer->has_scope = *name != '\0';
    if (layer->has_scope) tstop_scope_begin(g, name);
    return true;
}

bool tstop_layer_begin(tstop_layer *layer, tstop_graph *g, tstop_source source, const char *name,
                       const char *kind, tstop_value x) {
    if (!tstop_layer_begin_any(layer, g, source, name, kind, x)) return false;
    tstop_dtype dtype = tstop_value_type(x)->dtype;
    if (tstop_dtype_is_float(dtype)) return true;
    tstop_layer_fail(layer, "takes floats, but %s is %s. Cast it first", tstop_value_name(x),
                     tstop_dtype_name(dtype));
    return false;
}

tstop_value tstop_layer_end(const tstop_layer *layer, tstop_value y) {
    if (layer->has_scope) tstop_scope_end(layer->g);
    return y;
}

tstop_value tstop_layer_fail(const tstop_layer *layer, const char *format, ...) {
    char message[TSTOP_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments); /* a message may be cut */
    va_end(arguments);
    return tstop_layer_end(
        layer, tstop_graph_fail(layer->g, layer->source, TSTOP_INVALID, "%s %s", layer->label, message));
}

bool tstop_layer_features(const tstop_layer *layer, tstop_value x, int64_t *out) {
    const tstop_shape *shape = &tstop_value_type(x)->shape;
    *out = shape->rank ? shape->dims[shape->rank - 1] : TSTOP_ANY;
    if (*out != TSTOP_ANY) return true;
    tstop_layer_fail(layer, "needs a last dimension of known size, but %s has the shape %s. Reshape it first",
                     tstop_value_name(x), tstop_shape_format(shape).text);
    return false;
}

tstop_fans tstop_shape_fans(const tstop_shape *shape) {
    if (shape->rank == 0) return (tstop_fans){1, 1};
    double window = 1, out = (double)shape->dims[shape->rank - 1];
    if (shape->rank == 1) return (tstop_fans){out, out};
    for (int axis = 0; axis < shape->rank - 2; axis++) window *= (double)shape->dims[axis];
    return (tstop_fans){window * (double)shape->dims[shape->rank - 2], window * out};
}

/* Turns a kind that goes by the fans into a plain one. */
static tstop_initializer resolve(tstop_initializer how, tstop_fans fans) {
    double gain = how.scale != 0 ? how.scale : 1, both = fmax(fans.in + fans.out, 1), in = fmax(fans.in, 1);
    switch (how.kind) {
    case TSTOP_INIT_GLOROT_UNIFORM: return (tstop_initializer){TSTOP_INIT_UNIFORM, gain * sqrt(6 / both)};
    case TSTOP_INIT_GLOROT_NORMAL: return (tstop_initializer){TSTOP_INIT_NORMAL, gain * sqrt(2 / both)};
    case TSTOP_INIT_HE_UNIFORM: return (tstop_initializer){TSTOP_INIT_UNIFORM, gain * sqrt(6 / in)};
    case TSTOP_INIT_HE_NORMAL: return (tstop_initializer){TSTOP_INIT_NORMAL, gain * sqrt(2 / in)};
    default: return how;
    }
}

tstop_value tstop_initial_value(tstop_graph *g, tstop_source source, tstop_initializer how,
                                const tstop_type *type, tstop_fans fans) {
    how = resolve(how, fans.in == 0 && fans.out == 0 ? tstop_shape_fans(&type->shape) : fans);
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

tstop_value tstop_layer_parameter(const tstop_layer *layer, const tstop_layer_variable *parameter) {
    tstop_initializer how = parameter->initializer;
    if (how.kind == TSTOP_INIT_DEFAULT && how.scale == 0) how = parameter->fallback;
    tstop_scope_begin(layer->g, parameter->name);
    tstop_type type = {layer->dtype, parameter->shape};
    tstop_value variable = tstop_shared_variable(layer->g, layer->source, NULL, &type);
    if (!variable.node) {
        tstop_variable_home_begin(layer->g);
        tstop_value initial = tstop_initial_value(layer->g, layer->source, how, &type, parameter->fans);
        tstop_variable_home_end(layer->g);
        variable = tstop_variable_at(layer->g, layer->source, initial,
                                     &(tstop_variable_options){.frozen = parameter->frozen});
    }
    tstop_scope_end(layer->g);
    return variable;
}

tstop_value tstop_layer_weights(const tstop_layer *layer, tstop_initializer how, tstop_shape shape,
                                tstop_fans fans) {
    return tstop_layer_parameter(layer,
                                 &(tstop_layer_variable){"weights", shape, how, .fans = fans,
                                                         .fallback = {.kind = TSTOP_INIT_GLOROT_UNIFORM}});
}

tstop_value tstop_layer_biases(const tstop_layer *layer, tstop_initializer how, int64_t count) {
    return tstop_layer_parameter(layer, &(tstop_layer_variable){"biases", TSTOP_SHAPE(count), how,
                                                                .fallback = {TSTOP_INIT_CONSTANT, 0}});
}

tstop_value tstop_layer_activate(const tstop_layer *layer, tstop_activation activation, tstop_value x) {
    return tstop_activate_at(layer->g, layer->source, activation, x);
}
