/* A tensor of a view, or the part of it that a NumPy slice picks: "Softmax:0[-1, ::2]". */
#ifndef DEBUG_INSPECT_SELECTION_H
#define DEBUG_INSPECT_SELECTION_H

#include "debug/inspect/intervals.h"
#include "debug/trace/view.h"

typedef struct {
    const tstop_view_tensor *tensor;
    const char *indexes; /* the end of the text, from its "[", or "" */
    tstop_slice slice;
    tstop_shape shape;                /* the result's, in which an index drops an axis and None adds one */
    const tstop_intervals *highlight; /* or NULL */
} tstop_selection;

/* The selection borrows from `view` and `text`. */
TSTOP_MUST_USE tstop_status tstop_select(const tstop_view *view, const char *text, tstop_selection *out,
                                         tstop_error *err);

/* Sets the highlight, in `arena`, from ranges as intervals.h takes them. NULL sets none. */
TSTOP_MUST_USE tstop_status tstop_selection_highlight(tstop_selection *selection, const char *ranges,
                                                      tstop_arena *arena, tstop_error *err);
/* Counts the highlighted elements, reading all of the selection a piece at a time. */
TSTOP_MUST_USE tstop_status tstop_selection_count(const tstop_view *view, const tstop_selection *selection,
                                                  size_t *out, tstop_error *err);

#endif
