#include "debug/inspect/pieces.h"

#include "engine/random.h"
#include "support/test.h"

static int64_t draw(uint64_t *position, int64_t most) {
    return 1 + (int64_t)(tstop_random_uniform(1, (*position)++) * (double)most);
}

/* The number, in the whole grid, of the cell that holds a piece's cell `number`. */
static size_t cell_in_whole(const tstop_slice *whole, const tstop_slice *piece, const int64_t *block,
                            size_t number) {
    tstop_shape grid = tstop_scan_grid(whole, block), own = tstop_scan_grid(piece, block);
    size_t cell = 0;
    for (int axis = whole->rank - 1; axis >= 0; axis--) {
        int64_t skipped = (piece->axes[axis].start - whole->axes[axis].start) / whole->axes[axis].step;
        assert_int_equal(skipped % block[axis], 0);
        cell += ((size_t)(skipped / block[axis]) + number % (size_t)own.dims[axis]) *
                (size_t)tstop_shape_stride(&grid, axis);
        number /= (size_t)own.dims[axis];
    }
    return cell;
}

static void check_pieces(const tstop_slice *slice, const int64_t *block, bool is_plain, size_t most) {
    tstop_pieces pieces = tstop_pieces_cut(slice, is_plain ? NULL : block, most);
    size_t elements = 0, cells = 0;
    for (size_t i = 0; i < pieces.count; i++) {
        size_t first;
        tstop_slice piece = tstop_pieces_get(&pieces, i, &first);
        tstop_shape grid = tstop_scan_grid(&piece, block);
        assert_true(tstop_slice_count(&piece) <= most || tstop_shape_count(&grid) == 1);
        if (is_plain) assert_int_equal(first, elements);
        for (size_t cell = 0; cell < tstop_shape_count(&grid); cell++)
            assert_int_equal(cell_in_whole(slice, &piece, block, cell), cells++);
        elements += tstop_slice_count(&piece);
    }
    assert_int_equal(elements, tstop_slice_count(slice));
}

static void pieces_are_small_and_give_every_cell_once_in_order(void **state) {
    (void)state;
    uint64_t position = 0;
    for (int round = 0; round < 2000; round++) {
        tstop_slice slice = {.rank = round % 5};
        int64_t block[TSTOP_MAX_RANK] = {0};
        bool is_plain = round % 3 == 0;
        for (int axis = 0; axis < slice.rank; axis++) {
            slice.axes[axis].start = draw(&position, 5);
            slice.axes[axis].step = draw(&position, 3);
            slice.axes[axis].count = draw(&position, 9) - 1;
            block[axis] = is_plain ? 1 : draw(&position, 4);
        }
        check_pieces(&slice, block, is_plain, (size_t)draw(&position, 100));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(pieces_are_small_and_give_every_cell_once_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
