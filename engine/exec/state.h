/* What lasts from run to run: a graph's variables, optimiser slots and hyperparameters. */
#ifndef ENGINE_EXEC_STATE_H
#define ENGINE_EXEC_STATE_H

#include <trainstop/runner.h>

#include "base/pool.h"
#include "engine/node.h"

typedef struct {
    tstop_tensor tensor; /* its data never moves */
    /* If finite, no element's magnitude is above it. Whoever writes the tensor sets it, to NaN if unknown. */
    double bound;
    bool awaits_draw; /* its random first value was put off, and nothing has replaced it */
    bool was_set;     /* a hyperparameter that no longer comes from the graph, and so goes into copies */
} tstop_held;

typedef struct {
    const tstop_graph *graph;
    size_t node_count;
    tstop_held *by_node; /* zeroed for nodes that hold nothing */
} tstop_state;

/* Computes the first values. With `defers_draws`, random ones wait for tstop_state_draw_rest. The caller
 * releases `state`, also after a failure. */
TSTOP_MUST_USE tstop_status tstop_state_init(tstop_state *state, const tstop_graph *graph, tstop_pool *pool,
                                             bool defers_draws, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_state_draw_rest(tstop_state *state, tstop_pool *pool, tstop_error *err);
void tstop_state_release(tstop_state *state);

/* As tstop_runner_copy_state. After a failure nothing has changed. */
TSTOP_MUST_USE tstop_status tstop_state_copy(tstop_state *state, const tstop_state *from, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_state_digest(const tstop_state *state, tstop_digest *out, tstop_error *err);

/* Finite only if every element is. It scans the tensor only if no finite bound is known. */
double tstop_held_bound(tstop_held *held);
/* The tensor's data, for a caller that is about to replace it. */
void *tstop_held_overwrite(tstop_held *held);

/* Whether it belongs in a checkpoint. A hyperparameter comes from the graph each time. */
static inline bool tstop_node_is_saved(const tstop_node *node) {
    return node->kind == TSTOP_NODE_VARIABLE || node->kind == TSTOP_NODE_SLOT;
}

/* As tstop_runner_new, for a caller that may load the variables. It draws no random weights, so the runner is
 * of no other use until tstop_runner_draw_rest has drawn those that were not loaded. */
TSTOP_MUST_USE tstop_status tstop_runner_new_undrawn(const tstop_graph *g, int threads, tstop_runner **out,
                                                     tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_runner_draw_rest(tstop_runner *runner, tstop_error *err);

/* Both are borrowed from the runner. It can be edited only between runs, or in one that was abandoned. */
const tstop_state *tstop_runner_state(const tstop_runner *runner);
TSTOP_MUST_USE tstop_status tstop_runner_edit_state(tstop_runner *runner, tstop_state **out,
                                                    tstop_error *err);
/* Between runs. */
void tstop_runner_set_step(tstop_runner *runner, int64_t step);

#endif
