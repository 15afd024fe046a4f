/* What was growing in the steps before an incident, and whether that amounts to divergence. */
#ifndef DEBUG_TRACE_TREND_H
#define DEBUG_TRACE_TREND_H

#include <stdbool.h>

#include "base/arena.h"
#include "debug/trace/vitals.h"
#include "protocol/probe.pb-c.h"

/* Sets the explanation's trends, in `arena`, for the bad step `step`. If training `has_diverged`, the first
 * trend shows it. */
TSTOP_MUST_USE tstop_status tstop_find_trends(const tstop_vitals *vitals, int64_t step, tstop_arena *arena,
                                              Tstop__Explanation *explanation, bool *has_diverged,
                                              tstop_error *err);

#endif
