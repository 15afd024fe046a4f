/* What a viewer shows of a window that is too large to send: a tile, a histogram, or the place of a value.
 * Each may block, and what it yields lives in `arena`. With `is_quick`, a large window is only sampled. */
#ifndef DEBUG_INSPECT_OVERVIEW_H
#define DEBUG_INSPECT_OVERVIEW_H

#include "debug/trace/scan/scan.h"

enum { TSTOP_QUICK_ELEMENTS = 1 << 20, TSTOP_SAMPLE_ELEMENTS = 1 << 16 };

typedef struct {
    tstop_tensor values; /* in the shape of the grid: float32 if that loses nothing, else float64 */
    uint8_t *flags;      /* those of bounds.h */
    int64_t *integers;   /* NULL unless each cell is an element, and `values` has rounded some */
    bool is_exact;
} tstop_tile;

/* `block` has a length of 1 or more for each axis. */
TSTOP_MUST_USE tstop_status tstop_tile_make(const tstop_window *window, const int64_t *block, bool is_quick,
                                            tstop_arena *arena, tstop_tile *out, tstop_error *err);

typedef struct {
    uint32_t count;
    double min, max; /* NaN leaves one to the values */
} tstop_binning;

typedef struct {
    tstop_binning bins;
    uint64_t *counts, below, above;
    tstop_summary summary;
    bool is_exact;
} tstop_histogram;

TSTOP_MUST_USE tstop_status tstop_histogram_make(const tstop_window *window, tstop_binning bins,
                                                 bool is_quick, tstop_arena *arena, tstop_histogram *out,
                                                 tstop_error *err);

typedef struct {
    bool is_found, has_wrapped;
    tstop_shape index; /* in the tensor */
    double value;
} tstop_place;

/* The window's steps are 1. `after` is NULL or an index of the tensor, which may lie outside the window. It
 * and `is_backward` do not bear on a search for an extreme. */
TSTOP_MUST_USE tstop_status tstop_place_find(const tstop_window *window, Tstop__Search__Target target,
                                             const int64_t *after, bool is_backward, tstop_place *out,
                                             tstop_error *err);

#endif
