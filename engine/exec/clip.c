/* Clipping for a graph that was built without it. The updates apply the scale as they read the gradients. */
#include "engine/exec/plan.h"
#include "engine/ops/update.h"

double tstop_plan_gradient_norm(const tstop_plan *plan) {
    double total = 0;
    for (size_t i = 0; i < plan->update_count; i++) {
        const tstop_plan_node *update = plan->updates[i];
        const tstop_op *op = update->node->op;
        if (op->applies_gradient) tstop_add_squares(&total, update->inputs[op->outputs]->tensor);
    }
    return sqrt(total);
}

bool tstop_plan_clip(tstop_plan *plan, double limit) {
    double norm = tstop_plan_gradient_norm(plan);
    /* Gradients that are not finite stay as they are, so that the trace finds only the bad ones. */
    double scale = isfinite(norm) ? tstop_clip_scale(norm, limit) : 1, clip = scale < 1 ? scale : 0;
    bool has_changed = false;
    for (size_t i = 0; i < plan->update_count; i++) {
        has_changed |= plan->updates[i]->operation.call.clip != clip;
        plan->updates[i]->operation.call.clip = clip;
    }
    return has_changed;
}

tstop_status tstop_plan_redo_updates(tstop_plan *plan, tstop_pool *pool, tstop_error *err) {
    for (size_t i = 0; i < plan->update_count; i++)
        if (plan->updates[i]->role == TSTOP_ROLE_LEADER)
            TSTOP_TRY(tstop_operations_run(&(tstop_operation *){&plan->updates[i]->operation}, 1, pool, err));
    return TSTOP_OK;
}
