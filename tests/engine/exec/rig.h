/* What the tests of execution share. Each helper fails the test if its call fails. */
#ifndef TESTS_ENGINE_EXEC_RIG_H
#define TESTS_ENGINE_EXEC_RIG_H

#include <trainstop/ops.h>
#include <trainstop/optimizer.h>

#include "base/checked.h"
#include "engine/node.h"
#include "engine/observe.h"
#include "support/test.h"

/* Lists, as the fields of tstop_run_args. */
#define FETCH(...) \
    .fetches = (tstop_value[]){__VA_ARGS__}, .fetch_count = TSTOP_COUNT(((tstop_value[]){__VA_ARGS__}))
#define FEED(...) \
    .feeds = (tstop_feed[]){__VA_ARGS__}, .feed_count = TSTOP_COUNT(((tstop_feed[]){__VA_ARGS__}))

#define VECTOR(dtype, T, ...) \
    ((tstop_tensor){{dtype, {1, {sizeof((T[]){__VA_ARGS__}) / sizeof(T)}}}, (T[]){__VA_ARGS__}})
#define FLOATS(...) VECTOR(TSTOP_F32, float, __VA_ARGS__)
#define DOUBLES(...) VECTOR(TSTOP_F64, double, __VA_ARGS__)

tstop_graph *rig_graph(tstop_dtype float_type);
tstop_runner *rig_runner(const tstop_graph *g, int threads);
tstop_value rig_variable(tstop_graph *g, const char *name, tstop_tensor first);
tstop_value rig_find(const tstop_graph *g, const char *name);
/* Of any run, the first element of the first fetch, or 0 for a train op. */
double rig_run(tstop_runner *runner, const tstop_run_args *args);
/* An element of a variable. */
double rig_read(const tstop_runner *runner, tstop_value variable, size_t position);

/* Of a tensor's bits, in which all NaNs count as one. */
uint64_t rig_hash(uint64_t hash, const tstop_tensor *tensor);
/* Of every variable and slot. */
uint64_t rig_hash_state(const tstop_runner *runner);

/* A hook that does what a debugger does, and notes what it finds in the latest run. */
typedef struct {
    tstop_plan_kind plan;
    bool checks, prepares_check, observes, skips_damage;

    tstop_value damage;
    bool has_non_finite; /* unless the plan is fast */
    /* After an observed compute, the same two, from a look at every element of every tensor. */
    tstop_value seen_damage, first_non_finite;
} rig_watcher;

void rig_watch(tstop_runner *runner, rig_watcher *watcher);

#endif
