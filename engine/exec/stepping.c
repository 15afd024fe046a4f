/* Steps through the observed plan. An injection points a tensor of the plan at memory of its own, and the
 * release points it back, so the plan can stay in the cache.
 *
 * A clock stamps each tensor when it changes and each node when it is brought up to date, so a node is stale
 * if one of its inputs has a later stamp. */
#include "engine/stepping.h"

#include <math.h>
#include <stdlib.h>

#include "engine/exec/run.h"

typedef struct {
    tstop_tensor injected;
    void *own_data; /* what the plan's tensor pointed at before the injection */
    bool has_summary;
    tstop_summary summary;
} tensor_record;

typedef struct {
    tensor_record *outputs;
    uint64_t refreshed_at, ran_at;
} node_record;

struct tstop_stepping {
    tstop_plan *plan;
    const tstop_node **steps;
    size_t count, position;
    node_record *records; /* by node id, for the whole graph */
    uint64_t clock;
    tstop_arena arena;
};

static tensor_record *record_of(const tstop_stepping *stepping, tstop_value value) {
    return &stepping->records[value.node->id].outputs[value.output];
}

static tstop_status list_steps(tstop_stepping *stepping, const tstop_state *state, tstop_error *err) {
    const tstop_plan *plan = stepping->plan;
    stepping->steps = tstop_arena_new(&stepping->arena, const tstop_node *, plan->count);
    stepping->records = tstop_arena_new(&stepping->arena, node_record, state->node_count);
    if (!stepping->steps || !stepping->records) return tstop_fail_no_memory(err);
    for (size_t id = 0; id < state->node_count; id++) {
        size_t outputs = tstop_graph_node(state->graph, id)->output_count;
        stepping->records[id].outputs = tstop_arena_new(&stepping->arena, tensor_record, outputs);
        if (!stepping->records[id].outputs) return tstop_fail_no_memory(err);
    }
    for (size_t i = 0; i < plan->count; i++)
        if (plan->nodes[i].role != TSTOP_ROLE_GIVEN) stepping->steps[stepping->count++] = plan->order[i];
    stepping->position = stepping->count;
    return TSTOP_OK;
}

static void free_stepping(tstop_stepping *stepping) {
    tstop_arena_release(&stepping->arena);
    free(stepping);
}

static void go_back(tstop_stepping *stepping, size_t position) {
    while (stepping->position > position)
        stepping->plan->by_id[stepping->steps[--stepping->position]->id]->is_ahead = true;
}

tstop_status tstop_stepping_open(tstop_run *run, tstop_error *err) {
    TSTOP_TRY(tstop_run_observe(run, err));
    if (!run->runner->stepping) {
        tstop_stepping *stepping = calloc(1, sizeof *stepping);
        if (!stepping) return tstop_fail_no_memory(err);
        stepping->plan = run->plan;
        if (list_steps(stepping, &run->runner->state, err) != TSTOP_OK) {
            free_stepping(stepping);
            return tstop_error_status(err);
        }
        run->runner->stepping = stepping;
    }
    /* Variables may have been assigned since the last opening. */
    for (size_t id = 0; id < run->runner->state.node_count; id++)
        if (tstop_node_is_stateful(tstop_graph_node(run->runner->state.graph, id)))
            run->runner->stepping->records[id].outputs[0].has_summary = false;
    go_back(run->runner->stepping, 0);
    return TSTOP_OK;
}

const tstop_node *const *tstop_stepping_steps(const tstop_run *run, size_t *count) {
    *count = run->runner->stepping->count;
    return run->runner->stepping->steps;
}

size_t tstop_stepping_position(const tstop_run *run) {
    return run->runner->stepping->position;
}

static void note_change(tstop_stepping *stepping, tstop_value value) {
    tstop_plan_tensor *tensor = tstop_plan_find(stepping->plan, value);
    tensor->changed_at = ++stepping->clock;
    tensor->bound = NAN;
    record_of(stepping, value)->has_summary = false;
}

/* An output that was injected is computed into the plan's own memory, where nobody looks. */
static tstop_status run_kernel(const tstop_stepping *stepping, tstop_plan_node *planned, tstop_pool *pool,
                               tstop_error *err) {
    tstop_operation *operation = &planned->operation;
    const tensor_record *records = stepping->records[planned->node->id].outputs;
    for (size_t i = 0; i < planned->node->input_count; i++)
        operation->inputs[i].data = planned->inputs[i]->tensor->data;
    if (planned->role == TSTOP_ROLE_ALIAS) {
        operation->outputs[0].data = operation->inputs[0].data;
        return TSTOP_OK;
    }
    for (size_t i = 0; i < planned->node->output_count; i++)
        if (planned->outputs[i].is_injected) operation->outputs[i].data = records[i].own_data;
    tstop_status status = tstop_operations_run(&operation, 1, pool, err);
    for (size_t i = 0; i < planned->node->output_count; i++)
        if (planned->outputs[i].is_injected) operation->outputs[i].data = records[i].injected.data;
    return status;
}

static tstop_status compute(const tstop_run *run, const tstop_node *node, tstop_error *err) {
    tstop_stepping *stepping = run->runner->stepping;
    tstop_plan_node *planned = stepping->plan->by_id[node->id];
    node_record *record = &stepping->records[node->id];
    bool is_needed = false;
    for (size_t i = 0; i < node->output_count; i++) {
        if (planned->outputs[i].is_injected) continue;
        note_change(stepping, (tstop_value){node, (int)i});
        is_needed = true;
    }
    if (is_needed) {
        TSTOP_TRY(run_kernel(stepping, planned, run->runner->pool, err));
        record->ran_at = stepping->clock;
    }
    record->refreshed_at = ++stepping->clock;
    planned->is_ahead = false;
    return TSTOP_OK;
}

tstop_status tstop_stepping_go(tstop_run *run, size_t position, tstop_error *err) {
    tstop_stepping *stepping = run->runner->stepping;
    if (position > stepping->count)
        return tstop_fail(err, TSTOP_RANGE, "there is no position %zu: the run has %zu steps", position,
                          stepping->count);
    go_back(stepping, position);
    for (; stepping->position < position; stepping->position++)
        TSTOP_TRY(compute(run, stepping->steps[stepping->position], err));
    return TSTOP_OK;
}

static bool is_stale(const tstop_stepping *stepping, const tstop_node *node) {
    const tstop_plan_node *planned = stepping->plan->by_id[node->id];
    uint64_t refreshed_at = stepping->records[node->id].refreshed_at;
    for (size_t i = 0; i < tstop_node_data_inputs(node); i++)
        if (planned->inputs[i]->changed_at > refreshed_at) return true;
    for (size_t i = 0; i < node->output_count; i++)
        if (!planned->outputs[i].is_injected && planned->outputs[i].changed_at > refreshed_at) return true;
    return false;
}

tstop_status tstop_stepping_refresh(tstop_run *run, tstop_error *err) {
    tstop_stepping *stepping = run->runner->stepping;
    for (size_t i = 0; i < stepping->position; i++) {
        if (!is_stale(stepping, stepping->steps[i]) || compute(run, stepping->steps[i], err) == TSTOP_OK)
            continue;
        go_back(stepping, i);
        return tstop_error_status(err);
    }
    return TSTOP_OK;
}

tstop_status tstop_stepping_finish(tstop_run *run, tstop_error *err) {
    if (!run->runner->stepping) return TSTOP_OK;
    TSTOP_TRY(tstop_stepping_refresh(run, err));
    TSTOP_TRY(tstop_stepping_go(run, run->runner->stepping->count, err));
    /* An injection may have changed the gradients' norm. */
    if (run->runner->clip_norm > 0 && tstop_plan_clip(run->plan, run->runner->clip_norm))
        for (size_t i = 0; i < run->plan->update_count; i++)
            TSTOP_TRY(compute(run, run->plan->updates[i]->node, err));
    return TSTOP_OK;
}

static tstop_plan_tensor *find(const tstop_run *run, tstop_value value) {
    return tstop_runner_knows(run->runner, value) ? tstop_plan_find(run->plan, value) : NULL;
}

const tstop_type *tstop_stepping_type(const tstop_run *run, tstop_value value) {
    const tstop_plan_tensor *planned = find(run, value);
    return planned ? &planned->tensor->type : NULL;
}

static void withdraw(tstop_stepping *stepping, tstop_value value) {
    tstop_plan_tensor *planned = tstop_plan_find(stepping->plan, value);
    if (!planned->is_injected) return;
    tensor_record *record = record_of(stepping, value);
    planned->tensor->data = record->own_data;
    planned->is_injected = false;
    tstop_tensor_release(&record->injected);
    note_change(stepping, value);
}

void tstop_stepping_withdraw(tstop_run *run, tstop_value value) {
    if (find(run, value)) withdraw(run->runner->stepping, value);
}

static tstop_status check_injection(const tstop_run *run, tstop_value value, const tstop_type *given,
                                    tstop_error *err) {
    const tstop_type *type = tstop_stepping_type(run, value);
    if (!type) return tstop_fail(err, TSTOP_NOT_FOUND, "cannot inject a tensor that the run does not use");
    if (type->dtype == given->dtype && tstop_shape_equal(&type->shape, &given->shape)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "%s is %s %s, so it cannot take %s %s", tstop_value_name(value),
                      tstop_dtype_name(type->dtype), tstop_shape_format(&type->shape).text,
                      tstop_dtype_name(given->dtype), tstop_shape_format(&given->shape).text);
}

tstop_status tstop_stepping_inject(tstop_run *run, tstop_value value, tstop_tensor *tensor,
                                   tstop_error *err) {
    if (check_injection(run, value, &tensor->type, err) != TSTOP_OK) {
        tstop_tensor_release(tensor);
        return tstop_error_status(err);
    }
    tstop_stepping *stepping = run->runner->stepping;
    withdraw(stepping, value);
    tstop_plan_tensor *planned = tstop_plan_find(stepping->plan, value);
    *record_of(stepping, value) = (tensor_record){.injected = *tensor, .own_data = planned->tensor->data};
    planned->tensor->data = tensor->data;
    planned->is_injected = true;
    *tensor = (tstop_tensor){0};
    note_change(stepping, value);
    return TSTOP_OK;
}

uint64_t tstop_stepping_clock(const tstop_run *run) {
    return run->runner->stepping->clock;
}

bool tstop_stepping_ran_since(const tstop_run *run, const tstop_node *node, uint64_t clock) {
    return run->runner->stepping->records[node->id].ran_at > clock;
}

bool tstop_run_is_injected(const tstop_run *run, tstop_value value) {
    const tstop_plan_tensor *planned = find(run, value);
    return planned && planned->is_injected;
}

tstop_summary tstop_run_summary(const tstop_run *run, tstop_value value) {
    const tstop_stepping *stepping = run->runner->stepping;
    if (!stepping || run->stage != TSTOP_RUN_BEFORE_COMMIT)
        return tstop_summarize(tstop_run_tensor(run, value));
    tensor_record *record = record_of(stepping, value);
    if (!record->has_summary) record->summary = tstop_summarize(tstop_run_tensor(run, value));
    record->has_summary = true;
    return record->summary;
}

void tstop_stepping_release(tstop_runner *runner) {
    tstop_stepping *stepping = runner->stepping;
    if (!stepping) return;
    for (size_t i = 0; i < stepping->plan->count; i++) {
        const tstop_node *node = stepping->plan->order[i];
        for (size_t j = 0; j < node->output_count; j++) withdraw(stepping, (tstop_value){node, (int)j});
    }
    free_stepping(stepping);
    runner->stepping = NULL;
}
