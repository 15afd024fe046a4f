/* A branch that `where` does not take still has its gradient computed, from a 0. Times NaN or Inf, that is
 * NaN. */
#ifndef DEBUG_TRACE_BRANCH_H
#define DEBUG_TRACE_BRANCH_H

#include "debug/trace/element.h"

/* If `element` is of a gradient op that was handed such a 0, `*chooser` is the forward Where, Max or Min that
 * passed the branch over. Otherwise it is NULL. */
TSTOP_MUST_USE tstop_status tstop_find_chooser(const tstop_view *view, const tstop_element *element,
                                               const Tstop__Node **chooser, tstop_error *err);

/* The node whose gradient `node` helps to make, or NULL. */
const Tstop__Node *tstop_forward_node(const tstop_view *view, const Tstop__Node *node, size_t *position);

#endif
