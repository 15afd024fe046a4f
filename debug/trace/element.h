/* Single elements of a view's tensors, for the trace. Positions are row-major. */
#ifndef DEBUG_TRACE_ELEMENT_H
#define DEBUG_TRACE_ELEMENT_H

#include "debug/trace/view.h"
#include "engine/op.h"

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

/* The engine's op of that name, or NULL. */
const tstop_op *tstop_view_op(const Tstop__Node *node);

#endif
