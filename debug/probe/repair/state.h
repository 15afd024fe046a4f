/* The probe's side of repair. change.c makes a change, check.c judges it first, trial.c computes the held
 * step with one and takes it back, and requests.c serves the server's requests for all that. For the job's
 * thread. */
#ifndef DEBUG_PROBE_REPAIR_STATE_H
#define DEBUG_PROBE_REPAIR_STATE_H

#include "debug/probe/link/link.h"
#include "debug/probe/repair/change.h"
#include "debug/probe/upload.h"

/* A zeroed one is ready. */
typedef struct {
    tstop_run *run; /* the one in progress */
    bool is_outdated;
    tstop_upload upload; /* the value of a coming ASSIGN */
    tstop_arena arena;   /* what the latest change was completed with */
} tstop_repair;

/* At the start of before_run. */
void tstop_repair_begin_run(tstop_repair *repair, tstop_run *run);
/* At its end: marks a step that is to be skipped. */
void tstop_repair_begin_compute(struct tstop_debugger *probe);
void tstop_repair_release(tstop_repair *repair);

/* False for a run of another model than the one that is being trained. */
bool tstop_repair_may_change(const struct tstop_debugger *probe, const tstop_run *run);
/* In before_run: serves what was asked of the running job. */
void tstop_repair_serve_waiting(struct tstop_debugger *probe);
/* Answers an Apply or a ListHyperparameters. `stop` is NULL unless the job is held. Returns whether that stop
 * is over, and then `probe->control` says how to go on. */
bool tstop_repair_serve(struct tstop_debugger *probe, const Tstop__Stop *stop, tstop_request request);
/* Takes part of a variable's next value. */
TSTOP_MUST_USE tstop_status tstop_repair_write(tstop_repair *repair, const Tstop__Write *write,
                                               tstop_error *err);

/* In before_commit of a training run: computes it with the change, and then as it was. The change has been
 * checked. The result lives in `arena`. If the run cannot be put back, it is abandoned. */
TSTOP_MUST_USE tstop_status tstop_repair_try(tstop_run *run, const Tstop__Change *change,
                                             const tstop_tensor *value, tstop_arena *arena,
                                             Tstop__Trial **out, tstop_error *err);

#endif
