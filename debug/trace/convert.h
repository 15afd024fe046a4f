/* Between the engine's types and the messages that carry them, and the words for what a message holds.
 * Nothing here allocates or keeps state. */
#ifndef DEBUG_TRACE_CONVERT_H
#define DEBUG_TRACE_CONVERT_H

#include "engine/slice.h"
#include "protocol/wire.h"

Tstop__Summary tstop_summary_to_wire(const tstop_summary *summary);
/* NULL stands for no elements. */
tstop_summary tstop_summary_from_wire(const Tstop__Summary *message);

/* A Slice message with its ranges. It points into itself, so do not copy it. */
typedef struct {
    Tstop__Slice message;
    Tstop__Range ranges[TSTOP_MAX_RANK], *pointers[TSTOP_MAX_RANK];
} tstop_wire_slice;

void tstop_slice_to_wire(const tstop_slice *slice, uint64_t stop_id, size_t tensor, tstop_wire_slice *out);
/* Checks the ranges against the tensor's shape. */
TSTOP_MUST_USE tstop_status tstop_slice_from_wire(const Tstop__Slice *message, const tstop_shape *shape,
                                                  tstop_slice *out, tstop_error *err);

/* Appends "run #1: 1 fetch (accuracy/accuracy/Mean:0); 2 feeds". A lone fetch or feed is named. */
void tstop_run_describe(const Tstop__Run *run, tstop_text *out);

/* Appends "6 elements from -1 to 2.5, mean 0.25, 1 NaN", or just the value of a lone element. */
void tstop_summary_describe(const tstop_summary *summary, tstop_text *out);
/* Whether a Resume in this mode commits a held run. */
bool tstop_resume_commits(Tstop__Resume__Mode mode);

/* As the JSON API spells them: "forward", "incident". */
const char *tstop_phase_name(Tstop__Phase phase);
const char *tstop_stop_reason_name(Tstop__Stop__Reason reason);

#endif
