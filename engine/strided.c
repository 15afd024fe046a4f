#include "engine/strided.h"

#include <string.h>

#include "base/checked.h"
#include "engine/vector/isa.h"

ptrdiff_t tstop_shape_stride(const tstop_shape *shape, int axis) {
    ptrdiff_t stride = 1;
    for (int i = axis + 1; i < shape->rank; i++) stride *= shape->dims[i];
    return stride;
}

void tstop_strided_add_axis(tstop_strided *walk, int64_t count, ptrdiff_t stride) {
    if (count == 1) return;
    if (walk->rank == 0 || walk->strides[walk->rank - 1] != count * stride) walk->counts[walk->rank++] = 1;
    walk->counts[walk->rank - 1] *= (size_t)count;
    walk->strides[walk->rank - 1] = stride;
}

void tstop_strided_pop_axis(tstop_strided *walk, size_t *count, ptrdiff_t *stride) {
    *count = 1;
    *stride = 1;
    if (walk->rank == 0) return;
    walk->rank--;
    *count = walk->counts[walk->rank];
    *stride = walk->strides[walk->rank];
}

tstop_strided tstop_strided_broadcast(const tstop_shape *from, const tstop_shape *to) {
    tstop_strided walk = {0};
    for (int i = 0; i < to->rank; i++) {
        int axis = i - (to->rank - from->rank);
        bool repeats = axis < 0 || from->dims[axis] == 1;
        tstop_strided_add_axis(&walk, to->dims[i], repeats ? 0 : tstop_shape_stride(from, axis));
    }
    return walk;
}

size_t tstop_strided_count(const tstop_strided *walk) {
    size_t count = 1;
    for (int i = 0; i < walk->rank; i++) count *= walk->counts[i];
    return count;
}

size_t tstop_strided_offset(const tstop_strided *walk, size_t position) {
    ptrdiff_t offset = walk->start;
    for (int i = walk->rank - 1; i >= 0 && position > 0; i--) {
        offset += (ptrdiff_t)(position % walk->counts[i]) * walk->strides[i];
        position /= walk->counts[i];
    }
    return (size_t)offset;
}

TSTOP_INLINE void gather(char *out, const char *in, ptrdiff_t stride, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) memcpy(out + i * size, in + (ptrdiff_t)(i * size) * stride, size);
}

static void copy_run(char *out, const char *in, ptrdiff_t stride, size_t count, size_t size) {
    /* With a constant size, each element's memcpy is one move. */
    if (stride == 1)
        memcpy(out, in, count * size);
    else if (size == 4)
        gather(out, in, stride, count, 4);
    else if (size == 8)
        gather(out, in, stride, count, 8);
    else
        gather(out, in, stride, count, size);
}

void tstop_strided_copy(const tstop_strided *walk, const tstop_tensor *tensor, size_t first, size_t count,
                        void *out) {
    size_t size = tstop_dtype_size(tensor->type.dtype), length;
    ptrdiff_t stride;
    tstop_strided rows = *walk;
    tstop_strided_pop_axis(&rows, &length, &stride);
    for (size_t done = 0; done < count;) {
        size_t position = first + done, run = tstop_size_min(length - position % length, count - done);
        const char *in = (const char *)tensor->data + tstop_strided_offset(walk, position) * size;
        copy_run((char *)out + done * size, in, stride, run, size);
        done += run;
    }
}
