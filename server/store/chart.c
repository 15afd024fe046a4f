/* Reads a range of steps from the pyramid of the series. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "server/rpc/json.h"
#include "server/store/pyramid.h"

enum { MAX_ABANDONED = 16 };

typedef struct {
    tstop_store *store;
    const tstop_chart_query *query;
    tstop_grid grid;
    size_t places[TSTOP_MAX_CHARTED_SERIES]; /* by a series's number: its place in the query plus 1, or 0 */
    tstop_sql buckets, stretches;
    int64_t branch, branch_first, branch_last; /* the one being read */
    bool is_damaged;
    tstop_arena arena;
} reader;

static int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}
static int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* A sheet has a row of the grid's columns for each series of the query. */
static tstop_bucket *cell(const reader *r, tstop_bucket *sheet, size_t place, int64_t step) {
    return &sheet[place * r->grid.count + (size_t)((step >> r->grid.bits) - r->grid.first)];
}

static void gather_rows(reader *r, const Tstop__Metrics *metrics, int64_t from, int64_t to,
                        tstop_bucket *sheet) {
    size_t first_row = (size_t)tstop_sql_integer(&r->stretches, 1);
    size_t end_row = (size_t)lesser(tstop_sql_integer(&r->stretches, 2), (int64_t)metrics->n_steps);
    while (first_row < end_row && metrics->steps[first_row] < from) first_row++;
    for (size_t i = 0; i < metrics->n_series; i++)
        for (size_t place = 0; place < r->query->name_count; place++) {
            if (strcmp(metrics->series[i]->name, r->query->names[place]) != 0) continue;
            for (size_t row = first_row; row < end_row; row++) {
                int64_t step = metrics->steps[row];
                if (step < from || step > to) break;
                tstop_bucket_add(cell(r, sheet, place, step), metrics->series[i], row, step);
            }
        }
}

static void gather_messages(reader *r, int64_t from, int64_t to, tstop_bucket *sheet) {
    TSTOP_SQL_BIND(&r->stretches, r->branch, from);
    while (tstop_sql_next(&r->stretches) && tstop_sql_integer(&r->stretches, 0) <= to) {
        const void *message = sqlite3_column_blob(r->stretches.statement, 3);
        Tstop__Metrics *metrics =
            tstop_store_unpack_metrics(message, (size_t)sqlite3_column_bytes(r->stretches.statement, 3));
        r->is_damaged |= !metrics;
        if (!metrics) return;
        gather_rows(r, metrics, from, to, sheet);
        tstop__metrics__free_unpacked(metrics, NULL);
    }
}

/* Takes the level's buckets that hold no step outside the range, and the rest from the levels below. */
static void gather(reader *r, int level, int64_t from, int64_t to, tstop_bucket *sheet) {
    if (from > to) return;
    if (level == 0) {
        gather_messages(r, from, to, sheet);
        return;
    }
    int64_t width = INT64_C(1) << tstop_level_bits(level);
    int64_t start = (from <= r->branch_first ? from : from + width - 1) / width * width;
    int64_t end = (to >= r->branch_last ? to + width : to + 1) / width * width;
    if (start >= end) {
        gather(r, level - 1, from, to, sheet);
        return;
    }
    TSTOP_SQL_BIND(&r->buckets, r->branch, level, start, end);
    while (tstop_sql_next(&r->buckets)) {
        size_t place = r->places[(uint64_t)tstop_sql_integer(&r->buckets, 1) % TSTOP_MAX_CHARTED_SERIES];
        tstop_bucket bucket;
        if (!place) continue;
        if (tstop_bucket_read(r->buckets.statement, 2, &bucket))
            tstop_bucket_merge(cell(r, sheet, place - 1, tstop_sql_integer(&r->buckets, 0)), &bucket);
        else
            r->is_damaged = true;
    }
    gather(r, level - 1, from, start - 1, sheet);
    gather(r, level - 1, end, to, sheet);
}

typedef struct {
    json_t *steps, *values;
} line;

static void push(line *to, tstop_point point) {
    tstop_json_push(&to->steps, json_integer(point.step));
    tstop_json_push(&to->values, tstop_json_number(point.value));
}

static int by_step(const void *a, const void *b) {
    int64_t left = ((const tstop_point *)a)->step, right = ((const tstop_point *)b)->step;
    return (left > right) - (left < right);
}

static void push_extremes(line *to, const tstop_bucket *bucket, bool is_first, bool is_last) {
    tstop_point points[5];
    size_t count = 0;
    if (bucket->finite) {
        points[count++] = bucket->low;
        points[count++] = bucket->high;
        if (is_first) points[count++] = bucket->first;
        if (is_last) points[count++] = bucket->last;
    }
    if (bucket->non_finite) points[count++] = bucket->bad;
    qsort(points, count, sizeof *points, by_step);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || points[i].step != points[i - 1].step) push(to, points[i]);
}

static json_t *describe_curve(const reader *r, const tstop_bucket *row) {
    line points = {json_array(), json_array()}, means = {json_array(), json_array()};
    size_t start = 0, end = r->grid.count;
    while (start < end && !row[start].finite) start++;
    while (end > 0 && !row[end - 1].finite) end--;
    for (size_t i = 0; i < r->grid.count; i++) {
        push_extremes(&points, &row[i], i == start, i + 1 == end);
        if (!row[i].finite || r->grid.bits == 0) continue;
        double mean = row[i].sum / (double)row[i].finite; /* the sum may have overflowed */
        push(&means, (tstop_point){row[i].last.step, fmax(row[i].low.value, fmin(mean, row[i].high.value))});
    }
    return json_pack("{so so s{so so}}", "steps", points.steps, "values", points.values, "means", "steps",
                     means.steps, "values", means.values);
}

static json_t *describe_sheet(const reader *r, const tstop_bucket *sheet) {
    json_t *curves = json_object();
    for (size_t place = 0; place < r->query->name_count; place++)
        if (!json_object_get(curves, r->query->names[place]))
            tstop_json_put(&curves, r->query->names[place], describe_curve(r, sheet + place * r->grid.count));
    return curves;
}

/* Goes from the newest branch back. Each holds the job's course up to the step at which a later one began. */
static tstop_status read_branches(reader *r, json_t **chart, tstop_error *err) {
    const tstop_chart_query *query = r->query;
    size_t cells = query->name_count * r->grid.count;
    tstop_bucket *kept = tstop_arena_new(&r->arena, tstop_bucket, cells);
    tstop_bucket *given_up = tstop_arena_new(&r->arena, tstop_bucket, cells);
    if (!kept || !given_up) return tstop_fail_no_memory(err);
    json_t *abandoned = json_array();
    tstop_sql branches = tstop_sql_begin(
        r->store,
        "SELECT branch, first_step, last_step FROM branches WHERE session = ?1 ORDER BY branch DESC",
        query->session);
    int64_t cut = lesser(query->head, TSTOP_LAST_CHARTED_STEP) + 1;
    for (bool is_newest = true; r->grid.count > 0 && tstop_sql_next(&branches); is_newest = false) {
        r->branch = tstop_sql_integer(&branches, 0);
        r->branch_first = tstop_sql_integer(&branches, 1);
        r->branch_last = tstop_sql_integer(&branches, 2);
        int64_t from = greater(query->from, r->branch_first), to = lesser(query->to, r->branch_last);
        gather(r, r->grid.level, from, lesser(to, cut - 1), kept);
        bool was_computed_again = !is_newest && r->branch_last == cut;
        if (greater(from, cut) <= to && !was_computed_again && json_array_size(abandoned) < MAX_ABANDONED) {
            memset(given_up, 0, cells * sizeof *given_up);
            gather(r, r->grid.level, greater(from, cut), to, given_up);
            tstop_json_push(&abandoned, describe_sheet(r, given_up));
        }
        cut = lesser(cut, r->branch_first);
    }
    tstop_json_put(chart, "curves", describe_sheet(r, kept));
    tstop_json_put(chart, "abandoned", abandoned);
    return tstop_sql_end(&branches, TSTOP_OK, err);
}

static tstop_status read_names(reader *r, json_t **chart, tstop_error *err) {
    tstop_sql sql = tstop_sql_begin(r->store, "SELECT name FROM series WHERE session = ?1 ORDER BY number",
                                    r->query->session);
    json_t *names = json_array();
    for (size_t number = 0; number < TSTOP_MAX_CHARTED_SERIES && tstop_sql_next(&sql); number++) {
        const char *name = (const char *)sqlite3_column_text(sql.statement, 0);
        tstop_json_push(&names, name ? tstop_json_text(name) : NULL);
        for (size_t place = r->query->name_count; name && place > 0; place--)
            if (strcmp(name, r->query->names[place - 1]) == 0) r->places[number] = place;
    }
    tstop_json_put(chart, "names", names);
    return tstop_sql_end(&sql, TSTOP_OK, err);
}

static tstop_status read_extent(reader *r, json_t **chart, tstop_error *err) {
    tstop_sql sql = tstop_sql_begin(
        r->store,
        "SELECT count(*), min(first_step), max(last_step), max(dropped) FROM branches WHERE session = ?1",
        r->query->session);
    if (tstop_sql_next(&sql)) {
        bool has_steps = tstop_sql_integer(&sql, 0) > 0;
        int64_t first = tstop_sql_integer(&sql, 1), last = tstop_sql_integer(&sql, 2);
        if (has_steps)
            r->grid = tstop_grid_over(greater(first, r->query->from), lesser(last, r->query->to),
                                      r->query->columns);
        tstop_json_put(chart, "first", has_steps ? json_integer(first) : json_null());
        tstop_json_put(chart, "last", has_steps ? json_integer(last) : json_null());
        tstop_json_put(chart, "width", json_integer(INT64_C(1) << r->grid.bits));
        tstop_json_put(chart, "dropped", json_integer(tstop_sql_integer(&sql, 3)));
    }
    return tstop_sql_end(&sql, TSTOP_OK, err);
}

tstop_status tstop_store_chart(tstop_store *store, const tstop_chart_query *query, json_t **out,
                               tstop_error *err) {
    reader r = {.store = store, .query = query};
    json_t *chart = json_object();
    tstop_lock(&store->database_lock);
    r.buckets = tstop_sql_begin(store,
                                "SELECT first_step, series, bucket FROM buckets WHERE session = ?1"
                                " AND branch = ?2 AND level = ?3 AND first_step >= ?4 AND first_step < ?5",
                                query->session);
    r.stretches = tstop_sql_begin(store,
                                  "SELECT first_step, first_row, end_row, message FROM stretches"
                                  " CROSS JOIN metrics USING (position) WHERE stretches.session = ?1"
                                  " AND branch = ?2 AND last_step >= ?3 ORDER BY last_step",
                                  query->session);
    tstop_status status = read_extent(&r, &chart, err);
    if (status == TSTOP_OK) status = read_names(&r, &chart, err);
    if (status == TSTOP_OK) status = read_branches(&r, &chart, err);
    status = tstop_sql_end(&r.buckets, tstop_sql_end(&r.stretches, status, err), err);
    tstop_unlock(&store->database_lock);
    tstop_arena_release(&r.arena);
    if (status == TSTOP_OK && r.is_damaged) status = tstop_pyramid_fail_damaged(store, query->session, err);
    if (status == TSTOP_OK && !chart) status = tstop_fail_no_memory(err);
    if (status != TSTOP_OK) json_decref(chart);
    *out = status == TSTOP_OK ? chart : NULL;
    return status;
}
