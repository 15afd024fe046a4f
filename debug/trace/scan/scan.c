#include "debug/trace/scan/scan.h"

#include <inttypes.h>
#include <math.h>

static size_t count_cells(const tstop_slice *slice, const Tstop__Pool *pool) {
    tstop_shape grid = tstop_scan_grid(slice, pool->block);
    return tstop_shape_count(&grid);
}

static tstop_status check_pool(const tstop_slice *slice, const Tstop__Pool *pool, tstop_error *err) {
    bool is_valid = pool->n_block == (size_t)slice->rank;
    for (size_t axis = 0; axis < pool->n_block; axis++) is_valid &= pool->block[axis] >= 1;
    if (!is_valid)
        return tstop_fail(err, TSTOP_INVALID, "a block needs a length of 1 or more for each of the %d axes",
                          slice->rank);
    if (count_cells(slice, pool) <= TSTOP_MAX_CELLS) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "one scan makes at most %d cells, not %zu", TSTOP_MAX_CELLS,
                      count_cells(slice, pool));
}

static tstop_status check_bins(const Tstop__Bins *bins, tstop_error *err) {
    if (bins->count < 1 || bins->count > TSTOP_MAX_BINS)
        return tstop_fail(err, TSTOP_LIMIT, "a histogram has 1 to %d bins, not %u", TSTOP_MAX_BINS,
                          bins->count);
    if (isfinite(bins->min) && isfinite(bins->max) && bins->min <= bins->max) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE, "bins cannot reach from %g up to %g", bins->min, bins->max);
}

static tstop_status check_search(const tstop_slice *slice, const Tstop__Search *search, tstop_error *err) {
    size_t total = tstop_slice_count(slice);
    if (search->first <= total && search->count <= total - search->first) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE,
                      "cannot search %" PRIu64 " elements from %" PRIu64 " on: the slice has %zu",
                      search->count, search->first, total);
}

static tstop_status check_request(const tstop_slice *slice, const Tstop__Scan *request, tstop_error *err) {
    switch (request->kind_case) {
    case TSTOP__SCAN__KIND_POOL: return check_pool(slice, request->pool, err);
    case TSTOP__SCAN__KIND_BINS: return check_bins(request->bins, err);
    case TSTOP__SCAN__KIND_SEARCH: return check_search(slice, request->search, err);
    default: return tstop_fail(err, TSTOP_UNSUPPORTED, "this probe does not know that kind of scan");
    }
}

static bool answers(const tstop_slice *slice, const Tstop__Scan *request, const Tstop__Scanned *answer) {
    if (request->kind_case == TSTOP__SCAN__KIND_BINS) return answer->n_counts == request->bins->count + 2;
    if (request->kind_case == TSTOP__SCAN__KIND_SEARCH)
        return !answer->found || (answer->position >= request->search->first &&
                                  answer->position - request->search->first < request->search->count);
    size_t cells = count_cells(slice, request->pool);
    return answer->flags.len == cells && answer->values.len == cells * sizeof(double);
}

tstop_status tstop_scan(const tstop_window *window, const Tstop__Scan *request, tstop_arena *arena,
                        Tstop__Scanned *out, tstop_error *err) {
    tstop__scanned__init(out);
    TSTOP_TRY(check_request(&window->slice, request, err));
    const tstop_view *view = window->of.view;
    bool is_pool = request->kind_case == TSTOP__SCAN__KIND_POOL;
    bool reduces = !is_pool || count_cells(&window->slice, request->pool) < tstop_slice_count(&window->slice);
    if (view->source.scan && !window->less.tensor && reduces) {
        TSTOP_TRY(view->source.scan(view->source.state, (size_t)(window->of.tensor - view->tensors),
                                    &window->slice, request, arena, out, err));
        if (answers(&window->slice, request, out)) return TSTOP_OK;
        return tstop_fail(err, TSTOP_CORRUPT, "the job's probe scanned %s, but its answer does not fit",
                          window->of.tensor->name);
    }
    tstop_sweep sweep;
    TSTOP_TRY(tstop_sweep_init(&sweep, window, arena, err));
    if (is_pool) return tstop_scan_pool(&sweep, request->pool, arena, out, err);
    if (request->kind_case == TSTOP__SCAN__KIND_BINS)
        return tstop_scan_bins(&sweep, request->bins, arena, out, err);
    return tstop_scan_search(&sweep, request->search, out, err);
}
