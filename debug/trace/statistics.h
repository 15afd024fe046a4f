/* What a watch records of its tensor at each step, as series of the metrics. */
#ifndef DEBUG_TRACE_STATISTICS_H
#define DEBUG_TRACE_STATISTICS_H

#include <trainstop/summary.h>

#include "base/arena.h"

/* The first four are of the finite elements. The last counts the others. */
typedef enum {
    TSTOP_STATISTIC_MIN,
    TSTOP_STATISTIC_MAX,
    TSTOP_STATISTIC_MEAN,
    TSTOP_STATISTIC_STD,
    TSTOP_STATISTIC_NON_FINITE,
    TSTOP_STATISTIC_COUNT
} tstop_statistic;

/* "max" */
const char *tstop_statistic_name(tstop_statistic statistic);
/* "Softmax:0 max", or NULL when memory runs out. */
TSTOP_MUST_USE char *tstop_statistic_series(const char *tensor, tstop_statistic statistic,
                                            tstop_arena *arena);
double tstop_statistic_of(const tstop_summary *summary, tstop_statistic statistic);

#endif
