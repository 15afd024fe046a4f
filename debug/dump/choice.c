/* Which values go into a bundle. */
#include "debug/dump/bundle.h"

enum {
    EVIDENCE_BYTES = 256 << 20, /* beside the batch */
    SMALL_BYTES = 64 << 10,
    SMALL_BYTES_IN_ALL = 16 << 20,
    STEPS_BEFORE_ORIGIN = 4, /* An explanation looks this far behind it, through copies. */
};

enum { FROM_BATCH = 1, FROM_WEIGHTS = 2 };

typedef struct {
    const tstop_view *view;
    bool *is_wanted;
    unsigned char *lineage; /* for each node */
    size_t *reached;        /* positions of tensors, each of them once */
    bool *is_reached;
    size_t reached_count;
} choice;

static bool is_state(const Tstop__Node *node) {
    return node->role == TSTOP__ROLE__ROLE_VARIABLE || node->role == TSTOP__ROLE__ROLE_SLOT;
}

static void trace_lineage(choice *c) {
    const Tstop__Graph *graph = c->view->graph->message;
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const Tstop__Node *node = graph->nodes[i];
        if (node->role == TSTOP__ROLE__ROLE_FEED) c->lineage[i] = FROM_BATCH;
        for (size_t k = 0; k < node->n_inputs; k++)
            if (!node->inputs[k]->shape_only) c->lineage[i] |= c->lineage[node->inputs[k]->node];
        if (is_state(node) || node->role == TSTOP__ROLE__ROLE_UPDATE) c->lineage[i] = FROM_WEIGHTS;
    }
}

/* The next weights and a transposed copy give them away as well as they do themselves. A penalty does not. */
static bool shows_weights(const choice *c, const tstop_view_tensor *tensor) {
    return c->lineage[tensor->node_position] == FROM_WEIGHTS &&
           (tensor->node->role != TSTOP__ROLE__ROLE_COMPUTED || tstop_shape_count(&tensor->type.shape) > 1);
}

static void reach(choice *c, size_t position) {
    if (!c->is_reached[position]) c->reached[c->reached_count++] = position;
    c->is_reached[position] = true;
}

/* Reaches the inputs of the tensors that were reached from `first` to `end`. */
static void reach_inputs(choice *c, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const Tstop__Node *node = c->view->tensors[c->reached[i]].node;
        for (size_t k = 0; k < node->n_inputs; k++) {
            const tstop_view_tensor *input =
                tstop_view_output(c->view, node->inputs[k]->node, node->inputs[k]->output);
            if (input && !node->inputs[k]->shape_only) reach(c, (size_t)(input - c->view->tensors));
        }
    }
}

static void reach_links(choice *c, const Tstop__Incident *incident, size_t count) {
    for (size_t i = 0, position; i < count && i < incident->n_chain; i++)
        if (tstop_names_get(&c->view->by_name, incident->chain[i]->tensor, &position)) reach(c, position);
}

/* In the order of their worth: the origin, what led to it, the rest of the chain, and what that read. */
static void reach_evidence(choice *c, const Tstop__Incident *incident) {
    reach_links(c, incident, 1);
    for (size_t step = 0, first = 0; step < STEPS_BEFORE_ORIGIN; step++) {
        size_t end = c->reached_count;
        reach_inputs(c, first, end);
        first = end;
    }
    size_t chain = c->reached_count;
    reach_links(c, incident, incident->n_chain);
    reach_inputs(c, chain, c->reached_count);
}

static void offer(choice *c, size_t position, bool with_weights, size_t *room) {
    const tstop_view_tensor *tensor = &c->view->tensors[position];
    size_t bytes = tstop_view_tensor_bytes(tensor);
    if (c->is_wanted[position] || bytes > *room || (!with_weights && shows_weights(c, tensor))) return;
    c->is_wanted[position] = true;
    *room -= bytes;
}

bool *tstop_bundle_choose(const tstop_view *view, tstop_bundle_extent extent, tstop_arena *arena) {
    choice c = {.view = view,
                .is_wanted = tstop_arena_new(arena, bool, view->tensor_count),
                .lineage = tstop_arena_new(arena, unsigned char, view->graph->message->n_nodes),
                .reached = tstop_arena_new(arena, size_t, view->tensor_count),
                .is_reached = tstop_arena_new(arena, bool, view->tensor_count)};
    if (!c.is_wanted || !c.lineage || !c.reached || !c.is_reached) return NULL;
    bool with_weights = extent != TSTOP_BUNDLE_EVIDENCE;
    for (size_t i = 0; i < view->tensor_count; i++) {
        const Tstop__Node *node = view->tensors[i].node;
        c.is_wanted[i] = extent == TSTOP_BUNDLE_ALL || node->role == TSTOP__ROLE__ROLE_FEED ||
                         node->role == TSTOP__ROLE__ROLE_HYPERPARAMETER ||
                         (with_weights && (is_state(node) || node->role == TSTOP__ROLE__ROLE_CONSTANT));
    }
    trace_lineage(&c);
    if (view->stop->incident) reach_evidence(&c, view->stop->incident);
    size_t room = EVIDENCE_BYTES;
    for (size_t i = 0; i < c.reached_count; i++) offer(&c, c.reached[i], with_weights, &room);
    room = SMALL_BYTES_IN_ALL;
    for (size_t i = 0; i < view->tensor_count; i++)
        if (tstop_view_tensor_bytes(&view->tensors[i]) <= SMALL_BYTES) offer(&c, i, with_weights, &room);
    return c.is_wanted;
}
