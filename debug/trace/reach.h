/* Which elements of its inputs an element was computed from. The rules go by ONNX's names of ops and
 * attributes, and trust neither those nor the shapes. For an op without a rule the answer is the same row of
 * the batch, or else the whole input. */
#ifndef DEBUG_TRACE_REACH_H
#define DEBUG_TRACE_REACH_H

#include "debug/trace/element.h"

typedef struct {
    tstop_region region; /* nothing, if the element does not depend on the input, or that was not captured */
    tstop_survey holds;
} tstop_operand;

/* `input` may be beyond the node's last. */
TSTOP_MUST_USE tstop_status tstop_element_operand(const tstop_view *view, const tstop_element *element,
                                                  size_t input, tstop_operand *out, tstop_error *err);

/* Whether the element belongs to a softmax whose row holds nothing but -Inf. */
TSTOP_MUST_USE tstop_status tstop_is_masked_row(const tstop_view *view, const tstop_element *element,
                                                bool *out, tstop_error *err);

#endif
