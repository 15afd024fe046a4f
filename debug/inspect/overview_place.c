#include "base/checked.h"
#include "debug/inspect/overview.h"
#include "debug/inspect/pieces.h"

/* The positions [begin, end) of a window. */
typedef struct {
    size_t begin, end;
} span;

/* The window's positions that `index` takes: one, or none if it lies outside. */
static span locate(const tstop_slice *slice, const int64_t *index) {
    size_t before = 0, stride = tstop_slice_count(slice);
    for (int axis = 0; axis < slice->rank; axis++) {
        tstop_range range = slice->axes[axis];
        int64_t offset = index[axis] - range.start;
        if (offset < 0) return (span){before, before};
        if (offset >= range.count) return (span){before + stride, before + stride};
        stride /= (size_t)range.count;
        before += (size_t)offset * stride;
    }
    return (span){before, before + 1};
}

static tstop_shape index_at(const tstop_slice *slice, size_t position) {
    tstop_shape index = {.rank = slice->rank};
    for (int axis = slice->rank - 1; axis >= 0; axis--) {
        tstop_range range = slice->axes[axis];
        index.dims[axis] = range.start + (int64_t)(position % (size_t)range.count);
        position /= (size_t)range.count;
    }
    return index;
}

static tstop_status search_span(const tstop_window *window, Tstop__Search search, span part, tstop_place *out,
                                tstop_error *err) {
    bool seeks_fault = tstop_scan_seeks_fault(search.target);
    Tstop__Scan request = TSTOP__SCAN__INIT;
    request.kind_case = TSTOP__SCAN__KIND_SEARCH;
    request.search = &search;
    tstop_pieces pieces = tstop_pieces_cut(&window->slice, NULL, TSTOP_PIECE_ELEMENTS);
    for (size_t i = 0; i < pieces.count && !(seeks_fault && out->is_found); i++) {
        size_t first;
        tstop_window piece = {window->of, window->less,
                              tstop_pieces_get(&pieces, search.backward ? pieces.count - 1 - i : i, &first)};
        size_t begin = tstop_size_max(part.begin, first);
        size_t end = tstop_size_min(part.end, first + tstop_slice_count(&piece.slice));
        if (begin >= end) continue;
        search.first = begin - first;
        search.count = end - begin;
        tstop_arena scratch = {0};
        Tstop__Scanned hit;
        tstop_status status = tstop_scan(&piece, &request, &scratch, &hit, err);
        tstop_arena_release(&scratch);
        TSTOP_TRY(status);
        if (hit.found && (!out->is_found || tstop_scan_beats(search.target, hit.value, out->value)))
            *out = (tstop_place){
                .is_found = true, .index = index_at(&piece.slice, hit.position), .value = hit.value};
    }
    return TSTOP_OK;
}

static bool summary_rules_out(const tstop_window *window, Tstop__Search__Target target) {
    const tstop_summary *summary = &window->of.tensor->summary;
    if (window->less.tensor) return false;
    if (target == TSTOP__SEARCH__TARGET__NOT_A_NUMBER) return summary->nan == 0;
    if (target == TSTOP__SEARCH__TARGET__INFINITE) return !summary->positive_inf && !summary->negative_inf;
    return target == TSTOP__SEARCH__TARGET__NON_FINITE && tstop_summary_is_finite(summary);
}

tstop_status tstop_place_find(const tstop_window *window, Tstop__Search__Target target, const int64_t *after,
                              bool is_backward, tstop_place *out, tstop_error *err) {
    *out = (tstop_place){0};
    size_t total = tstop_slice_count(&window->slice);
    if (total == 0 || summary_rules_out(window, target)) return TSTOP_OK;
    bool seeks_fault = tstop_scan_seeks_fault(target);
    Tstop__Search search = TSTOP__SEARCH__INIT;
    search.target = target;
    search.backward = seeks_fault && is_backward;
    if (!after || !seeks_fault) return search_span(window, search, (span){0, total}, out, err);

    span here = locate(&window->slice, after);
    size_t cut = is_backward ? here.begin : here.end;
    span head = {0, cut}, tail = {cut, total};
    TSTOP_TRY(search_span(window, search, is_backward ? head : tail, out, err));
    if (out->is_found) return TSTOP_OK;
    TSTOP_TRY(search_span(window, search, is_backward ? tail : head, out, err));
    out->has_wrapped = out->is_found;
    return TSTOP_OK;
}
