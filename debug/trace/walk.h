/* The walk from damage back to its origin, along data flow.
 *
 * The first non-finite tensor in time is often innocent, so the walk starts at the damage and steps to the
 * worst input (finite < Inf < NaN) until there is none. Through element-wise ops it follows one element, so
 * that it passes by bad values that were masked out. It does not follow an Inf that was put there on purpose:
 * the op that turns such an Inf into NaN is the origin. Nor does it go behind a value that was injected. */
#ifndef DEBUG_TRACE_WALK_H
#define DEBUG_TRACE_WALK_H

#include "debug/trace/element.h"

typedef struct {
    const tstop_view_tensor **path; /* from the damage to the origin */
    size_t length;
    tstop_element origin;          /* one offending element */
    const tstop_view_tensor *mask; /* the origin's input whose deliberate Inf it read, or NULL */
} tstop_walk;

/* `damage` is not finite. The path lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_walk_back(const tstop_view *view, const tstop_view_tensor *damage,
                                            tstop_arena *arena, tstop_walk *out, tstop_error *err);

/* Whether the tensor is given, not computed, and its only non-finite values are deliberate. */
bool tstop_is_mask(const tstop_view_tensor *tensor);

#endif
