/* A plan's memory. Walking the nodes in the order in which they run, each tensor takes a buffer of about its
 * size that is no longer needed, or a new one. A leader and its followers run at once, so they take all their
 * buffers before they give any back. */
#include "engine/exec/plan.h"

enum { SIZE_CLASSES = 64 };

struct tstop_buffer {
    const tstop_plan_tensor *largest; /* of those that use it */
    tstop_tensor memory;
    tstop_buffer *next, *next_free;
};

typedef struct {
    tstop_plan *plan;
    /* Class n is for sizes up to 2^n. The last to be given back comes first, as it is likeliest in cache. */
    tstop_buffer *free[SIZE_CLASSES];
} assignment;

static tstop_buffer **free_list(assignment *work, const tstop_plan_tensor *tensor) {
    size_t bytes = tstop_tensor_bytes(tensor->tensor), size_class = 0;
    while (((size_t)1 << size_class) < bytes) size_class++;
    return &work->free[size_class];
}

static bool is_last_use(const tstop_plan_tensor *storage, const tstop_plan_node *reader) {
    return storage->holds_buffer && !storage->is_pinned && storage->last_reader == reader;
}

/* An element-wise node can write over an input that it is the last to read. A follower can only if the input
 * is made on the same tiles: its leader may yet read any part of an older one. */
static tstop_buffer *take_from_input(const tstop_plan_node *planned) {
    const tstop_tensor *output = planned->outputs[0].tensor;
    for (size_t i = 0; planned->operation.map && i < tstop_node_data_inputs(planned->node); i++) {
        tstop_plan_tensor *storage = planned->inputs[i]->storage;
        if (is_last_use(storage, planned) &&
            tstop_tensor_count(storage->tensor) == tstop_tensor_count(output) &&
            tstop_tensor_bytes(storage->tensor) == tstop_tensor_bytes(output) &&
            (planned->leader == planned || storage->producer->leader == planned->leader)) {
            storage->holds_buffer = false;
            return storage->buffer;
        }
    }
    return NULL;
}

static tstop_buffer *take_unused(assignment *work, const tstop_plan_tensor *tensor) {
    tstop_buffer **list = free_list(work, tensor), *buffer = *list;
    if (buffer) {
        *list = buffer->next_free;
        if (tstop_tensor_bytes(tensor->tensor) > tstop_tensor_bytes(buffer->largest->tensor))
            buffer->largest = tensor;
    } else if ((buffer = tstop_arena_new(&work->plan->arena, tstop_buffer, 1))) {
        *buffer = (tstop_buffer){.largest = tensor, .next = work->plan->buffers};
        work->plan->buffers = buffer;
    }
    return buffer;
}

static void give_back_if_done(assignment *work, tstop_plan_tensor *storage, const tstop_plan_node *reader) {
    if (!is_last_use(storage, reader)) return;
    tstop_buffer **list = free_list(work, storage);
    storage->holds_buffer = false;
    storage->buffer->next_free = *list;
    *list = storage->buffer;
}

static tstop_status assign_group(assignment *work, const tstop_plan_node *leader, tstop_error *err) {
    for (const tstop_plan_node *member = leader; member; member = member->follower) {
        for (size_t i = 0; i < member->node->output_count; i++) {
            tstop_plan_tensor *output = &member->outputs[i];
            output->buffer = take_from_input(member);
            if (!output->buffer) output->buffer = take_unused(work, output);
            if (!output->buffer) return tstop_fail_no_memory(err);
            output->holds_buffer = true;
        }
    }
    for (const tstop_plan_node *member = leader; member; member = member->follower) {
        for (size_t i = 0; i < tstop_node_data_inputs(member->node); i++)
            give_back_if_done(work, member->inputs[i]->storage, member);
        for (size_t i = 0; i < member->node->output_count; i++)
            give_back_if_done(work, &member->outputs[i], NULL);
    }
    return TSTOP_OK;
}

static void find_last_readers(const tstop_plan_node *leader) {
    for (const tstop_plan_node *member = leader; member; member = member->follower)
        for (size_t i = 0; i < tstop_node_data_inputs(member->node); i++)
            member->inputs[i]->storage->last_reader = member;
}

static tstop_status allocate(tstop_plan *plan, tstop_error *err) {
    for (tstop_buffer *buffer = plan->buffers; buffer; buffer = buffer->next) {
        if (tstop_tensor_alloc(&buffer->largest->tensor->type, &buffer->memory, err) == TSTOP_OK) continue;
        tstop_error_prefix(err, "cannot be computed");
        return tstop_node_blame(buffer->largest->producer->node, err);
    }
    for (size_t i = 0; i < plan->count; i++) {
        tstop_plan_tensor *outputs = plan->nodes[i].outputs;
        for (size_t j = 0; j < plan->order[i]->output_count; j++)
            if (outputs[j].buffer) outputs[j].tensor->data = outputs[j].buffer->memory.data;
    }
    return TSTOP_OK;
}

tstop_status tstop_plan_assign_buffers(tstop_plan *plan, tstop_error *err) {
    assignment work = {.plan = plan};
    for (size_t i = 0; i < plan->count; i++)
        if (plan->nodes[i].role == TSTOP_ROLE_LEADER) find_last_readers(&plan->nodes[i]);
    for (size_t i = 0; i < plan->count; i++)
        if (plan->nodes[i].role == TSTOP_ROLE_LEADER) TSTOP_TRY(assign_group(&work, &plan->nodes[i], err));
    return allocate(plan, err);
}

void tstop_plan_release_buffers(tstop_plan *plan) {
    for (tstop_buffer *buffer = plan->buffers; buffer; buffer = buffer->next)
        tstop_tensor_release(&buffer->memory);
    for (size_t i = 0; i < plan->update_count; i++)
        for (size_t j = 0; j < plan->updates[i]->node->output_count; j++)
            tstop_tensor_release(&plan->updates[i]->outputs[j].scratch);
}
