/* What the ops that gather share: reading an index, and refusing one. */
#ifndef ENGINE_OPS_INDICES_H
#define ENGINE_OPS_INDICES_H

#include "engine/ops/support.h"

/* Each such op takes its indices as this input. */
enum { TSTOP_INDICES_INPUT = 1 };

static inline int64_t tstop_index_at(const tstop_tensor *indices, size_t position) {
    switch (indices->type.dtype) {
    case TSTOP_I64: return ((const int64_t *)indices->data)[position];
    case TSTOP_I32: return ((const int32_t *)indices->data)[position];
    default: return ((const uint8_t *)indices->data)[position];
    }
}

/* Counts a negative index from the end. The result is below `size` only if the index is in range. */
static inline size_t tstop_wrap_index(int64_t index, size_t size) {
    return index < 0 ? (size_t)index + size : (size_t)index;
}

/* For a shape rule: checks the indices' dtype, and finds the node's axis in `picked_from`. */
TSTOP_MUST_USE tstop_status tstop_check_indices(const tstop_call *call, const tstop_shape *picked_from,
                                                int *axis, tstop_error *err);
/* That axis, once the shape rule has passed. */
int tstop_indexed_axis(const tstop_call *call, const tstop_shape *picked_from);
/* Fails for the index at `position`, which is beyond an axis of `size`. */
tstop_status tstop_refuse_index(const tstop_call *call, size_t position, size_t size, tstop_error *err);

#endif
