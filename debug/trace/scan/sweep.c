#include "debug/trace/scan/sweep.h"

#include <math.h>

#include "base/checked.h"
#include "engine/vector/convert.h"

tstop_status tstop_sweep_init(tstop_sweep *sweep, const tstop_window *window, tstop_arena *arena,
                              tstop_error *err) {
    size_t room = tstop_size_min(tstop_slice_count(&window->slice), TSTOP_SWEEP_STRETCH);
    *sweep = (tstop_sweep){.window = window,
                           .values = tstop_arena_new(arena, double, room),
                           .subtracted = tstop_arena_new(arena, double, window->less.tensor ? room : 0),
                           .raw = tstop_arena_new(arena, double, room)};
    return sweep->values && sweep->subtracted && sweep->raw ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status read_side(const tstop_sweep *sweep, tstop_viewed side, size_t first, size_t count,
                              double *out, tstop_error *err) {
    TSTOP_TRY(tstop_view_read(side.view, side.tensor, &sweep->window->slice, first, count, sweep->raw, err));
    tstop_convert(TSTOP_F64, out, side.tensor->type.dtype, sweep->raw, count);
    return TSTOP_OK;
}

tstop_status tstop_sweep_read(const tstop_sweep *sweep, size_t first, size_t count, tstop_error *err) {
    const tstop_window *window = sweep->window;
    TSTOP_TRY(read_side(sweep, window->of, first, count, sweep->values, err));
    if (!window->less.tensor) return TSTOP_OK;
    TSTOP_TRY(read_side(sweep, window->less, first, count, sweep->subtracted, err));
    for (size_t i = 0; i < count; i++) {
        double a = sweep->values[i], b = sweep->subtracted[i];
        sweep->values[i] = a == b || (isnan(a) && isnan(b)) ? 0 : a - b;
    }
    return TSTOP_OK;
}
