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

/* The two innermost axes of a walk, or a part of them. */
typedef struct {
    size_t rows, length;
    ptrdiff_t row_stride, stride;
} plane;

/* Where neighbouring rows of the copy lie side by side, as in a transpose, a band of them is read together,
 * so that each cache line is fetched once. */
TSTOP_INLINE void gather(char *out, const char *in, plane p, size_t size) {
    enum { BAND = 8 };
    size_t row = 0;
    for (; p.row_stride == 1 && row + BAND <= p.rows; row += BAND)
        for (size_t i = 0; i < p.length; i++)
            for (size_t r = row; r < row + BAND; r++)
                memcpy(out + (r * p.length + i) * size, in + r * size + (ptrdiff_t)(i * size) * p.stride,
                       size);
    for (; row < p.rows; row++) {
        const char *from = in + (ptrdiff_t)(row * size) * p.row_stride;
        char *to = out + row * p.length * size;
        if (p.stride == 1)
            memcpy(to, from, p.length * size);
        else
            for (size_t i = 0; i < p.length; i++)
                memcpy(to + i * size, from + (ptrdiff_t)(i * size) * p.stride, size);
    }
}

static void copy_plane(char *out, const char *in, plane p, size_t size) {
    /* With a constant size, each element's memcpy is one move. */
    if (size == 4)
        gather(out, in, p, 4);
    else if (size == 8)
        gather(out, in, p, 8);
    else
        gather(out, in, p, size);
}

void tstop_strided_copy(const tstop_strided *walk, const tstop_tensor *tensor, size_t first, size_t count,
                        void *out) {
    size_t size = tstop_dtype_size(tensor->type.dtype);
    plane whole;
    tstop_strided outer = *walk;
    tstop_strided_pop_axis(&outer, &whole.length, &whole.stride);
    tstop_strided_pop_axis(&outer, &whole.rows, &whole.row_stride);
    for (size_t done = 0; done < count;) {
        size_t position = first + done, left = count - done;
        plane part = whole;
        part.length = tstop_size_min(whole.length - position % whole.length, left);
        part.rows =
            part.length < whole.length
                ? 1
                : tstop_size_min(whole.rows - position / whole.length % whole.rows, left / whole.length);
        const char *in = (const char *)tensor->data + tstop_strided_offset(walk, position) * size;
        copy_plane((char *)out + done * size, in, part, size);
        done += part.rows * part.length;
    }
}
