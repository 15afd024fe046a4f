#include <math.h>
#include <string.h>

#include "debug/inspect/overview.h"
#include "debug/inspect/pieces.h"
#include "engine/vector/convert.h"

static tstop_status fill_cells(const tstop_window *window, int64_t *block, tstop_tile *tile,
                               tstop_error *err) {
    Tstop__Pool pool = TSTOP__POOL__INIT;
    pool.n_block = (size_t)window->slice.rank;
    pool.block = block;
    Tstop__Scan request = TSTOP__SCAN__INIT;
    request.kind_case = TSTOP__SCAN__KIND_POOL;
    request.pool = &pool;
    tstop_pieces pieces = tstop_pieces_cut(&window->slice, block, TSTOP_PIECE_ELEMENTS);
    for (size_t i = 0, filled = 0; i < pieces.count; i++) {
        tstop_window piece = {window->of, window->less, tstop_pieces_get(&pieces, i, NULL)};
        tstop_arena scratch = {0};
        Tstop__Scanned cells;
        tstop_status status = tstop_scan(&piece, &request, &scratch, &cells, err);
        if (status == TSTOP_OK) {
            memcpy((double *)tile->values.data + filled, cells.values.data, cells.values.len);
            memcpy(tile->flags + filled, cells.flags.data, cells.flags.len);
            filled += cells.flags.len;
        }
        tstop_arena_release(&scratch);
        TSTOP_TRY(status);
    }
    return TSTOP_OK;
}

static tstop_status add_integers(const tstop_window *window, tstop_arena *arena, tstop_tile *tile,
                                 tstop_error *err) {
    size_t count = tstop_shape_count(&tile->values.type.shape);
    if (window->of.tensor->type.dtype != TSTOP_I64 || window->less.tensor ||
        count != tstop_slice_count(&window->slice))
        return TSTOP_OK;
    bool may_be_rounded = false;
    for (size_t i = 0; i < count; i++) may_be_rounded |= fabs(((double *)tile->values.data)[i]) >= 0x1p53;
    if (!may_be_rounded) return TSTOP_OK;
    tile->integers = tstop_arena_new(arena, int64_t, count);
    if (!tile->integers) return tstop_fail_no_memory(err);
    return tstop_view_read(window->of.view, window->of.tensor, &window->slice, 0, count, tile->integers, err);
}

/* A float64 tensor stays so, since a reader takes the dtype for the number of digits to show. */
static tstop_status narrow(tstop_dtype source, tstop_arena *arena, tstop_tensor *values, tstop_error *err) {
    if (source == TSTOP_F64) return TSTOP_OK;
    size_t count = tstop_shape_count(&values->type.shape);
    const double *wide = values->data;
    float *narrowed = tstop_arena_new(arena, float, count);
    if (!narrowed) return tstop_fail_no_memory(err);
    tstop_convert(TSTOP_F32, narrowed, TSTOP_F64, wide, count);
    for (size_t i = 0; i < count; i++)
        if ((double)narrowed[i] != wide[i] && !isnan(wide[i])) return TSTOP_OK;
    values->type.dtype = TSTOP_F32;
    values->data = narrowed;
    return TSTOP_OK;
}

tstop_status tstop_tile_make(const tstop_window *window, const int64_t *block, bool is_quick,
                             tstop_arena *arena, tstop_tile *out, tstop_error *err) {
    tstop_shape grid = tstop_scan_grid(&window->slice, block);
    size_t count = tstop_shape_count(&grid);
    if (count > TSTOP_MAX_CELLS)
        return tstop_fail(err, TSTOP_LIMIT,
                          "a tile has at most %d cells, and this one would have %s. Give a smaller count or "
                          "a larger block",
                          TSTOP_MAX_CELLS, tstop_shape_format(&grid).text);
    *out = (tstop_tile){.values = {{TSTOP_F64, grid}, tstop_arena_new(arena, double, count)},
                        .flags = tstop_arena_new(arena, uint8_t, count),
                        .is_exact = !is_quick || tstop_slice_count(&window->slice) <= TSTOP_QUICK_ELEMENTS};
    if (!out->values.data || !out->flags) return tstop_fail_no_memory(err);

    tstop_window read = *window;
    int64_t read_block[TSTOP_MAX_RANK];
    for (int axis = 0; axis < grid.rank; axis++) {
        read_block[axis] = out->is_exact ? block[axis] : 1;
        if (out->is_exact) continue;
        if (grid.dims[axis] > 1) read.slice.axes[axis].step *= block[axis];
        read.slice.axes[axis].count = grid.dims[axis];
    }
    TSTOP_TRY(fill_cells(&read, read_block, out, err));
    TSTOP_TRY(add_integers(window, arena, out, err));
    return narrow(window->of.tensor->type.dtype, arena, &out->values, err);
}
