/* Reads a slice of a tensor, or of its difference from another, as doubles, a stretch at a time. */
#ifndef DEBUG_TRACE_SCAN_SWEEP_H
#define DEBUG_TRACE_SCAN_SWEEP_H

#include "debug/trace/view.h"

enum { TSTOP_SWEEP_STRETCH = 1 << 16 };

typedef struct {
    const tstop_view *view;
    const tstop_view_tensor *tensor;
} tstop_viewed;

/* The elements of `of`, less those of `less` if that has a tensor, which is then of the same shape. Equal
 * elements give 0, and NaN equals NaN. */
typedef struct {
    tstop_viewed of, less;
    tstop_slice slice;
} tstop_window;

typedef struct {
    const tstop_window *window;
    double *values; /* of the last read */
    double *subtracted;
    void *raw;
} tstop_sweep;

/* The sweep borrows `window`, and lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_sweep_init(tstop_sweep *sweep, const tstop_window *window,
                                             tstop_arena *arena, tstop_error *err);
/* Reads the window's elements [first, first + count), which are at most a stretch. */
TSTOP_MUST_USE tstop_status tstop_sweep_read(const tstop_sweep *sweep, size_t first, size_t count,
                                             tstop_error *err);

#endif
