/* Where the rows of a run's batch are stored, as a message. */
#ifndef DEBUG_PROBE_ORIGINS_H
#define DEBUG_PROBE_ORIGINS_H

#include <trainstop/runner.h>

#include "base/arena.h"
#include "protocol/wire.h"

/* `*out` lives in `arena`. It is NULL if no estimator made the run, or its batch has over 65,536 rows. */
TSTOP_MUST_USE tstop_status tstop_describe_origins(const tstop_run *run, tstop_arena *arena,
                                                   Tstop__Origins **out, tstop_error *err);

#endif
