#include "debug/inspect/node_state.h"
#include "debug/inspect/scopes.h"
#include "server/console/tensors.h"
#include "server/methods.h"
#include "server/rpc/on_stop.h"

typedef struct {
    const tstop_view *view;
    tstop_node_state *states;
    tstop_scopes scopes;
} picture;

/* The position of a node, by its name or a tensor's. SIZE_MAX if there is none, or `name` is NULL. */
static size_t find_node(const tstop_view *view, const char *name) {
    size_t position;
    tstop_error unknown;
    bool is_found =
        name && *name && tstop_graph_index_find(view->graph, name, &position, &unknown) == TSTOP_OK;
    return is_found ? position : SIZE_MAX;
}

static json_t *describe_shape(const tstop_view *view, size_t node) {
    tstop_type type;
    tstop_error unknown;
    if (tstop_view_type(view, node, 0, &type, &unknown) != TSTOP_OK) return json_null();
    return tstop_describe_shape(&type.shape);
}

static json_t *describe_item(const picture *p, const tstop_item *item) {
    static const char *const kinds[] = {"node", "scope", "range"};
    tstop_node_state sum = {0};
    json_int_t nonfinite = 0, pending = 0;
    bool is_all_zero = true;
    for (size_t i = 0; i < item->node_count; i++) {
        const tstop_node_state *state = &p->states[item->nodes[i]];
        if (state->health > sum.health) sum.health = state->health;
        sum.is_timed |= state->is_timed;
        sum.microseconds += state->microseconds;
        nonfinite += state->health >= TSTOP_HEALTH_INF;
        pending += state->is_pending;
        is_all_zero &= state->health == TSTOP_HEALTH_ZERO;
    }
    if (sum.health == TSTOP_HEALTH_ZERO && !is_all_zero) sum.health = TSTOP_HEALTH_FINITE;
    json_t *object = json_pack("{ss sb sI ss sI sI}", "kind", kinds[item->kind], "open", item->is_open,
                               "nodes", (json_int_t)item->node_count, "health", tstop_health_name(sum.health),
                               "nonfinite", nonfinite, "pending", pending);
    const Tstop__Node *node =
        item->kind == TSTOP_ITEM_NODE ? p->view->graph->message->nodes[item->nodes[0]] : NULL;
    tstop_json_put(&object, "name", tstop_json_text(item->name));
    tstop_json_put(&object, "label", tstop_json_text(item->label));
    tstop_json_put(&object, "parent",
                   item->parent == SIZE_MAX ? json_null() : json_integer((json_int_t)item->parent));
    tstop_json_put(&object, "op", tstop_json_text(node ? node->op : NULL));
    tstop_json_put(&object, "shape", node ? describe_shape(p->view, item->nodes[0]) : json_null());
    tstop_json_put(&object, "time_us", sum.is_timed ? json_real(sum.microseconds) : json_null());
    return object;
}

static json_t *describe_items(const picture *p) {
    json_t *items = json_array();
    for (size_t i = 0; i < p->scopes.item_count; i++)
        tstop_json_push(&items, describe_item(p, &p->scopes.items[i]));
    return items;
}

static json_t *describe_edges(const tstop_scopes *scopes) {
    json_t *edges = json_array();
    for (const tstop_item_edge *edge = scopes->edges; edge < scopes->edges + scopes->edge_count; edge++)
        tstop_json_push(&edges, json_pack("{sI sI sb}", "from", (json_int_t)edge->from, "to",
                                          (json_int_t)edge->to, "control", edge->is_control));
    return edges;
}

static json_t *describe_path(const picture *p) {
    const Tstop__Incident *incident = p->view->stop->incident;
    json_t *path = json_array();
    size_t previous = SIZE_MAX, tensor;
    for (size_t i = 0; incident && i < incident->n_chain; i++) {
        if (!tstop_names_get(&p->view->by_name, incident->chain[i]->tensor, &tensor)) continue;
        size_t item = p->scopes.item_of[p->view->tensors[tensor].node_position];
        if (item != previous) tstop_json_push(&path, json_integer((json_int_t)item));
        previous = item;
    }
    return path;
}

static json_t *describe_place(const picture *p, size_t node) {
    if (node == SIZE_MAX) return json_null();
    return json_pack("{so sI}", "node", tstop_json_text(p->view->graph->message->nodes[node]->name), "item",
                     (json_int_t)p->scopes.item_of[node]);
}

static json_t *locate(const picture *p, const json_t *names) {
    json_t *places = json_array();
    size_t node;
    for (size_t i = 0; i < json_array_size(names); i++)
        if (tstop_names_get(&p->view->graph->by_name, json_string_value(json_array_get(names, i)), &node))
            tstop_json_push(&places, describe_place(p, node));
    return places;
}

static tstop_status fold(picture *p, const json_t *open, const bool *revealed, tstop_arena *arena,
                         tstop_error *err) {
    tstop_names names = {0};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; i < json_array_size(open) && status == TSTOP_OK; i++)
        status = tstop_names_put(&names, json_string_value(json_array_get(open, i)), i, err);
    if (status == TSTOP_OK)
        status = tstop_scopes_make(p->view->graph->message, &(tstop_scope_query){&names, revealed}, arena,
                                   &p->scopes, err);
    tstop_names_release(&names);
    return status;
}

static tstop_status answer(const tstop_view *view, const tstop_rpc_call *call, tstop_arena *arena,
                           json_t **out, tstop_error *err) {
    const Tstop__Stop *stop = view->stop;
    size_t node_count = view->graph->message->n_nodes;
    size_t asked = find_node(view, tstop_rpc_string(call, "reveal"));
    size_t origin =
        find_node(view, stop->incident && stop->incident->n_chain ? stop->incident->chain[0]->tensor : NULL);
    size_t next = find_node(view, stop->stepper ? stop->stepper->next : NULL);
    bool *revealed = tstop_arena_new(arena, bool, node_count);
    if (!revealed) return tstop_fail_no_memory(err);
    if (origin != SIZE_MAX) revealed[origin] = tstop_rpc_boolean(call, "reveal_landmarks");
    if (next != SIZE_MAX) revealed[next] = tstop_rpc_boolean(call, "reveal_landmarks");
    if (asked != SIZE_MAX) revealed[asked] = true;

    picture p = {.view = view};
    TSTOP_TRY(tstop_node_states(view, arena, &p.states, err));
    TSTOP_TRY(fold(&p, tstop_rpc_param(call, "open"), revealed, arena, err));
    json_t *result = json_pack("{sI sI sb}", "stop", (json_int_t)stop->id, "nodes", (json_int_t)node_count,
                               "cut", p.scopes.is_cut);
    tstop_json_put(&result, "items", describe_items(&p));
    tstop_json_put(&result, "edges", describe_edges(&p.scopes));
    tstop_json_put(&result, "path", describe_path(&p));
    tstop_json_put(&result, "origin", describe_place(&p, origin));
    tstop_json_put(&result, "next", describe_place(&p, next));
    tstop_json_put(&result, "revealed", describe_place(&p, asked));
    tstop_json_put(&result, "located", locate(&p, tstop_rpc_param(call, "locate")));
    *out = result;
    return TSTOP_OK;
}

tstop_status tstop_method_graph_get(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_rpc_answer_from_stop(server->registry, call, answer, err);
}
