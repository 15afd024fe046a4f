/* A plan's memory. Walking the nodes in the order in which they run, each tensor takes a buffer of about its
 * size that is no longer needed, or a new one. A leader and its followers run at once, so they take all their
 * buffers before they give any back. */
#include <stdlib.h>

#include "engine/exec/plan.h"

enum { SIZE_CLASSES = 64 };

/* The last buffer to use it frees it. */
typedef struct {
    tstop_tensor memory;
    size_t users;
} block;

struct tstop_buffer {
    const tstop_plan_tensor *largest; /* of those that use it */
    bool holds_fetch;                 /* so no other plan may use its block */
    block *block;
    tstop_buffer *next, *next_free;
};

typedef struct {
    tstop_plan *plan;
    tstop_buffer *made;
    size_t made_count;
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
        *buffer = (tstop_buffer){.largest = tensor, .next = work->made};
        work->made = buffer;
        work->made_count++;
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

static size_t bytes_needed(const tstop_buffer *buffer) {
    return tstop_tensor_bytes(buffer->largest->tensor);
}

static int compare_larger_first(const void *a, const void *b) {
    size_t left = bytes_needed(*(tstop_buffer *const *)a), right = bytes_needed(*(tstop_buffer *const *)b);
    return (left < right) - (left > right);
}

static tstop_status list_buffers(const assignment *work, tstop_error *err) {
    tstop_plan *plan = work->plan;
    plan->buffers = tstop_arena_new(&plan->arena, tstop_buffer *, work->made_count);
    if (!plan->buffers) return tstop_fail_no_memory(err);
    for (tstop_buffer *buffer = work->made; buffer; buffer = buffer->next) {
        plan->buffers[plan->buffer_count++] = buffer;
        plan->bytes += bytes_needed(buffer);
    }
    qsort(plan->buffers, plan->buffer_count, sizeof(tstop_buffer *), compare_larger_first);
    for (size_t i = 0; i < plan->count; i++)
        for (size_t j = 0; j < plan->order[i]->output_count; j++) {
            const tstop_plan_tensor *output = &plan->nodes[i].outputs[j];
            if (output->is_fetched && output->storage->buffer) output->storage->buffer->holds_fetch = true;
        }
    return TSTOP_OK;
}

/* Each buffer in turn takes the largest of the peer's that is left, if that is large enough. */
static void share_blocks(const tstop_plan *plan, const tstop_plan *peer) {
    for (size_t own = 0, theirs = 0; own < plan->buffer_count && theirs < peer->buffer_count;) {
        tstop_buffer *buffer = plan->buffers[own], *offered = peer->buffers[theirs];
        if (offered->holds_fetch) {
            theirs++;
        } else if (buffer->holds_fetch ||
                   bytes_needed(buffer) > tstop_tensor_bytes(&offered->block->memory)) {
            own++;
        } else {
            buffer->block = offered->block;
            buffer->block->users++;
            own++, theirs++;
        }
    }
}

static tstop_status make_block(tstop_buffer *buffer, tstop_error *err) {
    buffer->block = malloc(sizeof *buffer->block);
    if (!buffer->block) return tstop_fail_no_memory(err);
    buffer->block->users = 1;
    if (tstop_tensor_alloc(&buffer->largest->tensor->type, &buffer->block->memory, err) == TSTOP_OK)
        return TSTOP_OK;
    tstop_error_prefix(err, "cannot be computed");
    return tstop_node_blame(buffer->largest->producer->node, err);
}

static tstop_status allocate(tstop_plan *plan, tstop_error *err) {
    for (size_t i = 0; i < plan->buffer_count; i++)
        if (!plan->buffers[i]->block) TSTOP_TRY(make_block(plan->buffers[i], err));
    for (size_t i = 0; i < plan->count; i++) {
        tstop_plan_tensor *outputs = plan->nodes[i].outputs;
        for (size_t j = 0; j < plan->order[i]->output_count; j++)
            if (outputs[j].buffer) outputs[j].tensor->data = outputs[j].buffer->block->memory.data;
    }
    return TSTOP_OK;
}

tstop_status tstop_plan_assign_buffers(tstop_plan *plan, const tstop_plan *peer, tstop_error *err) {
    assignment work = {.plan = plan};
    for (size_t i = 0; i < plan->count; i++)
        if (plan->nodes[i].role == TSTOP_ROLE_LEADER) find_last_readers(&plan->nodes[i]);
    for (size_t i = 0; i < plan->count; i++)
        if (plan->nodes[i].role == TSTOP_ROLE_LEADER) TSTOP_TRY(assign_group(&work, &plan->nodes[i], err));
    TSTOP_TRY(list_buffers(&work, err));
    if (peer) share_blocks(plan, peer);
    return allocate(plan, err);
}

void tstop_plan_release_buffers(tstop_plan *plan) {
    for (size_t i = 0; i < plan->buffer_count; i++) {
        block *used = plan->buffers[i]->block;
        if (!used || --used->users > 0) continue;
        tstop_tensor_release(&used->memory);
        free(used);
    }
    for (size_t i = 0; i < plan->update_count; i++)
        for (size_t j = 0; j < plan->updates[i]->node->output_count; j++)
            tstop_tensor_release(&plan->updates[i]->outputs[j].scratch);
}
