#include "engine/exec/operation.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/checked.h"
#include "engine/exec/float_mode.h"

enum {
    MAP_TILE = 8192,        /* elements, so that a chain of ops works within the second cache */
    PARALLEL_MAP_TILES = 4, /* fewer are done before another thread could help */
};

void tstop_gauge_reset(tstop_gauge *gauge, bool is_on) {
    gauge->is_on = is_on;
    atomic_store_explicit(&gauge->bits, 0, memory_order_relaxed);
}

double tstop_gauge_read(const tstop_gauge *gauge) {
    uint64_t bits = gauge->bits;
    double magnitude;
    memcpy(&magnitude, &bits, sizeof magnitude);
    return magnitude;
}

static void gauge_take(tstop_gauge *gauge, const tstop_tensor *tensor, tstop_tile tile) {
    if (!gauge->is_on) return;
    size_t size = tstop_dtype_size(tensor->type.dtype);
    uint64_t largest = 0;
    for (size_t row = 0; row < tile.rows; row++) {
        const char *data = (const char *)tensor->data + (tile.first + row * tile.stride) * size;
        double magnitude = fabs(tstop_max_abs(tensor->type.dtype, data, tile.length));
        uint64_t bits;
        memcpy(&bits, &magnitude, sizeof bits);
        if (bits > largest) largest = bits;
    }
    uint64_t seen = gauge->bits;
    while (seen < largest && !atomic_compare_exchange_weak(&gauge->bits, &seen, largest)) continue;
}

tstop_status tstop_operation_init(tstop_operation *operation, const tstop_node *node, tstop_arena *arena,
                                  tstop_error *err) {
    *operation = (tstop_operation){
        .inputs = tstop_arena_new(arena, tstop_tensor, node->input_count),
        .outputs = tstop_arena_new(arena, tstop_tensor, node->op->outputs),
        .gauges = tstop_arena_new(arena, tstop_gauge, node->op->outputs),
    };
    operation->call = (tstop_call){.node = node, .inputs = operation->inputs, .outputs = operation->outputs};
    return operation->inputs && operation->outputs && operation->gauges ? TSTOP_OK
                                                                        : tstop_fail_no_memory(err);
}

static tstop_status infer_outputs(tstop_operation *operation, tstop_arena *arena, tstop_error *err) {
    const tstop_node *node = operation->call.node;
    tstop_type *types = tstop_arena_new(arena, tstop_type, node->op->outputs);
    if (!types) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_node_infer(node, operation->inputs, types, err));
    for (size_t i = 0; i < node->op->outputs; i++) {
        size_t bytes;
        if (tstop_context(err, tstop_type_bytes(&types[i], &bytes, err), "cannot be computed") != TSTOP_OK)
            return tstop_node_blame(node, err);
        operation->outputs[i].type = types[i];
    }
    return TSTOP_OK;
}

static tstop_status prepare_map(tstop_operation *operation, tstop_arena *arena, tstop_error *err) {
    const tstop_node *node = operation->call.node;
    size_t input_count = tstop_node_data_inputs(node);
    tstop_dtype dtype = operation->inputs[input_count - 1].type.dtype;
    operation->map = node->op->map[dtype];
    if (!operation->map) {
        tstop_error_set(err, TSTOP_UNSUPPORTED, "cannot work on %s. Cast its input", tstop_dtype_name(dtype));
        return tstop_node_blame(node, err);
    }
    operation->broadcasts = tstop_arena_new(arena, tstop_broadcast, input_count);
    if (!operation->broadcasts) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < input_count; i++)
        operation->broadcasts[i] =
            tstop_broadcast_to(&operation->inputs[i].type, &operation->outputs[0].type.shape);
    operation->tile_count = (tstop_tensor_count(&operation->outputs[0]) + MAP_TILE - 1) / MAP_TILE;
    operation->is_parallel = operation->tile_count >= PARALLEL_MAP_TILES;
    return TSTOP_OK;
}

tstop_status tstop_operation_prepare(tstop_operation *operation, tstop_arena *arena, tstop_error *err) {
    const tstop_op *op = operation->call.node->op;
    TSTOP_TRY(infer_outputs(operation, arena, err));
    if (tstop_op_is_elementwise(op)) return prepare_map(operation, arena, err);
    bool is_empty = true;
    for (size_t i = 0; i < op->outputs; i++) is_empty &= tstop_tensor_count(&operation->outputs[i]) == 0;
    if (is_empty || (!op->kernel && !op->is_view)) return TSTOP_OK;
    operation->tile_count = op->tile_count ? op->tile_count(&operation->call) : 1;
    operation->is_parallel = operation->tile_count > 1;
    return TSTOP_OK;
}

static tstop_tile stretch(size_t first, size_t length) {
    return (tstop_tile){.first = first, .length = length, .rows = 1, .stride = length};
}

static tstop_tile tile_at(const tstop_operation *operation, size_t index) {
    const tstop_op *op = operation->call.node->op;
    if (op->tile) return op->tile(&operation->call, index);
    size_t count = tstop_tensor_count(&operation->outputs[0]);
    if (!operation->map) return stretch(0, count);
    return stretch(index * MAP_TILE, tstop_size_min(MAP_TILE, count - index * MAP_TILE));
}

static tstop_status run_tile(const tstop_operation *first, size_t index, tstop_error *err) {
    const tstop_op *op = first->call.node->op;
    tstop_tile tile = tile_at(first, index);
    if (op->is_view)
        memcpy(first->outputs[0].data, first->inputs[0].data, tstop_tensor_bytes(&first->outputs[0]));
    else if (!first->map && op->kernel(&first->call, tile, err) != TSTOP_OK)
        return tstop_node_blame(first->call.node, err);

    if (tile.length == tile.stride) tile = stretch(tile.first, tile.rows * tile.length);
    for (const tstop_operation *operation = first; operation; operation = operation->follower) {
        if (operation->map)
            tstop_broadcast_map(&operation->call, operation->map, operation->broadcasts, tile);
        gauge_take(&operation->gauges[0], &operation->outputs[0], tile);
    }
    return TSTOP_OK;
}

typedef struct {
    tstop_operation *const *operations;
    size_t count;
    pthread_mutex_t mutex; /* guards the two below */
    size_t failed_tile;
    tstop_error *err;
} shared_work;

static const tstop_operation *owner_of(const shared_work *work, size_t tile) {
    size_t low = 0, high = work->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (work->operations[middle]->first_tile <= tile)
            low = middle;
        else
            high = middle;
    }
    return work->operations[low];
}

static void work_on_tile(void *state, size_t tile) {
    shared_work *work = state;
    const tstop_operation *operation = owner_of(work, tile);
    tstop_error err;
    uint64_t outer_mode = tstop_float_mode_swap(TSTOP_KERNEL_FLOAT_MODE);
    tstop_status status = run_tile(operation, tile - operation->first_tile, &err);
    tstop_float_mode_swap(outer_mode);
    if (status == TSTOP_OK) return;

    (void)pthread_mutex_lock(&work->mutex); /* a default mutex cannot fail */
    if (tile < work->failed_tile) {
        work->failed_tile = tile;
        *work->err = err;
    }
    (void)pthread_mutex_unlock(&work->mutex);
}

/* Tiles describe only the first output. */
static void gauge_later_outputs(const tstop_operation *operation) {
    for (size_t i = 1; i < operation->call.node->op->outputs; i++)
        gauge_take(&operation->gauges[i], &operation->outputs[i],
                   stretch(0, tstop_tensor_count(&operation->outputs[i])));
}

tstop_status tstop_operations_run(tstop_operation *const *operations, size_t count, tstop_pool *pool,
                                  tstop_error *err) {
    size_t tile_count = 0;
    bool is_parallel = false;
    for (size_t i = 0; i < count; i++) {
        operations[i]->first_tile = tile_count;
        tile_count += operations[i]->tile_count;
        is_parallel |= operations[i]->is_parallel;
    }
    shared_work work = {operations, count, PTHREAD_MUTEX_INITIALIZER, SIZE_MAX, err};
    tstop_pool_run(is_parallel ? pool : NULL, tile_count, work_on_tile, &work);
    (void)pthread_mutex_destroy(&work.mutex);
    if (work.failed_tile != SIZE_MAX) return tstop_error_status(err);
    for (size_t i = 0; i < count; i++) gauge_later_outputs(operations[i]);
    return TSTOP_OK;
}
