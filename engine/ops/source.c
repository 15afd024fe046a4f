/* The ops that compute nothing. Their tensors come from a feed, from the graph, or from the runner. */
#include <string.h>

#include "base/checked.h"
#include "engine/graph/builder.h"

static tstop_status declared_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    const tstop_attr *dtype = tstop_node_attr(call->node, "dtype"),
                     *dims = tstop_node_attr(call->node, "shape");
    if (!dtype || !dims || dims->count > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_INVALID, "needs a dtype, and a shape of at most %d dimensions",
                          TSTOP_MAX_RANK);
    *out = (tstop_type){(tstop_dtype)dtype->integer, {.rank = (int)dims->count}};
    memcpy(out->shape.dims, dims->integers, dims->count * sizeof *dims->integers);

    tstop_type smallest = *out;
    for (int i = 0; i < out->shape.rank; i++)
        if (call->node->op == &tstop_op_placeholder && out->shape.dims[i] == TSTOP_ANY)
            smallest.shape.dims[i] = 1;
    size_t bytes;
    return tstop_context(err, tstop_type_bytes(&smallest, &bytes, err), "cannot be made");
}

static tstop_status constant_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    const tstop_attr *value = tstop_node_attr(call->node, "value");
    if (!value || value->kind != TSTOP_ATTR_TENSOR) return tstop_fail(err, TSTOP_INVALID, "needs a value");
    *out = value->tensor->type;
    return TSTOP_OK;
}

const tstop_op tstop_op_placeholder = {.name = "Placeholder", .outputs = 1, .shape = declared_shape};
const tstop_op tstop_op_variable = {.name = "Variable", .outputs = 1, .shape = declared_shape};
const tstop_op tstop_op_constant = {.name = "Const", .outputs = 1, .shape = constant_shape};

const tstop_tensor *tstop_constant_tensor(const tstop_node *constant) {
    return constant->attrs[0].tensor;
}

static tstop_node *declare(tstop_graph *g, tstop_source source, tstop_node_kind kind, const char *name,
                           const tstop_type *type) {
    if (type->shape.rank < 0 || type->shape.rank > TSTOP_MAX_RANK) {
        tstop_graph_fail(g, source, TSTOP_LIMIT, "a tensor has 0 to %d dimensions, not %d", TSTOP_MAX_RANK,
                         type->shape.rank);
        return NULL;
    }
    const tstop_attr attrs[] = {
        {"dtype", TSTOP_ATTR_DTYPE, .integer = type->dtype},
        {"shape", TSTOP_ATTR_INTS, .integers = type->shape.dims, .count = (size_t)type->shape.rank},
    };
    const tstop_op *op = kind == TSTOP_NODE_PLACEHOLDER ? &tstop_op_placeholder : &tstop_op_variable;
    tstop_node *node = tstop_graph_append(
        g, source, &(tstop_node_args){op, name, .attrs = attrs, .attr_count = TSTOP_COUNT(attrs)});
    if (node) node->kind = kind;
    return node;
}

tstop_value tstop_placeholder_at(tstop_graph *g, tstop_source source, const char *name, tstop_dtype dtype,
                                 tstop_shape shape) {
    return (tstop_value){declare(g, source, TSTOP_NODE_PLACEHOLDER, name, &(tstop_type){dtype, shape}), 0};
}

tstop_value tstop_constant_at(tstop_graph *g, tstop_source source, const tstop_tensor *tensor) {
    const tstop_attr value = {"value", TSTOP_ATTR_TENSOR, .tensor = tensor};
    tstop_node *node = tstop_graph_append(
        g, source, &(tstop_node_args){&tstop_op_constant, .attrs = &value, .attr_count = 1});
    if (node) node->kind = TSTOP_NODE_CONSTANT;
    return (tstop_value){node, 0};
}

tstop_value tstop_scalar_at(tstop_graph *g, tstop_source source, tstop_dtype dtype, double number) {
    tstop_tensor scalar = {{.dtype = dtype}, tstop_graph_alloc(g, 1, sizeof(double))};
    if (!scalar.data) return (tstop_value){0};
    tstop_tensor_set(&scalar, 0, number);
    return tstop_constant_at(g, source, &scalar);
}

static tstop_node *declare_from(tstop_graph *g, tstop_source source, tstop_node_kind kind, const char *name,
                                tstop_value initial) {
    if (!tstop_graph_require_tensor(g, source, initial, "a variable's first value")) return NULL;
    tstop_node *node = declare(g, source, kind, name, tstop_value_type(initial));
    if (node) node->initial = initial;
    return node;
}

tstop_value tstop_variable_at(tstop_graph *g, tstop_source source, tstop_value initial,
                              const tstop_variable_options *options) {
    const char *name = options ? options->name : NULL;
    tstop_value shared = tstop_shared_variable(g, source, name, tstop_value_type(initial));
    if (shared.node) return shared;
    tstop_variable_home_begin(g);
    tstop_node *node = declare_from(g, source, TSTOP_NODE_VARIABLE, name, initial);
    tstop_variable_home_end(g);
    if (!node) return (tstop_value){0};
    node->frozen = options && options->frozen;
    g->entries[node->id].taken_by = g->sharing;
    return (tstop_value){node, 0};
}

static tstop_value hyperparameter(tstop_graph *g, tstop_source source, const char *name, tstop_dtype dtype,
                                  double number) {
    if (!tstop_graph_unused_name(g, source, name))
        return (tstop_value){0}; /* blames this line for a bad name */
    tstop_scope_begin(g, name);
    tstop_value initial = tstop_scalar_at(g, source, dtype, number);
    tstop_scope_end(g);
    return (tstop_value){declare_from(g, source, TSTOP_NODE_HYPERPARAMETER, name, initial), 0};
}

tstop_value tstop_hyperparameter_at(tstop_graph *g, tstop_source source, const char *name, double number) {
    return hyperparameter(g, source, name, tstop_graph_float_type(g), number);
}

tstop_value tstop_hyperparameter64_at(tstop_graph *g, tstop_source source, const char *name, double number) {
    return hyperparameter(g, source, name, TSTOP_F64, number);
}

tstop_value tstop_slot_at(tstop_graph *g, tstop_source source, const char *owner, const char *name,
                          const tstop_type *type) {
    tstop_scope_begin_at_root(g, "%s", owner);
    const tstop_node *node = declare(g, source, TSTOP_NODE_SLOT, name, type);
    tstop_scope_end(g);
    return (tstop_value){node, 0};
}
