/* The first phase of a run. It allocates nothing. */
#include <math.h>

#include "base/clock.h"
#include "engine/exec/plan.h"
#include "engine/random.h"

static bool should_gauge(const tstop_plan_tensor *output, tstop_gauging gauging) {
    if (gauging == TSTOP_GAUGE_NONE || !output->producer->leader) return false;
    return output->is_checked || (gauging == TSTOP_GAUGE_ALL && !output->is_derived);
}

/* Points the node at this run's data, and clears what the last run left. */
static void rewind_node(const tstop_plan *plan, tstop_plan_node *planned, const tstop_compute_args *args) {
    const tstop_node *node = planned->node;
    tstop_operation *operation = &planned->operation;
    for (size_t i = 0; i < node->input_count; i++)
        operation->inputs[i].data = planned->inputs[i]->tensor->data;
    if (node->kind == TSTOP_NODE_PLACEHOLDER) operation->outputs[0].data = args->feeds[node->id]->data;
    if (planned->role == TSTOP_ROLE_ALIAS) operation->outputs[0].data = operation->inputs[0].data;
    for (size_t i = 0; i < node->output_count; i++) {
        tstop_gauge_reset(&operation->gauges[i], should_gauge(&planned->outputs[i], args->gauging));
        if (node->kind != TSTOP_NODE_CONSTANT) planned->outputs[i].bound = NAN;
        planned->outputs[i].changed_at = 0;
    }
    operation->call.step = args->step;
    operation->call.clip = 0;
    operation->call.is_training = plan->request.train_op != NULL;
    if (node->op->is_random) {
        uint64_t key = tstop_random_key(plan->seed, args->step, node->name);
        operation->call.random_key = args->draw ? tstop_random_bits(key, (uint64_t)args->draw) : key;
    }
    planned->is_pending = planned->role == TSTOP_ROLE_DEFERRED;
    planned->is_ahead = false;
}

void tstop_plan_rewind(tstop_plan *plan, const tstop_compute_args *args) {
    for (size_t i = 0; i < plan->count; i++) rewind_node(plan, &plan->nodes[i], args);
}

tstop_status tstop_plan_run_node(tstop_plan_node *planned, tstop_pool *pool, tstop_error *err) {
    if (planned->role != TSTOP_ROLE_LEADER) return TSTOP_OK;
    return tstop_operations_run(&(tstop_operation *){&planned->operation}, 1, pool, err);
}

static void show_outputs(const tstop_plan_node *leader, tstop_tap tap) {
    for (const tstop_plan_node *member = leader; member; member = member->follower) {
        const tstop_plan_tensor *output = &member->outputs[0];
        bool is_whole = true;
        for (const tstop_plan_node *later = member->follower; later; later = later->follower)
            is_whole &= later->outputs[0].buffer != output->buffer;
        if (is_whole) tap.look(tap.state, member->node, output->tensor);
    }
}

tstop_status tstop_plan_compute(tstop_plan *plan, const tstop_compute_args *args, tstop_error *err) {
    tstop_plan_rewind(plan, args);
    bool is_timed = plan->request.is_observed;
    double start = is_timed ? tstop_clock_now() : 0, elapsed = 0;
    for (tstop_plan_node *planned = plan->nodes; planned < plan->nodes + plan->count; planned++) {
        TSTOP_TRY(tstop_plan_run_node(planned, args->pool, err));
        if (args->tap.look && planned->role == TSTOP_ROLE_LEADER) show_outputs(planned, args->tap);
        if (!is_timed) continue;
        double end = planned->role == TSTOP_ROLE_LEADER ? tstop_clock_now() - start : elapsed;
        planned->timing = (tstop_timing){.start = elapsed, .duration = end - elapsed};
        elapsed = end;
    }
    return TSTOP_OK;
}

static double measure(tstop_plan_tensor *storage) {
    if (storage->producer->held) return tstop_held_bound(storage->producer->held);
    if (isnan(storage->bound))
        storage->bound =
            storage->gauge->is_on ? tstop_gauge_read(storage->gauge) : tstop_tensor_max_abs(storage->tensor);
    return storage->bound;
}

/* A finite bound, or NaN. */
static double derive(const tstop_plan_node *producer) {
    double inputs[TSTOP_MAX_DERIVING_INPUTS], output;
    for (size_t i = 0; i < producer->node->input_count; i++) {
        tstop_plan_tensor *input = producer->inputs[i]->storage;
        bool may_be_overwritten = input->producer->role != TSTOP_ROLE_GIVEN;
        if (may_be_overwritten && !input->gauge->is_on) return NAN;
        inputs[i] = measure(input);
        if (!isfinite(inputs[i])) return NAN;
    }
    return producer->node->op->bound(&producer->operation.call, inputs, &output) ? output : NAN;
}

double tstop_plan_bound(tstop_plan_tensor *tensor) {
    /* What is known of its storage may be of other bytes by now. */
    if (tensor->changed_at) return tstop_tensor_max_abs(tensor->tensor);
    tstop_plan_tensor *storage = tensor->storage;
    if (storage->is_derived && isnan(storage->bound)) storage->bound = derive(storage->producer);
    return measure(storage);
}
