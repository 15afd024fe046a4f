#include "debug/trace/trend.h"

#include <math.h>
#include <stdlib.h>

#include "base/checked.h"
#include "protocol/sentences.h"

/* In the order in which they are told. Those up to WEIGHTS can show divergence. */
typedef enum { LOSS, GRADIENT_NORM, WEIGHTS, GRADIENT, RATE, MEASURES } measure;

enum { MOST_TRENDS = 3, MOST_BASE_POINTS = 32 };
static const double divergent_growth = 1000;

static const struct {
    double notable_growth;
    double floor; /* a smaller usual size counts as this: biases start at 0, and grow in any healthy job */
} limits[MEASURES] = {
    [LOSS] = {10, 0},      [GRADIENT_NORM] = {10, 0}, [WEIGHTS] = {10, 0.1},
    [GRADIENT] = {100, 0}, [RATE] = {10, 0},
};

typedef struct {
    int64_t step;
    double value;
} point;

typedef struct {
    point first, last;
    double growth;
    const char *variable;
} rise;

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The median size of the first quarter. Measured from the lowest point, noise would pass for growth. */
static double usual_size(const point *points, size_t count) {
    double sizes[MOST_BASE_POINTS];
    size_t used = tstop_size_min(MOST_BASE_POINTS, (count + 3) / 4);
    for (size_t i = 0; i < used; i++) sizes[i] = fabs(points[i].value);
    qsort(sizes, used, sizeof *sizes, compare_doubles);
    return sizes[(used - 1) / 2];
}

/* From the last point of usual size to the last of all. */
static rise find_rise(const point *points, size_t count, double floor) {
    double usual = count > 1 ? fmax(floor, usual_size(points, count - 1)) : 0;
    if (usual == 0) return (rise){0};
    size_t first = count - 2;
    while (first > 0 && fabs(points[first].value) > 2 * usual) first--;
    /* If it rose from the start, the usual size was itself taken on the way up. */
    size_t climb = 0;
    while (climb < first && fabs(points[climb + 1].value) > 1.2 * fabs(points[climb].value)) climb++;
    if (climb == first) first = 0;
    const point *last = &points[count - 1];
    return (rise){.first = points[first], .last = *last, .growth = fabs(last->value) / usual};
}

/* The bad step's own loss and gradients are left out: one bad batch can make them as large as it likes. */
static size_t gather_pulses(const tstop_vitals *vitals, measure what, int64_t step, point *out) {
    size_t count = 0;
    for (size_t i = 0; i < vitals->pulse_count; i++) {
        const tstop_pulse *pulse = &vitals->pulses[i];
        double value = what == LOSS   ? pulse->loss
                       : what == RATE ? pulse->learning_rate
                                      : pulse->gradient_norm;
        if (isfinite(value) && (pulse->step < step || what == RATE))
            out[count++] = (point){pulse->step, value};
    }
    return count;
}

static size_t gather_checkups(const tstop_vitals *vitals, measure what, size_t variable, int64_t step,
                              point *out) {
    size_t count = 0;
    for (size_t i = 0; i < vitals->checkup_count; i++) {
        const tstop_checkup *checkup = &vitals->checkups[i];
        const tstop_variable_sample *sample = &checkup->variables[variable];
        double value = what == WEIGHTS ? sample->weight_rms : sample->gradient_rms;
        if (isfinite(value) && (checkup->step < step || what == WEIGHTS))
            out[count++] = (point){checkup->step, value};
    }
    return count;
}

/* `points` is room for any series. */
static rise steepest_rise(const tstop_vitals *vitals, measure what, int64_t step, point *points) {
    double floor = limits[what].floor;
    if (what != WEIGHTS && what != GRADIENT)
        return find_rise(points, gather_pulses(vitals, what, step, points), floor);
    rise steepest = {0};
    for (size_t i = 0; i < vitals->variable_count; i++) {
        rise found = find_rise(points, gather_checkups(vitals, what, i, step, points), floor);
        found.variable = vitals->variable_names[i];
        if (found.growth > steepest.growth) steepest = found;
    }
    return steepest;
}

static bool add_trend(measure what, const rise *found, tstop_arena *arena, Tstop__Explanation *out) {
    tstop_text name = {0};
    switch (what) {
    case LOSS: TSTOP_SAY(&name, loss, 0); break;
    case GRADIENT_NORM: TSTOP_SAY(&name, gradient_norm, 0); break;
    case WEIGHTS: TSTOP_SAY(&name, weights_of, .variable = found->variable); break;
    case GRADIENT: TSTOP_SAY(&name, gradient_of, .variable = found->variable); break;
    default: TSTOP_SAY(&name, learning_rate, 0);
    }
    Tstop__Trend trend = TSTOP__TREND__INIT;
    trend.name = name.failed ? NULL : tstop_arena_strdup(arena, tstop_text_string(&name));
    tstop_text_release(&name);
    trend.first_step = found->first.step;
    trend.first = found->first.value;
    trend.last_step = found->last.step;
    trend.last = found->last.value;
    out->trends[out->n_trends] = trend.name ? tstop_arena_copy(arena, &trend, 1, sizeof trend) : NULL;
    return out->trends[out->n_trends++] != NULL;
}

tstop_status tstop_find_trends(const tstop_vitals *vitals, int64_t step, tstop_arena *arena,
                               Tstop__Explanation *explanation, bool *has_diverged, tstop_error *err) {
    point *points = tstop_arena_new(arena, point, vitals->pulse_count + vitals->checkup_count);
    explanation->trends = tstop_arena_new(arena, Tstop__Trend *, MOST_TRENDS);
    if (!points || !explanation->trends) return tstop_fail_no_memory(err);
    rise rises[MEASURES];
    for (measure what = 0; what < MEASURES; what++) rises[what] = steepest_rise(vitals, what, step, points);

    measure witness = LOSS;
    while (witness <= WEIGHTS && rises[witness].growth < divergent_growth) witness++;
    *has_diverged = witness <= WEIGHTS;
    if (*has_diverged && !add_trend(witness, &rises[witness], arena, explanation))
        return tstop_fail_no_memory(err);
    for (measure what = 0; what < MEASURES && explanation->n_trends < MOST_TRENDS; what++) {
        if (rises[what].growth < limits[what].notable_growth || (*has_diverged && what == witness)) continue;
        if (!add_trend(what, &rises[what], arena, explanation)) return tstop_fail_no_memory(err);
    }
    return TSTOP_OK;
}
