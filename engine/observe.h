/* What a hook can do to a run beyond <trainstop/hook.h>: choose its plan, compute it again, and ask whether
 * its commit is safe. None of it changes the run's result. */
#ifndef ENGINE_OBSERVE_H
#define ENGINE_OBSERVE_H

#include <trainstop/runner.h>

typedef enum {
    TSTOP_PLAN_FAST,     /* reuses buffers and fuses */
    TSTOP_PLAN_SCANNED,  /* the fast plan, testing every tile for NaN and Inf while it is in cache */
    TSTOP_PLAN_OBSERVED, /* keeps every tensor, the outputs of update nodes too, and times each node */
} tstop_plan_kind;

/* In before_run. A run is fast unless a hook asks for more. */
void tstop_run_set_plan(tstop_run *run, tstop_plan_kind kind);
/* In before_run: gets the memory of the observed plan, so that asking for that plan cannot fail the run. */
TSTOP_MUST_USE tstop_status tstop_run_reserve_observed(tstop_run *run, tstop_error *err);
/* In before_commit: computes the run again under the observed plan, unless it was observed already.
 * After a failure the run is as it was, and can still commit. */
TSTOP_MUST_USE tstop_status tstop_run_observe(tstop_run *run, tstop_error *err);
/* In before_commit, unless the plan is fast: whether any tensor of the run holds NaN or Inf. That covers what
 * an observed compute would show: feeds, constants, variables and the outputs of update nodes too.
 * `counts`, unless it is NULL, is asked of each such tensor whether it is to count. An update always does. */
TSTOP_MUST_USE tstop_status tstop_run_has_non_finite(tstop_run *run,
                                                     bool (*counts)(const void *state, tstop_value value),
                                                     const void *state, bool *found, tstop_error *err);

/* In before_run: has compute gather what tstop_run_find_damage needs while the gradients are in cache. */
void tstop_run_prepare_check(tstop_run *run);
/* In before_commit: `*damage` is the loss if that is not finite, else the first output of an update node that
 * would make its variable non-finite, else no value. It is exact, and cheap while all is well. */
TSTOP_MUST_USE tstop_status tstop_run_find_damage(tstop_run *run, tstop_value *damage, tstop_error *err);

/* In before_run: the coming compute shows `look` the first output of each node that it runs, before the
 * memory is used again. It leaves out those that a fused node writes over at once. */
typedef struct {
    void (*look)(void *state, const tstop_node *node, const tstop_tensor *output);
    void *state;
} tstop_tap;

void tstop_run_tap(tstop_run *run, tstop_tap tap);

/* NULL unless the run trains. */
const tstop_node *tstop_run_train_op(const tstop_run *run);

typedef struct {
    const tstop_node *variable;
    const tstop_tensor *weights, *gradient, *learning_rate; /* the last two only after compute */
} tstop_trained;

/* Goes through the variables that the run's optimiser updates, under any plan. Start `*cursor` at 0. */
bool tstop_run_next_trained(const tstop_run *run, size_t *cursor, tstop_trained *out);

/* As tstop_runner_choose_draw set it. */
int64_t tstop_run_draw(const tstop_run *run);
/* What the caller asked for. */
const tstop_run_args *tstop_run_arguments(const tstop_run *run);
/* The nodes that the run needs, in the order of execution, with its placeholders, constants and variables.
 * Borrowed until the run ends or is computed again. */
const tstop_node *const *tstop_run_nodes(const tstop_run *run, size_t *count);
/* Whether the node is among them. */
bool tstop_run_needs(const tstop_run *run, const tstop_node *node);

typedef struct {
    double start, duration; /* in seconds, from the start of compute */
} tstop_timing;

/* After an observed compute. */
tstop_timing tstop_run_timing(const tstop_run *run, const tstop_node *node);

#endif
