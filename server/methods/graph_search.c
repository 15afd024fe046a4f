#include <string.h>
#include <strings.h>

#include "debug/inspect/node_state.h"
#include "server/methods.h"
#include "server/rpc/on_stop.h"

enum { MAX_WORDS = 16 };

typedef struct {
    const char *words[MAX_WORDS];
    size_t count;
} search;

static tstop_status split(const char *text, tstop_arena *arena, search *out, tstop_error *err) {
    char *copy = tstop_arena_strdup(arena, text), *rest = NULL;
    if (!copy) return tstop_fail_no_memory(err);
    for (char *word = strtok_r(copy, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        if (out->count == MAX_WORDS)
            return tstop_fail(err, TSTOP_LIMIT, "a search may have %d words. Leave some out", MAX_WORDS);
        out->words[out->count++] = word;
    }
    return TSTOP_OK;
}

static bool matches(const search *wanted, const Tstop__Node *node, tstop_health health) {
    for (size_t i = 0; i < wanted->count; i++) {
        const char *word = wanted->words[i];
        bool names_fault = health >= TSTOP_HEALTH_INF && strcasecmp(word, tstop_health_name(health)) == 0;
        if (!names_fault && !strcasestr(node->name, word) && !strcasestr(node->op, word)) return false;
    }
    return true;
}

static json_t *describe(const Tstop__Node *node, tstop_health health) {
    return json_pack("{so so ss}", "name", tstop_json_text(node->name), "op", tstop_json_text(node->op),
                     "health", tstop_health_name(health));
}

static tstop_status answer(const tstop_view *view, const tstop_rpc_call *call, tstop_arena *arena,
                           json_t **out, tstop_error *err) {
    const Tstop__Graph *graph = view->graph->message;
    const char *text = tstop_rpc_string(call, "text");
    search wanted = {0};
    tstop_node_state *states;
    TSTOP_TRY(split(text, arena, &wanted, err));
    TSTOP_TRY(tstop_node_states(view, arena, &states, err));

    json_t *nodes = json_array();
    json_int_t count = 0, limit = tstop_rpc_integer(call, "limit");
    size_t exact = SIZE_MAX;
    if (tstop_names_get(&view->graph->by_name, text, &exact)) {
        tstop_json_push(&nodes, describe(graph->nodes[exact], states[exact].health));
        count++;
    }
    for (size_t i = 0; i < graph->n_nodes; i++) {
        if (i == exact || !matches(&wanted, graph->nodes[i], states[i].health)) continue;
        if (count++ < limit) tstop_json_push(&nodes, describe(graph->nodes[i], states[i].health));
    }
    *out = json_pack("{so sI}", "nodes", nodes, "count", count);
    return TSTOP_OK;
}

tstop_status tstop_method_graph_search(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    return tstop_rpc_answer_from_stop(server->registry, call, answer, err);
}
