/* The least that a picture of many values must keep: their finite range, and which others occur. */
#ifndef ENGINE_VECTOR_BOUNDS_H
#define ENGINE_VECTOR_BOUNDS_H

#include <math.h>
#include <stddef.h>

/* The values are pinned: they cross the wire. */
enum { TSTOP_HAS_NAN = 1, TSTOP_HAS_POSITIVE_INF = 2, TSTOP_HAS_NEGATIVE_INF = 4 };

typedef struct {
    double low, high; /* of the finite values. With none, `low` is above `high` */
    unsigned flags;
} tstop_bounds;

#define TSTOP_NO_BOUNDS ((tstop_bounds){INFINITY, -INFINITY, 0})

static inline unsigned tstop_bounds_flag(double value) {
    if (isfinite(value)) return 0;
    return isnan(value) ? TSTOP_HAS_NAN : value > 0 ? TSTOP_HAS_POSITIVE_INF : TSTOP_HAS_NEGATIVE_INF;
}

/* Widens bounds[0] by the first `run` values, bounds[1] by the next, and so on. The last run may be short. */
void tstop_bounds_widen(tstop_bounds *bounds, const double *values, size_t count, size_t run);

#endif
