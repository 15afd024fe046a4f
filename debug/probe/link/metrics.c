#include "debug/probe/link/metrics.h"

#include "base/checked.h"
#include "base/clock.h"

/* About 200,000 steps. */
enum { MAX_KEPT_BYTES = 4 << 20 };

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
    atomic_store_explicit(&metrics->recorded, recorded + 1, memory_order_release);
}

static void post(tstop_metrics *metrics, size_t slot, size_t count, tstop_outbox *outbox) {
    char name[] = "loss";
    Tstop__Series loss = TSTOP__SERIES__INIT, *series = &loss;
    loss.name = name;
    loss.values = &metrics->losses[slot];
    Tstop__Metrics columns = TSTOP__METRICS__INIT;
    columns.n_steps = columns.n_times = loss.n_values = count;
    columns.steps = &metrics->steps[slot];
    columns.times = &metrics->times[slot];
    columns.n_series = 1;
    columns.series = &series;
    columns.dropped = metrics->dropped;
    Tstop__ProbeMessage message = TSTOP_PROBE_MESSAGE(METRICS, metrics, &columns);
    tstop_error err;
    if (tstop_outbox_add(outbox, &message, &err) != TSTOP_OK) metrics->dropped += count;
}

void tstop_metrics_flush(tstop_metrics *metrics, tstop_outbox *outbox, bool is_last) {
    size_t taken = metrics->taken, recorded = metrics->recorded;
    if (taken == recorded) return;
    metrics->dropped += tstop_outbox_trim(outbox, MAX_KEPT_BYTES);
    if (outbox->kept_bytes > MAX_KEPT_BYTES && !is_last) return;
    while (taken != recorded) {
        size_t slot = taken % TSTOP_METRICS_CAPACITY;
        size_t count = tstop_size_min(recorded - taken, TSTOP_METRICS_CAPACITY - slot);
        post(metrics, slot, count, outbox);
        taken += count;
    }
    metrics->taken = taken;
}
