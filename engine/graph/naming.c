/* Scopes, and the unique names that nodes get in them. */
#include <string.h>

#include "base/checked.h"
#include "engine/graph/builder.h"

/* A colon would make a node's name look like a tensor's. */
bool tstop_graph_require_name(tstop_graph *g, tstop_source source, const char *name) {
    if (!name || !*name)
        tstop_graph_fail(g, source, TSTOP_INVALID, "the name of a node or a scope cannot be empty");
    else if (strchr(name, ':'))
        tstop_graph_fail(g, source, TSTOP_INVALID,
                         "\"%s\" cannot name a node or a scope: a colon marks an output. Leave it out", name);
    return !tstop_graph_failed(g);
}

/* Makes the text from `start` the current scope. */
static void push_scope(tstop_graph *g, size_t start) {
    if (tstop_text_status(&g->scope_text, &g->error) != TSTOP_OK ||
        tstop_reserve(g->outer_scopes, g->depth_capacity, g->depth + 1, &g->error) != TSTOP_OK)
        return;
    g->outer_scopes[g->depth++] = g->scope;
    g->scope = (tstop_scope){start, g->scope_text.length};
}

static void enter_scope(tstop_graph *g, size_t start) {
    tstop_text_append(&g->scope_text, "/");
    push_scope(g, start);
}

void tstop_scope_begin(tstop_graph *g, const char *name) {
    if (!tstop_graph_require_name(g, (tstop_source){0}, name)) return;
    if (name[0] == '/') {
        if (tstop_graph_require_name(g, (tstop_source){0}, name + 1))
            tstop_scope_begin_at_root(g, "%s", name + 1);
        return;
    }
    tstop_text_append(&g->scope_text, name);
    enter_scope(g, g->scope.start);
}

void tstop_scope_begin_at_root(tstop_graph *g, const char *format, ...) {
    if (tstop_graph_failed(g)) return;
    va_list arguments;
    va_start(arguments, format);
    tstop_text_vformat(&g->scope_text, format, arguments);
    va_end(arguments);
    enter_scope(g, g->scope.end);
}

void tstop_scope_end(tstop_graph *g) {
    if (g->depth == 0)
        tstop_graph_fail(g, (tstop_source){0}, TSTOP_STATE,
                         "tstop_scope_end has no scope to end. Call it once for each tstop_scope_begin");
    if (tstop_graph_failed(g)) return;
    g->scope = g->outer_scopes[--g->depth];
    tstop_text_truncate(&g->scope_text, g->scope.end);
}

static const char *scoped_text(const tstop_graph *g) {
    return tstop_text_string(&g->scope_text) + (g->scope_text.failed ? 0 : g->scope.start);
}

const char *tstop_scope_step_outside(tstop_graph *g, const char *fallback) {
    if (tstop_graph_failed(g)) return fallback;
    size_t length = g->scope.end - g->scope.start;
    const char *name = length ? tstop_arena_strndup(&g->arena, scoped_text(g), length - 1) : fallback;
    if (!name) (void)tstop_fail_no_memory(&g->error);
    push_scope(g, g->scope.end);
    return name ? name : fallback;
}

/* The search goes on from the last suffix that it found, so n namesakes cost O(n). */
static void append_unused_suffix(tstop_graph *g, tstop_graph_entry *first) {
    size_t length = g->scope_text.length;
    for (size_t suffix = tstop_size_max(first->namesakes, 1); !g->scope_text.failed; suffix++) {
        first->namesakes = suffix;
        tstop_text_truncate(&g->scope_text, length);
        tstop_text_format(&g->scope_text, "_%zu", suffix);
        if (!tstop_names_get(&g->ids, scoped_text(g), NULL)) return;
    }
}

const char *tstop_graph_unused_name(tstop_graph *g, tstop_source source, const char *name) {
    if (!tstop_graph_require_name(g, source, name)) return NULL;
    tstop_text_append(&g->scope_text, name);
    size_t id;
    if (tstop_names_get(&g->ids, scoped_text(g), &id)) append_unused_suffix(g, &g->entries[id]);
    if (tstop_text_status(&g->scope_text, &g->error) != TSTOP_OK) return NULL;
    const char *unused = tstop_arena_strdup(&g->arena, scoped_text(g));
    if (!unused) (void)tstop_fail_no_memory(&g->error);
    tstop_text_truncate(&g->scope_text, g->scope.end);
    return unused;
}
