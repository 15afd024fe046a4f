/* Variables that several parts of a graph share. They are told apart by their names and, among namesakes, by
 * their order within one use. */
#include <string.h>

#include "base/checked.h"
#include "engine/graph/builder.h"

void tstop_sharing_begin(tstop_graph *g, const char *name) {
    if (!tstop_graph_require_name(g, (tstop_source){0}, name)) return;
    tstop_sharing *sharing = tstop_graph_alloc(g, 1, sizeof *sharing);
    char *copy = tstop_graph_alloc(g, strlen(name) + 1, 1);
    if (!sharing || !copy) return;
    *sharing = (tstop_sharing){memcpy(copy, name, strlen(name) + 1), g->scope.end, g->sharing};
    g->sharing = sharing;
}

void tstop_sharing_end(tstop_graph *g) {
    if (g->sharing)
        g->sharing = g->sharing->outer;
    else
        tstop_graph_fail(g, (tstop_source){0}, TSTOP_STATE,
                         "tstop_sharing_end has nothing to end. Call it once for each tstop_sharing_begin");
}

/* Without its last slash. */
static void append_home(const tstop_graph *g, tstop_text *out) {
    size_t start = tstop_size_max(g->sharing->start, g->scope.start);
    tstop_text_append(out, g->sharing->name);
    if (start >= g->scope.end) return;
    tstop_text_append(out, "/");
    tstop_text_append_bytes(out, g->scope_text.bytes + start, g->scope.end - start - 1);
}

void tstop_variable_home_begin(tstop_graph *g) {
    if (!g->sharing || tstop_graph_failed(g)) return;
    tstop_text home = {0};
    append_home(g, &home);
    if (tstop_text_status(&home, &g->error) == TSTOP_OK) tstop_scope_begin_at_root(g, "%s", home.bytes);
    tstop_text_release(&home);
}

void tstop_variable_home_end(tstop_graph *g) {
    if (g->sharing) tstop_scope_end(g);
}

/* The first namesake that another use has made, and that this one has not taken yet. */
static tstop_graph_entry *find_untaken(tstop_graph *g, const char *name) {
    tstop_text wanted = {0};
    append_home(g, &wanted);
    tstop_text_format(&wanted, "/%s", name);
    tstop_graph_entry *found = NULL;
    for (size_t id, suffix = 1, length = wanted.length;
         !found && !wanted.failed && tstop_names_get(&g->ids, wanted.bytes, &id); suffix++) {
        if (g->entries[id].taken_by && g->entries[id].taken_by != g->sharing) found = &g->entries[id];
        tstop_text_truncate(&wanted, length);
        tstop_text_format(&wanted, "_%zu", suffix);
    }
    if (tstop_text_status(&wanted, &g->error) != TSTOP_OK) found = NULL;
    tstop_text_release(&wanted);
    return found;
}

tstop_value tstop_shared_variable(tstop_graph *g, tstop_source source, const char *name,
                                  const tstop_type *type) {
    if (!g->sharing || tstop_graph_failed(g)) return (tstop_value){0};
    tstop_graph_entry *entry = find_untaken(g, name ? name : tstop_op_variable.name);
    if (!entry) return (tstop_value){0};
    entry->taken_by = g->sharing;
    const tstop_type *made = entry->node->outputs;
    if (made->dtype == type->dtype && tstop_shape_equal(&made->shape, &type->shape))
        return (tstop_value){entry->node, 0};
    return tstop_graph_fail(g, source, TSTOP_INVALID,
                            "the shared variable %s is %s %s, but this use needs %s %s. Give every use of "
                            "\"%s\" the same sizes, or do not share",
                            entry->node->name, tstop_dtype_name(made->dtype),
                            tstop_shape_format(&made->shape).text, tstop_dtype_name(type->dtype),
                            tstop_shape_format(&type->shape).text, g->sharing->name);
}
