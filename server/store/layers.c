/* The pyramid of each layer's gradient norm. It holds the current branch only, and of several steps the
 * largest. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "protocol/base64.h"
#include "protocol/layer_norms.h"
#include "server/rpc/json.h"
#include "server/store/pyramid.h"

enum { MAX_CELLS = 1 << 18 };

#define SELECT_ROWS                                                                          \
    "SELECT first_step, last_step, norms FROM layer_norms WHERE session = ?1 AND level = ?2" \
    " AND last_step >= ?3 ORDER BY last_step"
#define DELETE_ROWS "DELETE FROM layer_norms WHERE session = ?1 AND level = ?2 AND last_step >= ?3"
#define INSERT_ROW "INSERT INTO layer_norms VALUES (?1, ?2, ?3, ?4, ?5)"

typedef struct {
    int64_t first_step, last_step;
    float norms[TSTOP_MAX_LAYERS];
} column;

/* Merges the rows of a SELECT_ROWS into columns of 2^bits steps. */
typedef struct {
    tstop_sql rows;
    size_t layers;
    int bits;
    bool has_row;
} merger;

static merger begin_merging(tstop_store *store, const char *session, size_t layers, int level, int64_t from,
                            int bits) {
    merger m = {.rows = tstop_sql_begin(store, SELECT_ROWS, session), .layers = layers, .bits = bits};
    TSTOP_SQL_BIND(&m.rows, level, from);
    m.has_row = tstop_sql_next(&m.rows);
    return m;
}

static bool next_column(merger *m, column *out) {
    if (!m->has_row) return false;
    const size_t layers = m->layers;
    out->first_step = tstop_sql_integer(&m->rows, 0);
    for (size_t i = 0; i < layers; i++) out->norms[i] = TSTOP_NORM_NOT_MEASURED;
    do {
        out->last_step = tstop_sql_integer(&m->rows, 1);
        const char *bytes = sqlite3_column_blob(m->rows.statement, 2);
        size_t count = (size_t)sqlite3_column_bytes(m->rows.statement, 2) / sizeof(float);
        for (size_t i = 0; i < layers && i < count; i++) {
            float norm;
            memcpy(&norm, bytes + i * sizeof norm, sizeof norm);
            out->norms[i] = tstop_worse_norm(out->norms[i], norm);
        }
        m->has_row = tstop_sql_next(&m->rows);
    } while (m->has_row && tstop_sql_integer(&m->rows, 1) >> m->bits == out->last_step >> m->bits);
    return true;
}

static tstop_status forget_from(tstop_store *store, const char *session, int level, int64_t step,
                                tstop_error *err) {
    tstop_sql sql = tstop_sql_begin(store, DELETE_ROWS, session);
    TSTOP_SQL_BIND(&sql, level, step);
    tstop_sql_next(&sql);
    return tstop_sql_end(&sql, TSTOP_OK, err);
}

/* A row that the step falls into is cut short, and keeps its norms. */
static tstop_status go_back(tstop_store *store, const char *session, int64_t step, tstop_error *err) {
    tstop_sql sql =
        tstop_sql_begin(store,
                        "UPDATE layer_norms SET last_step = ?2 - 1"
                        " WHERE session = ?1 AND level = 0 AND last_step >= ?2 AND first_step < ?2",
                        session);
    TSTOP_SQL_BIND(&sql, step);
    tstop_sql_next(&sql);
    TSTOP_TRY(tstop_sql_end(&sql, TSTOP_OK, err));
    return forget_from(store, session, 0, step, err);
}

/* Makes the level again from the one below, from the bucket of `step` on. That serves a rewind too. */
static tstop_status rebuild(tstop_store *store, const char *session, size_t layers, int level, int64_t step,
                            tstop_error *err) {
    int bits = tstop_level_bits(level);
    int64_t from = step >> bits << bits;
    TSTOP_TRY(forget_from(store, session, level, from, err));
    tstop_sql insert = tstop_sql_begin(store, INSERT_ROW, session);
    merger m = begin_merging(store, session, layers, level - 1, from, bits);
    for (column merged; next_column(&m, &merged) && m.rows.result == SQLITE_OK;) {
        TSTOP_SQL_BIND(&insert, level, merged.last_step, merged.first_step);
        tstop_sql_bind_blob(&insert, 5, merged.norms, layers * sizeof *merged.norms);
        tstop_sql_next(&insert);
    }
    return tstop_sql_end(&m.rows, tstop_sql_end(&insert, TSTOP_OK, err), err);
}

static tstop_status put_names(tstop_store *store, const char *session, const Tstop__LayerNorms *layers,
                              bool *are_new, tstop_error *err) {
    json_t *names = tstop_json_texts((const char *const *)layers->names, layers->n_names);
    char *text = names ? json_dumps(names, JSON_COMPACT) : NULL;
    json_decref(names);
    if (!text) return tstop_fail_no_memory(err);
    tstop_sql sql =
        tstop_sql_begin(store,
                        "INSERT INTO layer_names VALUES (?1, CAST(?2 AS TEXT)) ON CONFLICT DO UPDATE"
                        " SET names = excluded.names WHERE names != excluded.names",
                        session);
    tstop_sql_bind_blob(&sql, 2, text, strlen(text));
    tstop_sql_next(&sql);
    *are_new = sqlite3_changes(store->database) > 0;
    tstop_status status = tstop_sql_end(&sql, TSTOP_OK, err);
    free(text);
    return status;
}

static tstop_status add_rows(tstop_store *store, const char *session, const Tstop__LayerNorms *layers,
                             tstop_error *err) {
    bool are_new = false;
    TSTOP_TRY(put_names(store, session, layers, &are_new, err));
    int64_t earliest = are_new ? 0 : TSTOP_LAST_CHARTED_STEP, latest = TSTOP_LAST_CHARTED_STEP;
    if (are_new) TSTOP_TRY(forget_from(store, session, 0, 0, err));
    tstop_sql insert = tstop_sql_begin(store, INSERT_ROW, session);
    tstop_status status = TSTOP_OK;
    for (size_t row = 0; status == TSTOP_OK && insert.result == SQLITE_OK && row < layers->n_last_steps;
         row++) {
        int64_t first = layers->first_steps[row], last = layers->last_steps[row];
        if (!tstop_step_is_charted(first) || !tstop_step_is_charted(last)) continue;
        if (first <= latest) status = go_back(store, session, first, err);
        if (first <= earliest) earliest = first > 0 ? first - 1 : 0; /* where a row may now end */
        latest = last;
        TSTOP_SQL_BIND(&insert, 0, last, first);
        tstop_sql_bind_blob(&insert, 5, layers->norms + row * layers->n_names,
                            layers->n_names * sizeof(float));
        if (status == TSTOP_OK) tstop_sql_next(&insert);
    }
    TSTOP_TRY(tstop_sql_end(&insert, status, err));
    for (int level = 1; level <= TSTOP_TOP_LEVEL; level++)
        TSTOP_TRY(rebuild(store, session, layers->n_names, level, earliest, err));
    return TSTOP_OK;
}

tstop_status tstop_layers_add(tstop_store *store, const char *session, const void *message, size_t size,
                              tstop_error *err) {
    Tstop__LayerNorms *layers = tstop__layer_norms__unpack(NULL, size, message);
    if (!layers) return tstop_fail_no_memory(err);
    tstop_status status = add_rows(store, session, layers, err);
    tstop__layer_norms__free_unpacked(layers, NULL);
    return status;
}

/* Yields the names, and narrows the range to the steps that have norms. */
static tstop_status read_outline(tstop_store *store, tstop_chart_query *range, json_t **names,
                                 tstop_error *err) {
    tstop_sql sql = tstop_sql_begin(store,
                                    "SELECT names, max(?2, min(first_step)), min(?3, ?4, max(last_step))"
                                    " FROM layer_names JOIN layer_norms USING (session) WHERE session = ?1 "
                                    "AND level = ?5 GROUP BY session",
                                    range->session);
    TSTOP_SQL_BIND(&sql, range->from, range->to, range->head, TSTOP_TOP_LEVEL);
    bool has_norms = tstop_sql_next(&sql);
    *names =
        has_norms ? json_loads((const char *)sqlite3_column_text(sql.statement, 0), 0, NULL) : json_array();
    range->from = has_norms ? tstop_sql_integer(&sql, 1) : 0;
    range->to = has_norms ? tstop_sql_integer(&sql, 2) : -1;
    TSTOP_TRY(tstop_sql_end(&sql, TSTOP_OK, err));
    if (json_is_array(*names) && json_array_size(*names) <= TSTOP_MAX_LAYERS) return TSTOP_OK;
    return tstop_pyramid_fail_damaged(store, range->session, err);
}

static tstop_status read_columns(tstop_store *store, const tstop_chart_query *range, json_t *names,
                                 json_t **out, tstop_error *err) {
    size_t layers = json_array_size(names), count = 0;
    tstop_grid grid =
        tstop_grid_over(range->from, range->to, tstop_size_min(range->columns, MAX_CELLS / (layers + 1)));
    /* One more, for a row that begins in the range and ends after it. */
    size_t capacity = grid.count ? grid.count + 1 : 0;
    float *norms = calloc(capacity * layers + 1, sizeof *norms);
    if (!norms) return tstop_fail_no_memory(err);
    json_t *firsts = json_array(), *lasts = json_array();
    merger m = begin_merging(store, range->session, layers, grid.level, range->from, grid.bits);
    for (column merged; count < capacity && next_column(&m, &merged) && merged.first_step <= range->to;
         count++) {
        tstop_json_push(&firsts, json_integer(merged.first_step));
        tstop_json_push(&lasts, json_integer(merged.last_step));
        memcpy(norms + count * layers, merged.norms, layers * sizeof *norms);
    }
    *out = json_pack("{sO so so so}", "names", names, "first_steps", firsts, "last_steps", lasts, "norms",
                     tstop_base64_json(norms, count * layers * sizeof *norms));
    free(norms);
    return tstop_sql_end(&m.rows, *out ? TSTOP_OK : tstop_fail_no_memory(err), err);
}

tstop_status tstop_store_layers(tstop_store *store, const tstop_chart_query *query, json_t **out,
                                tstop_error *err) {
    tstop_chart_query range = *query;
    json_t *names = NULL, *chart = NULL;
    tstop_lock(&store->database_lock);
    tstop_status status = read_outline(store, &range, &names, err);
    if (status == TSTOP_OK) status = read_columns(store, &range, names, &chart, err);
    tstop_unlock(&store->database_lock);
    json_decref(names);
    if (status != TSTOP_OK) json_decref(chart);
    *out = status == TSTOP_OK ? chart : NULL;
    return status;
}
