/* Picks a graph's nodes by regular expressions. */
#ifndef DEBUG_INSPECT_NODE_CHOICE_H
#define DEBUG_INSPECT_NODE_CHOICE_H

#include "debug/trace/view.h"

/* Patterns as in pattern.h, or NULL for any. */
typedef struct {
    const char *name, *op, *device, *file;
} tstop_node_patterns;

/* Yields, in `arena`, whether each node matches all the patterns. */
TSTOP_MUST_USE tstop_status tstop_nodes_choose(const Tstop__Graph *graph, const tstop_node_patterns *patterns,
                                               tstop_arena *arena, bool **out, tstop_error *err);

#endif
