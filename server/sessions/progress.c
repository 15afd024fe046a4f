#include "server/sessions/progress.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "server/rpc/json.h"

enum { MAX_DOUBLINGS = 62 };
/* The rate is of about this long, or of this many steps if those take longer. */
static const double recent_seconds = 5, recent_steps = 8;
static const tstop_outline_span no_span = {NAN, NAN, false};

static tstop_outline_span merge(tstop_outline_span a, tstop_outline_span b) {
    return (tstop_outline_span){fmin(a.low, b.low), fmax(a.high, b.high), a.has_fault || b.has_fault};
}

static void merge_pairs(tstop_progress *progress) {
    tstop_outline_span *spans = progress->spans;
    for (size_t i = 0; i < progress->count; i += 2)
        spans[i / 2] = merge(spans[i], i + 1 < progress->count ? spans[i + 1] : no_span);
    progress->count = (progress->count + 1) / 2;
    progress->doublings++;
}

static void add_loss(tstop_progress *progress, int64_t step, double loss) {
    if (progress->count == 0 || step <= progress->first_step) {
        progress->first_step = step;
        progress->count = progress->doublings = 0;
    }
    uint64_t offset = (uint64_t)step - (uint64_t)progress->first_step;
    while (offset >> progress->doublings >= TSTOP_OUTLINE_SPANS) merge_pairs(progress);
    size_t at = (size_t)(offset >> progress->doublings);
    while (progress->count <= at) progress->spans[progress->count++] = no_span;
    progress->count = at + 1;

    tstop_outline_span point =
        isfinite(loss) ? (tstop_outline_span){loss, loss, false} : (tstop_outline_span){NAN, NAN, true};
    bool starts_span = offset == (uint64_t)at << progress->doublings;
    progress->spans[at] = starts_span ? point : merge(progress->spans[at], point);
}

static void add_time(tstop_progress *progress, int64_t step, double time) {
    if (progress->is_timing && step > progress->last_step && time >= progress->last_time) {
        if (progress->seconds > recent_seconds && progress->steps > recent_steps) {
            progress->seconds /= 2;
            progress->steps /= 2;
        }
        progress->steps += (double)step - (double)progress->last_step;
        progress->seconds += time - progress->last_time;
    }
    progress->is_timing = true;
    progress->last_step = step;
    progress->last_time = time;
}

void tstop_progress_add(tstop_progress *progress, const Tstop__Metrics *metrics) {
    const double *losses = NULL;
    for (size_t i = 0; i < metrics->n_series; i++)
        if (strcmp(metrics->series[i]->name, "loss") == 0) losses = metrics->series[i]->values;
    for (size_t i = 0; i < metrics->n_steps; i++) {
        add_time(progress, metrics->steps[i], metrics->times[i]);
        if (losses) add_loss(progress, metrics->steps[i], losses[i]);
    }
}

void tstop_progress_interrupt(tstop_progress *progress) {
    progress->is_timing = false;
}

double tstop_progress_rate(const tstop_progress *progress) {
    double rate = progress->seconds > 0 ? progress->steps / progress->seconds : 0;
    return isfinite(rate) ? rate : 0;
}

json_t *tstop_rate_json(double rate) {
    return rate > 0 ? json_real(rate) : json_null();
}

json_t *tstop_progress_outline(const tstop_progress *progress) {
    json_t *low = json_array(), *high = json_array(), *faults = json_array();
    for (size_t i = 0; i < progress->count; i++) {
        tstop_json_push(&low, tstop_json_number(progress->spans[i].low));
        tstop_json_push(&high, tstop_json_number(progress->spans[i].high));
        if (progress->spans[i].has_fault) tstop_json_push(&faults, json_integer((json_int_t)i));
    }
    return json_pack("{sI sI so so so}", "first_step", (json_int_t)progress->first_step, "span",
                     (json_int_t)1 << progress->doublings, "low", low, "high", high, "faults", faults);
}

void tstop_progress_restore(tstop_progress *progress, const json_t *rate, const json_t *outline) {
    *progress = (tstop_progress){.steps = json_number_value(rate), .seconds = json_is_number(rate)};
    const json_t *low = json_object_get(outline, "low"), *high = json_object_get(outline, "high"),
                 *faults = json_object_get(outline, "faults");
    json_int_t span = json_integer_value(json_object_get(outline, "span"));
    while (progress->doublings < MAX_DOUBLINGS && (json_int_t)1 << progress->doublings < span)
        progress->doublings++;
    progress->first_step = json_integer_value(json_object_get(outline, "first_step"));
    progress->count = tstop_size_min(json_array_size(low), TSTOP_OUTLINE_SPANS);
    for (size_t i = 0; i < progress->count; i++)
        progress->spans[i] = (tstop_outline_span){tstop_json_to_number(json_array_get(low, i)),
                                                  tstop_json_to_number(json_array_get(high, i)), false};
    for (size_t i = 0; i < json_array_size(faults); i++) {
        size_t at = (size_t)json_integer_value(json_array_get(faults, i));
        if (at < progress->count) progress->spans[at].has_fault = true;
    }
}
