/* What went wrong in a bad step: its origin, the chain from there to the damage, the batch rows, and an
 * explanation for people. It sees the run only through a view. Each result lives in `arena`, borrows nothing,
 * and is not to be used after a failure. */
#ifndef DEBUG_TRACE_INCIDENT_H
#define DEBUG_TRACE_INCIDENT_H

#include "debug/trace/view.h"
#include "debug/trace/vitals.h"

/* `damage` is the tensor that the guard found non-finite. If it is finite in this view, the incident says
 * that the fault did not come again. */
TSTOP_MUST_USE tstop_status tstop_trace(const tstop_view *view, const tstop_view_tensor *damage,
                                        const tstop_vitals *vitals, tstop_arena *arena, Tstop__Incident **out,
                                        tstop_error *err);

/* The same for one NaN or Inf of any tensor, which need not have done damage. */
TSTOP_MUST_USE tstop_status tstop_trace_element(const tstop_view *view, const tstop_view_tensor *tensor,
                                                size_t position, tstop_arena *arena, Tstop__Incident **out,
                                                tstop_error *err);

/* The incident of a step that could not be traced, because of `obstacle`. */
TSTOP_MUST_USE tstop_status tstop_trace_failed(const tstop_view *view, const char *damage,
                                               const char *obstacle, const tstop_vitals *vitals,
                                               tstop_arena *arena, Tstop__Incident **out, tstop_error *err);

#endif
