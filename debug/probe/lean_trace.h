/* Traces a bad step whose tensors do not all fit in memory, by computing each again when it is needed. */
#ifndef DEBUG_PROBE_LEAN_TRACE_H
#define DEBUG_PROBE_LEAN_TRACE_H

#include <trainstop/runner.h>

#include "debug/trace/incident.h"

/* As tstop_trace. `partial` is the view of what the run did keep. It gives up after a minute. */
TSTOP_MUST_USE tstop_status tstop_trace_lean(tstop_run *run, const tstop_view *partial, tstop_value damage,
                                             const tstop_vitals *vitals, tstop_arena *arena,
                                             Tstop__Incident **out, tstop_error *err);

#endif
