/* A walk over a tensor's elements with any stride along each axis, which is what slicing, transposing and
 * broadcasting all are. A zeroed walk visits the one element at `start`. Positions count in row-major order.
 */
#ifndef ENGINE_STRIDED_H
#define ENGINE_STRIDED_H

#include <trainstop/tensor.h>

typedef struct {
    int rank;
    ptrdiff_t start; /* in elements, as the strides are */
    size_t counts[TSTOP_MAX_RANK];
    ptrdiff_t strides[TSTOP_MAX_RANK];
} tstop_strided;

/* The distance between neighbours along an axis of a dense tensor. */
ptrdiff_t tstop_shape_stride(const tstop_shape *shape, int axis);

/* Adds an innermost axis, merged with the one before it where that leaves the walk the same. */
void tstop_strided_add_axis(tstop_strided *walk, int64_t count, ptrdiff_t stride);
/* Takes the innermost axis away. A walk without axes gives a count of 1. */
void tstop_strided_pop_axis(tstop_strided *walk, size_t *count, ptrdiff_t *stride);
/* Reads a tensor of shape `from` as if it had been broadcast to `to`. */
tstop_strided tstop_strided_broadcast(const tstop_shape *from, const tstop_shape *to);

size_t tstop_strided_count(const tstop_strided *walk);
/* Where the walk is at a position below its count. */
size_t tstop_strided_offset(const tstop_strided *walk, size_t position);
/* Copies the elements at the positions [first, first + count) to `out`. */
void tstop_strided_copy(const tstop_strided *walk, const tstop_tensor *tensor, size_t first, size_t count,
                        void *out);

#endif
