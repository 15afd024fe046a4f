/* The finite values before an origin: why an operand was 0, too large, or outside a function's range. */
#ifndef DEBUG_TRACE_LEAD_H
#define DEBUG_TRACE_LEAD_H

#include "debug/trace/cause.h"

/* What was wrong with a value. */
typedef enum { TSTOP_WAS_ZERO, TSTOP_WAS_LARGE, TSTOP_WAS_OUT_OF_RANGE } tstop_flaw;

/* The first op on the way back that made the flaw, and did not merely pass it on. */
typedef enum {
    TSTOP_BY_OTHER,
    TSTOP_BY_SOFTMAX,  /* which underflowed */
    TSTOP_BY_SIGMOID,  /* which saturated */
    TSTOP_BY_MASK,     /* a softmax of a masked logit */
    TSTOP_BY_ROUNDING, /* the value is out of range by no more than that */
} tstop_maker;

typedef struct {
    const tstop_view *view;
    tstop_arena *arena;
    tstop_cause *cause; /* gets the leads */
    tstop_maker maker;
    /* The feed, variable or setting whose size is behind it all, or NULL if none stands out. */
    const tstop_view_tensor *source;
    bool is_outlier; /* the source is a feed, and one row of it is far beyond the others */
} tstop_trail;

/* Follows one operand of `element` back, from its largest element. */
TSTOP_MUST_USE tstop_status tstop_follow_operand(tstop_trail *trail, const tstop_element *element,
                                                 size_t input, tstop_flaw flaw, tstop_error *err);
/* Follows whichever operand did most to make `element` large. */
TSTOP_MUST_USE tstop_status tstop_follow_largest(tstop_trail *trail, const tstop_element *element,
                                                 tstop_error *err);
/* Moves `element` back through the ops that only copy it. */
TSTOP_MUST_USE tstop_status tstop_skip_copies(const tstop_view *view, tstop_element *element,
                                              tstop_error *err);

#endif
