/* Gives variables their first values. One eager pass in the graph's order serves them all, and lets one start
 * from another. Each tensor on the way is released after its last use. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/exec/eager.h"
#include "engine/exec/operation.h"
#include "engine/exec/state.h"
#include "engine/random.h"

typedef struct {
    const tstop_node *needed_for; /* a variable, or NULL if none needs this node */
    const tstop_node *last_reader;
    tstop_tensor *outputs; /* of a computed node */
} node_record;

typedef struct {
    tstop_state *state;
    tstop_pool *pool;
    node_record *records;
    tstop_arena arena;
    bool defers_draws;
} first_pass;

static const tstop_value *dependencies(const tstop_node *node, size_t *count) {
    *count = node->initial.node ? 1 : node->input_count;
    return node->initial.node ? &node->initial : node->inputs;
}

/* Only a plain draw that no other first value depends on can wait, and still give the same numbers. */
static bool can_wait(const first_pass *pass, const tstop_node *node) {
    const tstop_node *draw = node->initial.node;
    return pass->defers_draws && node->kind == TSTOP_NODE_VARIABLE && !pass->records[node->id].last_reader &&
           draw && draw->op->is_random && draw->input_count == 0;
}

static tstop_status mark_needed(first_pass *pass, tstop_error *err) {
    for (size_t id = pass->state->node_count; id-- > 0;) {
        const tstop_node *node = tstop_graph_node(pass->state->graph, id);
        if (tstop_node_is_stateful(node)) pass->records[id].needed_for = node;
        const tstop_node *variable = pass->records[id].needed_for;
        pass->state->by_node[id].awaits_draw = can_wait(pass, node);
        if (!variable || pass->state->by_node[id].awaits_draw) continue;
        if (node->kind == TSTOP_NODE_PLACEHOLDER) {
            tstop_error_set(
                err, TSTOP_INVALID,
                "cannot start from the placeholder %s, which only a run can feed. Start it from a "
                "constant or from random numbers",
                node->name);
            return tstop_node_blame(variable, err);
        }
        size_t count;
        const tstop_value *inputs = dependencies(node, &count);
        for (size_t i = 0; i < count; i++) {
            node_record *input = &pass->records[inputs[i].node->id];
            if (!input->last_reader) *input = (node_record){.needed_for = variable, .last_reader = node};
        }
    }
    return TSTOP_OK;
}

static const tstop_tensor *tensor_of(const first_pass *pass, tstop_value value) {
    if (tstop_node_is_stateful(value.node)) return &pass->state->by_node[value.node->id].tensor;
    if (value.node->kind == TSTOP_NODE_CONSTANT) return tstop_constant_tensor(value.node);
    return &pass->records[value.node->id].outputs[value.output];
}

static tstop_status start_variable(first_pass *pass, const tstop_node *node, tstop_error *err) {
    tstop_held *held = &pass->state->by_node[node->id];
    if (tstop_context(err, tstop_tensor_alloc(&node->outputs[0], &held->tensor, err), "cannot be made"))
        return tstop_node_blame(node, err);
    held->bound = NAN;
    if (held->awaits_draw) return TSTOP_OK;
    if (node->initial.node)
        memcpy(held->tensor.data, tensor_of(pass, node->initial)->data, tstop_tensor_bytes(&held->tensor));
    else
        memset(held->tensor.data, 0, tstop_tensor_bytes(&held->tensor));
    return TSTOP_OK;
}

static uint64_t first_key(const tstop_state *state, const tstop_node *node) {
    return tstop_random_key(tstop_graph_seed(state->graph), 0, node->name);
}

static tstop_status compute(first_pass *pass, const tstop_node *node, tstop_error *err) {
    tstop_tensor *inputs = tstop_arena_new(&pass->arena, tstop_tensor, node->input_count);
    tstop_tensor *outputs = tstop_arena_new(&pass->arena, tstop_tensor, node->output_count);
    if (!inputs || !outputs) return tstop_fail_no_memory(err);
    pass->records[node->id].outputs = outputs;
    for (size_t i = 0; i < node->input_count; i++) inputs[i] = *tensor_of(pass, node->inputs[i]);
    return tstop_eager_run(node, inputs, first_key(pass->state, node), pass->pool, outputs, err);
}

static void release_outputs(first_pass *pass, const tstop_node *node) {
    tstop_tensor *outputs = pass->records[node->id].outputs;
    for (size_t i = 0; outputs && i < node->output_count; i++) tstop_tensor_release(&outputs[i]);
}

static tstop_status compute_needed(first_pass *pass, tstop_error *err) {
    TSTOP_TRY(mark_needed(pass, err));
    for (size_t id = 0; id < pass->state->node_count; id++) {
        const tstop_node *node = tstop_graph_node(pass->state->graph, id);
        if (!pass->records[id].needed_for || node->kind == TSTOP_NODE_CONSTANT) continue;
        TSTOP_TRY(tstop_node_is_stateful(node) ? start_variable(pass, node, err) : compute(pass, node, err));
        size_t count;
        const tstop_value *inputs = dependencies(node, &count);
        for (size_t i = 0; i < count; i++)
            if (pass->records[inputs[i].node->id].last_reader == node) release_outputs(pass, inputs[i].node);
    }
    return TSTOP_OK;
}

tstop_status tstop_state_init(tstop_state *state, const tstop_graph *graph, tstop_pool *pool,
                              bool defers_draws, tstop_error *err) {
    size_t count = tstop_graph_node_count(graph);
    *state = (tstop_state){graph, count, calloc(count + 1, sizeof(tstop_held))};
    first_pass pass = {.state = state, .pool = pool, .defers_draws = defers_draws};
    pass.records = tstop_arena_new(&pass.arena, node_record, count);
    tstop_status status =
        state->by_node && pass.records ? compute_needed(&pass, err) : tstop_fail_no_memory(err);
    for (size_t id = 0; pass.records && id < count; id++) release_outputs(&pass, tstop_graph_node(graph, id));
    tstop_arena_release(&pass.arena);
    return status;
}

tstop_status tstop_state_draw_rest(tstop_state *state, tstop_pool *pool, tstop_error *err) {
    for (size_t id = 0; id < state->node_count; id++) {
        tstop_held *held = &state->by_node[id];
        if (!held->awaits_draw) continue;
        const tstop_node *draw = tstop_graph_node(state->graph, id)->initial.node;
        tstop_tensor drawn = {0};
        tstop_status status = tstop_eager_run(draw, NULL, first_key(state, draw), pool, &drawn, err);
        if (status == TSTOP_OK) memcpy(tstop_held_overwrite(held), drawn.data, tstop_tensor_bytes(&drawn));
        tstop_tensor_release(&drawn);
        TSTOP_TRY(status);
    }
    return TSTOP_OK;
}
