#include "engine/tuning.h"

#include <string.h>

#include "base/nearest.h"
#include "engine/exec/run.h"
#include "engine/op.h"
#include "engine/stepping.h"

static bool is_hyperparameter(const tstop_node *node) {
    return node->kind == TSTOP_NODE_HYPERPARAMETER;
}

static bool is_called(const tstop_node *node, const char *name) {
    size_t length = strlen(node->name);
    return strncmp(node->name, name, length) == 0 && (!name[length] || strcmp(name + length, ":0") == 0);
}

static const tstop_node *find(const tstop_runner *runner, const char *name,
                              bool (*counts)(const tstop_node *), tstop_nearest *nearest) {
    for (size_t id = 0; id < runner->state.node_count; id++) {
        const tstop_node *node = tstop_graph_node(runner->state.graph, id);
        if (counts(node) && is_called(node, name)) return node;
    }
    for (size_t id = 0; id < runner->state.node_count; id++) {
        const tstop_node *node = tstop_graph_node(runner->state.graph, id);
        if (counts(node)) tstop_nearest_offer(nearest, node->name);
    }
    return NULL;
}

tstop_status tstop_runner_find_hyperparameter(const tstop_runner *runner, const char *name,
                                              const tstop_node **out, tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    *out = find(runner, name, is_hyperparameter, &nearest);
    if (*out || strcmp(name, TSTOP_CLIP_NORM) == 0) return TSTOP_OK;
    tstop_nearest_offer(&nearest, TSTOP_CLIP_NORM);
    tstop_error_set(err, TSTOP_NOT_FOUND, "the model has no hyperparameter \"%.200s\"", name);
    if (!nearest.best) tstop_error_append(err, ". Type set to list them");
    return tstop_nearest_suggest(&nearest, err);
}

tstop_status tstop_runner_hyperparameter(const tstop_runner *runner, const char *name, double *out,
                                         tstop_error *err) {
    const tstop_node *node;
    TSTOP_TRY(tstop_runner_find_hyperparameter(runner, name, &node, err));
    *out = node ? tstop_tensor_get(&runner->state.by_node[node->id].tensor, 0) : runner->clip_norm;
    return TSTOP_OK;
}

static tstop_status set(tstop_runner *runner, const char *name, double number, bool lasts, tstop_error *err) {
    const tstop_node *node;
    TSTOP_TRY(tstop_runner_find_hyperparameter(runner, name, &node, err));
    if (!node) {
        runner->clip_norm = number;
        return TSTOP_OK;
    }
    tstop_held *held = &runner->state.by_node[node->id];
    tstop_held_overwrite(held);
    tstop_tensor_set(&held->tensor, 0, number);
    held->was_set |= lasts;
    return TSTOP_OK;
}

tstop_status tstop_runner_set_hyperparameter(tstop_runner *runner, const char *name, double number,
                                             tstop_error *err) {
    return set(runner, name, number, true, err);
}

tstop_status tstop_runner_try_hyperparameter(tstop_runner *runner, const char *name, double number,
                                             tstop_error *err) {
    return set(runner, name, number, false, err);
}

tstop_status tstop_runner_find_variable(const tstop_runner *runner, const char *name, tstop_value *out,
                                        tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    *out = (tstop_value){find(runner, name, tstop_node_is_saved, &nearest), 0};
    if (out->node) return TSTOP_OK;
    tstop_error_set(err, TSTOP_NOT_FOUND, "the model has no variable \"%.200s\"", name);
    return tstop_nearest_suggest(&nearest, err);
}

tstop_status tstop_runner_assign(tstop_runner *runner, const char *name, const tstop_tensor *value,
                                 tstop_error *err) {
    tstop_value variable;
    TSTOP_TRY(tstop_runner_find_variable(runner, name, &variable, err));
    tstop_held *held = &runner->state.by_node[variable.node->id];
    const tstop_type *type = &held->tensor.type, *given = &value->type;
    if (type->dtype != given->dtype || !tstop_shape_equal(&type->shape, &given->shape))
        return tstop_fail(err, TSTOP_INVALID, "%s is %s %s, so it cannot take %s %s", variable.node->name,
                          tstop_dtype_name(type->dtype), tstop_shape_format(&type->shape).text,
                          tstop_dtype_name(given->dtype), tstop_shape_format(&given->shape).text);
    size_t bytes = tstop_tensor_bytes(value);
    if (bytes > 0) memmove(tstop_held_overwrite(held), value->data, bytes);
    return TSTOP_OK;
}

bool tstop_run_has_injections(const tstop_run *run) {
    for (size_t i = 0; run->runner->stepping && i < run->plan->count; i++)
        for (size_t j = 0; j < run->plan->order[i]->output_count; j++)
            if (run->plan->nodes[i].outputs[j].is_injected) return true;
    return false;
}

tstop_status tstop_run_recompute(tstop_run *run, tstop_error *err) {
    if (tstop_run_has_injections(run)) {
        TSTOP_TRY(tstop_stepping_open(run, err));
        return tstop_stepping_finish(run, err);
    }
    tstop_stepping_release(run->runner); /* It knows the values of the last compute. */
    return tstop_run_compute(run, run->kind, err);
}

const tstop_tensor *tstop_run_replace_feed(tstop_run *run, tstop_value placeholder,
                                           const tstop_tensor *tensor) {
    const tstop_tensor *replaced = run->runner->feeds[placeholder.node->id];
    run->runner->feeds[placeholder.node->id] = tensor;
    return replaced;
}

double tstop_run_measure_gradients(const tstop_run *run) {
    return tstop_plan_gradient_norm(run->plan);
}

tstop_value tstop_update_gradient(const tstop_node *node) {
    return node->op->applies_gradient ? node->inputs[node->op->outputs] : (tstop_value){0};
}

const tstop_node *tstop_graph_learning_rate(const tstop_graph *g) {
    for (size_t id = 0; id < tstop_graph_node_count(g); id++) {
        const tstop_node *update = tstop_graph_node(g, id);
        if (!update->op->applies_gradient) continue;
        const tstop_node *rate = update->inputs[update->op->outputs + 1].node;
        while (strcmp(rate->op->name, "Schedule") == 0) rate = rate->inputs[0].node;
        if (!is_hyperparameter(rate)) rate = tstop_graph_node_named(g, "learning_rate");
        return rate && is_hyperparameter(rate) ? rate : NULL;
    }
    return NULL;
}
