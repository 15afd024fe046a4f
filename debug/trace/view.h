/* One view of a captured run: a graph that belongs to no framework, a list of tensors with their summaries,
 * and slices on demand. The trace and every command see a run only through it. What it lists never changes,
 * so any number of threads may read it. */
#ifndef DEBUG_TRACE_VIEW_H
#define DEBUG_TRACE_VIEW_H

#include "base/arena.h"
#include "base/names.h"
#include "engine/slice.h"
#include "protocol/probe.pb-c.h"

/* A Graph message, checked, with the indexes that queries need. It borrows the message. */
typedef struct {
    const Tstop__Graph *message;
    tstop_names by_name;
    struct tstop_recipient *recipients; /* grouped by the node they receive from */
    size_t *first_recipient;            /* for each node, and one past the last */
} tstop_graph_index;

typedef struct tstop_recipient {
    size_t node;
    bool is_control;
} tstop_recipient;

/* Fails with TSTOP_CORRUPT if names repeat, or an edge points nowhere or forwards. */
TSTOP_MUST_USE tstop_status tstop_graph_index_init(tstop_graph_index *graph, const Tstop__Graph *message,
                                                   tstop_error *err);
void tstop_graph_index_release(tstop_graph_index *graph);
/* Takes a node's name or one of its tensors'. The error offers the nearest name. */
TSTOP_MUST_USE tstop_status tstop_graph_index_find(const tstop_graph_index *graph, const char *name,
                                                   size_t *node, tstop_error *err);
const tstop_recipient *tstop_graph_index_recipients(const tstop_graph_index *graph, size_t node,
                                                    size_t *count);

typedef struct {
    const char *name; /* "NODE:OUTPUT" */
    const Tstop__Node *node;
    size_t node_position, output;
    tstop_type type;
    tstop_summary summary;
    double start, duration;
    bool in_run, matched, injected, unwatched; /* as in the Tensor message */
} tstop_view_tensor;

size_t tstop_view_tensor_bytes(const tstop_view_tensor *tensor);

/* Where the values are: in this process, in a paused job, or in a file. `tensor` is a position in the list,
 * and the slice has been checked. Each may block. */
typedef struct {
    void *state;
    tstop_status (*read)(void *state, size_t tensor, const tstop_slice *slice, size_t first, size_t count,
                         void *out, tstop_error *err);
    tstop_status (*summarize)(void *state, size_t tensor, const tstop_slice *slice, tstop_summary *out,
                              tstop_error *err);
    /* NULL unless it is cheaper than reading the values. `out` points into `arena`, and is unchecked. */
    tstop_status (*scan)(void *state, size_t tensor, const tstop_slice *slice, const Tstop__Scan *request,
                         tstop_arena *arena, Tstop__Scanned *out, tstop_error *err);
} tstop_view_source;

typedef struct {
    const tstop_graph_index *graph;
    const Tstop__Stop *stop;    /* its `run` is not NULL */
    tstop_view_tensor *tensors; /* in the order of execution */
    size_t tensor_count;
    tstop_view_source source;
    struct tstop_view_key *by_node; /* the tensors, sorted by node and output */
    tstop_names by_name;
    tstop_arena arena;
} tstop_view;

/* Checks the messages against the graph. The view borrows `graph` and `stop`, and copies from `parts`. */
TSTOP_MUST_USE tstop_status tstop_view_init(tstop_view *view, const tstop_graph_index *graph,
                                            const Tstop__Stop *stop, const Tstop__Summaries *const *parts,
                                            size_t part_count, tstop_view_source source, tstop_error *err);
void tstop_view_release(tstop_view *view);

/* The ":0" may be left out. The error says whether the graph has the tensor and the run did not capture it,
 * or else offers the nearest name. */
TSTOP_MUST_USE tstop_status tstop_view_find(const tstop_view *view, const char *name,
                                            const tstop_view_tensor **out, tstop_error *err);
/* NULL if the run did not capture that output. */
const tstop_view_tensor *tstop_view_output(const tstop_view *view, size_t node, size_t output);
/* The type of an output that the run captured, or that the stepper has yet to compute. */
TSTOP_MUST_USE tstop_status tstop_view_type(const tstop_view *view, size_t node, size_t output,
                                            tstop_type *out, tstop_error *err);

/* Copies the slice's elements [first, first + count) to `out`. */
TSTOP_MUST_USE tstop_status tstop_view_read(const tstop_view *view, const tstop_view_tensor *tensor,
                                            const tstop_slice *slice, size_t first, size_t count, void *out,
                                            tstop_error *err);
/* The summary of a whole tensor costs nothing. */
TSTOP_MUST_USE tstop_status tstop_view_summarize(const tstop_view *view, const tstop_view_tensor *tensor,
                                                 const tstop_slice *slice, tstop_summary *out,
                                                 tstop_error *err);

#endif
