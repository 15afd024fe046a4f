#include <stdio.h>

#include "debug/inspect/source.h"
#include "server/console/command.h"
#include "server/rpc/json.h"

enum { NAME_COLUMN = 10 };

/* What one line made, while it is written. */
typedef struct {
    tstop_page *page;
    size_t count, most_shown;
    json_t *names;
} made_list;

static void add_name(made_list *made, const char *name, const char *op, tstop_style style,
                     const char *command) {
    tstop_json_push(&made->names, tstop_json_text(name));
    if (made->count++ >= made->most_shown) return;
    tstop_page_pad(made->page, NAME_COLUMN);
    tstop_page_write(made->page, TSTOP_STYLE_DIM, "|- [%s] ", op);
    tstop_page_link(made->page, style, name, command, name);
    tstop_page_end_line(made->page);
}

static void add_tensors(made_list *made, const tstop_view *view, size_t node) {
    for (size_t output = 0; output < view->graph->message->nodes[node]->outputs; output++) {
        const tstop_view_tensor *tensor = tstop_view_output(view, node, output);
        if (!tensor) return;
        add_name(made, tensor->name, tensor->node->op,
                 tstop_summary_is_finite(&tensor->summary) ? TSTOP_STYLE_NAME : TSTOP_STYLE_NONFINITE, "pt");
    }
}

static json_t *show_line(tstop_console *console, const tstop_print_source_args *args, const char *path,
                         const tstop_source_line *line) {
    made_list made = {
        .page = &console->page, .most_shown = (size_t)args->max_elements_per_line, .names = json_array()};
    tstop_source_print_line(made.page, line);
    for (size_t i = 0; i < line->node_count; i++) {
        const Tstop__Node *node = console->view->graph->message->nodes[line->nodes[i]];
        if (args->tensors)
            add_tensors(&made, console->view, line->nodes[i]);
        else
            add_name(&made, node->name, node->op, TSTOP_STYLE_NAME, "ni");
    }
    if (made.count > made.most_shown) {
        char label[64], command[96];
        (void)snprintf(label, sizeof label, "... and %zu more", made.count - made.most_shown);
        (void)snprintf(command, sizeof command, "print_source%s -b %zu -m %zu", args->tensors ? " -t" : "",
                       line->number, made.count);
        tstop_page_pad(made.page, NAME_COLUMN);
        tstop_page_link(made.page, TSTOP_STYLE_DIM, label, command, path);
        tstop_page_end_line(made.page);
    }
    return json_pack("{s:I, s:o, s:o}", "line", (json_int_t)line->number, "text", tstop_json_text(line->text),
                     "names", made.names);
}

tstop_status tstop_cmd_print_source(tstop_console *console, const tstop_print_source_args *args,
                                    tstop_error *err) {
    tstop_source_file file;
    TSTOP_TRY(tstop_source_open(console->view->graph->message, args->file, (size_t)args->line_begin,
                                &console->arena, &file, err));
    tstop_source_print_heading(&console->page, &file);
    json_t *lines = json_array();
    for (size_t i = 0; i < file.line_count; i++)
        tstop_json_push(&lines, show_line(console, args, file.path, &file.lines[i]));
    console->data = json_pack("{s:o, s:o, s:o}", "file", tstop_json_text(file.path), "problem",
                              tstop_json_text(file.problem), "lines", lines);
    return TSTOP_OK;
}
