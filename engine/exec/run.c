/* What hooks can ask of the run in progress: <trainstop/hook.h> and engine/observe.h. */
#include "engine/exec/run.h"

#include <math.h>

tstop_runner *tstop_run_runner(const tstop_run *run) {
    return run->runner;
}

int64_t tstop_run_number(const tstop_run *run) {
    return run->number;
}

int64_t tstop_run_step(const tstop_run *run) {
    return run->step;
}

bool tstop_run_is_training(const tstop_run *run) {
    return run->train_op != NULL;
}

tstop_value tstop_run_loss(const tstop_run *run) {
    return run->train_op ? run->train_op->loss : (tstop_value){0};
}

int64_t tstop_run_draw(const tstop_run *run) {
    return run->runner->draw;
}

const tstop_run_args *tstop_run_arguments(const tstop_run *run) {
    return run->args;
}

const tstop_node *const *tstop_run_nodes(const tstop_run *run, size_t *count) {
    *count = run->plan->count;
    return run->plan->order;
}

bool tstop_run_needs(const tstop_run *run, const tstop_node *node) {
    return tstop_runner_knows(run->runner, (tstop_value){node, 0}) && run->plan->by_id[node->id];
}

const tstop_tensor *tstop_run_tensor(const tstop_run *run, tstop_value value) {
    if (!tstop_runner_knows(run->runner, value)) return NULL;
    const tstop_plan_tensor *planned = tstop_plan_find(run->plan, value);
    bool is_injected = planned && planned->is_injected;
    if (tstop_node_is_stateful(value.node) && (!is_injected || run->stage == TSTOP_RUN_COMMITTED))
        return tstop_runner_variable(run->runner, value);
    if (is_injected) return planned->tensor;
    if (value.node->kind == TSTOP_NODE_PLACEHOLDER) return run->runner->feeds[value.node->id];
    if (!planned || planned->producer->is_ahead || run->stage == TSTOP_RUN_BEFORE_COMPUTE) return NULL;
    bool is_kept = planned->is_fetched || value.node->kind == TSTOP_NODE_CONSTANT;
    return is_kept || run->kind == TSTOP_PLAN_OBSERVED ? planned->tensor : NULL;
}

tstop_timing tstop_run_timing(const tstop_run *run, const tstop_node *node) {
    return tstop_run_needs(run, node) ? run->plan->by_id[node->id]->timing : (tstop_timing){0};
}

void tstop_run_skip(tstop_run *run) {
    if (run->stage != TSTOP_RUN_COMMITTED) run->is_skipped = true;
}

bool tstop_run_was_skipped(const tstop_run *run) {
    return run->is_skipped;
}

void tstop_run_request_stop(tstop_run *run) {
    run->runner->should_stop = true;
}

void tstop_run_set_plan(tstop_run *run, tstop_plan_kind kind) {
    if (run->stage == TSTOP_RUN_BEFORE_COMPUTE && kind > run->kind) run->kind = kind;
}

void tstop_run_prepare_check(tstop_run *run) {
    run->prepares_check = true;
}

void tstop_run_tap(tstop_run *run, tstop_tap tap) {
    if (run->stage == TSTOP_RUN_BEFORE_COMPUTE) run->tap = tap;
}

const tstop_node *tstop_run_train_op(const tstop_run *run) {
    return run->train_op;
}

bool tstop_run_next_trained(const tstop_run *run, size_t *cursor, tstop_trained *out) {
    while (run->train_op && *cursor < run->train_op->control_count) {
        const tstop_node *node = run->train_op->controls[(*cursor)++];
        if (!node->op->applies_gradient) continue;
        tstop_plan_tensor *const *inputs = run->plan->by_id[node->id]->inputs;
        *out = (tstop_trained){node->inputs[0].node, tstop_runner_variable(run->runner, node->inputs[0]),
                               inputs[node->output_count]->tensor, inputs[node->output_count + 1]->tensor};
        return true;
    }
    return false;
}

static tstop_status require_before_commit(const tstop_run *run, const char *action, tstop_error *err) {
    if (run->stage == TSTOP_RUN_BEFORE_COMMIT) return TSTOP_OK;
    return tstop_fail(err, TSTOP_STATE,
                      "a run can be %s only between compute and commit. Do it in before_commit", action);
}

tstop_status tstop_run_observe(tstop_run *run, tstop_error *err) {
    TSTOP_TRY(require_before_commit(run, "observed", err));
    return run->kind == TSTOP_PLAN_OBSERVED ? TSTOP_OK : tstop_run_compute(run, TSTOP_PLAN_OBSERVED, err);
}

tstop_status tstop_run_find_damage(tstop_run *run, tstop_value *damage, tstop_error *err) {
    *damage = (tstop_value){0};
    TSTOP_TRY(require_before_commit(run, "checked", err));
    if (!run->train_op) return TSTOP_OK;
    if (isfinite(tstop_plan_bound(tstop_plan_find(run->plan, run->train_op->loss))))
        return tstop_plan_check_updates(run->plan, run->runner->pool, damage, err);
    *damage = run->train_op->loss;
    return TSTOP_OK;
}

tstop_status tstop_run_has_non_finite(tstop_run *run, bool (*counts)(const void *state, tstop_value value),
                                      const void *state, bool *found, tstop_error *err) {
    *found = false;
    TSTOP_TRY(require_before_commit(run, "scanned", err));
    if (run->kind == TSTOP_PLAN_FAST)
        return tstop_fail(err, TSTOP_STATE,
                          "the run was not scanned. Ask for TSTOP_PLAN_SCANNED in before_run");
    for (size_t i = 0; i < run->plan->count; i++) {
        const tstop_plan_node *planned = &run->plan->nodes[i];
        if (planned->role == TSTOP_ROLE_DEFERRED) continue;
        for (size_t j = 0; j < planned->node->output_count; j++)
            *found |= !isfinite(tstop_plan_bound(&planned->outputs[j])) &&
                      (!counts || counts(state, (tstop_value){planned->node, (int)j}));
        if (*found) return TSTOP_OK;
    }
    tstop_value bad;
    TSTOP_TRY(tstop_plan_check_updates(run->plan, run->runner->pool, &bad, err));
    *found = bad.node != NULL;
    return TSTOP_OK;
}
