/* Making a plan: the real shape of each tensor, and the role of each node. */
#include "engine/exec/plan.h"

#include <math.h>
#include <stdlib.h>

#include "base/checked.h"

tstop_plan_tensor *tstop_plan_find(const tstop_plan *plan, tstop_value value) {
    const tstop_plan_node *producer = plan->by_id[value.node->id];
    return producer && value.node->output_count > 0 ? &producer->outputs[value.output] : NULL;
}

static tstop_status find_types(tstop_plan *plan, tstop_plan_node *planned, const tstop_plan_request *request,
                               tstop_error *err) {
    const tstop_node *node = planned->node;
    tstop_tensor *outputs = planned->operation.outputs;
    if (node->kind == TSTOP_NODE_PLACEHOLDER) {
        if (!request->feeds[node->id]) {
            tstop_error_set(
                err, TSTOP_INVALID, "is not fed, and the run needs it. Feed it a %s tensor of shape %s",
                tstop_dtype_name(node->outputs[0].dtype), tstop_shape_format(&node->outputs[0].shape).text);
            return tstop_node_blame(node, err);
        }
        outputs[0].type = request->feeds[node->id]->type;
        plan->placeholders[plan->placeholder_count++] = planned;
    } else if (node->kind == TSTOP_NODE_CONSTANT) {
        outputs[0] = *tstop_constant_tensor(node);
    } else if (planned->held) {
        outputs[0] = planned->held->tensor;
    } else if (node->kind != TSTOP_NODE_TRAIN) {
        planned->role = TSTOP_ROLE_LEADER;
        return tstop_operation_prepare(&planned->operation, &plan->arena, err);
    }
    return TSTOP_OK;
}

static tstop_status add_node(tstop_plan *plan, size_t position, tstop_state *state, tstop_error *err) {
    const tstop_node *node = plan->order[position];
    tstop_plan_node *planned = plan->by_id[node->id] = &plan->nodes[position];
    planned->node = node;
    planned->held = tstop_node_is_stateful(node) ? &state->by_node[node->id] : NULL;
    planned->inputs = tstop_arena_new(&plan->arena, tstop_plan_tensor *, node->input_count);
    planned->outputs = tstop_arena_new(&plan->arena, tstop_plan_tensor, node->output_count);
    if (!planned->inputs || !planned->outputs) return tstop_fail_no_memory(err);
    tstop_operation *operation = &planned->operation;
    TSTOP_TRY(tstop_operation_init(operation, node, &plan->arena, err));
    for (size_t i = 0; i < node->input_count; i++) {
        tstop_value input = node->inputs[i];
        planned->inputs[i] = &plan->by_id[input.node->id]->outputs[input.output];
        planned->inputs[i]->is_read = true;
        operation->inputs[i].type = planned->inputs[i]->tensor->type;
    }
    for (size_t i = 0; i < node->output_count; i++)
        planned->outputs[i] = (tstop_plan_tensor){.producer = planned,
                                                  .tensor = &operation->outputs[i],
                                                  .gauge = &operation->gauges[i],
                                                  .storage = &planned->outputs[i],
                                                  .bound = NAN};
    return TSTOP_OK;
}

static void mark_fetched(tstop_plan *plan, tstop_value value) {
    tstop_plan_tensor *tensor = tstop_plan_find(plan, value);
    if (tensor) tensor->is_fetched = true;
}

static tstop_status list_updates(tstop_plan *plan, const tstop_node *train_op, tstop_error *err) {
    plan->updates = tstop_arena_new(&plan->arena, tstop_plan_node *, train_op->control_count);
    plan->pending = tstop_arena_new(&plan->arena, tstop_operation *, train_op->control_count);
    if (!plan->updates || !plan->pending) return tstop_fail_no_memory(err);
    size_t widest = 0;
    for (size_t i = 0; i < train_op->control_count; i++) {
        const tstop_node *node = train_op->controls[i];
        tstop_plan_node *update = plan->updates[plan->update_count++] = plan->by_id[node->id];
        for (size_t j = 0; j < node->output_count; j++) update->inputs[j]->producer->is_updated = true;
        widest = tstop_size_max(widest, node->input_count + node->output_count);
    }
    mark_fetched(plan, train_op->loss);
    plan->bounds = tstop_arena_new(&plan->arena, double, widest);
    return plan->bounds ? TSTOP_OK : tstop_fail_no_memory(err);
}

static bool can_be_view(const tstop_plan *plan, const tstop_plan_node *planned) {
    const tstop_op *op = planned->node->op;
    if (!op->may_be_view || plan->request.is_observed) return op->is_view;
    return tstop_tensor_count(planned->inputs[0]->tensor) == tstop_tensor_count(planned->outputs[0].tensor);
}

/* A view is copied only if someone may look at it after the bytes that it shows have changed or gone. */
static void alias_if_safe(const tstop_plan *plan, tstop_plan_node *view) {
    tstop_plan_tensor *storage = view->inputs[0]->storage, *output = &view->outputs[0];
    if (storage->producer->is_updated && (output->is_fetched || plan->request.is_observed)) return;
    if (storage->producer->node->kind == TSTOP_NODE_PLACEHOLDER && output->is_fetched) return;
    view->role = TSTOP_ROLE_ALIAS;
    output->storage = storage;
}

/* An update can wait for the commit if nothing looks at its outputs, and no other changes its inputs. */
static bool can_defer(const tstop_plan_node *update) {
    const tstop_node *node = update->node;
    for (size_t i = 0; i < node->output_count; i++)
        if (update->outputs[i].is_fetched || update->outputs[i].is_read) return false;
    for (size_t i = node->output_count; i < node->input_count; i++)
        if (update->inputs[i]->storage->producer->is_updated) return false;
    return true;
}

/* A layer's weight gradient is often several times larger than the two factors that it is the product of. */
static bool is_worth_deriving(const tstop_plan_tensor *storage) {
    const tstop_plan_node *producer = storage->producer;
    const tstop_node *node = producer->node;
    if (!node->op->bound || node->output_count != 1 || node->input_count > TSTOP_MAX_DERIVING_INPUTS)
        return false;
    size_t input_elements = 0;
    for (size_t i = 0; i < node->input_count; i++)
        input_elements += tstop_tensor_count(producer->inputs[i]->tensor);
    return input_elements < tstop_tensor_count(storage->tensor) / 2;
}

static void keep_for_update(tstop_plan_tensor *storage) {
    storage->is_pinned = true;
    storage->is_derived = is_worth_deriving(storage);
    if (!storage->is_derived) {
        storage->is_checked = true;
        return;
    }
    for (size_t i = 0; i < storage->producer->node->input_count; i++)
        storage->producer->inputs[i]->storage->is_checked = true;
}

static void place_update(const tstop_plan *plan, tstop_plan_node *update) {
    const tstop_node *node = update->node;
    if (plan->request.is_lean) return;
    if (plan->request.is_observed || !can_defer(update)) {
        for (size_t i = 0; i < node->output_count; i++) update->outputs[i].is_pinned = true;
        /* Hooks read its gradient and its rate. */
        for (size_t i = node->output_count; i < node->input_count; i++)
            update->inputs[i]->storage->is_pinned = true;
        return;
    }
    update->role = TSTOP_ROLE_DEFERRED;
    for (size_t i = node->output_count; i < node->input_count; i++)
        keep_for_update(update->inputs[i]->storage);
}

/* An element-wise node can follow the last leader that it waits for, if from that leader's work it reads only
 * the elements of the tile at hand. NULL if it must lead. */
static tstop_plan_node *choose_leader(const tstop_plan_node *planned) {
    if (!planned->operation.map) return NULL;
    size_t input_count = tstop_node_data_inputs(planned->node);
    tstop_plan_node *leader = NULL;
    for (size_t i = 0; i < input_count; i++) {
        tstop_plan_node *candidate = planned->inputs[i]->storage->producer->leader;
        if (candidate && (!leader || candidate > leader)) leader = candidate;
    }
    if (!leader || (planned->operation.is_parallel && !leader->operation.is_parallel)) return NULL;
    for (size_t i = 0; i < input_count; i++) {
        const tstop_plan_tensor *storage = planned->inputs[i]->storage;
        bool is_aligned =
            storage == &storage->producer->outputs[0] &&
            tstop_tensor_count(storage->tensor) == tstop_tensor_count(planned->outputs[0].tensor);
        if (storage->producer->leader == leader && !is_aligned) return NULL;
    }
    return leader;
}

static void lead_or_follow(const tstop_plan *plan, tstop_plan_node *planned) {
    tstop_plan_node *leader =
        plan->request.is_observed || plan->request.is_lean ? NULL : choose_leader(planned);
    if (leader) {
        planned->role = TSTOP_ROLE_FOLLOWER;
        leader->last->follower = planned;
        leader->last->operation.follower = &planned->operation;
    }
    planned->leader = leader ? leader : planned;
    planned->leader->last = planned;
}

static void assign_roles(tstop_plan *plan) {
    for (tstop_plan_node *planned = plan->nodes; planned < plan->nodes + plan->count; planned++) {
        if (can_be_view(plan, planned)) alias_if_safe(plan, planned);
        for (size_t i = 0; i < planned->node->output_count; i++)
            if (planned->outputs[i].is_fetched || plan->request.is_observed)
                planned->outputs[i].storage->is_pinned = true;
    }
    for (size_t i = 0; i < plan->update_count; i++) place_update(plan, plan->updates[i]);
    for (size_t i = 0; i < plan->count; i++)
        if (plan->nodes[i].role == TSTOP_ROLE_LEADER) lead_or_follow(plan, &plan->nodes[i]);
}

static tstop_status build(tstop_plan *plan, tstop_state *state, const tstop_plan_request *request,
                          const tstop_plan *peer, tstop_error *err) {
    plan->seed = tstop_graph_seed(state->graph);
    plan->request = *request;
    plan->request.feeds = NULL;
    plan->request.fetches =
        tstop_arena_copy(&plan->arena, request->fetches, request->fetch_count, sizeof(tstop_value));
    if (!plan->request.fetches) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_plan_order(plan, state, err));

    plan->nodes = tstop_arena_new(&plan->arena, tstop_plan_node, plan->count);
    plan->by_id = tstop_arena_new(&plan->arena, tstop_plan_node *, state->node_count);
    plan->placeholders = tstop_arena_new(&plan->arena, tstop_plan_node *, plan->count);
    if (!plan->nodes || !plan->by_id || !plan->placeholders) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < plan->count; i++) {
        TSTOP_TRY(add_node(plan, i, state, err));
        TSTOP_TRY(find_types(plan, &plan->nodes[i], request, err));
    }
    for (size_t i = 0; i < request->fetch_count; i++) mark_fetched(plan, request->fetches[i]);
    if (request->train_op) TSTOP_TRY(list_updates(plan, request->train_op, err));
    assign_roles(plan);
    return tstop_plan_assign_buffers(plan, peer, err);
}

tstop_status tstop_plan_new(tstop_state *state, const tstop_plan_request *request, const tstop_plan *peer,
                            tstop_plan **out, tstop_error *err) {
    tstop_plan *plan = calloc(1, sizeof *plan);
    tstop_status status = plan ? build(plan, state, request, peer, err) : tstop_fail_no_memory(err);
    if (status != TSTOP_OK) tstop_plan_free(plan);
    *out = status == TSTOP_OK ? plan : NULL;
    return status;
}

void tstop_plan_free(tstop_plan *plan) {
    if (!plan) return;
    tstop_plan_release_buffers(plan);
    tstop_arena_release(&plan->arena);
    free(plan);
}
