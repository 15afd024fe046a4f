/* The nodes that a node depends on, or that depend on it, as a tree. A node that several paths reach is
 * opened once, where it lies nearest to the root, so the tree has at most one entry for each edge. */
#ifndef DEBUG_INSPECT_TREE_H
#define DEBUG_INSPECT_TREE_H

#include "debug/trace/view.h"

typedef struct {
    size_t root; /* a position in the graph, as are the entries' nodes */
    size_t depth;
    bool follows_outputs, follows_controls;
} tstop_tree_query;

typedef enum {
    TSTOP_BRANCH_SHOWN,     /* all that it leads to, which may be nothing, follows it */
    TSTOP_BRANCH_ELSEWHERE, /* under another entry of the same node */
    TSTOP_BRANCH_TOO_DEEP,
} tstop_branch;

typedef struct {
    size_t node, depth; /* the root's neighbours are at depth 1 */
    uint32_t output;    /* the one that is read, in a tree of inputs */
    bool is_control;
    tstop_branch branch;
} tstop_tree_entry;

typedef struct {
    tstop_tree_entry *entries; /* depth first, without the root */
    size_t count;
} tstop_tree;

/* The tree lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_tree_make(const tstop_graph_index *graph, const tstop_tree_query *query,
                                            tstop_arena *arena, tstop_tree *out, tstop_error *err);

#endif
