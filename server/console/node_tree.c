#include "server/console/node_tree.h"

#include <inttypes.h>

#include "debug/inspect/tree.h"
#include "server/console/settings.h"
#include "server/rpc/json.h"

enum { MOST_TEXT_MIB = 16 };

static const char *const branch_names[] = {[TSTOP_BRANCH_SHOWN] = "shown",
                                           [TSTOP_BRANCH_ELSEWHERE] = "elsewhere",
                                           [TSTOP_BRANCH_TOO_DEEP] = "too_deep"};

static void write_entry(tstop_page *page, const tstop_list_inputs_args *args, const Tstop__Node *node,
                        const tstop_tree_entry *entry, const char *command) {
    for (size_t depth = 1; depth < entry->depth; depth++) tstop_page_write(page, TSTOP_STYLE_DIM, "|  ");
    tstop_page_write(page, TSTOP_STYLE_DIM, "|- (%zu) %s", entry->depth, entry->is_control ? "(Ctrl) " : "");
    if (args->op_type) tstop_page_write(page, TSTOP_STYLE_PLAIN, "[%s] ", node->op);
    tstop_page_link(page, TSTOP_STYLE_NAME, node->name, "ni", node->name);
    if (entry->output > 0) tstop_page_write(page, TSTOP_STYLE_NAME, ":%" PRIu32, entry->output);
    if (args->recursive && entry->branch != TSTOP_BRANCH_SHOWN) {
        tstop_page_write(page, TSTOP_STYLE_PLAIN, " ");
        tstop_page_link(page, TSTOP_STYLE_DIM,
                        entry->branch == TSTOP_BRANCH_ELSEWHERE ? "(opened elsewhere)" : "...", command,
                        node->name);
    }
    tstop_page_end_line(page);
}

static json_t *describe(const Tstop__Graph *graph, const tstop_tree_query *query, const tstop_tree *tree) {
    json_t *nodes = json_array();
    for (const tstop_tree_entry *entry = tree->entries; entry < tree->entries + tree->count; entry++) {
        const Tstop__Node *node = graph->nodes[entry->node];
        tstop_json_push(&nodes,
                        json_pack("{s:o, s:o, s:I, s:b, s:s}", "name", tstop_json_text(node->name), "op",
                                  tstop_json_text(node->op), "depth", (json_int_t)entry->depth, "control",
                                  entry->is_control, "branch", branch_names[entry->branch]));
    }
    return json_pack("{s:o, s:I, s:o}", "name", tstop_json_text(graph->nodes[query->root]->name), "depth",
                     (json_int_t)query->depth, "nodes", nodes);
}

static tstop_status choose_depth(const tstop_console *console, const tstop_list_inputs_args *args,
                                 size_t *depth, tstop_error *err) {
    tstop_settings settings = {.graph_recursion_depth = args->recursive ? args->depth : 1};
    if (settings.graph_recursion_depth == 0) TSTOP_TRY(tstop_settings_read(console, &settings, err));
    *depth = (size_t)settings.graph_recursion_depth;
    return TSTOP_OK;
}

tstop_status tstop_show_tree(tstop_console *console, const tstop_list_inputs_args *args, bool follows_outputs,
                             tstop_error *err) {
    const Tstop__Graph *graph = console->view->graph->message;
    tstop_tree_query query = {.follows_outputs = follows_outputs, .follows_controls = args->control};
    tstop_tree tree;
    TSTOP_TRY(tstop_graph_index_find(console->view->graph, args->node, &query.root, err));
    TSTOP_TRY(choose_depth(console, args, &query.depth, err));
    TSTOP_TRY(tstop_tree_make(console->view->graph, &query, &console->arena, &tree, err));
    const char *command = tstop_arena_format(&console->arena, "%s%s%s%s", follows_outputs ? "lo" : "li",
                                             args->recursive ? " -r" : "", args->control ? " -c" : "",
                                             args->op_type ? " -t" : "");
    if (!command) return tstop_fail_no_memory(err);

    tstop_page *page = &console->page;
    const char *root = graph->nodes[query.root]->name;
    tstop_page_write(page, TSTOP_STYLE_PLAIN, "%s node \"", follows_outputs ? "Recipients of" : "Inputs to");
    tstop_page_link(page, TSTOP_STYLE_NAME, root, "ni", root);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "\" (to depth %zu%s):", query.depth,
                    args->control ? ", with control edges" : "");
    if (tree.count == 0) tstop_page_line(page, TSTOP_STYLE_DIM, "  none");
    for (size_t i = 0; i < tree.count; i++) {
        write_entry(page, args, graph->nodes[tree.entries[i].node], &tree.entries[i], command);
        if (page->text.length >> 20 >= MOST_TEXT_MIB)
            return tstop_fail(err, TSTOP_LIMIT,
                              "the tree would fill more than %d MiB. Give a smaller depth with -d",
                              MOST_TEXT_MIB);
    }
    if (args->depth && !args->recursive)
        tstop_page_line(page, TSTOP_STYLE_DIM, "Add -r for -d to take effect.");
    console->data = describe(graph, &query, &tree);
    return TSTOP_OK;
}
