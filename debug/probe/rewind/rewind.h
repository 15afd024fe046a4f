/* Going back: restore the nearest earlier state, then replay by the journal's course. For the job's thread.
 */
#ifndef DEBUG_PROBE_REWIND_REWIND_H
#define DEBUG_PROBE_REWIND_REWIND_H

#include "debug/probe/rewind/snapshots.h"

struct tstop_debugger;

/* A zeroed one is idle. */
typedef struct {
    tstop_trainer *trainer; /* whose snapshots these are */
    tstop_snapshots snapshots;
    bool is_ordered;
    int64_t target;
} tstop_rewinder;

/* In before_run or before_commit, before the rewind is journalled: checks that the job can return to before
 * `step`, and sets aside the checkpoints after it. If the job dies just then, it merely resumes earlier. */
TSTOP_MUST_USE tstop_status tstop_probe_prepare_rewind(struct tstop_debugger *probe, tstop_run *run,
                                                       int64_t step, tstop_error *err);
/* Once it is journalled. The caller abandons the run, and the job goes back before it starts another. */
void tstop_probe_order_rewind(struct tstop_debugger *probe, int64_t step);
/* The step at which the job will go on: that of `run`, unless a rewind has been ordered. */
int64_t tstop_probe_coming_step(const struct tstop_debugger *probe, const tstop_run *run);

/* In before_step, before anything changes a variable: carries out an order, or takes a snapshot if one is
 * due. */
TSTOP_MUST_USE tstop_status tstop_probe_keep_way_back(struct tstop_debugger *probe, tstop_runner *runner,
                                                      tstop_error *err);
/* At the end of any call. It frees the snapshots if they are that runner's. */
void tstop_rewinder_end(tstop_rewinder *rewinder, const tstop_runner *runner);

#endif
