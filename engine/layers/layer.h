/* What layers share. A layer is a few ops and their variables, under one scope:
 *
 *     tstop_layer layer;
 *     if (!tstop_layer_begin(&layer, g, source, options->name, "dense", x)) return (tstop_value){0};
 *     tstop_value weights = tstop_layer_weights(&layer, options->weights, shape, fans);
 *     return tstop_layer_end(&layer, tstop_matmul_at(g, source, x, weights));
 */
#ifndef ENGINE_LAYERS_LAYER_H
#define ENGINE_LAYERS_LAYER_H

#include <trainstop/ops.h>

typedef struct {
    tstop_graph *g;
    tstop_source source;
    const char *label; /* for messages */
    bool has_scope;
    tstop_dtype dtype; /* of its variables: that of its input if it is a float, or else the graph's */
} tstop_layer;

/* How many inputs reach one output, and how many outputs one input reaches. */
typedef struct {
    double in, out;
} tstop_fans;

/* Opens the scope `name`: `kind` if it is NULL, and none if it is "". If `x` is no value, or no float, it
 * fails the graph and opens nothing. */
TSTOP_MUST_USE bool tstop_layer_begin(tstop_layer *layer, tstop_graph *g, tstop_source source,
                                      const char *name, const char *kind, tstop_value x);
/* The same for an input of any dtype. */
TSTOP_MUST_USE bool tstop_layer_begin_any(tstop_layer *layer, tstop_graph *g, tstop_source source,
                                          const char *name, const char *kind, tstop_value x);
/* Closes the scope, and returns `y`. */
tstop_value tstop_layer_end(const tstop_layer *layer, tstop_value y);
/* Fails the graph with "LABEL ...", closes the scope, and returns no value. */
TSTOP_PRINTF(2, 3) tstop_value tstop_layer_fail(const tstop_layer *layer, const char *format, ...);
/* The size of the last axis of `x`. Where that is open or absent, it calls tstop_layer_fail. */
TSTOP_MUST_USE bool tstop_layer_features(const tstop_layer *layer, tstop_value x, int64_t *out);

typedef struct {
    const char *name; /* the variable is NAME/Variable */
    tstop_shape shape;
    tstop_initializer initializer, fallback; /* the user's, and what stands for it where it is left out */
    tstop_fans fans;                         /* if left out, those of the shape: see tstop_shape_fans */
    bool frozen;
} tstop_layer_variable;

/* Every variable of a layer is made here. */
tstop_value tstop_layer_parameter(const tstop_layer *layer, const tstop_layer_variable *parameter);
/* weights/Variable, by default Glorot's uniform. */
tstop_value tstop_layer_weights(const tstop_layer *layer, tstop_initializer how, tstop_shape shape,
                                tstop_fans fans);
/* biases/Variable, by default zeros. */
tstop_value tstop_layer_biases(const tstop_layer *layer, tstop_initializer how, int64_t count);
tstop_value tstop_layer_activate(const tstop_layer *layer, tstop_activation activation, tstop_value x);

/* Of a shape (..., in, out), whose leading axes are a kernel's. */
tstop_fans tstop_shape_fans(const tstop_shape *shape);
/* A tensor as `how` describes it, for a variable to start from. */
tstop_value tstop_initial_value(tstop_graph *g, tstop_source source, tstop_initializer how,
                                const tstop_type *type, tstop_fans fans);

#endif
