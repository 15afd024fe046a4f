/* How a job is getting on, in a fixed few bytes: its rate, and the outline of its whole loss curve. A list of
 * sessions shows these without reading any metrics. A zeroed one is empty. */
#ifndef SERVER_SESSIONS_PROGRESS_H
#define SERVER_SESSIONS_PROGRESS_H

#include <stdbool.h>

#include <jansson.h>

#include "protocol/probe.pb-c.h"

enum { TSTOP_OUTLINE_SPANS = 48 };

typedef struct {
    double low, high; /* of the finite losses, or NaN if there was none */
    bool has_fault;   /* a loss was NaN or infinite */
} tstop_outline_span;

typedef struct {
    /* Span i covers 2^doublings steps from first_step + i * 2^doublings. When they run out, pairs merge. */
    int64_t first_step;
    unsigned doublings;
    size_t count;
    tstop_outline_span spans[TSTOP_OUTLINE_SPANS];

    double steps, seconds; /* recent ones, in which the job was not paused */
    bool is_timing;        /* whether the next step follows `last_step` with no pause between */
    int64_t last_step;
    double last_time;
} tstop_progress;

/* A step that does not rise drops the spans after its own, as a rewind does. */
void tstop_progress_add(tstop_progress *progress, const Tstop__Metrics *metrics);
/* The time until the next step does not count towards the rate. */
void tstop_progress_interrupt(tstop_progress *progress);
/* In steps a second, or 0 if that is not known yet. */
double tstop_progress_rate(const tstop_progress *progress);

/* Each returns a new reference, or NULL when memory runs out. */
json_t *tstop_rate_json(double rate);                           /* null for 0 */
json_t *tstop_progress_outline(const tstop_progress *progress); /* the API's Outline */
/* From what those two gave. Either may be NULL. */
void tstop_progress_restore(tstop_progress *progress, const json_t *rate, const json_t *outline);

#endif
