/* The walk from damage back to its origin, along data flow.
 *
 * The first non-finite tensor in time is often innocent, so the walk starts at the damage and steps to the
 * worst input (finite < Inf < NaN) until there is none. It follows one element, and looks only at what that
 * was computed from, so it passes by bad values that were masked out or lie in other rows. It does not follow
 * an Inf that was put there on purpose: the op that turns such an Inf into NaN is the origin. Nor does it go
 * behind a value that was injected. */
#ifndef DEBUG_TRACE_WALK_H
#define DEBUG_TRACE_WALK_H

#include "debug/trace/element.h"

typedef struct {
    const tstop_view_tensor **path; /* from the damage to the origin */
    size_t *positions;              /* of the element that it followed in each */
    size_t length;
    tstop_element origin;          /* one offending element */
    const tstop_view_tensor *mask; /* the origin's input whose deliberate Inf it read, or NULL */
} tstop_walk;

/* `damage` is not finite. The path lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_walk_back(const tstop_view *view, const tstop_view_tensor *damage,
                                            tstop_arena *arena, tstop_walk *out, tstop_error *err);

/* The same from one element, which is not finite. */
TSTOP_MUST_USE tstop_status tstop_walk_from(const tstop_view *view, const tstop_view_tensor *tensor,
                                            size_t position, tstop_arena *arena, tstop_walk *out,
                                            tstop_error *err);

/* Whether the tensor is given, not computed, and its only non-finite values are deliberate. */
bool tstop_is_mask(const tstop_view_tensor *tensor);

#endif
