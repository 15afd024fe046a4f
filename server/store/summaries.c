/* Adds a message of metrics to the pyramid of its series. */
#include <stdlib.h>
#include <string.h>

#include "server/store/pyramid.h"

/* Rows of one message whose steps rise. */
typedef struct {
    const char *session;
    const Tstop__Metrics *metrics;
    int64_t position, branch;
    size_t first_row, end_row;
} stretch;

/* Yields -1 for a new name that there is no room for. */
static tstop_status number_series(tstop_store *store, const char *session, const char *name, int64_t *number,
                                  tstop_error *err) {
    static const char *const attempts[] = {
        "SELECT number FROM series WHERE session = ?1 AND name = CAST(?3 AS TEXT)",
        ("INSERT INTO series SELECT ?1, CAST(?3 AS TEXT), n"
         " FROM (SELECT count(*) AS n FROM series WHERE session = ?1) WHERE n < ?2 RETURNING number")};
    *number = -1;
    for (size_t i = 0; i < 2 && *number < 0; i++) {
        tstop_sql sql = tstop_sql_begin(store, attempts[i], session);
        TSTOP_SQL_BIND(&sql, TSTOP_MAX_CHARTED_SERIES);
        tstop_sql_bind_blob(&sql, 3, name, strlen(name));
        while (tstop_sql_next(&sql)) *number = tstop_sql_integer(&sql, 0);
        TSTOP_TRY(tstop_sql_end(&sql, TSTOP_OK, err));
    }
    return TSTOP_OK;
}

/* Goes on with the latest branch if the steps still rise, and else starts one. */
static tstop_status join_branch(tstop_store *store, stretch *s, tstop_error *err) {
    int64_t first = s->metrics->steps[s->first_row], last = s->metrics->steps[s->end_row - 1];
    tstop_sql sql = tstop_sql_begin(
        store, "SELECT branch + (last_step >= ?2) FROM branches WHERE session = ?1 ORDER BY branch DESC",
        s->session);
    TSTOP_SQL_BIND(&sql, first);
    s->branch = tstop_sql_next(&sql) ? tstop_sql_integer(&sql, 0) : 0;
    TSTOP_TRY(tstop_sql_end(&sql, TSTOP_OK, err));

    sql = tstop_sql_begin(store,
                          "INSERT INTO branches VALUES (?1, ?2, ?3, ?4, ?5)"
                          " ON CONFLICT DO UPDATE SET last_step = ?4, dropped = ?5",
                          s->session);
    TSTOP_SQL_BIND(&sql, s->branch, first, last, (int64_t)(s->metrics->dropped & INT64_MAX));
    tstop_sql_next(&sql);
    TSTOP_TRY(tstop_sql_end(&sql, TSTOP_OK, err));

    sql = tstop_sql_begin(store, "INSERT INTO stretches VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", s->session);
    TSTOP_SQL_BIND(&sql, s->branch, last, first, s->position, (int64_t)s->first_row, (int64_t)s->end_row);
    tstop_sql_next(&sql);
    return tstop_sql_end(&sql, TSTOP_OK, err);
}

/* The buckets of one series that are being filled, one for each level. */
typedef struct {
    tstop_sql read, write;
    const stretch *stretch;
    int64_t series;
    tstop_bucket open[TSTOP_TOP_LEVEL + 2]; /* the last is never written */
} builder;

/* Writes the level's bucket, which holds `step`, and hands what is new in it to the level above. */
static bool close_bucket(builder *b, int level, int64_t step) {
    tstop_bucket bucket = b->open[level], stored;
    b->open[level] = (tstop_bucket){0};
    if (!bucket.finite && !bucket.non_finite) return true;
    tstop_bucket_merge(&b->open[level + 1], &bucket);
    int64_t first_step = step >> tstop_level_bits(level) << tstop_level_bits(level);
    if (first_step < b->stretch->metrics->steps[b->stretch->first_row]) {
        TSTOP_SQL_BIND(&b->read, b->stretch->branch, level, first_step, b->series);
        if (tstop_sql_next(&b->read) && tstop_bucket_read(b->read.statement, 0, &stored))
            tstop_bucket_merge(&bucket, &stored);
        if (b->read.result != SQLITE_OK) return false;
    }
    TSTOP_SQL_BIND(&b->write, b->stretch->branch, level, first_step, b->series);
    tstop_sql_bind_blob(&b->write, 6, &bucket, sizeof bucket);
    tstop_sql_next(&b->write);
    return b->write.result == SQLITE_OK;
}

static bool add_series(builder *b, const Tstop__Series *series) {
    const int64_t *steps = b->stretch->metrics->steps;
    for (size_t row = b->stretch->first_row; row < b->stretch->end_row; row++) {
        tstop_bucket_add(&b->open[1], series, row, steps[row]);
        int64_t changed_bits = row + 1 < b->stretch->end_row ? steps[row] ^ steps[row + 1] : INT64_MAX;
        for (int level = 1; level <= TSTOP_TOP_LEVEL && changed_bits >> tstop_level_bits(level); level++)
            if (!close_bucket(b, level, steps[row])) return false;
    }
    return true;
}

static tstop_status add_stretch(tstop_store *store, stretch *s, tstop_error *err) {
    TSTOP_TRY(join_branch(store, s, err));
    builder b = {
        .read = tstop_sql_begin(store,
                                "SELECT bucket FROM buckets WHERE session = ?1 AND branch = ?2 AND level = ?3"
                                " AND first_step = ?4 AND series = ?5",
                                s->session),
        .write = tstop_sql_begin(store, "INSERT OR REPLACE INTO buckets VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                                 s->session),
        .stretch = s};
    tstop_status status = TSTOP_OK;
    for (size_t i = 0; status == TSTOP_OK && i < s->metrics->n_series; i++) {
        status = number_series(store, s->session, s->metrics->series[i]->name, &b.series, err);
        if (status == TSTOP_OK && b.series >= 0 && !add_series(&b, s->metrics->series[i])) break;
    }
    return tstop_sql_end(&b.read, tstop_sql_end(&b.write, status, err), err);
}

tstop_status tstop_summaries_add(tstop_store *store, const char *session, int64_t position,
                                 const void *message, size_t size, tstop_error *err) {
    Tstop__Metrics *metrics = tstop_store_unpack_metrics(message, size);
    if (!metrics) return tstop_pyramid_fail_damaged(store, session, err);
    const int64_t *steps = metrics->steps;
    stretch s = {.session = session, .metrics = metrics, .position = position};
    tstop_status status = TSTOP_OK;
    for (; status == TSTOP_OK && s.first_row < metrics->n_steps; s.first_row = s.end_row) {
        s.end_row = s.first_row + 1;
        if (!tstop_step_is_charted(steps[s.first_row])) continue;
        while (s.end_row < metrics->n_steps && steps[s.end_row] > steps[s.end_row - 1] &&
               tstop_step_is_charted(steps[s.end_row]))
            s.end_row++;
        status = add_stretch(store, &s, err);
    }
    tstop__metrics__free_unpacked(metrics, NULL);
    return status;
}
