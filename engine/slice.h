/* A strided part of a tensor, resolved against its shape. */
#ifndef ENGINE_SLICE_H
#define ENGINE_SLICE_H

#include <trainstop/summary.h>
#include <trainstop/tensor.h>

#include "engine/strided.h"

/* The indexes start, start + step, ... along one axis. `step` may be negative. */
typedef struct {
    int64_t start, step, count;
} tstop_range;

/* Python's start:stop:step along an axis of `size`. A bound of INT64_MIN is left out. `step` is not 0. */
tstop_range tstop_range_between(int64_t start, int64_t stop, int64_t step, int64_t size);

/* One range for each axis of the tensor. Its elements are numbered in row-major order. */
typedef struct {
    int rank;
    tstop_range axes[TSTOP_MAX_RANK];
} tstop_slice;

tstop_slice tstop_slice_all(const tstop_shape *shape);
/* Checks a slice from outside. The calls below take only slices that pass. */
TSTOP_MUST_USE tstop_status tstop_slice_check(const tstop_slice *slice, const tstop_shape *shape,
                                              tstop_error *err);
size_t tstop_slice_count(const tstop_slice *slice);
/* Where the elements of a slice that has some lie in a dense tensor. */
tstop_strided tstop_slice_walk(const tstop_slice *slice, const tstop_shape *shape);
/* Copies the slice's elements [first, first + count) to `out`, in time proportional to `count`. */
void tstop_slice_copy(const tstop_tensor *tensor, const tstop_slice *slice, size_t first, size_t count,
                      void *out);
tstop_summary tstop_slice_summarize(const tstop_tensor *tensor, const tstop_slice *slice);

#endif
