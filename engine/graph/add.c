/* Adding a node: checks its arguments, copies them into the graph, and applies the op's shape rule. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "engine/graph/builder.h"

static tstop_status check_input_count(const tstop_node *node, tstop_error *err) {
    const tstop_op *op = node->op;
    if (node->input_count >= op->min_inputs && node->input_count <= op->max_inputs) return TSTOP_OK;
    bool too_few = node->input_count < op->min_inputs;
    size_t limit = too_few ? op->min_inputs : op->max_inputs;
    const char *bound = too_few ? "at least " : "at most ";
    tstop_error_set(err, TSTOP_INVALID, "takes %s%zu input%s, not %zu",
                    op->min_inputs == op->max_inputs ? "" : bound, limit, limit == 1 ? "" : "s",
                    node->input_count);
    return tstop_node_blame(node, err);
}

static tstop_status copy_inputs(tstop_graph *g, tstop_node *node, const tstop_value *inputs) {
    for (size_t i = 0; i < node->input_count; i++) {
        if (tstop_graph_has(g, inputs[i]) && inputs[i].node->output_count > 0) continue;
        char what[TSTOP_MESSAGE_SIZE];
        (void)snprintf(what, sizeof what, "input %zu of %s", i, node->name); /* a message may be cut */
        if (!tstop_graph_require_tensor(g, node->source, inputs[i], what))
            return tstop_error_status(&g->error);
    }
    node->inputs = tstop_arena_copy(&g->arena, inputs, node->input_count, sizeof *inputs);
    return node->inputs ? TSTOP_OK : tstop_fail_no_memory(&g->error);
}

static tstop_status copy_tensor(tstop_arena *arena, const tstop_tensor **tensor, tstop_error *err) {
    if (!*tensor) return tstop_fail(err, TSTOP_INVALID, "the tensor is NULL");
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(&(*tensor)->type, &bytes, err));
    if (bytes > 0 && !(*tensor)->data) return tstop_fail(err, TSTOP_INVALID, "the tensor's data is NULL");
    tstop_tensor copy = {(*tensor)->type, tstop_arena_copy(arena, (*tensor)->data, bytes, 1)};
    *tensor = tstop_arena_copy(arena, &copy, 1, sizeof copy);
    return *tensor && copy.data ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status copy_attrs(tstop_arena *arena, tstop_node *node, const tstop_attr *attrs,
                               tstop_error *err) {
    tstop_attr *copies = tstop_arena_copy(arena, attrs, node->attr_count, sizeof *attrs);
    if (!copies) return tstop_fail_no_memory(err);
    node->attrs = copies;
    for (tstop_attr *attr = copies; attr < copies + node->attr_count; attr++) {
        attr->name = tstop_arena_strdup(arena, attr->name);
        if (!attr->name) return tstop_fail_no_memory(err);
        if (attr->kind == TSTOP_ATTR_INTS) {
            attr->integers = tstop_arena_copy(arena, attr->integers, attr->count, sizeof *attr->integers);
            if (!attr->integers) return tstop_fail_no_memory(err);
        } else if (attr->kind == TSTOP_ATTR_TENSOR && copy_tensor(arena, &attr->tensor, err) != TSTOP_OK) {
            tstop_error_prefix(err, "cannot take its %s", attr->name);
            return tstop_node_blame(node, err);
        }
    }
    return TSTOP_OK;
}

static tstop_status copy_source(tstop_graph *g, tstop_node *node) {
    if (!node->source.file) return TSTOP_OK;
    if (!g->last_file || strcmp(g->last_file, node->source.file) != 0)
        g->last_file = tstop_arena_strdup(&g->arena, node->source.file);
    node->source.file = g->last_file;
    return g->last_file ? TSTOP_OK : tstop_fail_no_memory(&g->error);
}

static tstop_status make_outputs(tstop_arena *arena, tstop_node *node, tstop_error *err) {
    tstop_type *types = tstop_arena_new(arena, tstop_type, node->output_count);
    const char **names = tstop_arena_new(arena, const char *, node->output_count);
    if (!types || !names) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < node->output_count; i++)
        if (!(names[i] = tstop_arena_format(arena, "%s:%zu", node->name, i)))
            return tstop_fail_no_memory(err);
    node->outputs = types;
    node->output_names = names;

    tstop_tensor *inputs = calloc(node->input_count + 1, sizeof *inputs);
    if (!inputs) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < node->input_count; i++) inputs[i].type = *tstop_value_type(node->inputs[i]);
    tstop_status status = tstop_node_infer(node, inputs, types, err);
    free(inputs);
    return status;
}

static tstop_status finish(tstop_graph *g, tstop_node *node, const tstop_node_args *args) {
    tstop_error *err = &g->error;
    TSTOP_TRY(copy_source(g, node));
    TSTOP_TRY(check_input_count(node, err));
    TSTOP_TRY(copy_inputs(g, node, args->inputs));
    TSTOP_TRY(copy_attrs(&g->arena, node, args->attrs, err));
    TSTOP_TRY(make_outputs(&g->arena, node, err));
    TSTOP_TRY(tstop_reserve(g->entries, g->capacity, g->count + 1, err));
    TSTOP_TRY(tstop_names_put(&g->ids, node->name, node->id, err));
    g->entries[g->count++] = (tstop_graph_entry){.node = node};
    return TSTOP_OK;
}

tstop_node *tstop_graph_append(tstop_graph *g, tstop_source source, const tstop_node_args *args) {
    const char *name = tstop_graph_unused_name(g, source, args->name ? args->name : args->op->name);
    tstop_node *node = tstop_graph_alloc(g, 1, sizeof *node);
    if (!node) return NULL;
    *node = (tstop_node){
        .id = g->count,
        .name = name,
        .op = args->op,
        .phase = g->role.phase,
        .forward = g->role.forward,
        .source = g->role.forward ? g->role.forward->source : source,
        .device = g->role.forward ? g->role.forward->device : tstop_graph_device(g),
        .input_count = args->input_count,
        .output_count = args->op->outputs,
        .attr_count = args->attr_count,
    };
    return finish(g, node, args) == TSTOP_OK ? node : NULL;
}

tstop_value tstop_graph_add(tstop_graph *g, tstop_source source, const tstop_node_args *args) {
    return (tstop_value){tstop_graph_append(g, source, args), 0};
}
