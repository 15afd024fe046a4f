/* One pass over a window that yields little: a grid of cells, a histogram, or a place. probe.proto's Scan
 * says what each is. The job runs this code on its memory, and the server on dumps, on differences, and on
 * what it reads from a probe that cannot scan. */
#ifndef DEBUG_TRACE_SCAN_SCAN_H
#define DEBUG_TRACE_SCAN_SCAN_H

#include "debug/trace/scan/sweep.h"

enum { TSTOP_MAX_CELLS = 1 << 18, TSTOP_MAX_BINS = 4096 };

/* The window's slice has been checked, and stands for the request's. The rest of the request may come from
 * outside. It runs where the values are, if it can. `out` points into `arena`. It may block. */
TSTOP_MUST_USE tstop_status tstop_scan(const tstop_window *window, const Tstop__Scan *request,
                                       tstop_arena *arena, Tstop__Scanned *out, tstop_error *err);

/* How many cells lie along each axis. Every block is at least 1. */
tstop_shape tstop_scan_grid(const tstop_slice *slice, const int64_t *block);
/* Whether it wants one of the values that are not finite, and not an extreme. */
bool tstop_scan_seeks_fault(Tstop__Search__Target target);
/* Whether `value` is more of the extreme that is sought than `best` is. */
bool tstop_scan_beats(Tstop__Search__Target target, double value, double best);

/* The three kinds, for tstop_scan alone, which has checked the request. */
TSTOP_MUST_USE tstop_status tstop_scan_pool(const tstop_sweep *sweep, const Tstop__Pool *pool,
                                            tstop_arena *arena, Tstop__Scanned *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_scan_bins(const tstop_sweep *sweep, const Tstop__Bins *bins,
                                            tstop_arena *arena, Tstop__Scanned *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_scan_search(const tstop_sweep *sweep, const Tstop__Search *search,
                                              Tstop__Scanned *out, tstop_error *err);

#endif
