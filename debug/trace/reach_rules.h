/* The rules behind reach.h, one for each family of ops. */
#ifndef DEBUG_TRACE_REACH_RULES_H
#define DEBUG_TRACE_REACH_RULES_H

#include "debug/trace/node_op.h"
#include "debug/trace/view.h"

/* One element of an output, and one input. Neither tensor is empty. */
typedef struct {
    const tstop_view *view;
    const Tstop__Node *node;
    const tstop_node *attributes; /* has only those, for the engine's readers */
    const tstop_shape *output, *input;
    size_t position, which;
    int64_t index[TSTOP_MAX_RANK]; /* of the element */
    tstop_slice slice;             /* all of the input, until the rule narrows it; checked afterwards */
    bool is_unread;                /* set where the element does not depend on the input */
    double selector; /* of an op that picks: the index or the condition that decided this element */
} tstop_reach;

/* Returns false if the node is not as the op's definition has it. */
typedef bool tstop_reach_rule(tstop_reach *reach);

typedef struct {
    const char *ops;
    tstop_reach_rule *narrow;
    /* For an op that picks: narrows the input `selector` to the one element that decides. */
    tstop_reach_rule *locate_selector;
    size_t selector;
} tstop_reach_family;

/* NULL if the op has no rule. */
const tstop_reach_family *tstop_reach_family_of(const Tstop__Node *node);

void tstop_unravel(const tstop_shape *shape, size_t position, int64_t *index);

#endif
