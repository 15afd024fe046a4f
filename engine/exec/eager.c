#include "engine/exec/eager.h"

#include "engine/exec/operation.h"

static tstop_status run_in(tstop_arena *arena, const tstop_call *call, tstop_pool *pool,
                           tstop_tensor *outputs, tstop_error *err) {
    const tstop_node *node = call->node;
    tstop_operation operation;
    TSTOP_TRY(tstop_operation_init(&operation, node, arena, err));
    operation.call.random_key = call->random_key;
    for (size_t i = 0; i < node->input_count; i++) operation.inputs[i] = call->inputs[i];
    TSTOP_TRY(tstop_operation_prepare(&operation, arena, err));
    for (size_t i = 0; i < node->op->outputs; i++) {
        if (tstop_tensor_alloc(&operation.outputs[i].type, &outputs[i], err) != TSTOP_OK) {
            tstop_error_prefix(err, "cannot be computed");
            return tstop_node_blame(node, err);
        }
        operation.outputs[i].data = outputs[i].data;
    }
    return tstop_operations_run(&(tstop_operation *){&operation}, 1, pool, err);
}

tstop_status tstop_eager_run(const tstop_node *node, const tstop_tensor *inputs, uint64_t random_key,
                             tstop_pool *pool, tstop_tensor *outputs, tstop_error *err) {
    for (size_t i = 0; i < node->op->outputs; i++) outputs[i] = (tstop_tensor){0};
    tstop_arena arena = {0};
    const tstop_call call = {.node = node, .inputs = inputs, .random_key = random_key};
    tstop_status status = run_in(&arena, &call, pool, outputs, err);
    tstop_arena_release(&arena);
    if (status != TSTOP_OK)
        for (size_t i = 0; i < node->op->outputs; i++) tstop_tensor_release(&outputs[i]);
    return status;
}
