#include <stdlib.h>

#include "server/store/pyramid.h"

/* A long history is read in pages, and the writer may commit between them. */
enum { METRICS_PAGE = 128 };

#define SELECT_EVENT                                                                                \
    "SELECT json_object('cursor', cursor, 'time', time, 'session', session, 'type', type, 'data', " \
    "json(data))"

/* The parameters ?1 to ?4 of a query, for those that it has. */
typedef struct {
    int64_t number;
    int limit;
    const char *session, *id;
} parameters;

/* Runs `sql`, whose rows hold one JSON text each. */
static tstop_status read_json_rows(tstop_store *store, const char *sql, parameters given, json_t **out,
                                   tstop_error *err) {
    json_t *rows = json_array();
    tstop_status status = rows ? TSTOP_OK : tstop_fail_no_memory(err);
    sqlite3_stmt *query = NULL;
    tstop_lock(&store->database_lock);
    int result = sqlite3_prepare_v2(store->database, sql, -1, &query, NULL);
    if (result == SQLITE_OK && sqlite3_bind_parameter_count(query) > 0)
        result = sqlite3_bind_int64(query, 1, given.number) | sqlite3_bind_int(query, 2, given.limit);
    if (result == SQLITE_OK && given.session)
        result = sqlite3_bind_text(query, 3, given.session, -1, SQLITE_STATIC);
    if (result == SQLITE_OK && given.id) result = sqlite3_bind_text(query, 4, given.id, -1, SQLITE_STATIC);
    if (result == SQLITE_OK) result = sqlite3_step(query);
    for (; result == SQLITE_ROW && status == TSTOP_OK; result = sqlite3_step(query)) {
        json_error_t cause;
        json_t *row = json_loads((const char *)sqlite3_column_text(query, 0), 0, &cause);
        if (!row)
            status = tstop_fail(err, TSTOP_CORRUPT, "%s holds a damaged record: %s", store->path, cause.text);
        else if (json_array_append_new(rows, row) != 0)
            status = tstop_fail_no_memory(err);
    }
    if (status == TSTOP_OK && result != SQLITE_DONE) status = tstop_store_fail(store, "read", err);
    sqlite3_finalize(query);
    tstop_unlock(&store->database_lock);
    if (status != TSTOP_OK) json_decref(rows);
    *out = status == TSTOP_OK ? rows : NULL;
    return status;
}

tstop_status tstop_store_sessions(tstop_store *store, json_t **out, tstop_error *err) {
    static const char sql[] =
        "SELECT json_object('record', json(record),"
        "  'incident', json((SELECT incident FROM incidents WHERE session = id ORDER BY position DESC)),"
        "  'sequences', json((SELECT json_group_array(json_array(rank, sequence)) FROM sequences"
        "                     WHERE session = id)))"
        " FROM sessions ORDER BY position";
    return read_json_rows(store, sql, (parameters){0}, out, err);
}

tstop_status tstop_store_events(tstop_store *store, int64_t after, int limit, json_t **out,
                                tstop_error *err) {
    static const char sql[] = SELECT_EVENT " FROM events WHERE cursor > ?1 ORDER BY cursor LIMIT ?2";
    return read_json_rows(store, sql, (parameters){.number = after, .limit = limit}, out, err);
}

tstop_status tstop_store_commands(tstop_store *store, const char *session, int limit, json_t **out,
                                  tstop_error *err) {
    static const char sql[] =
        SELECT_EVENT " FROM (SELECT * FROM events WHERE session = ?3 AND type = 'command'"
                     " ORDER BY cursor DESC LIMIT ?2) ORDER BY cursor";
    return read_json_rows(store, sql, (parameters){.limit = limit, .session = session}, out, err);
}

tstop_status tstop_store_journal(tstop_store *store, const char *session, int limit, json_t **out,
                                 tstop_error *err) {
    static const char sql[] = "SELECT entry FROM (SELECT * FROM journal WHERE session = ?3"
                              " AND (?2 < 0 OR json_extract(entry, '$.number') != 0)"
                              " ORDER BY position DESC LIMIT ?2) ORDER BY position";
    return read_json_rows(store, sql, (parameters){.limit = limit, .session = session}, out, err);
}

tstop_status tstop_store_request(tstop_store *store, const char *session, const char *id, json_t **out,
                                 tstop_error *err) {
    static const char sql[] = "SELECT record FROM requests WHERE session = ?3 AND id = ?4";
    return read_json_rows(store, sql, (parameters){.session = session, .id = id}, out, err);
}

tstop_status tstop_store_incidents(tstop_store *store, const char *session, int limit, json_t **out,
                                   tstop_error *err) {
    static const char sql[] =
        "SELECT json_object('step', json_extract(incident, '$.step'),"
        " 'summary', coalesce(json_extract(incident, '$.summary'), ''))"
        " FROM (SELECT * FROM incidents WHERE session = ?3 ORDER BY position DESC LIMIT ?2)"
        " ORDER BY position";
    return read_json_rows(store, sql, (parameters){.limit = limit, .session = session}, out, err);
}

Tstop__Metrics *tstop_store_unpack_metrics(const void *message, size_t size) {
    Tstop__Metrics *batch = tstop__metrics__unpack(NULL, size, message);
    bool is_whole = batch && batch->n_times == batch->n_steps;
    for (size_t i = 0; is_whole && i < batch->n_series; i++)
        is_whole = batch->series[i]->n_values == batch->n_steps;
    if (batch && !is_whole) tstop__metrics__free_unpacked(batch, NULL);
    return is_whole ? batch : NULL;
}

/* A walk over the batches that one rank had when it began. */
typedef struct {
    const char *session;
    uint32_t rank;
    int64_t position, last_position, total_steps;
    Tstop__Metrics *page[METRICS_PAGE];
    size_t count;
} metrics_walk;

static bool prepare_walk(tstop_store *store, const metrics_walk *walk, const char *sql,
                         sqlite3_stmt **query) {
    return sqlite3_prepare_v2(store->database, sql, -1, query, NULL) == SQLITE_OK &&
           sqlite3_bind_text(*query, 1, walk->session, -1, SQLITE_STATIC) == SQLITE_OK &&
           sqlite3_bind_int64(*query, 2, walk->rank) == SQLITE_OK;
}

static tstop_status measure_walk(tstop_store *store, metrics_walk *walk, tstop_error *err) {
    static const char sql[] =
        "SELECT max(position), sum(steps) FROM metrics WHERE session = ?1 AND rank = ?2";
    sqlite3_stmt *query = NULL;
    tstop_status status = TSTOP_OK;
    tstop_lock(&store->database_lock);
    if (prepare_walk(store, walk, sql, &query) && sqlite3_step(query) == SQLITE_ROW) {
        walk->last_position = sqlite3_column_int64(query, 0);
        walk->total_steps = sqlite3_column_int64(query, 1);
    } else {
        status = tstop_store_fail(store, "read", err);
    }
    sqlite3_finalize(query);
    tstop_unlock(&store->database_lock);
    return status;
}

static tstop_status read_batch(tstop_store *store, sqlite3_stmt *query, metrics_walk *walk,
                               tstop_error *err) {
    if (sqlite3_step(query) != SQLITE_ROW) return tstop_store_fail(store, "read", err);
    walk->position = sqlite3_column_int64(query, 0);
    const uint8_t *bytes = sqlite3_column_blob(query, 1);
    Tstop__Metrics *batch = tstop_store_unpack_metrics(bytes, (size_t)sqlite3_column_bytes(query, 1));
    if (!batch) return tstop_pyramid_fail_damaged(store, walk->session, err);
    walk->page[walk->count++] = batch;
    return TSTOP_OK;
}

static tstop_status read_page(tstop_store *store, metrics_walk *walk, tstop_error *err) {
    static const char sql[] = "SELECT position, message FROM metrics"
                              " WHERE session = ?1 AND rank = ?2 AND position > ?3 ORDER BY position";
    sqlite3_stmt *query = NULL;
    tstop_lock(&store->database_lock);
    bool ready =
        prepare_walk(store, walk, sql, &query) && sqlite3_bind_int64(query, 3, walk->position) == SQLITE_OK;
    tstop_status status = ready ? TSTOP_OK : tstop_store_fail(store, "read", err);
    while (status == TSTOP_OK && walk->count < METRICS_PAGE && walk->position < walk->last_position)
        status = read_batch(store, query, walk, err);
    sqlite3_finalize(query);
    tstop_unlock(&store->database_lock);
    return status;
}

tstop_status tstop_store_metrics(tstop_store *store, const char *session, uint32_t rank,
                                 tstop_metrics_visitor *visit, void *state, tstop_error *err) {
    metrics_walk walk = {.session = session, .rank = rank};
    tstop_status status = measure_walk(store, &walk, err);
    while (status == TSTOP_OK && walk.position < walk.last_position) {
        status = read_page(store, &walk, err);
        for (size_t i = 0; i < walk.count; i++) {
            visit(state, walk.page[i], (uint64_t)walk.total_steps);
            tstop__metrics__free_unpacked(walk.page[i], NULL);
        }
        walk.count = 0;
    }
    return status;
}
