/* The cause of a walk's origin: what kind of fault it is, the finite values further back that led to it, and
 * the fix that suits both. */
#ifndef DEBUG_TRACE_CAUSE_H
#define DEBUG_TRACE_CAUSE_H

#include "debug/trace/walk.h"

enum { TSTOP_MAX_LEADS = 3 };

/* One finite value on the way to the origin, and how it came about. */
typedef struct {
    const tstop_view_tensor *tensor;
    size_t position;
    double value;
    const char
        *clause; /* completes "TENSOR[INDEX] ...": "underflowed because its logit is 112 below the largest" */
} tstop_lead;

typedef struct {
    const char *kind; /* a stable name, such as "log_of_zero": docs/why.md lists them */
    /* Completes "NODE ...": "took the log of 0". For a backward origin it completes the name of the forward
     * node: "has an infinite slope at 0". NULL for an origin that no op computed: a feed, a variable, an
     * injection. */
    const char *what;
    tstop_lead leads[TSTOP_MAX_LEADS]; /* the nearest to the origin first */
    size_t lead_count;
    const char *fix; /* a sentence without its full stop */
    /* Values were merely too large, and no single row of the batch explains it. If the steps before show
     * growth, that is the cause, and this op only the first to overflow. */
    bool may_be_divergence;
} tstop_cause;

/* The strings are static, or live in `arena`. */
TSTOP_MUST_USE tstop_status tstop_find_cause(const tstop_view *view, const tstop_walk *walk,
                                             tstop_arena *arena, tstop_cause *out, tstop_error *err);

#endif
