#include <math.h>

#include "debug/inspect/profile.h"
#include "debug/inspect/source.h"
#include "protocol/words.h"
#include "server/console/command.h"
#include "server/rpc/json.h"

enum { BAR_WIDTH = 10, NODES_COLUMN = 28, SOURCE_COLUMN = 40 };

typedef struct {
    double time; /* in microseconds */
    size_t nodes;
} cost;

static cost cost_of(const tstop_source_line *line, const cost *of_node) {
    cost sum = {0};
    for (size_t i = 0; i < line->node_count; i++) {
        sum.time += of_node[line->nodes[i]].time;
        sum.nodes += of_node[line->nodes[i]].nodes;
    }
    return sum;
}

/* A link to the line's nodes in list_profile. */
static void write_nodes(tstop_page *page, const tstop_print_costs_args *args, const char *path, size_t line,
                        size_t count) {
    tstop_text label = {0}, pattern = {0}, command = {0};
    tstop_text_format(&label, "%zu node(s)", count);
    tstop_text_format(&pattern, "\\Q%s\\E$", path);
    tstop_text_format(&command, "lp --min_lineno %zu --max_lineno %zu", line, line + 1);
    tstop_words_add_flag(&command, "-f", tstop_text_string(&pattern));
    tstop_words_add_flag(&command, "-d", args->device_name_filter);
    tstop_words_add_flag(&command, "-n", args->node_name_filter);
    tstop_words_add_flag(&command, "-t", args->op_type_filter);
    tstop_page_link(page, TSTOP_STYLE_NAME, tstop_text_string(&label), tstop_text_string(&command), NULL);
    page->text.failed |= label.failed || pattern.failed || command.failed;
    tstop_text_release(&label);
    tstop_text_release(&pattern);
    tstop_text_release(&command);
}

static json_t *show_lines(tstop_page *page, const tstop_print_costs_args *args, const tstop_source_file *file,
                          const cost *of_node) {
    const tstop_time_unit *unit = &tstop_time_units[args->time_unit];
    double most = 0;
    for (size_t i = 0; i < file->line_count; i++) most = fmax(most, cost_of(&file->lines[i], of_node).time);
    json_t *lines = json_array();
    for (const tstop_source_line *line = file->lines; line < file->lines + file->line_count; line++) {
        cost sum = cost_of(line, of_node);
        if (sum.nodes > 0) {
            int bar = most > 0 ? (int)ceil(sum.time / most * (double)BAR_WIDTH) : 0;
            tstop_page_write(page, TSTOP_STYLE_WARNING, "%-*.*s", BAR_WIDTH, bar, "||||||||||");
            tstop_page_write(page, TSTOP_STYLE_NUMBER, " %12.*f %s", unit->decimals,
                             sum.time / unit->microseconds, unit->name);
            tstop_page_pad(page, NODES_COLUMN);
            write_nodes(page, args, file->path, line->number, sum.nodes);
        }
        tstop_page_pad(page, SOURCE_COLUMN);
        tstop_source_print_line(page, line);
        tstop_json_push(&lines, json_pack("{s:I, s:o, s:f, s:I}", "line", (json_int_t)line->number, "text",
                                          tstop_json_text(line->text), "time_us", sum.time, "nodes",
                                          (json_int_t)sum.nodes));
    }
    return lines;
}

tstop_status tstop_cmd_print_costs(tstop_console *console, const tstop_print_costs_args *args,
                                   tstop_error *err) {
    const Tstop__Graph *graph = console->view->graph->message;
    tstop_node_patterns patterns = {
        .name = args->node_name_filter, .op = args->op_type_filter, .device = args->device_name_filter};
    tstop_profile profile;
    tstop_source_file file;
    TSTOP_TRY(tstop_profile_make(console->view, &patterns, &console->arena, &profile, err));
    TSTOP_TRY(tstop_source_open(graph, args->file, (size_t)args->init_line, &console->arena, &file, err));
    cost *of_node = tstop_arena_new(&console->arena, cost, graph->n_nodes);
    if (!of_node) return tstop_fail_no_memory(err);
    for (const tstop_profile_entry *entry = profile.entries; entry < profile.entries + profile.count; entry++)
        of_node[entry->position] = (cost){
            args->cost_type == TSTOP_PRINT_COSTS_COST_TYPE_OP_TIME ? entry->op_time : entry->exec_time, 1};
    tstop_source_print_heading(&console->page, &file);
    console->data =
        json_pack("{s:o, s:o, s:o}", "file", tstop_json_text(file.path), "problem",
                  tstop_json_text(file.problem), "lines", show_lines(&console->page, args, &file, of_node));
    return TSTOP_OK;
}
