#include "engine/vector/bounds.h"

#include <stdint.h>

#include "base/checked.h"
#include "engine/vector/isa.h"

enum { SHORT_RUN = 32 }; /* Below it, gathering the lanes costs more than they save. */

TSTOP_INLINE void widen_by_one(tstop_bounds *bounds, double x) {
    if (isfinite(x)) {
        bounds->low = x < bounds->low ? x : bounds->low;
        bounds->high = x > bounds->high ? x : bounds->high;
    } else {
        bounds->flags |= tstop_bounds_flag(x);
    }
}

TSTOP_INLINE void widen_by_many(tstop_bounds *bounds, const double *values, size_t count) {
    double low = bounds->low, high = bounds->high;
    uint64_t flags = 0;
    TSTOP_EACH_REDUCING(i, count, reduction(min : low) reduction(max : high) reduction(| : flags)) {
        double x = values[i];
        double for_low = fabs(x) < INFINITY ? x : INFINITY, for_high = fabs(x) < INFINITY ? x : -INFINITY;
        low = for_low < low ? for_low : low;
        high = for_high > high ? for_high : high;
        flags |= (x != x ? (uint64_t)TSTOP_HAS_NAN : 0) |
                 (x == INFINITY ? (uint64_t)TSTOP_HAS_POSITIVE_INF : 0) |
                 (x == -INFINITY ? (uint64_t)TSTOP_HAS_NEGATIVE_INF : 0);
    }
    *bounds = (tstop_bounds){low, high, bounds->flags | (unsigned)flags};
}

TSTOP_VECTORIZED(widen, (tstop_bounds * bounds, const double *values, size_t count, size_t run),
                 (bounds, values, count, run)) {
    for (size_t done = 0, length; done < count; done += length, bounds++) {
        length = tstop_size_min(run, count - done);
        if (length >= SHORT_RUN)
            widen_by_many(bounds, values + done, length);
        else
            for (size_t i = 0; i < length; i++) widen_by_one(bounds, values[done + i]);
    }
}

void tstop_bounds_widen(tstop_bounds *bounds, const double *values, size_t count, size_t run) {
    widen(bounds, values, count, run);
}
