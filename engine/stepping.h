/* What a hook can do to a computed run, node by node: go through it again, go back, and replace tensors.
 * All of it belongs in before_commit. Without an injection the run ends with the bits that it had.
 *
 * The *steps* are the nodes that compute something, in the order of execution. The *position* counts those
 * that are done, and tstop_run_tensor gives no output of a later one unless it was injected. If the hook
 * returns with steps left, the runner does them. */
#ifndef ENGINE_STEPPING_H
#define ENGINE_STEPPING_H

#include <trainstop/runner.h>
#include <trainstop/summary.h>

/* Observes the run, and goes to position 0. Injections from an earlier opening stay. The functions that
 * follow need it to have succeeded, except the last three. */
TSTOP_MUST_USE tstop_status tstop_stepping_open(tstop_run *run, tstop_error *err);
/* Borrowed until the run ends. */
const tstop_node *const *tstop_stepping_steps(const tstop_run *run, size_t *count);
size_t tstop_stepping_position(const tstop_run *run);
/* Forwards it computes each step on the way, and stays before one that fails. Backwards it forgets values. */
TSTOP_MUST_USE tstop_status tstop_stepping_go(tstop_run *run, size_t position, tstop_error *err);

/* The type that a tensor has in this run, computed or not. NULL if the run does not need it. */
const tstop_type *tstop_stepping_type(const tstop_run *run, tstop_value value);
/* Makes every reader in this run see `tensor` in place of a value of that type, and the commit too if it is
 * an update's output. It takes over `tensor`, which tstop_tensor_alloc made, and leaves it zeroed. No feed,
 * constant or variable is written to. What depends on it is stale until the next refresh. */
TSTOP_MUST_USE tstop_status tstop_stepping_inject(tstop_run *run, tstop_value value, tstop_tensor *tensor,
                                                  tstop_error *err);
/* Undoes an injection, if there is one. The value and what depends on it are stale until the next refresh. */
void tstop_stepping_withdraw(tstop_run *run, tstop_value value);
/* Computes the stale steps before the position, and no others. If one fails, the position moves back to it.
 */
TSTOP_MUST_USE tstop_status tstop_stepping_refresh(tstop_run *run, tstop_error *err);

/* A count that rises with each change, and whether a node was computed after it was read. */
uint64_t tstop_stepping_clock(const tstop_run *run);
bool tstop_stepping_ran_since(const tstop_run *run, const tstop_node *node, uint64_t clock);

/* Computes whatever is stale or left. It does nothing to a run that was not opened. */
TSTOP_MUST_USE tstop_status tstop_stepping_finish(tstop_run *run, tstop_error *err);
bool tstop_run_is_injected(const tstop_run *run, tstop_value value);
/* Of a tensor that tstop_run_tensor gives. Once the run has been opened, it takes a pass only after a change.
 */
tstop_summary tstop_run_summary(const tstop_run *run, tstop_value value);

#endif
