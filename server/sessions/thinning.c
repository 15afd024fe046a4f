#include "server/sessions/thinning.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "server/rpc/json.h"
#include "server/sessions/describe.h"

enum { LOWEST, HIGHEST, NON_FINITE, END, ROLE_COUNT };

typedef struct {
    uint64_t position; /* from 1; 0 while there is no such point */
    int64_t step;
    double time, key;
    uint64_t present; /* a bit for each column */
    double values[TSTOP_MAX_SERIES];
} point;

struct tstop_thinning {
    size_t max_points;
    uint64_t position, emitted, dropped;
    point kept[ROLE_COUNT]; /* of the bucket at hand */
    tstop_arena arena;
    bool failed;
    size_t column_count;
    const char *names[TSTOP_MAX_SERIES];
    json_t *steps, *times, *columns[TSTOP_MAX_SERIES];
    json_t *abandoned;
    size_t rewinds;
    point previous;
};

tstop_thinning *tstop_thinning_new(size_t max_points) {
    tstop_thinning *thinning = calloc(1, sizeof *thinning);
    if (!thinning) return NULL;
    thinning->max_points = max_points;
    thinning->steps = json_array();
    thinning->times = json_array();
    thinning->abandoned = json_array();
    return thinning;
}

/* Returns TSTOP_MAX_SERIES for a series that there is no room for. */
static size_t find_column(tstop_thinning *thinning, const char *name) {
    size_t column = 0;
    while (column < thinning->column_count && strcmp(thinning->names[column], name) != 0) column++;
    if (column < thinning->column_count || column == TSTOP_MAX_SERIES) return column;
    thinning->names[column] = tstop_arena_strdup(&thinning->arena, name);
    if (!thinning->names[column]) {
        thinning->failed = true;
        return TSTOP_MAX_SERIES;
    }
    thinning->columns[column] = json_array();
    for (size_t i = 0; i < json_array_size(thinning->steps); i++)
        tstop_json_push(&thinning->columns[column], json_null());
    return thinning->column_count++;
}

/* Takes the items from `first` on out of the column. */
static json_t *cut_column(json_t *column, size_t first) {
    json_t *tail = json_array();
    for (size_t i = first; i < json_array_size(column); i++)
        tstop_json_push(&tail, json_incref(json_array_get(column, i)));
    for (size_t size; (size = json_array_size(column)) > first;) json_array_remove(column, size - 1);
    return tail;
}

static int64_t step_at(const tstop_thinning *thinning, size_t position) {
    return json_integer_value(json_array_get(thinning->steps, position));
}

/* The points from `step` on become an abandoned branch, unless that step was merely computed again. */
static void abandon_from(tstop_thinning *thinning, int64_t step) {
    size_t count = json_array_size(thinning->steps), first = count;
    while (first > 0 && step_at(thinning, first - 1) >= step) first--;
    if (first == count) return;
    bool is_branch = step_at(thinning, count - 1) > step;
    json_t *series = json_object();
    for (size_t column = 0; column < thinning->column_count; column++)
        tstop_json_put(&series, thinning->names[column], cut_column(thinning->columns[column], first));
    json_t *branch = json_pack("{so so so}", "steps", cut_column(thinning->steps, first), "times",
                               cut_column(thinning->times, first), "series", series);
    if (is_branch)
        tstop_json_push(&thinning->abandoned, branch);
    else
        json_decref(branch);
}

static void emit(tstop_thinning *thinning, const point *kept) {
    abandon_from(thinning, kept->step);
    tstop_json_push(&thinning->steps, json_integer(kept->step));
    tstop_json_push(&thinning->times, tstop_json_number(kept->time));
    for (size_t column = 0; column < thinning->column_count; column++)
        tstop_json_push(&thinning->columns[column],
                        kept->present >> column & 1 ? tstop_json_number(kept->values[column]) : json_null());
}

/* Emits the bucket's points in order, once each. */
static void close_bucket(tstop_thinning *thinning) {
    for (;;) {
        const point *next = NULL;
        for (const point *kept = thinning->kept; kept < thinning->kept + ROLE_COUNT; kept++)
            if (kept->position > thinning->emitted && (!next || kept->position < next->position)) next = kept;
        if (!next) break;
        emit(thinning, next);
        thinning->emitted = next->position;
    }
    for (int role = 0; role < ROLE_COUNT; role++) thinning->kept[role].position = 0;
}

static void consider(tstop_thinning *thinning, const point *candidate, bool is_finite, bool is_end) {
    point *kept = thinning->kept;
    if (isfinite(candidate->key)) {
        if (!kept[LOWEST].position || candidate->key < kept[LOWEST].key) kept[LOWEST] = *candidate;
        if (!kept[HIGHEST].position || candidate->key > kept[HIGHEST].key) kept[HIGHEST] = *candidate;
    }
    if (!is_finite && !kept[NON_FINITE].position) kept[NON_FINITE] = *candidate;
    if (is_end) kept[END] = *candidate;
}

void tstop_thinning_add(void *state, const Tstop__Metrics *batch, uint64_t total_steps) {
    tstop_thinning *thinning = state;
    thinning->dropped = batch->dropped;
    size_t columns[TSTOP_MAX_SERIES], series_count = 0;
    for (; series_count < batch->n_series && series_count < TSTOP_MAX_SERIES; series_count++)
        columns[series_count] = find_column(thinning, batch->series[series_count]->name);
    uint64_t buckets = thinning->max_points > 5 ? (thinning->max_points - 2) / 3 : 1;
    uint64_t width = total_steps <= thinning->max_points ? 1 : (total_steps + buckets - 1) / buckets;

    point candidate = {0};
    for (size_t row = 0; row < batch->n_steps; row++) {
        candidate.position = ++thinning->position;
        candidate.step = batch->steps[row];
        candidate.time = batch->times[row];
        candidate.key = series_count ? batch->series[0]->values[row] : 0;
        bool is_finite = true;
        for (size_t i = 0; i < series_count; i++) {
            if (columns[i] >= TSTOP_MAX_SERIES) continue;
            candidate.values[columns[i]] = batch->series[i]->values[row];
            candidate.present |= UINT64_C(1) << columns[i];
            is_finite &= isfinite(batch->series[i]->values[row]) != 0;
        }
        bool is_first = candidate.position == 1;
        /* Counted, so that a job which rewinds without end still gets an answer of bounded size. */
        bool has_rewound = !is_first && candidate.step < thinning->previous.step &&
                           thinning->rewinds++ < thinning->max_points;
        if (has_rewound) {
            if (thinning->previous.position > thinning->emitted) thinning->kept[END] = thinning->previous;
            close_bucket(thinning);
        }
        thinning->previous = candidate;
        consider(thinning, &candidate, is_finite,
                 width == 1 || is_first || has_rewound || candidate.position == total_steps);
        if (is_first || has_rewound || (candidate.position - 1) % width == 0) close_bucket(thinning);
    }
}

json_t *tstop_thinning_finish(tstop_thinning *thinning) {
    close_bucket(thinning);
    json_t *series = thinning->failed ? NULL : json_object();
    for (size_t column = 0; column < thinning->column_count; column++)
        tstop_json_put(&series, thinning->names[column], thinning->columns[column]);
    json_t *object =
        json_pack("{so so so so sI}", "steps", thinning->steps, "times", thinning->times, "series", series,
                  "abandoned", thinning->abandoned, "dropped", (json_int_t)thinning->dropped);
    tstop_arena_release(&thinning->arena);
    free(thinning);
    return object;
}
