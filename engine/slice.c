#include "engine/slice.h"

#include <inttypes.h>

#include "base/checked.h"

enum { SUMMARY_BLOCK = 2048 };

/* As in Python, a bound counts from the end if it is negative, and is then clipped. */
static int64_t place_bound(int64_t bound, int64_t lowest, int64_t size) {
    if (bound < 0) bound += size;
    return bound < lowest ? lowest : bound > lowest + size ? lowest + size : bound;
}

tstop_range tstop_range_between(int64_t start, int64_t stop, int64_t step, int64_t size) {
    if (step == INT64_MIN) step++; /* it has no absolute value */
    int64_t lowest = step > 0 ? 0 : -1;
    start = start != INT64_MIN ? place_bound(start, lowest, size) : step > 0 ? 0 : size - 1;
    stop = stop != INT64_MIN ? place_bound(stop, lowest, size) : step > 0 ? size : -1;
    int64_t span = step > 0 ? stop - start : start - stop;
    int64_t count = span > 0 ? (span - 1) / imaxabs(step) + 1 : 0;
    return (tstop_range){count > 0 ? start : 0, count > 1 ? step : 1, count};
}

tstop_slice tstop_slice_all(const tstop_shape *shape) {
    tstop_slice slice = {.rank = shape->rank};
    for (int i = 0; i < shape->rank; i++) slice.axes[i] = (tstop_range){.step = 1, .count = shape->dims[i]};
    return slice;
}

static bool range_fits(tstop_range range, int64_t size) {
    int64_t span, last;
    if (range.count <= 0) return range.count == 0;
    if (__builtin_mul_overflow(range.count - 1, range.step, &span) ||
        __builtin_add_overflow(range.start, span, &last))
        return false;
    return range.start >= 0 && range.start < size && last >= 0 && last < size;
}

tstop_status tstop_slice_check(const tstop_slice *slice, const tstop_shape *shape, tstop_error *err) {
    if (slice->rank != shape->rank)
        return tstop_fail(err, TSTOP_INVALID, "the slice has %d axes, but the shape %s has %d", slice->rank,
                          tstop_shape_format(shape).text, shape->rank);
    for (int i = 0; i < slice->rank; i++) {
        tstop_range range = slice->axes[i];
        if (range.step == 0)
            return tstop_fail(err, TSTOP_INVALID, "the slice's step along axis %d cannot be 0", i);
        if (!range_fits(range, shape->dims[i]))
            return tstop_fail(err, TSTOP_RANGE,
                              "%" PRId64 " indexes from %" PRId64 " in steps of %" PRId64
                              " do not fit axis %d of the shape %s",
                              range.count, range.start, range.step, i, tstop_shape_format(shape).text);
    }
    return TSTOP_OK;
}

size_t tstop_slice_count(const tstop_slice *slice) {
    size_t count = 1;
    for (int i = 0; i < slice->rank; i++) count *= (size_t)slice->axes[i].count;
    return count;
}

/* The step of a single index is arbitrary, and may be huge. */
tstop_strided tstop_slice_walk(const tstop_slice *slice, const tstop_shape *shape) {
    tstop_strided walk = {0};
    for (int i = 0; i < slice->rank; i++) {
        tstop_range range = slice->axes[i];
        ptrdiff_t stride = tstop_shape_stride(shape, i);
        walk.start += range.start * stride;
        if (range.count > 1) tstop_strided_add_axis(&walk, range.count, range.step * stride);
    }
    return walk;
}

void tstop_slice_copy(const tstop_tensor *tensor, const tstop_slice *slice, size_t first, size_t count,
                      void *out) {
    if (count == 0) return;
    tstop_strided walk = tstop_slice_walk(slice, &tensor->type.shape);
    tstop_strided_copy(&walk, tensor, first, count, out);
}

tstop_summary tstop_slice_summarize(const tstop_tensor *tensor, const tstop_slice *slice) {
    size_t count = tstop_slice_count(slice), done = 0;
    if (count == tstop_shape_count(&tensor->type.shape)) return tstop_summarize(tensor);
    tstop_summary total = {0};
    do {
        double block[SUMMARY_BLOCK];
        size_t length = tstop_size_min(SUMMARY_BLOCK, count - done);
        tstop_slice_copy(tensor, slice, done, length, block);
        tstop_summary part =
            tstop_summarize(&(tstop_tensor){{tensor->type.dtype, TSTOP_SHAPE((int64_t)length)}, block});
        total = tstop_summary_merge(&total, &part);
        done += length;
    } while (done < count);
    return total;
}
