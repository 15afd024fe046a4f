#include "server/store/pyramid.h"

#include <math.h>
#include <string.h>

/* A branch is a run of rising steps, so each rewind starts one. A stretch tells which rows of a stored
 * message belong to it. Buckets and norms are blobs in the machine's byte order, in which NaN keeps its bits.
 */
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE series (session TEXT, name TEXT, number INTEGER NOT NULL, PRIMARY KEY (session, name))"
    "  WITHOUT ROWID;"
    "CREATE TABLE branches (session TEXT, branch INTEGER, first_step INTEGER NOT NULL,"
    "  last_step INTEGER NOT NULL, dropped INTEGER NOT NULL, PRIMARY KEY (session, branch)) WITHOUT ROWID;"
    "CREATE TABLE stretches (session TEXT, branch INTEGER, last_step INTEGER, first_step INTEGER NOT NULL,"
    "  position INTEGER NOT NULL, first_row INTEGER NOT NULL, end_row INTEGER NOT NULL,"
    "  PRIMARY KEY (session, branch, last_step)) WITHOUT ROWID;"
    "CREATE TABLE buckets (session TEXT, branch INTEGER, level INTEGER, first_step INTEGER, series INTEGER,"
    "  bucket BLOB NOT NULL, PRIMARY KEY (session, branch, level, first_step, series)) WITHOUT ROWID;"
    "CREATE TABLE layer_names (session TEXT PRIMARY KEY, names TEXT NOT NULL);"
    "CREATE TABLE layer_norms (session TEXT, level INTEGER, last_step INTEGER, first_step INTEGER NOT NULL,"
    "  norms BLOB NOT NULL, PRIMARY KEY (session, level, last_step));";

tstop_status tstop_pyramid_create(tstop_store *store, tstop_error *err) {
    TSTOP_TRY(tstop_store_execute(store, schema, err));
    tstop_sql all = tstop_sql_begin(
        store, "SELECT session, position, message FROM metrics WHERE rank = 0 ORDER BY position", NULL);
    tstop_status status = TSTOP_OK;
    while (status == TSTOP_OK && tstop_sql_next(&all)) {
        const void *message = sqlite3_column_blob(all.statement, 2);
        status = tstop_summaries_add(store, (const char *)sqlite3_column_text(all.statement, 0),
                                     tstop_sql_integer(&all, 1), message,
                                     (size_t)sqlite3_column_bytes(all.statement, 2), err);
    }
    TSTOP_TRY(tstop_sql_end(&all, status, err));
    return tstop_store_execute(store, "PRAGMA user_version = 2; COMMIT", err);
}

tstop_status tstop_pyramid_fail_damaged(const tstop_store *store, const char *session, tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT, "%s holds damaged metrics for session %s", store->path, session);
}

tstop_grid tstop_grid_over(int64_t from, int64_t to, size_t columns) {
    tstop_grid grid = {0};
    if (from > to) return grid;
    while ((size_t)((to >> grid.bits) - (from >> grid.bits)) >= columns) grid.bits++;
    while (grid.level < TSTOP_TOP_LEVEL && tstop_level_bits(grid.level + 1) <= grid.bits) grid.level++;
    grid.first = from >> grid.bits;
    grid.count = (size_t)((to >> grid.bits) - grid.first) + 1;
    return grid;
}

/* Of equal values the earlier wins, so that the order of merging does not matter. */
static bool beats(tstop_point a, tstop_point b, double sign) {
    return a.value == b.value ? a.step < b.step : sign * a.value > sign * b.value;
}

void tstop_bucket_merge(tstop_bucket *into, const tstop_bucket *other) {
    if (other->finite) {
        if (!into->finite || beats(other->low, into->low, -1)) into->low = other->low;
        if (!into->finite || beats(other->high, into->high, 1)) into->high = other->high;
        if (!into->finite || other->first.step < into->first.step) into->first = other->first;
        if (!into->finite || other->last.step > into->last.step) into->last = other->last;
        into->sum += other->sum;
        into->finite += other->finite;
    }
    if (other->non_finite && (!into->non_finite || other->bad.step < into->bad.step)) into->bad = other->bad;
    into->non_finite += other->non_finite;
}

void tstop_bucket_add(tstop_bucket *bucket, const Tstop__Series *series, size_t row, int64_t step) {
    tstop_point point = {step, series->values[row]};
    if (isfinite(point.value))
        tstop_bucket_merge(
            bucket,
            &(tstop_bucket){
                .finite = 1, .sum = point.value, .low = point, .high = point, .first = point, .last = point});
    else if (isinf(point.value) || strcmp(series->name, "loss") == 0 ||
             strcmp(series->name, "gradient_norm") == 0)
        tstop_bucket_merge(bucket, &(tstop_bucket){.non_finite = 1, .bad = point});
}

bool tstop_bucket_read(sqlite3_stmt *row, int column, tstop_bucket *out) {
    const void *bytes = sqlite3_column_blob(row, column);
    if (!bytes || (size_t)sqlite3_column_bytes(row, column) != sizeof *out) return false;
    memcpy(out, bytes, sizeof *out);
    return true;
}

static bool works(const tstop_sql *sql) {
    return sql->result == SQLITE_OK;
}

tstop_sql tstop_sql_begin(tstop_store *store, const char *text, const char *session) {
    tstop_sql sql = {.store = store};
    sql.result = sqlite3_prepare_v2(store->database, text, -1, &sql.statement, NULL);
    if (works(&sql) && session) sql.result = sqlite3_bind_text(sql.statement, 1, session, -1, SQLITE_STATIC);
    return sql;
}

void tstop_sql_bind(tstop_sql *sql, const int64_t *numbers, size_t count) {
    if (works(sql)) sql->result = sqlite3_reset(sql->statement);
    for (size_t i = 0; i < count && works(sql); i++)
        sql->result = sqlite3_bind_int64(sql->statement, (int)i + 2, numbers[i]);
}

void tstop_sql_bind_blob(tstop_sql *sql, int parameter, const void *bytes, size_t size) {
    if (works(sql)) sql->result = sqlite3_bind_blob64(sql->statement, parameter, bytes, size, SQLITE_STATIC);
}

bool tstop_sql_next(tstop_sql *sql) {
    if (!works(sql)) return false;
    int result = sqlite3_step(sql->statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE) sql->result = result;
    return result == SQLITE_ROW;
}

int64_t tstop_sql_integer(const tstop_sql *sql, int column) {
    return sqlite3_column_int64(sql->statement, column);
}

tstop_status tstop_sql_end(tstop_sql *sql, tstop_status status, tstop_error *err) {
    sqlite3_finalize(sql->statement);
    if (status != TSTOP_OK || works(sql)) return status;
    if (sql->result == SQLITE_NOMEM) return tstop_fail_no_memory(err);
    return tstop_fail(err, sql->result == SQLITE_CORRUPT ? TSTOP_CORRUPT : TSTOP_IO, "cannot use %s: %s",
                      sql->store->path, sqlite3_errstr(sql->result));
}
