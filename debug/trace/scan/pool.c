#include "base/checked.h"
#include "debug/trace/scan/scan.h"
#include "engine/vector/bounds.h"

tstop_shape tstop_scan_grid(const tstop_slice *slice, const int64_t *block) {
    tstop_shape grid = {.rank = slice->rank};
    for (int axis = 0; axis < slice->rank; axis++) {
        int64_t count = slice->axes[axis].count;
        grid.dims[axis] = count == 0 ? 0 : (count - 1) / block[axis] + 1;
    }
    return grid;
}

/* Follows the elements in row-major order, and knows their cells. It leaves out axes of one element, and has
 * at least one axis. */
typedef struct {
    int rank;
    struct pool_axis {
        size_t count, block, cell_stride;
        size_t index;
    } axes[TSTOP_MAX_RANK];
    tstop_bounds *row; /* the cell of the present row's first element */
} walker;

static walker start_walk(const tstop_slice *slice, const Tstop__Pool *pool, const tstop_shape *grid,
                         tstop_bounds *cells) {
    walker walk = {.axes = {{.count = 1, .block = 1}}, .row = cells};
    for (int axis = 0; axis < slice->rank; axis++)
        if (slice->axes[axis].count > 1)
            walk.axes[walk.rank++] =
                (struct pool_axis){.count = (size_t)slice->axes[axis].count,
                                   .block = (size_t)pool->block[axis],
                                   .cell_stride = (size_t)tstop_shape_stride(grid, axis)};
    if (walk.rank == 0) walk.rank = 1;
    return walk;
}

static void next_row(walker *walk) {
    walk->axes[walk->rank - 1].index = 0;
    for (int i = walk->rank - 2; i >= 0; i--) {
        struct pool_axis *axis = &walk->axes[i];
        if (++axis->index < axis->count) {
            if (axis->index % axis->block == 0) walk->row += axis->cell_stride;
            return;
        }
        walk->row -= (axis->count - 1) / axis->block * axis->cell_stride;
        axis->index = 0;
    }
}

static void pour(walker *walk, const double *values, size_t count) {
    struct pool_axis *last = &walk->axes[walk->rank - 1];
    for (size_t done = 0, length; done < count; done += length) {
        length = tstop_size_min(last->count - last->index, count - done);
        size_t into_cell = last->index % last->block;
        if (into_cell > 0) length = tstop_size_min(length, last->block - into_cell);
        tstop_bounds_widen(walk->row + last->index / last->block, values + done, length, last->block);
        last->index += length;
        if (last->index == last->count) next_row(walk);
    }
}

static double most_extreme(const tstop_bounds *cell) {
    if (cell->low <= cell->high) return -cell->low > cell->high ? cell->low : cell->high;
    if (cell->flags & TSTOP_HAS_NAN) return NAN;
    return cell->flags & TSTOP_HAS_POSITIVE_INF ? INFINITY : -INFINITY;
}

tstop_status tstop_scan_pool(const tstop_sweep *sweep, const Tstop__Pool *pool, tstop_arena *arena,
                             Tstop__Scanned *out, tstop_error *err) {
    const tstop_slice *slice = &sweep->window->slice;
    tstop_shape grid = tstop_scan_grid(slice, pool->block);
    size_t cell_count = tstop_shape_count(&grid), total = tstop_slice_count(slice);
    tstop_bounds *cells = tstop_arena_new(arena, tstop_bounds, cell_count);
    double *values = tstop_arena_new(arena, double, cell_count);
    uint8_t *flags = tstop_arena_new(arena, uint8_t, cell_count);
    if (!cells || !values || !flags) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < cell_count; i++) cells[i] = TSTOP_NO_BOUNDS;

    walker walk = start_walk(slice, pool, &grid, cells);
    for (size_t done = 0, count; done < total; done += count) {
        count = tstop_size_min(TSTOP_SWEEP_STRETCH, total - done);
        TSTOP_TRY(tstop_sweep_read(sweep, done, count, err));
        pour(&walk, sweep->values, count);
    }
    for (size_t i = 0; i < cell_count; i++) {
        values[i] = most_extreme(&cells[i]);
        flags[i] = (uint8_t)cells[i].flags;
    }
    out->values = (ProtobufCBinaryData){cell_count * sizeof *values, (uint8_t *)values};
    out->flags = (ProtobufCBinaryData){cell_count, flags};
    return TSTOP_OK;
}
