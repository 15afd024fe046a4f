/* The insides of a runner, and of the run in progress. */
#ifndef ENGINE_EXEC_RUN_H
#define ENGINE_EXEC_RUN_H

#include "engine/exec/notes.h"
#include "engine/exec/plan.h"
#include "engine/trainer.h"

typedef enum { TSTOP_RUN_BEFORE_COMPUTE, TSTOP_RUN_BEFORE_COMMIT, TSTOP_RUN_COMMITTED } tstop_run_stage;

typedef struct tstop_stepping tstop_stepping;

struct tstop_run {
    tstop_runner *runner;
    const tstop_run_args *args;
    const tstop_node *train_op;
    size_t fetch_count; /* of the runner's `fetches` */
    int64_t number, step;
    tstop_run_stage stage;
    tstop_plan_kind kind;
    tstop_plan *plan; /* borrowed from the cache */
    tstop_tap tap;    /* until the first compute */
    bool prepares_check, is_skipped;
};

struct tstop_runner {
    tstop_state state;
    tstop_notes notes;
    tstop_pool *pool;
    tstop_plan_cache plans;
    int64_t step, last_step, run_count, draw;
    double clip_norm; /* for a graph that has none (engine/tuning.h) */
    bool is_running, should_stop, has_abandoned;

    /* Borrowed, or NULL: see loop.h. */
    tstop_trainer *trainer;
    const tstop_dataset *input;
    const tstop_batch *batch;
    const tstop_hook *replay;

    tstop_hook *hooks;
    size_t hook_count, hook_capacity;

    /* Of the run in progress. They live here so that their memory serves every run. */
    tstop_value *fetches; /* the caller's, then the hooks' */
    size_t fetch_capacity;
    const tstop_tensor **feeds; /* by node id */
    tstop_stepping *stepping; /* NULL unless the run was opened. It lasts as the results do, until the next */
};

/* Whether the value is one of the nodes that the graph had when the runner was made. */
bool tstop_runner_knows(const tstop_runner *runner, tstop_value value);

/* Checks the caller's feeds and fetches, and notes them in the runner. tstop_run_drop_arguments undoes that,
 * also after a failure. */
TSTOP_MUST_USE tstop_status tstop_run_take_arguments(tstop_run *run, tstop_error *err);
void tstop_run_drop_arguments(tstop_run *run);

/* They gauge nothing. */
tstop_compute_args tstop_run_compute_args(const tstop_run *run);
/* Computes the run under a plan of that kind. After a failure it keeps the plan that it had. */
TSTOP_MUST_USE tstop_status tstop_run_compute(tstop_run *run, tstop_plan_kind kind, tstop_error *err);

/* Between runs: takes every injection out of the last run's plan. */
void tstop_stepping_release(tstop_runner *runner);

#endif
