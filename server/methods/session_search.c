#include <ctype.h>
#include <string.h>

#include "server/methods.h"
#include "server/rpc/json.h"
#include "server/rpc/on_stop.h"

/* The costs are those of webui/src/lib/fuzzy.ts, which ranks these names among its other choices. */
enum { BEST_NAMES = 20, INSIDE_A_WORD = 100, SCATTERED = 1000, NO_MATCH = -1 };

/* Best first. The names are borrowed from a view. */
typedef struct {
    const char *names[BEST_NAMES];
    int costs[BEST_NAMES];
    size_t count;
} ranking;

static bool is_same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static int cost_of_word(const char *word, size_t length, const char *name) {
    size_t found = 0;
    for (const char *at = name; *at && found < length; at++) found += is_same_letter(*at, word[found]);
    if (found < length) return NO_MATCH;
    int cost = SCATTERED;
    for (const char *at = name; *at && cost > 0; at++) {
        size_t same = 0;
        while (same < length && is_same_letter(at[same], word[same])) same++;
        if (same == length) cost = at > name && isalpha((unsigned char)at[-1]) ? INSIDE_A_WORD : 0;
    }
    return cost;
}

static int cost_of_name(const char *text, const char *name) {
    size_t name_length = strlen(name);
    int total = name_length < INSIDE_A_WORD ? (int)name_length : INSIDE_A_WORD - 1;
    for (const char *word = text; *(word += strspn(word, " "));) {
        size_t length = strcspn(word, " ");
        int cost = cost_of_word(word, length, name);
        if (cost == NO_MATCH) return NO_MATCH;
        total += cost;
        word += length;
    }
    return total;
}

static void offer(ranking *best, const char *text, const char *name) {
    int cost = name[0] ? cost_of_name(text, name) : NO_MATCH;
    if (cost == NO_MATCH) return;
    size_t place = 0;
    for (; place < best->count && best->costs[place] <= cost; place++)
        if (best->costs[place] == cost && strcmp(best->names[place], name) == 0) return;
    if (place == BEST_NAMES) return;
    if (best->count < BEST_NAMES) best->count++;
    for (size_t i = best->count - 1; i > place; i--) {
        best->names[i] = best->names[i - 1];
        best->costs[i] = best->costs[i - 1];
    }
    best->names[place] = name;
    best->costs[place] = cost;
}

static tstop_status search_stop(const tstop_view *view, const tstop_rpc_call *call, tstop_arena *arena,
                                json_t **out, tstop_error *err) {
    (void)arena;
    (void)err;
    const char *text = tstop_rpc_string(call, "text");
    ranking tensors = {0}, nodes = {0}, files = {0};
    for (size_t i = 0; i < view->tensor_count; i++) offer(&tensors, text, view->tensors[i].name);
    for (size_t i = 0; i < view->graph->message->n_nodes; i++) {
        const Tstop__Node *node = view->graph->message->nodes[i];
        offer(&nodes, text, node->name);
        offer(&files, text, node->file);
    }
    *out = json_pack("{so so so}", "tensors", tstop_json_texts(tensors.names, tensors.count), "nodes",
                     tstop_json_texts(nodes.names, nodes.count), "files",
                     tstop_json_texts(files.names, files.count));
    return TSTOP_OK;
}

tstop_status tstop_method_session_search(tstop_server *server, tstop_rpc_call *call, tstop_error *err) {
    tstop_status status = tstop_rpc_answer_from_stop(server->registry, call, search_stop, err);
    bool has_had_no_stop = status == TSTOP_STATE && !tstop_rpc_param(call, "stop");
    if (!has_had_no_stop) return status;
    tstop_rpc_answer(call, json_pack("{s[] s[] s[]}", "tensors", "nodes", "files"));
    return TSTOP_OK;
}
