#include <math.h>

#include "base/checked.h"
#include "debug/inspect/overview.h"
#include "debug/inspect/pieces.h"

/* Thins the longest axis, again and again. The steps are odd, so that they do not fall in with heads or
 * channels, which come in powers of two. */
static tstop_slice sample_of(const tstop_slice *slice) {
    tstop_slice sample = *slice;
    while (tstop_slice_count(&sample) > TSTOP_SAMPLE_ELEMENTS) {
        tstop_range *longest = &sample.axes[0];
        for (int axis = 1; axis < sample.rank; axis++)
            if (sample.axes[axis].count > longest->count) longest = &sample.axes[axis];
        longest->step *= 3;
        longest->count = (longest->count + 2) / 3;
    }
    return sample;
}

static tstop_status summarize(const tstop_window *window, tstop_arena *arena, tstop_summary *out,
                              tstop_error *err) {
    size_t total = tstop_slice_count(&window->slice);
    if (!window->less.tensor || total == 0)
        return tstop_view_summarize(window->of.view, window->of.tensor, &window->slice, out, err);
    tstop_sweep sweep;
    TSTOP_TRY(tstop_sweep_init(&sweep, window, arena, err));
    *out = (tstop_summary){0};
    for (size_t done = 0, count; done < total; done += count) {
        count = tstop_size_min(TSTOP_SWEEP_STRETCH, total - done);
        TSTOP_TRY(tstop_sweep_read(&sweep, done, count, err));
        tstop_summary part =
            tstop_summarize(&(tstop_tensor){{TSTOP_F64, TSTOP_SHAPE((int64_t)count)}, sweep.values});
        *out = tstop_summary_merge(out, &part);
    }
    return TSTOP_OK;
}

/* An edge that is left to the values never passes one that was given. fmin and fmax pass over NaN. */
static tstop_binning settle_edges(tstop_binning bins, const tstop_summary *summary) {
    bool has_range = isfinite(summary->min) && isfinite(summary->max);
    if (isnan(bins.min)) bins.min = fmin(has_range ? summary->min : 0, bins.max);
    if (isnan(bins.max)) bins.max = fmax(has_range ? summary->max : 0, bins.min);
    if (bins.min == bins.max) bins.count = 1;
    return bins;
}

static tstop_status count_values(const tstop_window *window, tstop_histogram *histogram, tstop_error *err) {
    Tstop__Bins bins = TSTOP__BINS__INIT;
    bins.count = histogram->bins.count;
    bins.min = histogram->bins.min;
    bins.max = histogram->bins.max;
    Tstop__Scan request = TSTOP__SCAN__INIT;
    request.kind_case = TSTOP__SCAN__KIND_BINS;
    request.bins = &bins;
    tstop_pieces pieces = tstop_pieces_cut(&window->slice, NULL, TSTOP_PIECE_ELEMENTS);
    for (size_t i = 0; i < pieces.count; i++) {
        tstop_window piece = {window->of, window->less, tstop_pieces_get(&pieces, i, NULL)};
        tstop_arena scratch = {0};
        Tstop__Scanned part;
        tstop_status status = tstop_scan(&piece, &request, &scratch, &part, err);
        if (status == TSTOP_OK) {
            histogram->below += part.counts[0];
            for (size_t bin = 0; bin < bins.count; bin++) histogram->counts[bin] += part.counts[bin + 1];
            histogram->above += part.counts[bins.count + 1];
        }
        tstop_arena_release(&scratch);
        TSTOP_TRY(status);
    }
    return TSTOP_OK;
}

tstop_status tstop_histogram_make(const tstop_window *window, tstop_binning bins, bool is_quick,
                                  tstop_arena *arena, tstop_histogram *out, tstop_error *err) {
    if (bins.min > bins.max)
        return tstop_fail(err, TSTOP_RANGE, "min is %g, which is above max, %g", bins.min, bins.max);
    size_t total = tstop_slice_count(&window->slice);
    *out = (tstop_histogram){.is_exact = !is_quick || total <= TSTOP_QUICK_ELEMENTS};
    tstop_window read = {window->of, window->less, out->is_exact ? window->slice : sample_of(&window->slice)};
    bool is_summarized = !window->less.tensor && total == tstop_shape_count(&window->of.tensor->type.shape);
    TSTOP_TRY(summarize(is_summarized ? window : &read, arena, &out->summary, err));
    out->bins = settle_edges(bins, &out->summary);
    out->counts = tstop_arena_new(arena, uint64_t, out->bins.count);
    return out->counts ? count_values(&read, out, err) : tstop_fail_no_memory(err);
}
