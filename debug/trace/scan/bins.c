#include <math.h>

#include "base/checked.h"
#include "debug/trace/scan/scan.h"

/* `counts` has a place before the bins and one after. */
static void tally(const Tstop__Bins *bins, const double *values, size_t count, uint64_t *counts) {
    const double min = bins->min, max = bins->max, bin_count = bins->count;
    const double scale = isfinite(max - min) ? 1 : 0.5; /* so that the width does not overflow */
    const double origin = min * scale, width = max > min ? max * scale - origin : 1;
    const uint32_t last = bins->count - 1;
    for (size_t i = 0; i < count; i++) {
        double x = values[i];
        if (x >= min && x <= max) {
            uint32_t bin = (uint32_t)((x * scale - origin) / width * bin_count);
            counts[1 + (bin < last ? bin : last)]++;
        } else if (isfinite(x)) {
            counts[x < min ? 0 : last + 2]++;
        }
    }
}

tstop_status tstop_scan_bins(const tstop_sweep *sweep, const Tstop__Bins *bins, tstop_arena *arena,
                             Tstop__Scanned *out, tstop_error *err) {
    out->n_counts = bins->count + 2;
    out->counts = tstop_arena_new(arena, uint64_t, out->n_counts);
    if (!out->counts) return tstop_fail_no_memory(err);
    for (size_t total = tstop_slice_count(&sweep->window->slice), done = 0, count; done < total;
         done += count) {
        count = tstop_size_min(TSTOP_SWEEP_STRETCH, total - done);
        TSTOP_TRY(tstop_sweep_read(sweep, done, count, err));
        tally(bins, sweep->values, count, out->counts);
    }
    return TSTOP_OK;
}
