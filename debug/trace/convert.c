#include "debug/trace/convert.h"

#include <inttypes.h>
#include <math.h>

#include "base/checked.h"

Tstop__Summary tstop_summary_to_wire(const tstop_summary *summary) {
    Tstop__Summary message = TSTOP__SUMMARY__INIT;
    message.count = summary->count;
    message.nan = summary->nan;
    message.positive_inf = summary->positive_inf;
    message.negative_inf = summary->negative_inf;
    message.negative = summary->negative;
    message.zero = summary->zero;
    message.min = summary->min;
    message.max = summary->max;
    message.mean = summary->mean;
    message.variance = summary->variance;
    return message;
}

tstop_summary tstop_summary_from_wire(const Tstop__Summary *message) {
    if (!message) return (tstop_summary){.min = NAN, .max = NAN, .mean = NAN, .variance = NAN};
    return (tstop_summary){
        .count = message->count,
        .nan = message->nan,
        .positive_inf = message->positive_inf,
        .negative_inf = message->negative_inf,
        .negative = message->negative,
        .zero = message->zero,
        .min = message->min,
        .max = message->max,
        .mean = message->mean,
        .variance = message->variance,
    };
}

void tstop_slice_to_wire(const tstop_slice *slice, uint64_t stop_id, size_t tensor, tstop_wire_slice *out) {
    tstop__slice__init(&out->message);
    out->message.stop_id = stop_id;
    out->message.tensor = (uint32_t)tensor;
    out->message.n_ranges = (size_t)slice->rank;
    out->message.ranges = out->pointers;
    for (int i = 0; i < slice->rank; i++) {
        Tstop__Range *range = out->pointers[i] = &out->ranges[i];
        tstop__range__init(range);
        range->start = slice->axes[i].start;
        range->step = slice->axes[i].step;
        range->count = slice->axes[i].count;
    }
}

tstop_status tstop_slice_from_wire(const Tstop__Slice *message, const tstop_shape *shape, tstop_slice *out,
                                   tstop_error *err) {
    if (message->n_ranges != (size_t)shape->rank)
        return tstop_fail(err, TSTOP_RANGE, "a slice of the shape %s needs %d ranges, not %zu",
                          tstop_shape_format(shape).text, shape->rank, message->n_ranges);
    *out = (tstop_slice){.rank = shape->rank};
    for (int i = 0; i < shape->rank; i++) {
        const Tstop__Range *range = message->ranges[i];
        out->axes[i] = (tstop_range){.start = range->start, .step = range->step, .count = range->count};
    }
    return tstop_slice_check(out, shape, err);
}

static void describe_names(char *const *names, size_t count, const char *one, const char *many,
                           tstop_text *out) {
    if (count == 1)
        tstop_text_format(out, "1 %s (%s)", one, names[0]);
    else
        tstop_text_format(out, "%zu %s", count, many);
}

void tstop_run_describe(const Tstop__Run *run, tstop_text *out) {
    if (run->number == 0) {
        tstop_text_format(out, "the checkpoint of step %" PRId64, run->step);
        return;
    }
    tstop_text_format(out, "run #%" PRId64 ": ", run->number);
    describe_names(run->fetches, run->n_fetches, "fetch", "fetches", out);
    tstop_text_append(out, "; ");
    describe_names(run->feeds, run->n_feeds, "feed", "feeds", out);
}

void tstop_summary_describe(const tstop_summary *summary, tstop_text *out) {
    uint64_t infinite = summary->positive_inf + summary->negative_inf;
    bool has_finite = summary->count > summary->nan + infinite;
    if (summary->count == 1 && has_finite) {
        tstop_text_format(out, "%.6g", summary->min);
        return;
    }
    tstop_text_format(out, "%" PRIu64 " element%s", summary->count, summary->count == 1 ? "" : "s");
    if (has_finite)
        tstop_text_format(out, " from %.6g to %.6g, mean %.6g", summary->min, summary->max, summary->mean);
    if (summary->nan) tstop_text_format(out, ", %" PRIu64 " NaN", summary->nan);
    if (infinite) tstop_text_format(out, ", %" PRIu64 " Inf", infinite);
}

bool tstop_resume_commits(Tstop__Resume__Mode mode) {
    switch (mode) {
    case TSTOP__RESUME__MODE__SKIP:
    case TSTOP__RESUME__MODE__END:
    case TSTOP__RESUME__MODE__STEP:
    case TSTOP__RESUME__MODE__INJECT:
    case TSTOP__RESUME__MODE__FINISH: return false;
    default: return true;
    }
}

const char *tstop_phase_name(Tstop__Phase phase) {
    static const char *const names[] = {
        [TSTOP__PHASE__PHASE_FORWARD] = "forward",     [TSTOP__PHASE__PHASE_BACKWARD] = "backward",
        [TSTOP__PHASE__PHASE_UPDATE] = "update",       [TSTOP__PHASE__PHASE_INPUT] = "input",
        [TSTOP__PHASE__PHASE_PARAMETER] = "parameter",
    };
    return (size_t)phase < TSTOP_COUNT(names) ? names[phase] : "unknown";
}

const char *tstop_stop_reason_name(Tstop__Stop__Reason reason) {
    static const char *const names[] = {
        [TSTOP__STOP__REASON__START] = "start",       [TSTOP__STOP__REASON__PAUSE] = "pause",
        [TSTOP__STOP__REASON__RUN] = "run",           [TSTOP__STOP__REASON__FILTER] = "filter",
        [TSTOP__STOP__REASON__INCIDENT] = "incident", [TSTOP__STOP__REASON__BREAKPOINT] = "breakpoint",
        [TSTOP__STOP__REASON__STEPPER] = "stepper",   [TSTOP__STOP__REASON__RULE] = "rule",
    };
    return (size_t)reason < TSTOP_COUNT(names) && names[reason] ? names[reason] : "unknown";
}
