#include "debug/inspect/pieces.h"

#include "base/checked.h"

tstop_pieces tstop_pieces_cut(const tstop_slice *slice, const int64_t *block, size_t most) {
    tstop_pieces pieces = {.slice = *slice};
    if (tstop_slice_count(slice) == 0) return pieces;
    size_t size = 1;
    for (int axis = 0; axis < slice->rank; axis++) {
        int64_t count = slice->axes[axis].count, length = block ? block[axis] : 1;
        pieces.lengths[axis] = length < count ? length : count;
        size *= (size_t)pieces.lengths[axis];
    }
    /* From one cell, it grows along the innermost axes, until one of them does not fit whole. */
    for (int axis = slice->rank - 1; axis >= 0; axis--) {
        size_t count = (size_t)slice->axes[axis].count, cell = (size_t)pieces.lengths[axis];
        size_t across = size / cell;
        if (count > most / across) {
            pieces.lengths[axis] = (int64_t)(cell * tstop_size_max(most / size, 1));
            break;
        }
        pieces.lengths[axis] = (int64_t)count;
        size = across * count;
    }
    tstop_shape grid = tstop_scan_grid(slice, pieces.lengths);
    pieces.count = tstop_shape_count(&grid);
    return pieces;
}

tstop_slice tstop_pieces_get(const tstop_pieces *pieces, size_t number, size_t *first) {
    tstop_slice piece = pieces->slice;
    tstop_shape grid = tstop_scan_grid(&piece, pieces->lengths);
    size_t position = 0, stride = 1;
    for (int axis = piece.rank - 1; axis >= 0; axis--) {
        tstop_range *range = &piece.axes[axis];
        int64_t length = pieces->lengths[axis],
                skipped = (int64_t)(number % (size_t)grid.dims[axis]) * length;
        number /= (size_t)grid.dims[axis];
        position += (size_t)skipped * stride;
        stride *= (size_t)range->count;
        range->start += skipped * range->step;
        range->count = range->count - skipped < length ? range->count - skipped : length;
    }
    if (first) *first = position;
    return piece;
}
