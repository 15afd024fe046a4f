/* A graph's life, its first error, and finding what is in it. */
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "engine/graph/builder.h"

tstop_status tstop_graph_new(const tstop_graph_options *options, tstop_graph **out, tstop_error *err) {
    *out = NULL;
    tstop_graph_options chosen = options ? *options : (tstop_graph_options){0};
    if (chosen.float_type == TSTOP_NO_DTYPE) chosen.float_type = TSTOP_F32;
    if (chosen.float_type != TSTOP_F32 && chosen.float_type != TSTOP_F64)
        return tstop_fail(err, TSTOP_INVALID, "a graph's float type is float32 or float64, not %s",
                          tstop_dtype_name(chosen.float_type));
    *out = calloc(1, sizeof **out);
    if (!*out) return tstop_fail_no_memory(err);
    (*out)->options = chosen;
    return TSTOP_OK;
}

void tstop_graph_free(tstop_graph *g) {
    if (!g) return;
    tstop_arena_release(&g->arena);
    tstop_names_release(&g->ids);
    tstop_text_release(&g->scope_text);
    free(g->outer_scopes);
    free(g->entries);
    free(g);
}

tstop_status tstop_graph_status(const tstop_graph *g, tstop_error *err) {
    if (tstop_graph_failed(g)) *err = g->error;
    return g->error.status;
}

tstop_value tstop_graph_fail(tstop_graph *g, tstop_source source, tstop_status status, const char *format,
                             ...) {
    if (tstop_graph_failed(g)) return (tstop_value){0};
    va_list arguments;
    va_start(arguments, format);
    tstop_error_vset(&g->error, status == TSTOP_OK ? TSTOP_INVALID : status, format, arguments);
    va_end(arguments);
    if (g->role.forward) source = g->role.forward->source;
    if (source.file) tstop_error_prefix(&g->error, "%s:%d", source.file, source.line);
    return (tstop_value){0};
}

void *tstop_graph_alloc(tstop_graph *g, size_t count, size_t size) {
    if (tstop_graph_failed(g)) return NULL;
    void *memory = tstop_arena_alloc(&g->arena, count, size);
    if (!memory) (void)tstop_fail_no_memory(&g->error);
    return memory;
}

tstop_dtype tstop_graph_float_type(const tstop_graph *g) {
    return g->options.float_type;
}

tstop_arena *tstop_graph_arena(tstop_graph *g) {
    return &g->arena;
}

uint64_t tstop_graph_seed(const tstop_graph *g) {
    return g->options.seed;
}

size_t tstop_graph_node_count(const tstop_graph *g) {
    return g->count;
}

const tstop_node *tstop_graph_node(const tstop_graph *g, size_t id) {
    return id < g->count ? g->entries[id].node : NULL;
}

const tstop_node *tstop_graph_node_named(const tstop_graph *g, const char *name) {
    size_t id;
    return tstop_names_get(&g->ids, name, &id) ? g->entries[id].node : NULL;
}

bool tstop_graph_has(const tstop_graph *g, tstop_value value) {
    if (!value.node || tstop_graph_node(g, value.node->id) != value.node) return false;
    return value.output == 0 || (value.output > 0 && (size_t)value.output < value.node->output_count);
}

static tstop_status fail_with_nearest(const tstop_graph *g, const char *name, tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    bool has_output = strchr(name, ':') != NULL;
    for (size_t id = 0; id < g->count; id++) {
        const tstop_node *node = g->entries[id].node;
        tstop_nearest_offer(&nearest, has_output ? tstop_value_name((tstop_value){node, 0}) : node->name);
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "the graph has no tensor \"%s\"", name);
    return tstop_nearest_suggest(&nearest, err);
}

tstop_status tstop_graph_find(const tstop_graph *g, const char *name, tstop_value *out, tstop_error *err) {
    *out = (tstop_value){0};
    size_t length = strcspn(name, ":");
    char *node_name = strndup(name, length);
    if (!node_name) return tstop_fail_no_memory(err);
    const tstop_node *node = tstop_graph_node_named(g, node_name);
    free(node_name);
    if (!node) return fail_with_nearest(g, name, err);

    size_t output = 0;
    if (name[length] == ':') {
        while (output < node->output_count && strcmp(node->output_names[output], name) != 0) output++;
        if (output == node->output_count)
            return tstop_fail(
                err, TSTOP_NOT_FOUND,
                "the graph has no tensor \"%s\": its node has %zu output%s. Did you mean \"%s\"?", name,
                node->output_count, node->output_count == 1 ? "" : "s",
                tstop_value_name((tstop_value){node, 0}));
    }
    *out = (tstop_value){node, (int)output};
    return TSTOP_OK;
}

static bool is_tensor(tstop_value value) {
    return value.node && value.output >= 0 && (size_t)value.output < value.node->output_count;
}

const char *tstop_value_name(tstop_value value) {
    if (is_tensor(value)) return value.node->output_names[value.output];
    return value.node ? value.node->name : "";
}

const tstop_type *tstop_value_type(tstop_value value) {
    static const tstop_type none;
    return is_tensor(value) ? &value.node->outputs[value.output] : &none;
}

bool tstop_graph_require_tensor(tstop_graph *g, tstop_source source, tstop_value value, const char *what) {
    if (!value.node)
        tstop_graph_fail(g, source, TSTOP_INVALID, "%s is missing: it was given no value", what);
    else if (!tstop_graph_has(g, value))
        tstop_graph_fail(g, source, TSTOP_INVALID, "%s is %s, which is not of this graph", what,
                         tstop_value_name(value));
    else if (!is_tensor(value))
        tstop_graph_fail(g, source, TSTOP_INVALID, "%s is %s, which has no output: it can only be fetched",
                         what, value.node->name);
    return !tstop_graph_failed(g);
}
