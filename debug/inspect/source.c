#include "debug/inspect/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/nearest.h"

enum { MOST_LINES = 100000 };

static bool ends_with_path(const char *path, const char *end) {
    size_t length = strlen(path), end_length = strlen(end);
    return end_length < length && path[length - end_length - 1] == '/' &&
           strcmp(path + length - end_length, end) == 0;
}

static tstop_status find_path(const Tstop__Graph *graph, const char *name, const char **out,
                              tstop_error *err) {
    const char *found = NULL, *rival = NULL;
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const char *path = *out = graph->nodes[i]->file;
        if (!path[0]) continue;
        if (strcmp(path, name) == 0) return TSTOP_OK;
        if (!ends_with_path(path, name) && !ends_with_path(name, path)) continue;
        if (found && strcmp(found, path) != 0) rival = found;
        found = path;
    }
    *out = found;
    if (rival)
        return tstop_fail(err, TSTOP_INVALID, "%.200s could be %s or %s. Give more of the path", name, rival,
                          found);
    if (found) return TSTOP_OK;
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (graph->nodes[i]->file[0]) tstop_nearest_offer(&nearest, graph->nodes[i]->file);
    tstop_error_set(err, TSTOP_NOT_FOUND,
                    "no node was made in \"%.200s\". Type ls for the files that made some", name);
    return tstop_nearest_suggest(&nearest, err);
}

/* Gives "" where the job sent no text. */
static const char *find_text(const Tstop__Graph *graph, tstop_source_file *file) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    file->problem = "the job did not send its text";
    for (size_t i = 0; i < graph->n_sources; i++) {
        const Tstop__Source *source = graph->sources[i];
        if (strcmp(source->path, file->path) != 0) continue;
        file->problem = source->problem[0] ? source->problem : NULL;
        size_t mark = strlen(byte_order_mark);
        return source->text + (strncmp(source->text, byte_order_mark, mark) == 0 ? mark : 0);
    }
    return "";
}

static int compare_by_line(const void *left, const void *right, void *nodes) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    uint32_t a_line = ((Tstop__Node **)nodes)[a]->line, b_line = ((Tstop__Node **)nodes)[b]->line;
    return a_line != b_line ? (a_line > b_line) - (a_line < b_line) : (a > b) - (a < b);
}

/* Cuts the next line off `*text`. */
static const char *take_line(char **text) {
    char *line = *text;
    size_t length = strcspn(line, "\n");
    *text += length + (line[length] != '\0');
    line[length - (length > 0 && line[length - 1] == '\r')] = '\0';
    return line;
}

static void fill_lines(const Tstop__Graph *graph, char *text, const size_t *nodes, size_t node_count,
                       size_t first_line, tstop_source_file *file) {
    const size_t *end = nodes + node_count;
    for (size_t number = 1; *text || nodes < end; number++) {
        if (!*text) number = graph->nodes[*nodes]->line;
        tstop_source_line line = {.number = number, .text = take_line(&text), .nodes = nodes};
        for (; nodes < end && graph->nodes[*nodes]->line <= number; nodes++) line.node_count++;
        if (number >= first_line) file->lines[file->line_count++] = line;
    }
}

tstop_status tstop_source_open(const Tstop__Graph *graph, const char *name, size_t first_line,
                               tstop_arena *arena, tstop_source_file *out, tstop_error *err) {
    *out = (tstop_source_file){0};
    TSTOP_TRY(find_path(graph, name, &out->path, err));
    char *text = tstop_arena_strdup(arena, find_text(graph, out));
    size_t *nodes = tstop_arena_new(arena, size_t, graph->n_nodes), node_count = 0, line_count = 1;
    if (!text || !nodes) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < graph->n_nodes; i++)
        if (strcmp(graph->nodes[i]->file, out->path) == 0) nodes[node_count++] = i;
    qsort_r(nodes, node_count, sizeof *nodes, compare_by_line, graph->nodes);
    for (const char *at = text; *at; at++) line_count += *at == '\n';
    if (line_count > MOST_LINES) {
        out->problem = "it has more than 100,000 lines, so its text is left out";
        text[0] = '\0';
        line_count = 0;
    }
    out->lines = tstop_arena_new(arena, tstop_source_line, line_count + node_count);
    if (!out->lines) return tstop_fail_no_memory(err);
    fill_lines(graph, text, nodes, node_count, first_line, out);
    if (out->line_count > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE, "%s ends before line %zu", out->path, first_line);
}

size_t tstop_source_count_not_finite(const tstop_view *view, size_t node) {
    size_t count = 0;
    for (size_t output = 0; output < view->graph->message->nodes[node]->outputs; output++) {
        const tstop_view_tensor *tensor = tstop_view_output(view, node, output);
        if (!tensor) break;
        count += !tstop_summary_is_finite(&tensor->summary);
    }
    return count;
}

void tstop_source_print_heading(tstop_page *page, const tstop_source_file *file) {
    tstop_page_line(page, TSTOP_STYLE_HEADING, "%s", file->path);
    if (file->problem) tstop_page_line(page, TSTOP_STYLE_WARNING, "Note: %s.", file->problem);
    tstop_page_end_line(page);
}

void tstop_source_print_line(tstop_page *page, const tstop_source_line *line) {
    tstop_page_write(page, line->node_count > 0 ? TSTOP_STYLE_NUMBER : TSTOP_STYLE_DIM, "%4zu", line->number);
    tstop_page_line(page, TSTOP_STYLE_PLAIN, "%s%s", line->text[0] ? "  " : "", line->text);
}

void tstop_source_print_place(tstop_page *page, const Tstop__Node *node, bool is_short) {
    char command[32];
    const char *slash = is_short ? strrchr(node->file, '/') : NULL;
    (void)snprintf(command, sizeof command, "ps -b %" PRIu32, node->line);
    tstop_page_link(page, TSTOP_STYLE_NAME, slash ? slash + 1 : node->file, command, node->file);
    tstop_page_write(page, TSTOP_STYLE_PLAIN, ":%" PRIu32, node->line);
}
