#include "debug/inspect/tree.h"

typedef struct {
    const tstop_graph_index *graph;
    const tstop_tree_query *query;
    size_t *nearest; /* for each node, its least depth plus one, or 0 if it is not reached */
    size_t *nodes;   /* a queue while depths are found, and then the path from the root */
    size_t *cursors; /* for each node, how many of its edges the tree has taken */
} walker;

/* Gives the node's edge at `*cursor` or the next that is followed, and moves the cursor past it. */
static bool next_edge(const walker *walk, size_t from, size_t *cursor, tstop_tree_entry *edge) {
    const Tstop__Node *node = walk->graph->message->nodes[from];
    if (!walk->query->follows_outputs) {
        size_t i = (*cursor)++;
        if (i < node->n_inputs) {
            *edge = (tstop_tree_entry){.node = node->inputs[i]->node, .output = node->inputs[i]->output};
            return true;
        }
        if (!walk->query->follows_controls || i - node->n_inputs >= node->n_controls) return false;
        *edge = (tstop_tree_entry){.node = node->controls[i - node->n_inputs], .is_control = true};
        return true;
    }
    size_t count = 0;
    const tstop_recipient *recipients = tstop_graph_index_recipients(walk->graph, from, &count);
    while (*cursor < count) {
        const tstop_recipient *to = &recipients[(*cursor)++];
        bool repeats = to > recipients && to[-1].node == to->node && to[-1].is_control == to->is_control;
        if (repeats || (to->is_control && !walk->query->follows_controls)) continue;
        *edge = (tstop_tree_entry){.node = to->node, .is_control = to->is_control};
        return true;
    }
    return false;
}

/* Returns how many entries the tree has. */
static size_t find_depths(const walker *walk) {
    size_t queued = 0, edges = 0;
    walk->nodes[queued++] = walk->query->root;
    walk->nearest[walk->query->root] = 1;
    for (size_t i = 0; i < queued && walk->nearest[walk->nodes[i]] <= walk->query->depth; i++) {
        tstop_tree_entry edge;
        for (size_t cursor = 0; next_edge(walk, walk->nodes[i], &cursor, &edge); edges++) {
            if (walk->nearest[edge.node]) continue;
            walk->nearest[edge.node] = walk->nearest[walk->nodes[i]] + 1;
            walk->nodes[queued++] = edge.node;
        }
    }
    return edges;
}

static tstop_branch choose_branch(const walker *walk, const tstop_tree_entry *entry) {
    tstop_tree_entry edge;
    if (!next_edge(walk, entry->node, &(size_t){0}, &edge)) return TSTOP_BRANCH_SHOWN;
    if (walk->nearest[entry->node] > walk->query->depth) return TSTOP_BRANCH_TOO_DEEP;
    bool opens = walk->nearest[entry->node] == entry->depth + 1 && walk->cursors[entry->node] == 0;
    return opens ? TSTOP_BRANCH_SHOWN : TSTOP_BRANCH_ELSEWHERE;
}

tstop_status tstop_tree_make(const tstop_graph_index *graph, const tstop_tree_query *query,
                             tstop_arena *arena, tstop_tree *out, tstop_error *err) {
    size_t count = graph->message->n_nodes;
    walker walk = {graph, query, tstop_arena_new(arena, size_t, count),
                   tstop_arena_new(arena, size_t, count + 1), tstop_arena_new(arena, size_t, count)};
    if (!walk.nearest || !walk.nodes || !walk.cursors) return tstop_fail_no_memory(err);
    *out = (tstop_tree){.entries = tstop_arena_new(arena, tstop_tree_entry, find_depths(&walk))};
    if (!out->entries) return tstop_fail_no_memory(err);
    for (size_t depth = query->depth > 0; depth > 0;) {
        size_t from = walk.nodes[depth - 1];
        tstop_tree_entry entry;
        if (!next_edge(&walk, from, &walk.cursors[from], &entry)) {
            depth--;
            continue;
        }
        entry.depth = depth;
        entry.branch = choose_branch(&walk, &entry);
        out->entries[out->count++] = entry;
        if (entry.branch == TSTOP_BRANCH_SHOWN) walk.nodes[depth++] = entry.node;
    }
    return TSTOP_OK;
}
