/* The one way in which a job is changed, for commands, policies and replays alike. For the job's thread. */
#ifndef DEBUG_PROBE_REPAIR_CHANGE_H
#define DEBUG_PROBE_REPAIR_CHANGE_H

#include <trainstop/runner.h>

#include "protocol/wire.h"

struct tstop_debugger;

/* In before_run or before_commit of `run`: checks the change, journals it and applies it. After a failure the
 * job is as it was.
 *
 * It completes `change` as the journal has it: `name`, `before` and `after` where a hyperparameter changes,
 * and the steps of a SKIP. What it adds is borrowed from the graph. `value` is that of an ASSIGN, and else
 * NULL. It is borrowed.
 *
 * If the change bears on `run`, tstop_probe_is_outdated says so from then on. */
TSTOP_MUST_USE tstop_status tstop_probe_change(struct tstop_debugger *probe, tstop_run *run,
                                               Tstop__Change *change, const tstop_tensor *value,
                                               tstop_error *err);

/* Whether the run in progress was begun or computed before a change that bears on it. Whoever made the change
 * then returns TSTOP_OK from the hook without judging the run. It never commits, and is made again. */
bool tstop_probe_is_outdated(const struct tstop_debugger *probe);

#endif
