#include "debug/probe/rules/detectors.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

enum {
    STEPS_PER_OUTLIER = 32,    /* a spike's window leaves out at most one earlier spike for so many steps */
    DIVERGENCE_LOOKBACK = 200, /* windows */
};

/* As a share of the mean. A classifier that still guesses has next to none, until it starts to learn. */
static const double least_deviation = 0.05;

typedef struct {
    double mean, deviation;
} moments;

static double unchanged(double x) {
    return x;
}

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    return sum / (double)count;
}

static moments moments_of(const double *values, size_t count, double (*scale)(double)) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < count; i++) mean += scale(values[i]) / (double)count;
    for (size_t i = 0; i < count; i++) {
        double distance = scale(values[i]) - mean;
        squares += distance * distance;
    }
    return (moments){mean, sqrt(squares / (double)count)};
}

static double least_of_last(const tstop_trail *trail, size_t count) {
    double least = INFINITY;
    for (size_t i = trail->count - count; i < trail->count; i++) least = fmin(least, trail->values[i]);
    return least;
}

static int compare(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

static void sort_into(double *sorted, const double *values, size_t count) {
    memcpy(sorted, values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare);
}

/* The lower median. */
static double opening_level(const tstop_trail *trail, size_t count) {
    double sorted[TSTOP_OPENING_STEPS];
    sort_into(sorted, trail->opening, count);
    return sorted[(count - 1) / 2];
}

double tstop_first_level(const tstop_trail *trail) {
    return opening_level(trail, trail->opening_count);
}

/* Losses and norms have long tails, and sigmas alone would flag many a healthy job. So a spike must stand out
 * among the logarithms too, or else be ten times all the rest. `noise` is a rise too small to matter. */
static tstop_verdict stands_out(double value, const double *sorted, size_t count, double sigmas,
                                double noise) {
    moments plain = moments_of(sorted, count, unchanged);
    double limit =
        plain.mean + fmax(sigmas * fmax(plain.deviation, least_deviation * fabs(plain.mean)), noise);
    if (value > limit && sorted[0] >= 0) {
        double far_above = 10 * sorted[count - 1];
        if (sorted[0] > 0) {
            moments logs = moments_of(sorted, count, log);
            far_above = fmin(far_above, exp(logs.mean + sigmas * logs.deviation));
        }
        limit = fmax(limit, far_above);
    }
    return (tstop_verdict){value > limit, value, plain.mean, limit};
}

tstop_verdict tstop_detect_spike(const tstop_trail *trail, tstop_rule_settings settings) {
    size_t count = tstop_size_min(trail->count - 1, (size_t)settings.window),
           spare = count / STEPS_PER_OUTLIER;
    if (count < 2 || 2 * count < (size_t)settings.window) return (tstop_verdict){0};
    const double *window = trail->values + trail->count - 1 - count, value = window[count];
    /* Nearly every step leaves here, after a few rounds. */
    for (size_t i = 0, no_lower = 0; i < count; i++)
        if (window[i] >= value && ++no_lower > spare) return (tstop_verdict){0};

    double sorted[TSTOP_MAX_RULE_WINDOW], noise = 1e-3 * fabs(tstop_first_level(trail));
    sort_into(sorted, window, count);
    size_t usual = count - spare;
    while (usual < count && !stands_out(sorted[usual], sorted, usual, settings.threshold, noise).holds)
        usual++;
    return stands_out(value, sorted, usual, settings.threshold, noise);
}

tstop_verdict tstop_detect_divergence(const tstop_trail *trail, tstop_rule_settings settings) {
    size_t window = (size_t)settings.window;
    if (trail->count < window + TSTOP_OPENING_STEPS) return (tstop_verdict){0};
    double first = tstop_first_level(trail), best = first;
    size_t blocks = tstop_size_min(trail->count / window, DIVERGENCE_LOOKBACK);
    for (size_t back = 2; back <= blocks; back++)
        best = fmin(best, mean_of(trail->values + trail->count - back * window, window));
    double least = least_of_last(trail, window);
    double limit = best + settings.threshold * fmax(fabs(first), fabs(best));
    return (tstop_verdict){least > limit, least, best, limit};
}

/* The batches' noise can hide a slow descent. So it takes either a flatness that the noise cannot explain, or
 * a loss that has hardly left its first level. */
tstop_verdict tstop_detect_plateau(const tstop_trail *trail, tstop_rule_settings settings) {
    size_t window = (size_t)settings.window;
    if (trail->count < 2 * window) return (tstop_verdict){0};
    const double *end = trail->values + trail->count;
    moments before = moments_of(end - 2 * window, window, unchanged);
    moments now = moments_of(end - window, window, unchanged);
    double change = fabs(now.mean - before.mean), least_change = settings.threshold * fabs(before.mean);
    double doubt = 2 * hypot(before.deviation, now.deviation) / sqrt((double)window);
    double first = tstop_first_level(trail);
    bool never_fell = trail->is_from_start && now.mean > first - 0.1 * fabs(first);
    bool is_flat = change + doubt < least_change || (never_fell && change < least_change);
    return (tstop_verdict){is_flat, now.mean, before.mean, before.mean - least_change};
}

tstop_verdict tstop_detect_explosion(const tstop_trail *trail, tstop_rule_settings settings) {
    size_t window = (size_t)settings.window;
    if (trail->count <= window) return (tstop_verdict){0};
    /* An explosion may begin within the opening. */
    double first = opening_level(trail, tstop_size_min(trail->opening_count, trail->count - window));
    double least = least_of_last(trail, window), limit = settings.threshold * first;
    return (tstop_verdict){first > 0 && least > limit, least, first, limit};
}

bool tstop_streak_lasts(tstop_streak *streak, bool is_bad, int64_t step, int64_t window) {
    if (!streak->has_begun) streak->since = step;
    streak->has_begun = is_bad;
    return is_bad && step - streak->since >= window;
}
