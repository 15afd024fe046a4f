/* <trainstop/hook.h>: code that runs around each run. The debugger is one such hook. */
#ifndef TRAINSTOP_HOOK_H
#define TRAINSTOP_HOOK_H

#include <trainstop/graph.h>

typedef struct tstop_runner tstop_runner;
/* The run in progress. It is valid from before_run to after_run. */
typedef struct tstop_run tstop_run;
struct tstop_evaluation; /* <trainstop/metrics.h> */

/* Any function may be NULL. Hooks are called in the order in which they were added. A failure ends the run
 * at once; before the commit, that leaves every variable as it was. */
typedef struct {
    void *state;
    tstop_status (*begin)(void *state, tstop_runner *runner, tstop_error *err);
    tstop_status (*before_run)(void *state, tstop_run *run, tstop_error *err);
    /* Between compute and commit, also in a run that has nothing to commit. */
    tstop_status (*before_commit)(void *state, tstop_run *run, tstop_error *err);
    tstop_status (*after_run)(void *state, tstop_run *run, tstop_error *err);
    /* Called once for each `begin` that succeeded. `failure` is NULL if the work went well. */
    void (*end)(void *state, tstop_runner *runner, const tstop_error *failure);
    /* Between training steps, after each evaluation of the model that is being trained. */
    tstop_status (*after_evaluation)(void *state, tstop_runner *runner,
                                     const struct tstop_evaluation *evaluation, tstop_error *err);
    /* An estimator calls it between training steps, before it fetches a batch, and maybe twice for a step. */
    tstop_status (*before_step)(void *state, tstop_runner *runner, tstop_error *err);
    /* A debugger has put the runner at another step, with the notes of that step. A hook that has this
     * function also gets `after_run` for the steps that are replayed on the way, which others do not see. */
    tstop_status (*after_rewind)(void *state, tstop_runner *runner, tstop_error *err);
} tstop_hook;

tstop_runner *tstop_run_runner(const tstop_run *run);
/* From 1, counting runs of every kind. */
int64_t tstop_run_number(const tstop_run *run);
/* The training runs before this one, so the first is step 0. */
int64_t tstop_run_step(const tstop_run *run);
bool tstop_run_is_training(const tstop_run *run);

/* In before_run: computes `value` too, without counting it among the caller's fetches. */
TSTOP_MUST_USE tstop_status tstop_run_also_fetch(tstop_run *run, tstop_value value, tstop_error *err);
/* A feed, a variable, and after compute a constant, a fetch or the loss; after an observed compute, any
 * tensor of the run. Otherwise NULL. Borrowed until the run ends or is computed again. */
const tstop_tensor *tstop_run_tensor(const tstop_run *run, tstop_value value);
/* What the run's train op minimises, which every training run computes. No value in other runs. */
tstop_value tstop_run_loss(const tstop_run *run);

/* In before_commit: drops the run's updates. The step still counts. */
void tstop_run_skip(tstop_run *run);
bool tstop_run_was_skipped(const tstop_run *run);
/* Asks the training loop to end after this run. */
void tstop_run_request_stop(tstop_run *run);

#endif
