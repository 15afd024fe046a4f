#include "debug/inspect/outline.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

/* A scope or a tensor. */
typedef struct entry {
    const char *path;
    const tstop_view_tensor *tensor;
    struct entry *first, *last, *next; /* its children, and its own next sibling */
    size_t tensor_count;
    tstop_summary summary;
} entry;

typedef struct {
    tstop_arena *arena;
    entry root, **scopes;
    size_t scope_count, scope_capacity;
    tstop_names by_path; /* positions in `scopes` */
} builder;

/* NULL when memory runs out. */
static entry *add_child(builder *tree, entry *parent, const char *path) {
    entry *child = path ? tstop_arena_new(tree->arena, entry, 1) : NULL;
    if (!child) return NULL;
    child->path = path;
    *(parent->last ? &parent->last->next : &parent->first) = child;
    return parent->last = child;
}

/* Replaces `*scope` with its child at `path`. */
static tstop_status descend(builder *tree, entry **scope, const char *path, tstop_error *err) {
    size_t position;
    if (!tree->scopes || !tstop_names_get(&tree->by_path, path, &position)) {
        TSTOP_TRY(tstop_reserve(tree->scopes, tree->scope_capacity, tree->scope_count + 1, err));
        entry *child = add_child(tree, *scope, tstop_arena_strdup(tree->arena, path));
        if (!child) return tstop_fail_no_memory(err);
        position = tree->scope_count++;
        tree->scopes[position] = child;
        TSTOP_TRY(tstop_names_put(&tree->by_path, child->path, position, err));
    }
    *scope = tree->scopes[position];
    return TSTOP_OK;
}

static tstop_status add_tensor(builder *tree, const tstop_view_tensor *tensor, size_t max_depth,
                               tstop_error *err) {
    char *name = tstop_arena_strdup(tree->arena, tensor->name);
    if (!name) return tstop_fail_no_memory(err);
    const char *last_slash = strrchr(name, '/');
    size_t end = last_slash ? (size_t)(last_slash - name) + 1 : strlen(name);
    entry *scope = &tree->root;
    for (size_t i = 0, depth = 0; i < end && depth < max_depth; i++) {
        if (name[i] != '/' && name[i] != '.') continue;
        name[i] = '\0';
        TSTOP_TRY(descend(tree, &scope, name, err));
        name[i] = tensor->name[i];
        scope->tensor_count++;
        scope->summary = tstop_summary_merge(&scope->summary, &tensor->summary);
        depth++;
    }
    entry *leaf = add_child(tree, scope, tensor->name);
    if (!leaf) return tstop_fail_no_memory(err);
    leaf->tensor = tensor;
    return TSTOP_OK;
}

static const entry *skip_lone_scopes(const entry *item) {
    while (item->first && item->first == item->last) item = item->first;
    return item;
}

static void write_rows(const entry *root, const tstop_folding *folding, tstop_outline *out) {
    const entry *pending[TSTOP_OUTLINE_DEPTH + 1] = {root->first}; /* the next at each depth */
    const tstop_outline_row *parent = NULL;
    for (size_t depth = 0; parent || pending[0];) {
        if (parent && !pending[depth]) {
            parent = parent->parent;
            depth--;
            continue;
        }
        const entry *item = skip_lone_scopes(pending[depth]);
        pending[depth] = pending[depth]->next;
        tstop_outline_row *row = &out->rows[out->count++];
        *row = (tstop_outline_row){.path = item->path,
                                   .label = item->path + (parent ? strlen(parent->path) + 1 : 0),
                                   .tensor = item->tensor,
                                   .parent = parent,
                                   .depth = depth,
                                   .tensor_count = item->tensor_count,
                                   .summary = &item->summary,
                                   .is_open = !item->tensor &&
                                              folding->is_expanded !=
                                                  tstop_names_get(folding->toggled, item->path, NULL)};
        if (!row->is_open) continue;
        parent = row;
        pending[++depth] = item->first;
    }
}

tstop_status tstop_outline_make(const tstop_listing *listing, const tstop_folding *folding,
                                tstop_arena *arena, tstop_outline *out, tstop_error *err) {
    /* A scope with a row has two children or more, so there are fewer of those than tensors. */
    *out = (tstop_outline){.rows = tstop_arena_new(arena, tstop_outline_row, 2 * listing->count)};
    if (!out->rows) return tstop_fail_no_memory(err);
    builder tree = {.arena = arena};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < listing->count && status == TSTOP_OK; i++)
        status = add_tensor(&tree, listing->tensors[i], folding->max_depth, err);
    if (status == TSTOP_OK) write_rows(&tree.root, folding, out);
    free(tree.scopes);
    tstop_names_release(&tree.by_path);
    return status;
}
