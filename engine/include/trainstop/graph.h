/* <trainstop/graph.h>: a static graph of named nodes. The ops are in <trainstop/ops.h>.
 *
 *     tstop_value x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY, 784));
 *     tstop_scope_begin(g, "loss");
 *     tstop_value y = tstop_log(g, x);    // the tensor "loss/Log:0", which knows this line
 *     tstop_scope_end(g);
 *
 * The graph owns every node and keeps its first error: later calls do nothing and return no value, so check
 * tstop_graph_status once, at the end. One thread builds it. Nodes never change once made. */
#ifndef TRAINSTOP_GRAPH_H
#define TRAINSTOP_GRAPH_H

#include <trainstop/tensor.h>

typedef struct tstop_graph tstop_graph;
typedef struct tstop_node tstop_node;

/* One output of a node. A zeroed one is "no value". */
typedef struct {
    const tstop_node *node;
    int output;
} tstop_value;

/* The user's line that made a node. `file` is NULL where none is known. The graph copies it. */
typedef struct {
    const char *file;
    int line;
} tstop_source;

#define TSTOP_HERE ((tstop_source){__FILE__, __LINE__})

typedef struct {
    uint64_t seed;          /* keys every random number, with the step and the node's name */
    tstop_dtype float_type; /* of layers and plain numbers; float32 if left out */
} tstop_graph_options;

/* `options` may be NULL. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_graph_new(const tstop_graph_options *options, tstop_graph **out,
                                            tstop_error *err);
void tstop_graph_free(tstop_graph *g); /* Accepts NULL. */
/* The first error, as "FILE:LINE: NODE ...". */
TSTOP_MUST_USE tstop_status tstop_graph_status(const tstop_graph *g, tstop_error *err);
/* Records an error of the caller's, unless there is one already. Returns no value. */
TSTOP_PRINTF(4, 5)
tstop_value tstop_graph_fail(tstop_graph *g, tstop_source source, tstop_status status, const char *format,
                             ...);
tstop_dtype tstop_graph_float_type(const tstop_graph *g);

/* A node is named SCOPE/OP, with _1, _2, ... added where that is taken. Scopes nest, and may be reopened.
 * One whose name starts with a slash ignores those around it. */
void tstop_scope_begin(tstop_graph *g, const char *name);
void tstop_scope_end(tstop_graph *g);

/* Code that runs between these two, any number of times, makes its variables only once: a Siamese network, or
 * the steps of a sampler. They lie under `name`, followed by the scopes opened since, while other nodes stay
 * in the current scope. Their gradients add up. These calls nest, and the innermost counts.
 *
 *     tstop_sharing_begin(g, "tower");
 *     tstop_value left = tstop_dense(g, a, .name = "hidden", .units = 8);    // tower/hidden/weights/Variable
 *     tstop_sharing_end(g);
 */
void tstop_sharing_begin(tstop_graph *g, const char *name);
void tstop_sharing_end(tstop_graph *g);

/* Pins the nodes made until tstop_device_end, and their gradients, to a device: "cpu", "/gpu:1" or
 * "/device:GPU:0". They nest, and "" lifts the pin. */
#define tstop_device_begin(g, device) tstop_device_begin_at((g), TSTOP_HERE, (device))
void tstop_device_begin_at(tstop_graph *g, tstop_source source, const char *device);
void tstop_device_end(tstop_graph *g);
/* Every node runs on /device:CPU:0. One that is pinned elsewhere is an error, unless placement is soft. */
TSTOP_MUST_USE tstop_status tstop_graph_place(const tstop_graph *g, bool allow_soft_placement,
                                              bool log_device_placement, tstop_error *err);

/* Finds "NODE:OUTPUT", or "NODE" for its first output. The error offers the nearest name. */
TSTOP_MUST_USE tstop_status tstop_graph_find(const tstop_graph *g, const char *name, tstop_value *out,
                                             tstop_error *err);
/* Borrowed from the graph. For no value they are "" and a zeroed type. A node with no outputs, such as a
 * train op, goes by the node's name. */
const char *tstop_value_name(tstop_value value);
const tstop_type *tstop_value_type(tstop_value value);

/* Each builder is a macro that hands its own line to a function of the same name with _at. */

/* Fed by each run that needs it. */
#define tstop_placeholder(g, name, dtype, shape) \
    tstop_placeholder_at((g), TSTOP_HERE, (name), (dtype), (shape))
tstop_value tstop_placeholder_at(tstop_graph *g, tstop_source source, const char *name, tstop_dtype dtype,
                                 tstop_shape shape);

/* Copies the tensor. */
#define tstop_constant(g, tensor) tstop_constant_at((g), TSTOP_HERE, (tensor))
tstop_value tstop_constant_at(tstop_graph *g, tstop_source source, const tstop_tensor *tensor);

/* A scalar constant. tstop_number is one in the graph's float type. */
#define tstop_scalar(g, dtype, number) tstop_scalar_at((g), TSTOP_HERE, (dtype), (number))
#define tstop_number(g, number) tstop_scalar((g), tstop_graph_float_type(g), (number))
tstop_value tstop_scalar_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, double number);

/* "SCOPE/Variable:0", whose first value is that of `initial`, a value that needs no feeds. */
#define tstop_variable(g, initial) tstop_variable_at((g), TSTOP_HERE, (initial), &(tstop_variable_options){0})
typedef struct {
    const char *name; /* in place of "Variable" */
    bool frozen;      /* optimisers leave it alone */
} tstop_variable_options;
tstop_value tstop_variable_at(tstop_graph *g, tstop_source source, tstop_value initial,
                              const tstop_variable_options *options);

/* A named scalar in the graph's float type, which the runner holds apart from the weights. */
#define tstop_hyperparameter(g, name, number) tstop_hyperparameter_at((g), TSTOP_HERE, (name), (number))
tstop_value tstop_hyperparameter_at(tstop_graph *g, tstop_source source, const char *name, double number);
/* The same in float64, for an optimiser's settings: in float32, 1 - 0.999 is wrong in its fifth digit. */
#define tstop_hyperparameter64(g, name, number) tstop_hyperparameter64_at((g), TSTOP_HERE, (name), (number))
tstop_value tstop_hyperparameter64_at(tstop_graph *g, tstop_source source, const char *name, double number);

/* Adds nodes under "gradients/" for the gradient of the sum of `y` with respect to each of `xs`. Where `y`
 * does not depend on one, its gradient is no value. */
#define tstop_gradients(g, y, xs, count, out) tstop_gradients_at((g), TSTOP_HERE, (y), (xs), (count), (out))
void tstop_gradients_at(tstop_graph *g, tstop_source source, tstop_value y, const tstop_value *xs,
                        size_t count, tstop_value *out);

#endif
