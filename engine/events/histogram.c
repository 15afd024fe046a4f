/* A tensor as a histogram, in buckets of equal width. */
#include <math.h>

#include <trainstop/summary.h>

#include "base/checked.h"
#include "engine/events/writer.h"

enum { BUCKETS = 100 };

void tstop_events_histogram(tstop_events *events, int64_t step, const char *tag, const tstop_tensor *tensor) {
    if (!tstop_events_are_kept(events)) return;
    const tstop_summary summary = tstop_summarize(tensor);
    if (isnan(summary.min)) return; /* no element is finite */

    double limits[BUCKETS], counts[BUCKETS] = {0};
    Tstop__Board__Histogram histogram = TSTOP__BOARD__HISTOGRAM__INIT;
    histogram.min = summary.min;
    histogram.max = summary.max;
    histogram.bucket_limit = limits;
    histogram.bucket = counts;

    /* In halves, since the whole range can overflow. */
    double half_range = summary.max / 2 - summary.min / 2;
    size_t used = histogram.n_bucket = histogram.n_bucket_limit = half_range > 0 ? BUCKETS : 1;
    for (size_t i = 0; i + 1 < used; i++)
        limits[i] = 2 * (summary.min / 2 + half_range / (double)used * (double)(i + 1));
    limits[used - 1] = summary.max;
    for (size_t i = 0; i < summary.count; i++) {
        double x = tstop_tensor_get(tensor, i);
        if (!isfinite(x)) continue;
        double place = used > 1 ? (x / 2 - summary.min / 2) / half_range * (double)used : 0;
        counts[tstop_size_min((size_t)fmax(place, 0), used - 1)]++;
        histogram.num++;
        histogram.sum += x;
        histogram.sum_squares += x * x;
    }

    Tstop__Board__Value value = TSTOP__BOARD__VALUE__INIT;
    value.kind_case = TSTOP__BOARD__VALUE__KIND_HISTO;
    value.histo = &histogram;
    tstop_events_write_value(events, step, tag, value);
}
