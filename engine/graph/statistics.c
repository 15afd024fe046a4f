/* The updates of batch norm's moving averages, which become part of each train op. */
#include <string.h>

#include "engine/graph/builder.h"
#include "engine/ops/batch_moments.h"

/* The BatchMoments nodes that `loss` depends on, in the order of their making. */
static const tstop_node **find_moments(tstop_graph *g, tstop_value loss, size_t *count) {
    size_t end = loss.node->id + 1;
    bool *is_needed = tstop_graph_alloc(g, end, sizeof *is_needed);
    *count = 0;
    if (!is_needed) return NULL;
    is_needed[loss.node->id] = true;
    for (size_t id = end; id-- > 0;) {
        const tstop_node *node = g->entries[id].node;
        if (!is_needed[id]) continue;
        for (size_t i = 0; i < node->input_count; i++) is_needed[node->inputs[i].node->id] = true;
        *count += node->op == &tstop_op_batch_moments;
    }
    const tstop_node **found = tstop_graph_alloc(g, *count, sizeof(const tstop_node *));
    for (size_t id = 0, i = 0; found && id < end; id++)
        if (is_needed[id] && g->entries[id].node->op == &tstop_op_batch_moments)
            found[i++] = g->entries[id].node;
    return found;
}

/* A layer that is used again with shared variables moves them once for each use, but in one node. */
static const tstop_node *add_average(tstop_graph *g, const tstop_node *const *uses, size_t count, int input,
                                     int output) {
    tstop_value variable = uses[0]->inputs[input], *inputs = tstop_graph_alloc(g, count + 1, sizeof *inputs);
    if (!inputs) return NULL;
    inputs[0] = variable;
    for (size_t i = 0; i < count; i++) inputs[i + 1] = (tstop_value){uses[i], output};
    tstop_scope_begin_at_root(g, "%s", variable.node->name);
    tstop_node *node = tstop_graph_append(
        g, uses[0]->source,
        &(tstop_node_args){&tstop_op_apply_moving_average, .inputs = inputs, .input_count = count + 1,
                           .attrs = tstop_node_attr(uses[0], "momentum"), .attr_count = 1});
    tstop_scope_end(g);
    if (node) node->kind = TSTOP_NODE_UPDATE;
    return node;
}

/* Moves those that share the first one's variables to the front, in their order, and counts them. */
static size_t gather_uses(const tstop_node **moments, size_t count) {
    const tstop_node *variable = moments[0]->inputs[TSTOP_MOMENTS_MOVING_MEAN].node;
    size_t uses = 1;
    for (size_t i = 1; i < count; i++) {
        const tstop_node *use = moments[i];
        if (use->inputs[TSTOP_MOMENTS_MOVING_MEAN].node != variable) continue;
        memmove((void *)&moments[uses + 1], (const void *)&moments[uses],
                (i - uses) * sizeof(const tstop_node *));
        moments[uses++] = use;
    }
    return uses;
}

const tstop_node **tstop_with_statistics(tstop_graph *g, tstop_value loss, const tstop_node *const *updates,
                                         size_t *count) {
    size_t left = 0, total = 0;
    const tstop_node **moments = tstop_graph_failed(g) ? NULL : find_moments(g, loss, &left);
    const tstop_node **all = tstop_graph_alloc(g, *count + 2 * left, sizeof(const tstop_node *));
    if (!moments || !all) return NULL;
    tstop_graph_role outer = g->role;
    g->role = (tstop_graph_role){.phase = TSTOP_PHASE_FORWARD};
    for (size_t uses; left > 0; moments += uses, left -= uses) {
        uses = gather_uses(moments, left);
        all[total++] = add_average(g, moments, uses, TSTOP_MOMENTS_MOVING_MEAN, TSTOP_MOMENTS_MEAN);
        all[total++] = add_average(g, moments, uses, TSTOP_MOMENTS_MOVING_VARIANCE, TSTOP_MOMENTS_UNBIASED);
    }
    g->role = outer;
    for (size_t i = 0; i < *count; i++) all[total++] = updates[i];
    *count = total;
    return all;
}
