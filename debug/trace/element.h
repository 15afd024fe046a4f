/* Single elements of a view's tensors, for the trace. Positions are row-major. */
#ifndef DEBUG_TRACE_ELEMENT_H
#define DEBUG_TRACE_ELEMENT_H

#include "debug/trace/node_op.h"
#include "debug/trace/view.h"

/* From best to worst. */
typedef enum { TSTOP_FINITE, TSTOP_INF, TSTOP_NAN } tstop_severity;

tstop_severity tstop_value_severity(double value);
/* That of the worst element. */
tstop_severity tstop_tensor_severity(const tstop_view_tensor *tensor);

/* The tensor whose values input `index` of `node` reads. NULL if it reads none, or they were not captured. */
const tstop_view_tensor *tstop_view_input(const tstop_view *view, const Tstop__Node *node, size_t index);

/* The first position in [first, end) that is at least as bad as `severity`, or `end`. */
TSTOP_MUST_USE tstop_status tstop_element_find(const tstop_view *view, const tstop_view_tensor *tensor,
                                               tstop_severity severity, size_t first, size_t end,
                                               size_t *position, tstop_error *err);

/* One element, and the elements that it was computed from. */
typedef struct {
    const tstop_view_tensor *tensor;
    size_t position;
    double value;
    size_t input_count; /* 0 unless the op is known to be element-wise */
    size_t input_positions[TSTOP_MAX_ELEMENTWISE_INPUTS];
    double inputs[TSTOP_MAX_ELEMENTWISE_INPUTS];
} tstop_element;

TSTOP_MUST_USE tstop_status tstop_element_at(const tstop_view *view, const tstop_view_tensor *tensor,
                                             size_t position, tstop_element *out, tstop_error *err);
/* The first of the tensor's worst elements. */
TSTOP_MUST_USE tstop_status tstop_element_worst(const tstop_view *view, const tstop_view_tensor *tensor,
                                                tstop_element *out, tstop_error *err);

/* Part of a tensor. */
typedef struct {
    const tstop_view_tensor *tensor; /* NULL for nothing at all */
    tstop_slice slice;
} tstop_region;

typedef struct {
    size_t position; /* in the tensor */
    double value;
} tstop_pick;

/* What a region holds. Of equal elements, each pick is the first. One with no candidate has the value 0. */
typedef struct {
    size_t count, finite, zeros, negative_inf;
    tstop_pick worst;            /* NaN, else +Inf, else -Inf, which is the likeliest to be a mask */
    tstop_pick largest, highest; /* of the finite elements: by magnitude, and by value */
} tstop_survey;

TSTOP_MUST_USE tstop_status tstop_region_survey(const tstop_view *view, const tstop_region *region,
                                                tstop_survey *out, tstop_error *err);

/* Whether the kernels take it for 0, as they do a denormal number. */
bool tstop_counts_as_zero(const tstop_view_tensor *tensor, double value);

#endif
