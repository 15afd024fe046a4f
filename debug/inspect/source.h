/* A source file of the job, line by line, with the nodes that each line made. The text is what the job sent
 * with its graph: nothing here opens a file. */
#ifndef DEBUG_INSPECT_SOURCE_H
#define DEBUG_INSPECT_SOURCE_H

#include "debug/inspect/page.h"
#include "debug/trace/view.h"

typedef struct {
    size_t number;
    const char *text;
    const size_t *nodes; /* positions in the graph, rising */
    size_t node_count;
} tstop_source_line;

typedef struct {
    const char *path;
    const char *problem; /* why the text is missing or may mislead, or NULL */
    /* Where the text is missing, there are only the lines that made nodes, and they are empty. */
    tstop_source_line *lines;
    size_t line_count;
} tstop_source_file;

/* `name` is a path that the graph records, or the end of only one. The lines start at `first_line`. The
 * result lives in `arena`, and borrows from `graph`. */
TSTOP_MUST_USE tstop_status tstop_source_open(const Tstop__Graph *graph, const char *name, size_t first_line,
                                              tstop_arena *arena, tstop_source_file *out, tstop_error *err);
/* How many of the node's outputs hold NaN or Inf at this stop. */
size_t tstop_source_count_not_finite(const tstop_view *view, size_t node);
/* Writes whole lines: the path, and the problem if there is one. */
void tstop_source_print_heading(tstop_page *page, const tstop_source_file *file);
/* Adds the line's number and text, and ends the page's line. */
void tstop_source_print_line(tstop_page *page, const tstop_source_line *line);
/* Adds the node's "FILE:LINE" as a link to that place. `is_short` leaves out the folders. */
void tstop_source_print_place(tstop_page *page, const Tstop__Node *node, bool is_short);

#endif
