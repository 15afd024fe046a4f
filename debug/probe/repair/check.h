/* What a change means for a job, before anything is changed. */
#ifndef DEBUG_PROBE_REPAIR_CHECK_H
#define DEBUG_PROBE_REPAIR_CHECK_H

#include <trainstop/dataset.h>
#include <trainstop/runner.h>

#include "base/arena.h"
#include "protocol/wire.h"

/* Refuses what the job cannot do, and completes the change, with text in `arena`. */
TSTOP_MUST_USE tstop_status tstop_change_check(const tstop_run *run, Tstop__Change *change,
                                               const tstop_tensor *value, tstop_arena *arena,
                                               tstop_error *err);

/* The rest take a change that has been checked. */

typedef enum { TSTOP_BEARING_NONE, TSTOP_BEARING_SKIP, TSTOP_BEARING_REDO } tstop_bearing;
/* What must become of the run in progress. */
tstop_bearing tstop_change_bearing(const tstop_run *run, const Tstop__Change *change);
bool tstop_change_leaves_out(const Tstop__Change *change, const tstop_origin *origin);

#endif
