/* A run's feeds and fetches, checked. */
#include "base/checked.h"
#include "engine/exec/run.h"

static tstop_status check_known(const tstop_runner *runner, tstop_value value, const char *verb,
                                tstop_error *err) {
    if (!value.node) return tstop_fail(err, TSTOP_INVALID, "cannot %s a tstop_value that is zeroed", verb);
    if (tstop_runner_knows(runner, value)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "cannot %s %s: it %s", verb, tstop_value_name(value),
                      tstop_graph_has(runner->state.graph, value)
                          ? "was added after the runner was made. Finish the graph first"
                          : "is not of this runner's graph");
}

static bool fits(const tstop_type *fed, const tstop_type *declared) {
    if (fed->dtype != declared->dtype || fed->shape.rank != declared->shape.rank) return false;
    for (int i = 0; i < declared->shape.rank; i++)
        if (declared->shape.dims[i] != TSTOP_ANY && declared->shape.dims[i] != fed->shape.dims[i])
            return false;
    return true;
}

/* The message completes "FILE:LINE: NODE ...". */
static tstop_status check_feed(const tstop_runner *runner, const tstop_feed *feed, tstop_error *err) {
    const tstop_node *node = feed->placeholder.node;
    if (node->kind != TSTOP_NODE_PLACEHOLDER)
        return tstop_fail(err, TSTOP_INVALID, "cannot be fed: only a placeholder can");
    if (runner->feeds[node->id]) return tstop_fail(err, TSTOP_INVALID, "is fed twice. Leave one out");
    const tstop_type *fed = &feed->tensor.type, *declared = &node->outputs[0];
    size_t bytes;
    TSTOP_TRY(tstop_context(err, tstop_type_bytes(fed, &bytes, err), "was fed a tensor that cannot be"));
    if (!fits(fed, declared))
        return tstop_fail(err, TSTOP_INVALID, "takes %s %s, but was fed %s %s",
                          tstop_dtype_name(declared->dtype), tstop_shape_format(&declared->shape).text,
                          tstop_dtype_name(fed->dtype), tstop_shape_format(&fed->shape).text);
    if (bytes > 0 && !feed->tensor.data)
        return tstop_fail(err, TSTOP_INVALID, "was fed a tensor whose data is NULL");
    return TSTOP_OK;
}

static tstop_status add_fetch(tstop_run *run, tstop_value value, tstop_error *err) {
    tstop_runner *runner = run->runner;
    TSTOP_TRY(tstop_reserve(runner->fetches, runner->fetch_capacity, run->fetch_count + 1, err));
    runner->fetches[run->fetch_count++] = value;
    return TSTOP_OK;
}

tstop_status tstop_run_take_arguments(tstop_run *run, tstop_error *err) {
    const tstop_run_args *args = run->args;
    for (size_t i = 0; i < args->feed_count; i++) {
        const tstop_feed *feed = &args->feeds[i];
        TSTOP_TRY(check_known(run->runner, feed->placeholder, "feed", err));
        if (check_feed(run->runner, feed, err) != TSTOP_OK)
            return tstop_node_blame(feed->placeholder.node, err);
        run->runner->feeds[feed->placeholder.node->id] = &feed->tensor;
    }
    for (size_t i = 0; i < args->fetch_count; i++) {
        const tstop_node *node = args->fetches[i].node;
        TSTOP_TRY(check_known(run->runner, args->fetches[i], "fetch", err));
        TSTOP_TRY(add_fetch(run, args->fetches[i], err));
        if (node->kind != TSTOP_NODE_TRAIN) continue;
        if (run->train_op && run->train_op != node)
            return tstop_fail(
                err, TSTOP_INVALID,
                "cannot fetch both %s and %s: a run is one optimiser's step. Give each its own run",
                run->train_op->name, node->name);
        run->train_op = node;
    }
    return TSTOP_OK;
}

void tstop_run_drop_arguments(tstop_run *run) {
    for (size_t i = 0; i < run->args->feed_count; i++) {
        tstop_value placeholder = run->args->feeds[i].placeholder;
        if (tstop_runner_knows(run->runner, placeholder)) run->runner->feeds[placeholder.node->id] = NULL;
    }
}

tstop_status tstop_run_also_fetch(tstop_run *run, tstop_value value, tstop_error *err) {
    TSTOP_TRY(check_known(run->runner, value, "fetch", err));
    if (run->stage != TSTOP_RUN_BEFORE_COMPUTE)
        return tstop_fail(err, TSTOP_STATE, "cannot fetch %s: the run has been computed. Ask in before_run",
                          tstop_value_name(value));
    if (value.node->kind == TSTOP_NODE_TRAIN)
        return tstop_fail(err, TSTOP_INVALID, "a hook cannot fetch %s: only the caller decides when to train",
                          value.node->name);
    const tstop_plan_tensor *planned = tstop_plan_find(run->plan, value);
    return planned && planned->is_fetched ? TSTOP_OK : add_fetch(run, value, err);
}
