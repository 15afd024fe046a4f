/* The second phase of a run, and the check before it.
 *
 * Computing an update just to look at it would cost as much again as the update. So the check works on
 * bounds: from those of its inputs, the op derives bounds for its outputs, and the commit hands them on to
 * the variables for the next step. They loosen as they go. When they prove nothing, the inputs are scanned
 * for tight ones, and only when those prove nothing is the update computed, into scratch, which the commit
 * copies. */
#include <math.h>
#include <string.h>

#include "engine/exec/plan.h"

/* Sets the outputs' bounds if it succeeds. */
static bool prove_finite(const tstop_plan *plan, const tstop_plan_node *update) {
    const tstop_node *node = update->node;
    double *inputs = plan->bounds, *outputs = plan->bounds + node->input_count;
    for (size_t i = 0; i < node->input_count; i++) {
        inputs[i] = tstop_plan_bound(update->inputs[i]);
        if (!isfinite(inputs[i])) return false;
    }
    if (!node->op->bound || !node->op->bound(&update->operation.call, inputs, outputs)) return false;
    for (size_t i = 0; i < node->output_count; i++) update->outputs[i].bound = outputs[i];
    return true;
}

static tstop_status compute_into_scratch(tstop_plan_node *update, tstop_pool *pool, tstop_error *err) {
    for (size_t i = 0; i < update->node->output_count; i++) {
        tstop_plan_tensor *output = &update->outputs[i];
        if (!output->scratch.data)
            TSTOP_TRY(tstop_tensor_alloc(&output->tensor->type, &output->scratch, err));
        output->tensor->data = output->scratch.data;
    }
    TSTOP_TRY(tstop_operations_run(&(tstop_operation *){&update->operation}, 1, pool, err));
    update->is_pending = false;
    return TSTOP_OK;
}

static void tighten(const tstop_plan_node *update) {
    for (size_t i = 0; i < update->node->input_count; i++) {
        tstop_plan_tensor *input = update->inputs[i]->storage;
        if (input->producer->held) input->producer->held->bound = tstop_tensor_max_abs(input->tensor);
        if (input->is_derived) input->bound = tstop_tensor_max_abs(input->tensor);
    }
}

/* Leaves the update proved finite, or computed. */
static tstop_status settle(const tstop_plan *plan, tstop_plan_node *update, tstop_pool *pool,
                           tstop_error *err) {
    if (!update->is_pending || prove_finite(plan, update)) return TSTOP_OK;
    tighten(update);
    return prove_finite(plan, update) ? TSTOP_OK : compute_into_scratch(update, pool, err);
}

tstop_status tstop_plan_check_updates(tstop_plan *plan, tstop_pool *pool, tstop_value *bad,
                                      tstop_error *err) {
    *bad = (tstop_value){0};
    for (size_t i = 0; i < plan->update_count; i++) {
        tstop_plan_node *update = plan->updates[i];
        TSTOP_TRY(settle(plan, update, pool, err));
        for (size_t j = 0; j < update->node->output_count; j++) {
            if (isfinite(tstop_plan_bound(&update->outputs[j]))) continue;
            *bad = (tstop_value){update->node, (int)j};
            return TSTOP_OK;
        }
    }
    return TSTOP_OK;
}

tstop_status tstop_plan_commit(tstop_plan *plan, tstop_pool *pool, tstop_error *err) {
    size_t pending_count = 0;
    for (size_t i = 0; i < plan->update_count; i++) {
        tstop_plan_node *update = plan->updates[i];
        for (size_t j = 0; j < update->node->output_count; j++) {
            tstop_held *held = update->inputs[j]->producer->held;
            tstop_tensor *output = update->outputs[j].tensor;
            held->bound = update->outputs[j].bound;
            if (update->is_pending)
                output->data = held->tensor.data;
            else
                memcpy(held->tensor.data, output->data, tstop_tensor_bytes(output));
        }
        if (update->is_pending) plan->pending[pending_count++] = &update->operation;
    }
    return tstop_operations_run(plan->pending, pending_count, pool, err);
}
