/* The area under a ROC curve, from a stream of scores. It is exact while it has seen at most `limit / 2`
 * different ones. Past that it drops their lowest bits, so that its memory stays bounded. */
#ifndef ENGINE_METRICS_ROC_H
#define ENGINE_METRICS_ROC_H

#include <stdbool.h>
#include <stddef.h>

#include <trainstop/error.h>

/* Set `limit`, to at least 4, and zero the rest. */
typedef struct {
    size_t limit;
    struct tstop_roc_point *points;
    size_t count, capacity;
    unsigned dropped_bits;
} tstop_roc;

/* `score` is not NaN. */
TSTOP_MUST_USE tstop_status tstop_roc_add(tstop_roc *roc, double score, bool is_positive, double weight,
                                          tstop_error *err);
/* The chance that a positive outscores a negative, a tie counting half. NaN unless there were both. */
double tstop_roc_area(tstop_roc *roc);
void tstop_roc_release(tstop_roc *roc);

#endif
