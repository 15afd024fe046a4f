#include "engine/graph/minimize.h"

#include "base/nearest.h"
#include "engine/ops/support.h"
#include "engine/pattern.h"

bool tstop_minimizer_require_scalar(const tstop_minimizer *m, tstop_value value, const char *what,
                                    const char *remedy) {
    if (!tstop_graph_require_tensor(m->g, m->source, value, what)) return false;
    const tstop_type *type = tstop_value_type(value);
    if (tstop_dtype_is_float(type->dtype) && type->shape.rank == 0) return true;
    tstop_graph_fail(m->g, m->source, TSTOP_INVALID, "%s must be a float scalar, but %s is %s %s. %s", what,
                     tstop_value_name(value), tstop_dtype_name(type->dtype),
                     tstop_shape_format(&type->shape).text, remedy);
    return false;
}

static tstop_status fail_unmatched(const tstop_graph *g, const char *text, tstop_error *err) {
    tstop_nearest nearest = {.typed = text};
    const char *example = NULL;
    for (size_t id = 0; id < g->count; id++) {
        const tstop_node *node = g->entries[id].node;
        if (node->kind != TSTOP_NODE_VARIABLE) continue;
        tstop_nearest_offer(&nearest, node->name);
        if (!example) example = node->name;
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "\"%.200s\" matches no variable", text);
    if (example && !nearest.best)
        tstop_error_append(err, ". It must match from the start of a name, such as %s", example);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status mark_matches(const tstop_graph *g, const char *text, bool must_match, bool *marks,
                                 tstop_error *err) {
    tstop_pattern *pattern;
    tstop_status status = tstop_pattern_compile(text, &pattern, err);
    bool found = false;
    for (size_t id = 0; id < g->count && status == TSTOP_OK; id++) {
        const tstop_node *node = g->entries[id].node;
        bool matches = false;
        if (node->kind == TSTOP_NODE_VARIABLE)
            status = tstop_pattern_match(pattern, node->name, &matches, err);
        marks[id] |= matches;
        found |= matches;
    }
    tstop_pattern_free(pattern);
    return status == TSTOP_OK && must_match && !found ? fail_unmatched(g, text, err) : status;
}

/* For each node, whether it is a variable that one of the patterns matches. NULL after a failure. */
static const bool *select_variables(const tstop_minimizer *m, const char *option, tstop_strings patterns,
                                    bool must_match) {
    bool *marks = tstop_graph_alloc(m->g, m->g->count, sizeof(bool));
    for (size_t i = 0; marks && i < patterns.count; i++) {
        tstop_error err;
        if (mark_matches(m->g, patterns.items[i], must_match, marks, &err) == TSTOP_OK) continue;
        tstop_graph_fail(m->g, m->source, err.status, "%s: %s", option, err.message);
        return NULL;
    }
    return marks;
}

static void find_gradients(tstop_minimizer *m) {
    tstop_graph *g = m->g;
    const bool *is_frozen = select_variables(m, "frozen", m->options.frozen, true);
    m->is_spared = select_variables(m, "no_decay", m->options.no_decay, !m->no_decay_is_default);
    size_t count = 0;
    for (size_t id = 0; id < g->count; id++) count += g->entries[id].node->kind == TSTOP_NODE_VARIABLE;
    m->variables = tstop_graph_alloc(g, count, sizeof(tstop_value));
    m->gradients = tstop_graph_alloc(g, count, sizeof(tstop_value));
    m->updates = tstop_graph_alloc(g, count + 1, sizeof(const tstop_node *));
    if (!is_frozen || !m->is_spared || !m->variables || !m->gradients || !m->updates) return;
    count = 0;
    for (size_t id = 0; id < g->count; id++) {
        const tstop_node *node = g->entries[id].node;
        if (node->kind == TSTOP_NODE_VARIABLE && !node->frozen && !is_frozen[id])
            m->variables[count++] = tstop_result(node);
    }

    tstop_gradients_at(g, m->source, m->loss, m->variables, count, m->gradients);
    for (size_t i = 0; i < count; i++) {
        if (!m->gradients[i].node) continue;
        m->variables[m->variable_count] = m->variables[i];
        m->gradients[m->variable_count++] = m->gradients[i];
    }
    if (m->variable_count == 0)
        tstop_graph_fail(
            g, m->source, TSTOP_INVALID,
            "%s has nothing to train: no gradient leads from the loss %s to a variable. Look for "
            "frozen variables, and for ops without a gradient, such as ArgMax",
            m->kind, tstop_value_name(m->loss));
}

bool tstop_minimizer_begin(tstop_minimizer *m) {
    tstop_graph *g = m->g;
    if (tstop_minimizer_require_scalar(m, m->loss, "the loss", "Take its mean")) find_gradients(m);
    tstop_scope_begin(g, "/train");
    m->name = tstop_graph_unused_name(g, m->source, m->kind);
    tstop_scope_end(g);
    if (tstop_graph_failed(g)) return false;
    m->outer_role = g->role;
    g->role = (tstop_graph_role){.phase = TSTOP_PHASE_UPDATE};
    return true;
}

static void add_update(tstop_minimizer *m, const tstop_node_args *args) {
    tstop_node *node = tstop_graph_append(m->g, m->source, args);
    if (!node) return;
    node->kind = TSTOP_NODE_UPDATE;
    m->updates[m->update_count++] = node;
}

/* The updates apply it as they read the gradients, which spares a pass over them. */
static tstop_value clip_scale(const tstop_minimizer *m) {
    tstop_graph *g = m->g;
    tstop_value *sums = tstop_graph_alloc(g, m->variable_count, sizeof(tstop_value));
    if (!sums) return (tstop_value){0};
    for (size_t i = 0; i < m->variable_count; i++) {
        tstop_scope_begin_at_root(g, "%s/clip_%s", m->name, m->variables[i].node->name);
        sums[i] = tstop_add_op(g, m->source, &tstop_op_sums_of_squares, TSTOP_INPUTS(m->gradients[i]));
        tstop_scope_end(g);
    }
    tstop_scope_begin(g, "/train");
    tstop_value norm = tstop_add_op(g, m->source, &tstop_op_global_norm, .name = "global_norm",
                                    .inputs = sums, .input_count = m->variable_count);
    tstop_value scale = tstop_add_op(g, m->source, &tstop_op_clip_scale, .name = "clip_scale",
                                     TSTOP_INPUTS(norm, m->options.clip_norm));
    tstop_scope_end(g);
    return scale;
}

/* No value if the updates can do without. */
static tstop_value gradient_scale(const tstop_minimizer *m) {
    if (m->options.clip_norm.node) return clip_scale(m);
    if (!m->options.weight_decay.node) return (tstop_value){0};
    tstop_scope_begin_at_root(m->g, "%s/unclipped", m->name);
    tstop_value one = tstop_scalar_at(m->g, m->source, TSTOP_F64, 1);
    tstop_scope_end(m->g);
    return one;
}

static void update_variable(tstop_minimizer *m, const tstop_update_rule *rule, size_t index,
                            tstop_value scale) {
    tstop_value variable = m->variables[index];
    tstop_value inputs[1 + TSTOP_MAX_SLOTS + 2 + TSTOP_MAX_OWN_SCALARS + 2] = {variable};
    size_t count = 1;
    while (count < rule->op->outputs)
        inputs[count++] =
            tstop_slot_at(m->g, m->source, variable.node->name, m->kind, tstop_value_type(variable));
    inputs[count++] = m->gradients[index];
    inputs[count++] = m->options.learning_rate;
    for (size_t i = 0; count < rule->op->min_inputs; i++) inputs[count++] = rule->scalars[i];
    if (scale.node) inputs[count++] = scale;
    if (m->options.weight_decay.node && !m->is_spared[variable.node->id])
        inputs[count++] = m->options.weight_decay;

    const tstop_attr flag = tstop_int_attr(rule->flag, 1);
    tstop_scope_begin_at_root(m->g, "%s/update_%s", m->name, variable.node->name);
    add_update(m, &(tstop_node_args){rule->op, .inputs = inputs, .input_count = count, .attrs = &flag,
                                     .attr_count = rule->flag != NULL});
    tstop_scope_end(m->g);
}

tstop_value tstop_minimizer_finish(tstop_minimizer *m, const tstop_update_rule *rule) {
    tstop_graph *g = m->g;
    tstop_value scale = gradient_scale(m);
    for (size_t i = 0; i < m->variable_count; i++) update_variable(m, rule, i, scale);
    tstop_scope_begin_at_root(g, "%s", m->name);
    if (rule->steps.node) add_update(m, &(tstop_node_args){&tstop_op_count_up, TSTOP_INPUTS(rule->steps)});
    tstop_scope_end(g);
    m->updates = tstop_with_statistics(g, m->loss, m->updates, &m->update_count);
    tstop_scope_begin(g, "/train");
    tstop_node *node = tstop_graph_append(g, m->source, &(tstop_node_args){&tstop_op_no_op, .name = m->kind});
    tstop_scope_end(g);
    g->role = m->outer_role;
    if (!node) return (tstop_value){0};
    node->kind = TSTOP_NODE_TRAIN;
    node->controls = m->updates;
    node->control_count = m->update_count;
    node->loss = m->loss;
    return tstop_result(node);
}
