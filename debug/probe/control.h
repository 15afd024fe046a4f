/* Run control: what the last Resume asked for, and so where the job stops next. It only decides. A zeroed one
 * lets the job run on. */
#ifndef DEBUG_PROBE_CONTROL_H
#define DEBUG_PROBE_CONTROL_H

#include "protocol/wire.h"

typedef struct {
    Tstop__Resume__Mode mode;
    uint64_t runs; /* that are left, in the modes WATCH and UNWATCHED */
    bool profiles;
    bool counts_only_training; /* on the way back to a step, past the evaluation before it */
} tstop_control;

/* Takes the request as the way to leave `stop`, or says why it cannot be. */
TSTOP_MUST_USE tstop_status tstop_control_resume(tstop_control *control, const Tstop__Resume *resume,
                                                 const Tstop__Stop *stop, tstop_error *err);
/* Whether the job is to stop before the coming run. */
bool tstop_control_stops_before(const tstop_control *control, bool is_training);
/* Counts a run that has been computed. Returns whether it is the one to watch. */
bool tstop_control_count_run(tstop_control *control, bool is_training);

#endif
