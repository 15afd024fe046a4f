#include "debug/trace/view.h"

#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"
#include "protocol/wire.h"

static tstop_status check_node(const tstop_graph_index *graph, size_t position, tstop_error *err) {
    const Tstop__Node *node = graph->message->nodes[position];
    if (!*node->name) return tstop_fail(err, TSTOP_CORRUPT, "the graph's node %zu has no name", position);
    if (tstop_names_get(&graph->by_name, node->name, NULL))
        return tstop_fail(err, TSTOP_CORRUPT, "the graph has two nodes named %s", node->name);
    if (node->outputs > TSTOP_WIRE_MAX_TENSORS)
        return tstop_fail(err, TSTOP_CORRUPT, "%s claims %u outputs", node->name, node->outputs);
    for (size_t i = 0; i < node->n_inputs; i++) {
        const Tstop__Input *input = node->inputs[i];
        if (input->node >= position || input->output >= graph->message->nodes[input->node]->outputs)
            return tstop_fail(err, TSTOP_CORRUPT, "input %zu of %s is not an output of an earlier node", i,
                              node->name);
    }
    for (size_t i = 0; i < node->n_controls; i++)
        if (node->controls[i] >= position)
            return tstop_fail(err, TSTOP_CORRUPT, "control input %zu of %s is not an earlier node", i,
                              node->name);
    return TSTOP_OK;
}

/* A counting sort. `first` holds the end of each group, then counts down to its start as the group fills. */
static tstop_status index_recipients(tstop_graph_index *graph, tstop_error *err) {
    const Tstop__Graph *message = graph->message;
    size_t *first = graph->first_recipient = calloc(message->n_nodes + 1, sizeof *first);
    if (!first) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < message->n_nodes; i++) {
        const Tstop__Node *node = message->nodes[i];
        for (size_t k = 0; k < node->n_inputs; k++) first[node->inputs[k]->node]++;
        for (size_t k = 0; k < node->n_controls; k++) first[node->controls[k]]++;
    }
    for (size_t i = 1; i <= message->n_nodes; i++) first[i] += first[i - 1];
    graph->recipients = calloc(first[message->n_nodes] + 1, sizeof *graph->recipients);
    if (!graph->recipients) return tstop_fail_no_memory(err);
    for (size_t i = message->n_nodes; i-- > 0;) {
        const Tstop__Node *node = message->nodes[i];
        for (size_t k = 0; k < node->n_controls; k++)
            graph->recipients[--first[node->controls[k]]] = (tstop_recipient){i, true};
        for (size_t k = 0; k < node->n_inputs; k++)
            graph->recipients[--first[node->inputs[k]->node]] = (tstop_recipient){i, false};
    }
    return TSTOP_OK;
}

static tstop_status index_graph(tstop_graph_index *graph, tstop_error *err) {
    if (graph->message->n_nodes > TSTOP_WIRE_MAX_TENSORS)
        return tstop_fail(err, TSTOP_LIMIT, "the graph has %zu nodes, and the limit is %d",
                          graph->message->n_nodes, TSTOP_WIRE_MAX_TENSORS);
    for (size_t i = 0; i < graph->message->n_nodes; i++) {
        TSTOP_TRY(check_node(graph, i, err));
        TSTOP_TRY(tstop_names_put(&graph->by_name, graph->message->nodes[i]->name, i, err));
    }
    return index_recipients(graph, err);
}

tstop_status tstop_graph_index_init(tstop_graph_index *graph, const Tstop__Graph *message, tstop_error *err) {
    *graph = (tstop_graph_index){.message = message};
    tstop_status status = index_graph(graph, err);
    if (status != TSTOP_OK) tstop_graph_index_release(graph);
    return status;
}

void tstop_graph_index_release(tstop_graph_index *graph) {
    tstop_names_release(&graph->by_name);
    free(graph->recipients);
    free(graph->first_recipient);
    *graph = (tstop_graph_index){0};
}

/* `colon` points into `name`, at ":OUTPUT". */
static tstop_status find_by_tensor(const tstop_graph_index *graph, const char *name, const char *colon,
                                   size_t *node, tstop_error *err) {
    char *node_name = strndup(name, (size_t)(colon - name));
    if (!node_name) return tstop_fail_no_memory(err);
    tstop_status status = tstop_graph_index_find(graph, node_name, node, err);
    free(node_name);
    TSTOP_TRY(status);
    const Tstop__Node *found = graph->message->nodes[*node];
    if (strtoull(colon + 1, NULL, 10) < found->outputs) return TSTOP_OK;
    return tstop_fail(err, TSTOP_NOT_FOUND, "there is no tensor \"%s\": %s has %u output%s", name,
                      found->name, found->outputs, found->outputs == 1 ? "" : "s");
}

tstop_status tstop_graph_index_find(const tstop_graph_index *graph, const char *name, size_t *node,
                                    tstop_error *err) {
    if (tstop_names_get(&graph->by_name, name, node)) return TSTOP_OK;
    const char *colon = strchr(name, ':');
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
        return find_by_tensor(graph, name, colon, node, err);
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < graph->message->n_nodes; i++)
        tstop_nearest_offer(&nearest, graph->message->nodes[i]->name);
    tstop_error_set(err, TSTOP_NOT_FOUND, "the graph has no node \"%s\"", name);
    return tstop_nearest_suggest(&nearest, err);
}

const tstop_recipient *tstop_graph_index_recipients(const tstop_graph_index *graph, size_t node,
                                                    size_t *count) {
    *count = graph->first_recipient[node + 1] - graph->first_recipient[node];
    return graph->recipients + graph->first_recipient[node];
}
