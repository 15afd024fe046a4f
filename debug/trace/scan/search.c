#include "base/checked.h"
#include "debug/trace/scan/scan.h"
#include "engine/vector/bounds.h"

/* The flags of the values that it wants. There are none for an extreme. */
static unsigned wanted_flags(Tstop__Search__Target target) {
    const unsigned infinite = TSTOP_HAS_POSITIVE_INF | TSTOP_HAS_NEGATIVE_INF;
    switch (target) {
    case TSTOP__SEARCH__TARGET__NON_FINITE: return TSTOP_HAS_NAN | infinite;
    case TSTOP__SEARCH__TARGET__NOT_A_NUMBER: return TSTOP_HAS_NAN;
    case TSTOP__SEARCH__TARGET__INFINITE: return infinite;
    default: return 0;
    }
}

bool tstop_scan_seeks_fault(Tstop__Search__Target target) {
    return wanted_flags(target) != 0;
}

bool tstop_scan_beats(Tstop__Search__Target target, double value, double best) {
    if (target == TSTOP__SEARCH__TARGET__LARGEST) return value > best;
    return target == TSTOP__SEARCH__TARGET__SMALLEST ? value < best : fabs(value) > fabs(best);
}

typedef struct {
    const double *values;
    size_t first, count;
    tstop_bounds bounds;
} stretch;

static void take(const stretch *part, size_t i, Tstop__Scanned *out) {
    out->found = true;
    out->position = part->first + i;
    out->value = part->values[i];
}

static void find_fault(const Tstop__Search *search, const stretch *part, Tstop__Scanned *out) {
    unsigned wanted = wanted_flags(search->target);
    if (!(part->bounds.flags & wanted)) return;
    for (size_t n = 0; n < part->count && !out->found; n++) {
        size_t i = search->backward ? part->count - 1 - n : n;
        if (tstop_bounds_flag(part->values[i]) & wanted) take(part, i, out);
    }
}

static void find_extreme(Tstop__Search__Target target, const stretch *part, Tstop__Scanned *out) {
    tstop_bounds bounds = part->bounds;
    if (bounds.low > bounds.high) return;
    double best = tstop_scan_beats(target, bounds.low, bounds.high) ? bounds.low : bounds.high;
    if (out->found && !tstop_scan_beats(target, best, out->value)) return;
    size_t i = 0;
    while (!isfinite(part->values[i]) || tstop_scan_beats(target, best, part->values[i])) i++;
    take(part, i, out);
}

tstop_status tstop_scan_search(const tstop_sweep *sweep, const Tstop__Search *search, Tstop__Scanned *out,
                               tstop_error *err) {
    bool seeks_fault = tstop_scan_seeks_fault(search->target), is_backward = seeks_fault && search->backward;
    stretch part = {.values = sweep->values};
    for (size_t done = 0; done < search->count && !(seeks_fault && out->found); done += part.count) {
        part.count = tstop_size_min(TSTOP_SWEEP_STRETCH, search->count - done);
        part.first = search->first + (is_backward ? search->count - done - part.count : done);
        part.bounds = TSTOP_NO_BOUNDS;
        TSTOP_TRY(tstop_sweep_read(sweep, part.first, part.count, err));
        tstop_bounds_widen(&part.bounds, part.values, part.count, part.count);
        if (seeks_fault)
            find_fault(search, &part, out);
        else
            find_extreme(search->target, &part, out);
    }
    return TSTOP_OK;
}
