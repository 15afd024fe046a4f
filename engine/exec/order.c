/* Which nodes a run needs, and their order: forward, backward, then updates, each in the order of its making.
 * So a loss that has gone bad comes before the gradients that it spoils. */
#include <stdlib.h>

#include "engine/exec/plan.h"

typedef struct {
    bool is_needed;
    tstop_phase phase; /* its own, or that of an input if that is later */
} mark;

static size_t mark_needed(const tstop_plan_request *request, const tstop_state *state, mark *marks) {
    for (size_t i = 0; i < request->fetch_count; i++) marks[request->fetches[i].node->id].is_needed = true;
    size_t count = 0;
    for (size_t id = state->node_count; id-- > 0;) {
        if (!marks[id].is_needed) continue;
        count++;
        const tstop_node *node = tstop_graph_node(state->graph, id);
        for (size_t i = 0; i < node->input_count; i++) marks[node->inputs[i].node->id].is_needed = true;
        for (size_t i = 0; i < node->control_count; i++) marks[node->controls[i]->id].is_needed = true;
        if (node->loss.node) marks[node->loss.node->id].is_needed = true;
    }
    return count;
}

static void sort_by_phase(tstop_plan *plan, const tstop_state *state, mark *marks) {
    for (size_t id = 0; id < state->node_count; id++) {
        const tstop_node *node = tstop_graph_node(state->graph, id);
        marks[id].phase = node->phase;
        for (size_t i = 0; i < node->input_count; i++)
            if (marks[node->inputs[i].node->id].phase > marks[id].phase)
                marks[id].phase = marks[node->inputs[i].node->id].phase;
    }
    for (tstop_phase phase = TSTOP_PHASE_FORWARD; phase <= TSTOP_PHASE_UPDATE; phase++)
        for (size_t id = 0; id < state->node_count; id++)
            if (marks[id].is_needed && marks[id].phase == phase)
                plan->order[plan->count++] = tstop_graph_node(state->graph, id);
}

tstop_status tstop_plan_order(tstop_plan *plan, const tstop_state *state, tstop_error *err) {
    mark *marks = calloc(state->node_count + 1, sizeof *marks);
    if (!marks) return tstop_fail_no_memory(err);
    plan->order =
        tstop_arena_new(&plan->arena, const tstop_node *, mark_needed(&plan->request, state, marks));
    if (plan->order) sort_by_phase(plan, state, marks);
    free(marks);
    return plan->order ? TSTOP_OK : tstop_fail_no_memory(err);
}
