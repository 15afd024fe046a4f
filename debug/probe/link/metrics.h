/* The steps that wait to be sent. The job's thread records them with no lock and no system call, and one
 * other thread at a time takes them. A zeroed ring is empty and ready. */
#ifndef DEBUG_PROBE_LINK_METRICS_H
#define DEBUG_PROBE_LINK_METRICS_H

#include <stdatomic.h>

#include "base/arena.h"
#include "debug/probe/link/layers.h"
#include "debug/probe/link/outbox.h"

enum { TSTOP_METRICS_CAPACITY = 1 << 15, TSTOP_MAX_FURTHER_SERIES = 63 };

typedef struct {
    char *name;
    double staged; /* for the next step; the job's thread alone uses it */
    double values[TSTOP_METRICS_CAPACITY];
} tstop_metrics_series;

typedef struct {
    atomic_size_t recorded, taken; /* they only rise */
    _Atomic uint64_t dropped;
    int64_t steps[TSTOP_METRICS_CAPACITY];
    double times[TSTOP_METRICS_CAPACITY], losses[TSTOP_METRICS_CAPACITY];
    tstop_metrics_series *further; /* beside the loss, in `arena`, which the ring's owner releases */
    size_t further_count;
    tstop_arena arena;
    tstop_layer_ring layers;
} tstop_metrics;

/* For the job's thread, while the ring is empty and nobody takes from it. As tstop_link_set_series. */
bool tstop_metrics_set_series(tstop_metrics *metrics, const char *const *names, size_t count);
/* Drops the step, and counts it, if the ring is full. */
void tstop_metrics_record(tstop_metrics *metrics, int64_t step, double loss);
/* Moves the steps to the outbox, at the cost of older ones that were never sent. If the outbox is full even
 * then they stay, unless `must_empty`. */
void tstop_metrics_flush(tstop_metrics *metrics, tstop_outbox *outbox, bool must_empty);
/* The same for the job's thread, when it stops making steps: the open row of layers goes too. */
void tstop_metrics_settle(tstop_metrics *metrics, tstop_outbox *outbox, bool must_empty);

#endif
