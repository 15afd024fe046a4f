/* Moving an array's elements about. */
#include <string.h>

#include "base/checked.h"
#include "engine/eval/interpreter.h"

enum { COPIED_AT_ONCE = 1 << 14 };

tstop_status tstop_eval_add_axis(tstop_eval *eval, tstop_shape *shape, int64_t size) {
    if (shape->rank == TSTOP_MAX_RANK) return tstop_eval_too_many_axes(eval);
    shape->dims[shape->rank++] = size;
    return TSTOP_OK;
}

tstop_status tstop_eval_broadcast(tstop_eval *eval, tstop_shape *shape, const tstop_shape *other) {
    const tstop_shape *shorter = shape->rank < other->rank ? shape : other;
    tstop_shape both = shorter == shape ? *other : *shape;
    for (int i = 0; i < shorter->rank; i++) {
        int64_t *size = &both.dims[both.rank - shorter->rank + i], wanted = shorter->dims[i];
        if (*size == 1) *size = wanted;
        if (wanted != 1 && wanted != *size)
            return tstop_eval_fail(eval, TSTOP_INVALID,
                                   "the shapes %s and %s do not broadcast: from the last axis back, sizes "
                                   "must be equal or 1",
                                   tstop_shape_format(shape).text, tstop_shape_format(other).text);
    }
    *shape = both;
    size_t bytes = 0;
    return tstop_type_bytes(&(tstop_type){TSTOP_BOOL, both}, &bytes, eval->err);
}

static bool is_dense(const tstop_strided *walk) {
    return walk->rank == 0 || (walk->rank == 1 && walk->strides[0] == 1);
}

tstop_status tstop_eval_copy(tstop_eval *eval, const tstop_tensor *array, const tstop_strided *walk,
                             void *out) {
    size_t count = tstop_strided_count(walk), size = tstop_dtype_size(array->type.dtype);
    for (size_t done = 0; done < count; done += COPIED_AT_ONCE) {
        size_t length = tstop_size_min(COPIED_AT_ONCE, count - done);
        tstop_strided_copy(walk, array, done, length, (char *)out + done * size);
        TSTOP_TRY(tstop_eval_tick(eval, length));
    }
    return TSTOP_OK;
}

tstop_status tstop_eval_gather(tstop_eval *eval, const tstop_tensor *array, const tstop_strided *walk,
                               const tstop_shape *shape, tstop_tensor *out) {
    tstop_tensor source = *array;
    tstop_dtype dtype = source.type.dtype;
    if (is_dense(walk) && tstop_shape_count(shape) > 0) {
        *out = (tstop_tensor){{dtype, *shape},
                              (char *)source.data + (size_t)walk->start * tstop_dtype_size(dtype)};
        return TSTOP_OK;
    }
    TSTOP_TRY(tstop_eval_new(eval, dtype, shape, out));
    return tstop_shape_count(&out->type.shape) ? tstop_eval_copy(eval, &source, walk, out->data) : TSTOP_OK;
}

tstop_status tstop_eval_cut(tstop_eval *eval, const tstop_eval_value *array, const tstop_slice *slice,
                            const tstop_shape *shape, tstop_tensor *out) {
    const tstop_type *type = &array->array.type;
    const void *unread = array->unread;
    if (tstop_slice_count(slice) == 0) return tstop_eval_new(eval, type->dtype, shape, out);
    if (!unread) {
        tstop_strided walk = tstop_slice_walk(slice, &type->shape);
        return tstop_eval_gather(eval, &array->array, &walk, shape, out);
    }
    TSTOP_TRY(tstop_eval_tick(eval, SIZE_MAX)); /* any read may be slow */
    TSTOP_TRY(tstop_eval_new(eval, type->dtype, shape, out));
    return eval->scope->read(eval->scope->context, unread, slice, out->data, eval->err);
}

tstop_status tstop_eval_transpose(tstop_eval *eval, const tstop_tensor *array, const int *order,
                                  tstop_tensor *out) {
    const tstop_shape *before = &array->type.shape;
    tstop_shape after = {.rank = before->rank};
    tstop_strided walk = {0};
    for (int i = 0; i < after.rank; i++) {
        int axis = order ? order[i] : after.rank - 1 - i;
        after.dims[i] = before->dims[axis];
        tstop_strided_add_axis(&walk, before->dims[axis], tstop_shape_stride(before, axis));
    }
    return tstop_eval_gather(eval, array, &walk, &after, out);
}

/* Counts the elements that are not 0, and writes their positions unless `positions` is NULL. */
static tstop_status find_nonzero(tstop_eval *eval, const tstop_eval_lanes *whole, int64_t *positions,
                                 size_t *found) {
    *found = 0;
    for (size_t done = 0; done < whole->length; done += TSTOP_EVAL_CHUNK) {
        uint8_t is_set[TSTOP_EVAL_CHUNK];
        size_t length = tstop_size_min(TSTOP_EVAL_CHUNK, whole->length - done);
        TSTOP_TRY(tstop_eval_lane_read(eval, whole, 0, done, length, TSTOP_BOOL, is_set));
        for (size_t i = 0; i < length; i++) {
            if (is_set[i] && positions) positions[*found] = (int64_t)(done + i);
            *found += is_set[i];
        }
    }
    return TSTOP_OK;
}

tstop_status tstop_eval_nonzero(tstop_eval *eval, const tstop_tensor *array, tstop_tensor *out) {
    tstop_eval_lanes whole = tstop_eval_lanes_of(array, ~0U, false);
    const tstop_shape *shape = &whole.array.type.shape;
    size_t count = 0;
    if (shape->rank == 0) return TSTOP_OK;
    TSTOP_TRY(find_nonzero(eval, &whole, NULL, &count));
    for (int axis = 0; axis < shape->rank; axis++)
        TSTOP_TRY(tstop_eval_new(eval, TSTOP_I64, &TSTOP_SHAPE((int64_t)count), &out[axis]));
    int64_t *positions = out[0].data;
    TSTOP_TRY(find_nonzero(eval, &whole, positions, &count));
    for (int axis = shape->rank - 1; axis > 0; axis--) {
        for (size_t i = 0; i < count; i++) {
            ((int64_t *)out[axis].data)[i] = positions[i] % shape->dims[axis];
            positions[i] /= shape->dims[axis];
            TSTOP_TRY(tstop_eval_tick(eval, 1));
        }
    }
    return TSTOP_OK;
}

tstop_eval_lanes tstop_eval_lanes_of(const tstop_tensor *array, unsigned axes, bool keepdims) {
    const tstop_shape *shape = &array->type.shape;
    tstop_eval_lanes lanes = {.array = *array};
    for (int axis = 0; axis < shape->rank; axis++) {
        bool is_chosen = axes >> axis & 1;
        tstop_strided_add_axis(is_chosen ? &lanes.along : &lanes.across, shape->dims[axis],
                               tstop_shape_stride(shape, axis));
        if (!is_chosen || keepdims)
            lanes.reduced.dims[lanes.reduced.rank++] = is_chosen ? 1 : shape->dims[axis];
    }
    lanes.count = tstop_strided_count(&lanes.across);
    lanes.length = tstop_strided_count(&lanes.along);
    return lanes;
}

/* The array from a lane's first element on. */
static tstop_tensor start_of(const tstop_eval_lanes *lanes, size_t lane) {
    tstop_tensor start = lanes->array;
    start.data =
        (char *)start.data + tstop_strided_offset(&lanes->across, lane) * tstop_dtype_size(start.type.dtype);
    return start;
}

tstop_status tstop_eval_lane_read(tstop_eval *eval, const tstop_eval_lanes *lanes, size_t lane, size_t first,
                                  size_t count, tstop_dtype dtype, void *out) {
    if (count == 0) return tstop_eval_tick(eval, 0);
    tstop_tensor start = start_of(lanes, lane);
    tstop_dtype stored = start.type.dtype;
    for (size_t done = 0; done < count; done += TSTOP_EVAL_CHUNK) {
        size_t length = tstop_size_min(TSTOP_EVAL_CHUNK, count - done);
        uint64_t gathered[TSTOP_EVAL_CHUNK];
        const void *in = gathered;
        if (is_dense(&lanes->along))
            in = (const char *)start.data + (first + done) * tstop_dtype_size(stored);
        else
            tstop_strided_copy(&lanes->along, &start, first + done, length, gathered);
        tstop_eval_convert(dtype, (char *)out + done * tstop_dtype_size(dtype), stored, in, length);
        TSTOP_TRY(tstop_eval_tick(eval, length));
    }
    return TSTOP_OK;
}

tstop_status tstop_eval_lane_write(tstop_eval *eval, const tstop_eval_lanes *lanes, size_t lane, size_t first,
                                   size_t count, tstop_dtype dtype, const void *in) {
    if (count == 0) return tstop_eval_tick(eval, 0);
    tstop_tensor start = start_of(lanes, lane);
    size_t size = tstop_dtype_size(start.type.dtype);
    bool is_direct = is_dense(&lanes->along);
    for (size_t done = 0; done < count; done += TSTOP_EVAL_CHUNK) {
        size_t length = tstop_size_min(TSTOP_EVAL_CHUNK, count - done);
        uint64_t converted[TSTOP_EVAL_CHUNK];
        char *out = is_direct ? (char *)start.data + (first + done) * size : (char *)converted;
        tstop_eval_convert(start.type.dtype, out, dtype, (const char *)in + done * tstop_dtype_size(dtype),
                           length);
        for (size_t i = 0; !is_direct && i < length; i++)
            memcpy((char *)start.data + tstop_strided_offset(&lanes->along, first + done + i) * size,
                   out + i * size, size);
        TSTOP_TRY(tstop_eval_tick(eval, length));
    }
    return TSTOP_OK;
}
