#include "debug/inspect/node_choice.h"
#include "debug/inspect/table.h"
#include "server/console/command.h"
#include "server/rpc/json.h"

enum { NODES, TENSORS, DUMPS, PATH_COLUMN };

typedef struct {
    const char *path;
    size_t counts[PATH_COLUMN];
} file_row;

typedef struct {
    file_row *rows; /* with room for one for each node */
    size_t count;
    tstop_names by_path;
} file_list;

static tstop_status count_files(const tstop_view *view, const bool *chosen, file_list *files,
                                tstop_error *err) {
    size_t row = 0;
    for (size_t i = 0; i < view->graph->message->n_nodes; i++) {
        const Tstop__Node *node = view->graph->message->nodes[i];
        if (!chosen[i] || !node->file[0]) continue;
        if (!tstop_names_get(&files->by_path, node->file, &row)) {
            row = files->count++;
            files->rows[row].path = node->file;
            TSTOP_TRY(tstop_names_put(&files->by_path, node->file, row, err));
        }
        files->rows[row].counts[NODES]++;
        files->rows[row].counts[TENSORS] += node->outputs;
    }
    for (const tstop_view_tensor *tensor = view->tensors; tensor < view->tensors + view->tensor_count;
         tensor++)
        if (chosen[tensor->node_position] && tstop_names_get(&files->by_path, tensor->node->file, &row))
            files->rows[row].counts[DUMPS]++;
    return TSTOP_OK;
}

static void print_cell(tstop_page *page, const void *rows, size_t row, int column) {
    const file_row *file = (const file_row *)rows + row;
    if (column == PATH_COLUMN)
        tstop_page_link(page, TSTOP_STYLE_NAME, file->path, "ps", file->path);
    else
        tstop_page_write(page, TSTOP_STYLE_NUMBER, "%zu", file->counts[column]);
}

tstop_status tstop_cmd_list_source(tstop_console *console, const tstop_list_source_args *args,
                                   tstop_error *err) {
    static const char *const heads[] = {"Nodes", "Tensors", "Dumped", "Source file"};
    const Tstop__Graph *graph = console->view->graph->message;
    bool *chosen = NULL;
    TSTOP_TRY(tstop_nodes_choose(
        graph, &(tstop_node_patterns){.name = args->node_name_filter, .file = args->path_filter},
        &console->arena, &chosen, err));
    file_list files = {.rows = tstop_arena_new(&console->arena, file_row, graph->n_nodes)};
    if (!files.rows) return tstop_fail_no_memory(err);
    tstop_status status = count_files(console->view, chosen, &files, err);
    tstop_names_release(&files.by_path);
    TSTOP_TRY(status);

    tstop_page_line(&console->page, TSTOP_STYLE_PLAIN, "%zu source file(s) made nodes%s", files.count,
                    files.count > 0 ? ":" : ".");
    if (files.count > 0) tstop_page_end_line(&console->page);
    tstop_table_print(&console->page, &(tstop_table){.rows = files.count,
                                                     .columns = PATH_COLUMN + 1,
                                                     .heads = heads,
                                                     .print_cell = print_cell,
                                                     .state = files.rows});
    json_t *described = json_array();
    for (const file_row *file = files.rows; file < files.rows + files.count; file++)
        tstop_json_push(&described, json_pack("{s:o, s:I, s:I, s:I}", "file", tstop_json_text(file->path),
                                              "nodes", (json_int_t)file->counts[NODES], "tensors",
                                              (json_int_t)file->counts[TENSORS], "dumps",
                                              (json_int_t)file->counts[DUMPS]));
    console->data = json_pack("{s:o}", "files", described);
    return TSTOP_OK;
}
