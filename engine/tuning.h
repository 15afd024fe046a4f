/* Changing a runner's hyperparameters and variables while it trains. All of it works between runs and in
 * before_run. After a change in before_commit, the run must be dropped or computed again.
 *
 * Every runner has the hyperparameter "clip_norm". If its graph declares none, the runner clips by itself,
 * with the same arithmetic, and starts at 0, which is off. */
#ifndef ENGINE_TUNING_H
#define ENGINE_TUNING_H

#include <trainstop/runner.h>

#define TSTOP_CLIP_NORM "clip_norm"

/* Each fails with TSTOP_NOT_FOUND, and names the nearest. The number is rounded to the node's dtype. */
TSTOP_MUST_USE tstop_status tstop_runner_hyperparameter(const tstop_runner *runner, const char *name,
                                                        double *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_runner_set_hyperparameter(tstop_runner *runner, const char *name,
                                                            double number, tstop_error *err);
/* The same for a value that will be taken back: it does not go into copies of the state. */
TSTOP_MUST_USE tstop_status tstop_runner_try_hyperparameter(tstop_runner *runner, const char *name,
                                                            double number, tstop_error *err);
/* `*out` is NULL for the runner's own clip_norm. */
TSTOP_MUST_USE tstop_status tstop_runner_find_hyperparameter(const tstop_runner *runner, const char *name,
                                                             const struct tstop_node **out, tstop_error *err);

/* The variable or slot of that name, which may end in ":0". */
TSTOP_MUST_USE tstop_status tstop_runner_find_variable(const tstop_runner *runner, const char *name,
                                                       tstop_value *out, tstop_error *err);
/* Copies `value`, which must have the variable's dtype and shape. */
TSTOP_MUST_USE tstop_status tstop_runner_assign(tstop_runner *runner, const char *name,
                                                const tstop_tensor *value, tstop_error *err);

/* In before_commit: computes the run again from the state as it is now, under the plan that it had. What was
 * injected stays. */
TSTOP_MUST_USE tstop_status tstop_run_recompute(tstop_run *run, tstop_error *err);
/* Before that: has the run read `tensor`, of the placeholder's dtype and rank, in place of what it was fed.
 * Returns the feed that it replaces. The tensor is borrowed until it is replaced in turn. */
const tstop_tensor *tstop_run_replace_feed(tstop_run *run, tstop_value placeholder,
                                           const tstop_tensor *tensor);
bool tstop_run_has_injections(const tstop_run *run);
/* In before_commit: the joint norm of the gradients, before clipping. */
double tstop_run_measure_gradients(const tstop_run *run);

/* The hyperparameter that the graph's first optimiser takes its rate from, through any schedule, or NULL. */
const struct tstop_node *tstop_graph_learning_rate(const tstop_graph *g);
/* The gradient that an optimiser's update applies. No value for any other node. */
tstop_value tstop_update_gradient(const struct tstop_node *node);

#endif
