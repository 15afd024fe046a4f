/* The elements of a selection that get printed: all of a small one, and the corners of a large one. Only
 * those are read, so the cost does not grow with the tensor. */
#ifndef DEBUG_INSPECT_EXCERPT_H
#define DEBUG_INSPECT_EXCERPT_H

#include "debug/inspect/selection.h"

enum {
    TSTOP_EXCERPT_THRESHOLD = 2000, /* more elements than this are shortened */
    TSTOP_EXCERPT_EDGE = 3,         /* to this many at each end of each axis */
    TSTOP_EXCERPT_LIMIT = 1000000,
};

typedef struct {
    tstop_shape shape;  /* the selection's */
    tstop_tensor shown; /* of the same rank; an axis that is shorter has lost its middle */
    bool is_shortened;
    const tstop_intervals *highlight; /* the selection's */
} tstop_excerpt;

/* `whole` turns shortening off. Fails with TSTOP_LIMIT if too much would be shown. The caller releases
 * `out->shown`, which is empty after a failure. It blocks as the view does. */
TSTOP_MUST_USE tstop_status tstop_excerpt_read(const tstop_view *view, const tstop_selection *selection,
                                               bool whole, tstop_excerpt *out, tstop_error *err);

/* The same of a tensor in memory. */
TSTOP_MUST_USE tstop_status tstop_excerpt_take(const tstop_tensor *tensor, bool whole, tstop_excerpt *out,
                                               tstop_error *err);

#endif
