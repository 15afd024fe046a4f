#include "debug/probe/link/metrics.h"

#include <math.h>

#include "base/checked.h"
#include "base/clock.h"

/* About 100,000 steps. */
enum { MAX_KEPT_BYTES = 4 << 20 };

bool tstop_metrics_set_series(tstop_metrics *metrics, const char *const *names, size_t count) {
    tstop_arena_release(&metrics->arena);
    metrics->further_count = 0;
    metrics->further = count <= TSTOP_MAX_FURTHER_SERIES
                           ? tstop_arena_new(&metrics->arena, tstop_metrics_series, count)
                           : NULL;
    if (!metrics->further) return false;
    for (size_t i = 0; i < count; i++) {
        metrics->further[i].staged = NAN;
        metrics->further[i].name = names[i] ? tstop_arena_strdup(&metrics->arena, names[i]) : NULL;
        if (!metrics->further[i].name) return false;
    }
    metrics->further_count = count;
    return true;
}

void tstop_metrics_record(tstop_metrics *metrics, int64_t step, double loss) {
    size_t recorded = atomic_load_explicit(&metrics->recorded, memory_order_relaxed);
    if (recorded - atomic_load_explicit(&metrics->taken, memory_order_acquire) == TSTOP_METRICS_CAPACITY) {
        metrics->dropped++;
        return;
    }
    size_t slot = recorded % TSTOP_METRICS_CAPACITY;
    metrics->steps[slot] = step;
    metrics->times[slot] = tstop_clock_wall();
    metrics->losses[slot] = loss;
    for (size_t i = 0; i < metrics->further_count; i++) {
        metrics->further[i].values[slot] = metrics->further[i].staged;
        metrics->further[i].staged = NAN;
    }
    atomic_store_explicit(&metrics->recorded, recorded + 1, memory_order_release);
}

static void post(tstop_metrics *metrics, size_t slot, size_t count, tstop_outbox *outbox) {
    char name[] = "loss";
    Tstop__Series series[1 + TSTOP_MAX_FURTHER_SERIES], *pointers[1 + TSTOP_MAX_FURTHER_SERIES];
    for (size_t i = 0; i <= metrics->further_count; i++) {
        tstop__series__init(pointers[i] = &series[i]);
        series[i].name = i == 0 ? name : metrics->further[i - 1].name;
        series[i].values = (i == 0 ? metrics->losses : metrics->further[i - 1].values) + slot;
        series[i].n_values = count;
    }
    Tstop__Metrics columns = TSTOP__METRICS__INIT;
    columns.n_steps = columns.n_times = count;
    columns.steps = &metrics->steps[slot];
    columns.times = &metrics->times[slot];
    columns.n_series = 1 + metrics->further_count;
    columns.series = pointers;
    columns.dropped = metrics->dropped;
    Tstop__LayerNorms layers;
    tstop_layer_ring_peek(&metrics->layers, &layers);
    if (layers.n_last_steps) columns.layers = &layers;
    Tstop__ProbeMessage message = TSTOP_PROBE_MESSAGE(METRICS, metrics, &columns);
    tstop_error err;
    if (tstop_outbox_add(outbox, &message, &err) != TSTOP_OK) metrics->dropped += count;
    metrics->layers.taken += layers.n_last_steps;
}

static bool has_layers(const tstop_metrics *metrics) {
    return metrics->layers.taken != metrics->layers.recorded;
}

void tstop_metrics_flush(tstop_metrics *metrics, tstop_outbox *outbox, bool must_empty) {
    size_t taken = metrics->taken, recorded = metrics->recorded;
    if (taken == recorded && !has_layers(metrics)) return;
    metrics->dropped += tstop_outbox_trim(outbox, MAX_KEPT_BYTES);
    if (outbox->kept_bytes > MAX_KEPT_BYTES && !must_empty) return;
    while (taken != recorded) {
        size_t slot = taken % TSTOP_METRICS_CAPACITY;
        size_t count = tstop_size_min(recorded - taken, TSTOP_METRICS_CAPACITY - slot);
        post(metrics, slot, count, outbox);
        taken += count;
    }
    /* Once at most, since the job may be adding rows all the while. Their ring wraps round at its own place.
     */
    if (has_layers(metrics)) post(metrics, 0, 0, outbox);
    metrics->taken = taken;
}

void tstop_metrics_settle(tstop_metrics *metrics, tstop_outbox *outbox, bool must_empty) {
    if (metrics->layers.recorded - metrics->layers.taken == TSTOP_LAYER_ROWS - 1)
        tstop_metrics_flush(metrics, outbox, must_empty);
    tstop_layer_ring_end_row(&metrics->layers);
    tstop_metrics_flush(metrics, outbox, must_empty);
}
