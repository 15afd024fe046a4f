/* What went wrong in a bad step: its origin, the chain from there to the damage, the batch rows, and a
 * sentence for people. It sees the run only through a view. */
#ifndef DEBUG_TRACE_INCIDENT_H
#define DEBUG_TRACE_INCIDENT_H

#include "debug/trace/view.h"

/* `damage` is the tensor that the guard found non-finite. If it is finite in this view, the incident says
 * that the fault did not come again. The result lives in `arena`, and borrows nothing. */
TSTOP_MUST_USE tstop_status tstop_trace(const tstop_view *view, const tstop_view_tensor *damage,
                                        tstop_arena *arena, Tstop__Incident **out, tstop_error *err);

/* The incident of a step that could not be traced, because of `obstacle`. */
TSTOP_MUST_USE tstop_status tstop_trace_failed(const tstop_view *view, const char *damage,
                                               const char *obstacle, tstop_arena *arena,
                                               Tstop__Incident **out, tstop_error *err);

#endif
