/* A node with real shapes, ready to run tile by tile. Every plan and eager evaluation run nodes through it,
 * on the same kernels and the same tiles, which is why they agree to the bit. */
#ifndef ENGINE_EXEC_OPERATION_H
#define ENGINE_EXEC_OPERATION_H

#include <stdatomic.h>

#include "base/arena.h"
#include "base/pool.h"
#include "engine/exec/broadcast.h"
#include "engine/vector/scan.h"

/* While it is on, it takes the largest magnitude of an output as each tile is written. */
typedef struct {
    bool is_on;
    _Atomic uint64_t bits; /* of a double without its sign, so NaN is above Inf */
} tstop_gauge;

void tstop_gauge_reset(tstop_gauge *gauge, bool is_on);
/* As tstop_max_abs. */
double tstop_gauge_read(const tstop_gauge *gauge);

typedef struct tstop_operation {
    tstop_call call;
    tstop_tensor *inputs, *outputs; /* the call's; their data is for the owner to set */
    tstop_gauge *gauges;            /* for each output */
    size_t tile_count;
    bool is_parallel; /* whether it is enough work to share out */

    /* Of an element-wise op. */
    tstop_map_kernel *map;
    tstop_broadcast *broadcasts;

    /* An element-wise operation with as many elements, to run on each of this one's tiles right after it. */
    struct tstop_operation *follower;
    size_t first_tile; /* among those that run together */
} tstop_operation;

/* Makes room in `arena`. The caller then sets the inputs' types, and prepares it. */
TSTOP_MUST_USE tstop_status tstop_operation_init(tstop_operation *operation, const tstop_node *node,
                                                 tstop_arena *arena, tstop_error *err);
/* Finds and checks the outputs' types, and cuts the work into tiles. */
TSTOP_MUST_USE tstop_status tstop_operation_prepare(tstop_operation *operation, tstop_arena *arena,
                                                    tstop_error *err);

/* Runs operations that do not depend on each other, and their followers. A view copies its input. `pool` may
 * be NULL. Where several tiles fail, the error is that of the first. */
TSTOP_MUST_USE tstop_status tstop_operations_run(tstop_operation *const *operations, size_t count,
                                                 tstop_pool *pool, tstop_error *err);

/* Of a tensor whose type has been checked. */
static inline size_t tstop_tensor_count(const tstop_tensor *tensor) {
    return tstop_shape_count(&tensor->type.shape);
}
static inline size_t tstop_tensor_bytes(const tstop_tensor *tensor) {
    return tstop_tensor_count(tensor) * tstop_dtype_size(tensor->type.dtype);
}
static inline double tstop_tensor_max_abs(const tstop_tensor *tensor) {
    return tstop_max_abs(tensor->type.dtype, tensor->data, tstop_tensor_count(tensor));
}

#endif
