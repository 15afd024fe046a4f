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
} tstop_held;

typedef struct {
    const tstop_graph *graph;
    size_t node_count;
    tstop_held *by_node; /* zeroed for nodes that hold nothing */
} tstop_state;

/* Computes the first values. The caller releases `state`, also after a failure. */
TSTOP_MUST_USE tstop_status tstop_state_init(tstop_state *state, const tstop_graph *graph, tstop_pool *pool,
                                             tstop_error *err);
void tstop_state_release(tstop_state *state);

/* As tstop_runner_copy_state. After a failure nothing has changed. */
TSTOP_MUST_USE tstop_status tstop_state_copy(tstop_state *state, const tstop_state *from, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_state_digest(const tstop_state *state, tstop_digest *out, tstop_error *err);

/* Finite only if every element is. It scans the tensor only if no finite bound is known. */
double tstop_held_bound(tstop_held *held);

#endif
