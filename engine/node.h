/* The inside of a graph, for ops, plans and the debugger. */
#ifndef ENGINE_NODE_H
#define ENGINE_NODE_H

#include <trainstop/graph.h>

#include "base/arena.h"

typedef struct tstop_op tstop_op;

/* The one device that there is. */
#define TSTOP_CPU_DEVICE "/device:CPU:0"

typedef enum {
    TSTOP_NODE_COMPUTED,
    TSTOP_NODE_PLACEHOLDER,
    TSTOP_NODE_CONSTANT,
    TSTOP_NODE_VARIABLE, /* of the model */
    TSTOP_NODE_SLOT,     /* a variable of an optimiser */
    TSTOP_NODE_HYPERPARAMETER,
    TSTOP_NODE_UPDATE, /* output i is the next value of the variable that is input i */
    TSTOP_NODE_TRAIN,  /* has no outputs; stands for its control inputs, which are update nodes */
} tstop_node_kind;

typedef enum { TSTOP_PHASE_FORWARD, TSTOP_PHASE_BACKWARD, TSTOP_PHASE_UPDATE } tstop_phase;

typedef enum {
    TSTOP_ATTR_INT,
    TSTOP_ATTR_FLOAT,
    TSTOP_ATTR_INTS,
    TSTOP_ATTR_DTYPE, /* in `integer` */
    TSTOP_ATTR_TENSOR,
} tstop_attr_kind;

/* Named as ONNX names them. The graph copies what they point to. */
typedef struct {
    const char *name;
    tstop_attr_kind kind;
    int64_t integer;
    double real;
    const int64_t *integers;
    size_t count;
    const tstop_tensor *tensor;
} tstop_attr;

struct tstop_node {
    size_t id; /* its position in the graph; inputs always come earlier */
    const char *name;
    const tstop_op *op;
    tstop_node_kind kind;
    tstop_phase phase;
    const tstop_node *forward; /* for a backward node, the node whose gradient it helps to make, or NULL */
    tstop_source source;
    const char *device; /* that it is pinned to, such as "/device:GPU:0", or NULL */
    size_t input_count, control_count, output_count, attr_count;
    const tstop_value *inputs;
    const tstop_node *const *controls;
    const tstop_type *outputs; /* may hold TSTOP_ANY */
    const char *const *output_names;
    const tstop_attr *attrs;
    tstop_value initial; /* of a variable or a hyperparameter; a slot starts at zero */
    bool frozen;
    tstop_value loss; /* of a train op */
};

typedef struct {
    const tstop_op *op;
    const char *name; /* within the current scope; the op's name if NULL */
    const tstop_value *inputs;
    size_t input_count;
    const tstop_attr *attrs;
    size_t attr_count;
} tstop_node_args;

/* Checks the arguments against the op, applies its shape rule, and returns the first output. */
tstop_value tstop_graph_add(tstop_graph *g, tstop_source source, const tstop_node_args *args);

size_t tstop_graph_node_count(const tstop_graph *g);
const tstop_node *tstop_graph_node(const tstop_graph *g, size_t id);
uint64_t tstop_graph_seed(const tstop_graph *g);
/* Memory that lasts as long as the graph. */
tstop_arena *tstop_graph_arena(tstop_graph *g);
/* NULL if there is none. */
const tstop_node *tstop_graph_node_named(const tstop_graph *g, const char *name);
/* Whether `value` is a tensor or a train op of this graph. */
bool tstop_graph_has(const tstop_graph *g, tstop_value value);

static inline bool tstop_value_equal(tstop_value a, tstop_value b) {
    return a.node == b.node && a.output == b.output;
}

/* Whether the runner holds its value from run to run. */
static inline bool tstop_node_is_stateful(const tstop_node *node) {
    return node->kind == TSTOP_NODE_VARIABLE || node->kind == TSTOP_NODE_SLOT ||
           node->kind == TSTOP_NODE_HYPERPARAMETER;
}

/* The value of a constant, borrowed from the graph. */
const tstop_tensor *tstop_constant_tensor(const tstop_node *constant);
/* How many of its inputs, from the first, are read for more than their shapes. */
size_t tstop_node_data_inputs(const tstop_node *node);

/* Applies the op's shape rule. An error names the node and its line, and says where the inputs came from. */
TSTOP_MUST_USE tstop_status tstop_node_infer(const tstop_node *node, const tstop_tensor *inputs,
                                             tstop_type *outputs, tstop_error *err);
/* Puts "FILE:LINE: NODE " before the message, and returns its status. */
tstop_status tstop_node_blame(const tstop_node *node, tstop_error *err);
/* NULL if the node has no such attribute. */
const tstop_attr *tstop_node_attr(const tstop_node *node, const char *name);

#endif
