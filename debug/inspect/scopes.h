/* A graph as it is drawn: nodes gather in scopes by their names, and a closed scope stands for all that it
 * holds. Only the open scopes are taken apart, so a picture stays small however large the graph is. */
#ifndef DEBUG_INSPECT_SCOPES_H
#define DEBUG_INSPECT_SCOPES_H

#include "debug/trace/view.h"

enum {
    TSTOP_SCOPE_MAX_CHILDREN = 64, /* more than these are dealt into ranges */
    TSTOP_SCOPE_MAX_DEPTH = 64,
    TSTOP_SCOPE_MAX_ITEMS = 2000, /* past these, a scope opens only to reveal a node */
    TSTOP_SCOPE_MAX_EDGES = 20000,
};

typedef enum { TSTOP_ITEM_NODE, TSTOP_ITEM_SCOPE, TSTOP_ITEM_RANGE } tstop_item_kind;

typedef struct {
    tstop_item_kind kind;
    const char *name;  /* a node's; a scope's prefix, such as "hidden/"; or a range's, "hidden/#32-63" */
    const char *label; /* what the name adds to its parent's */
    size_t parent;     /* SIZE_MAX at the top */
    bool is_open;
    size_t *nodes, node_count; /* all that it holds, as positions in the graph */
    size_t prefix_length;      /* of the scope that it is, or is a range of */
    size_t first_child, depth; /* a range starts at this child of its scope */
} tstop_item;

typedef struct {
    size_t from, to; /* items that are not open */
    bool is_control; /* no value flows along it */
} tstop_item_edge;

typedef struct {
    const tstop_names *open; /* the names of scopes and ranges */
    const bool *revealed;    /* for each node, whether to open all that holds it */
} tstop_scope_query;

typedef struct {
    tstop_item *items; /* a parent comes before its children, and those are in the graph's order */
    size_t item_count;
    size_t *item_of; /* for each node, the item that is or hides it */
    tstop_item_edge *edges;
    size_t edge_count;
    bool is_cut; /* a limit kept a scope closed, or left edges out */
} tstop_scopes;

/* The result lives in `arena`, and borrows from `graph`. */
TSTOP_MUST_USE tstop_status tstop_scopes_make(const Tstop__Graph *graph, const tstop_scope_query *query,
                                              tstop_arena *arena, tstop_scopes *out, tstop_error *err);

#endif
