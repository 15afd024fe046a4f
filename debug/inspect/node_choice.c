#include "debug/inspect/node_choice.h"

#include "engine/pattern.h"

/* `field` is the offset of a string in a node. */
static tstop_status narrow(const Tstop__Graph *graph, const char *text, size_t field, bool *chosen,
                           tstop_error *err) {
    tstop_pattern *pattern = NULL;
    tstop_status status = tstop_pattern_compile(text, &pattern, err);
    for (size_t i = 0; status == TSTOP_OK && i < graph->n_nodes; i++) {
        char *const *subject = (const void *)((const char *)graph->nodes[i] + field);
        if (chosen[i]) status = tstop_pattern_match(pattern, *subject, &chosen[i], err);
    }
    tstop_pattern_free(pattern);
    return status;
}

tstop_status tstop_nodes_choose(const Tstop__Graph *graph, const tstop_node_patterns *patterns,
                                tstop_arena *arena, bool **out, tstop_error *err) {
    bool *chosen = *out = tstop_arena_new(arena, bool, graph->n_nodes);
    if (!chosen) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < graph->n_nodes; i++) chosen[i] = true;
    TSTOP_TRY(narrow(graph, patterns->name, offsetof(Tstop__Node, name), chosen, err));
    TSTOP_TRY(narrow(graph, patterns->op, offsetof(Tstop__Node, op), chosen, err));
    TSTOP_TRY(narrow(graph, patterns->device, offsetof(Tstop__Node, device), chosen, err));
    return narrow(graph, patterns->file, offsetof(Tstop__Node, file), chosen, err);
}
