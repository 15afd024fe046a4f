/* The facts of an explanation, as messages that live in `arena` and borrow nothing. */
#ifndef DEBUG_TRACE_EVIDENCE_H
#define DEBUG_TRACE_EVIDENCE_H

#include "debug/trace/cause.h"

/* NULL when memory runs out. */
TSTOP_MUST_USE Tstop__Element *tstop_evidence_element(const tstop_view_tensor *tensor, size_t position,
                                                      double value, tstop_arena *arena);

/* Given the incident's chain, its samples and the batch's size, adds the origin's element and inputs, the
 * leads, the source line, the outline of the chain and the samples' records. */
TSTOP_MUST_USE tstop_status tstop_add_evidence(const tstop_view *view, const tstop_walk *walk,
                                               const tstop_cause *cause, tstop_arena *arena,
                                               Tstop__Incident *incident, tstop_error *err);

#endif
