/* Changes, their queue, and the thread that commits them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"
#include "server/store/pyramid.h"

enum { BEHIND_BYTES = 64 << 20 };
static const double gather_seconds = 0.2; /* how long changes that nobody waits for may wait for company */
static const double retry_seconds = 1;

/* Its fields are the parameters ?1 to ?6 of its kind's statement. */
typedef struct tstop_change {
    struct tstop_change *next;
    tstop_change_kind kind;
    char *session;
    uint32_t rank;
    int64_t number;
    double time;
    char *type; /* of an event, or a request's id */
    void *payload;
    size_t payload_size;
    tstop_store_receipt *receipt;
    void *receipt_state;
} tstop_change;

static const char *const statements[TSTOP_CHANGE_RECEIPT] = {
    [TSTOP_CHANGE_SESSION] = ("INSERT INTO sessions (id, record) VALUES (?1, CAST(?6 AS TEXT))"
                              " ON CONFLICT (id) DO UPDATE SET record = excluded.record"),
    [TSTOP_CHANGE_SEQUENCE] = "INSERT OR REPLACE INTO sequences VALUES (?1, ?2, ?3)",
    [TSTOP_CHANGE_INCIDENT] = "INSERT INTO incidents VALUES (NULL, ?1, ?4, CAST(?6 AS TEXT))",
    [TSTOP_CHANGE_JOURNAL] = "INSERT INTO journal VALUES (NULL, ?1, ?4, CAST(?6 AS TEXT))",
    [TSTOP_CHANGE_METRICS] = "INSERT INTO metrics VALUES (NULL, ?1, ?2, ?3, ?6)",
    [TSTOP_CHANGE_EVENT] = "INSERT INTO events VALUES (NULL, ?4, ?1, ?5, CAST(?6 AS TEXT))",
    [TSTOP_CHANGE_REQUEST] = "INSERT OR REPLACE INTO requests VALUES (NULL, ?1, ?5, CAST(?6 AS TEXT))",
    [TSTOP_CHANGE_DELETION] = "DELETE FROM sessions WHERE id = ?1",
};

static void free_changes(tstop_change *change) {
    while (change) {
        tstop_change *next = change->next;
        free(change->session);
        free(change->type);
        free(change->payload);
        free(change);
        change = next;
    }
}

/* Moves all of `from` to the end of `to`. */
static void move_changes(tstop_changes *to, tstop_changes *from) {
    if (!from->first) return;
    *(to->last ? &to->last->next : &to->first) = from->first;
    to->last = from->last;
    to->bytes += from->bytes;
    *from = (tstop_changes){0};
}

/* Takes over the type and the payload of `fields`. */
static void add_change(tstop_changes *changes, const char *session, tstop_change fields) {
    tstop_change *change = malloc(sizeof *change);
    if (!change) {
        free(fields.type);
        free(fields.payload);
        changes->failed = true;
        return;
    }
    *change = fields;
    change->time = tstop_clock_wall();
    change->session = strdup(session);
    if (!change->session) changes->failed = true;
    move_changes(changes, &(tstop_changes){change, change, sizeof *change + change->payload_size, false});
}

static void add_json(tstop_changes *changes, const char *session, tstop_change fields, json_t *json) {
    fields.payload = json ? json_dumps(json, JSON_COMPACT) : NULL;
    json_decref(json);
    if (fields.payload)
        fields.payload_size = strlen(fields.payload);
    else
        changes->failed = true;
    add_change(changes, session, fields);
}

void tstop_changes_put_session(tstop_changes *changes, const char *session, json_t *record) {
    add_json(changes, session, (tstop_change){.kind = TSTOP_CHANGE_SESSION}, record);
}

void tstop_changes_delete_session(tstop_changes *changes, const char *session) {
    add_change(changes, session, (tstop_change){.kind = TSTOP_CHANGE_DELETION});
}

void tstop_changes_put_sequence(tstop_changes *changes, const char *session, uint32_t rank,
                                uint64_t sequence) {
    add_change(changes, session,
               (tstop_change){.kind = TSTOP_CHANGE_SEQUENCE, .rank = rank, .number = (int64_t)sequence});
}

void tstop_changes_add_incident(tstop_changes *changes, const char *session, json_t *incident) {
    add_json(changes, session, (tstop_change){.kind = TSTOP_CHANGE_INCIDENT}, incident);
}

void tstop_changes_add_journal_entry(tstop_changes *changes, const char *session, json_t *entry) {
    add_json(changes, session, (tstop_change){.kind = TSTOP_CHANGE_JOURNAL}, entry);
}

static void add_message(tstop_changes *changes, const char *session, tstop_change fields,
                        const ProtobufCMessage *message) {
    fields.payload = malloc(protobuf_c_message_get_packed_size(message) + 1);
    if (fields.payload)
        fields.payload_size = protobuf_c_message_pack(message, fields.payload);
    else
        changes->failed = true;
    add_change(changes, session, fields);
}

void tstop_changes_add_metrics(tstop_changes *changes, const char *session, uint32_t rank,
                               const Tstop__Metrics *metrics) {
    /* The layers are kept apart, so that their names are not stored with each message. */
    Tstop__Metrics columns = *metrics;
    columns.layers = NULL;
    tstop_change fields = {.kind = TSTOP_CHANGE_METRICS, .rank = rank, .number = (int64_t)metrics->n_steps};
    add_message(changes, session, fields, &columns.base);
    if (rank == 0 && metrics->layers && metrics->layers->n_norms > 0)
        add_message(changes, session, (tstop_change){.kind = TSTOP_CHANGE_LAYERS}, &metrics->layers->base);
}

void tstop_changes_add_event(tstop_changes *changes, const char *session, const char *type, json_t *data) {
    tstop_change fields = {.kind = TSTOP_CHANGE_EVENT, .type = strdup(type)};
    if (!fields.type) changes->failed = true;
    add_json(changes, session, fields, data);
}

void tstop_changes_put_request(tstop_changes *changes, const char *session, const char *id, json_t *record) {
    tstop_change fields = {.kind = TSTOP_CHANGE_REQUEST, .type = strdup(id)};
    if (!fields.type) changes->failed = true;
    add_json(changes, session, fields, record);
}

void tstop_changes_add_receipt(tstop_changes *changes, tstop_store_receipt *receipt, void *state) {
    add_change(changes, "",
               (tstop_change){.kind = TSTOP_CHANGE_RECEIPT, .receipt = receipt, .receipt_state = state});
}

static bool has_event(const tstop_changes *changes) {
    for (const tstop_change *change = changes->first; change; change = change->next)
        if (change->kind == TSTOP_CHANGE_EVENT) return true;
    return false;
}

bool tstop_store_submit(tstop_store *store, tstop_changes *changes) {
    if (changes->failed) {
        tstop_warn("out of memory: a change was not written to %s", store->path);
        free_changes(changes->first);
        *changes = (tstop_changes){0};
        return false;
    }
    if (!changes->first) return true;
    bool urgent = has_event(changes);
    tstop_lock(&store->queue_lock);
    if (urgent || !store->queue.first) tstop_notify(&store->queue_lock);
    store->urgent |= urgent;
    store->unstored_bytes += changes->bytes;
    store->submitted++;
    move_changes(&store->queue, changes);
    tstop_unlock(&store->queue_lock);
    return true;
}

bool tstop_store_is_behind(tstop_store *store) {
    tstop_lock(&store->queue_lock);
    bool behind = store->unstored_bytes > BEHIND_BYTES;
    tstop_unlock(&store->queue_lock);
    return behind;
}

tstop_status tstop_store_flush(tstop_store *store, tstop_error *err) {
    tstop_lock(&store->queue_lock);
    uint64_t wanted = store->submitted, failures = store->failures;
    if (store->committed < wanted) {
        store->urgent = true;
        tstop_notify(&store->queue_lock);
    }
    while (store->committed < wanted && store->failures == failures) tstop_wait(&store->queue_lock, INFINITY);
    bool done = store->committed >= wanted;
    if (!done) *err = store->failure;
    tstop_unlock(&store->queue_lock);
    return done ? TSTOP_OK : tstop_error_status(err);
}

int64_t tstop_store_cursor(tstop_store *store) {
    tstop_lock(&store->queue_lock);
    int64_t cursor = store->cursor;
    tstop_unlock(&store->queue_lock);
    return cursor;
}

static tstop_status write_change(tstop_store *store, const tstop_change *change, tstop_error *err) {
    if (change->kind == TSTOP_CHANGE_LAYERS)
        return tstop_layers_add(store, change->session, change->payload, change->payload_size, err);
    sqlite3_stmt *statement = store->writes[change->kind];
    int result = sqlite3_bind_text(statement, 1, change->session, -1, SQLITE_STATIC);
    if (change->kind != TSTOP_CHANGE_DELETION)
        result |=
            sqlite3_bind_int64(statement, 2, change->rank) | sqlite3_bind_int64(statement, 3, change->number);
    if (change->payload)
        result |= sqlite3_bind_double(statement, 4, change->time) |
                  sqlite3_bind_text(statement, 5, change->type, -1, SQLITE_STATIC) |
                  sqlite3_bind_blob64(statement, 6, change->payload, change->payload_size, SQLITE_STATIC);
    bool written = result == SQLITE_OK && sqlite3_step(statement) == SQLITE_DONE;
    tstop_status status = written ? TSTOP_OK : tstop_store_fail(store, "write", err);
    sqlite3_reset(statement);
    if (status != TSTOP_OK || change->kind != TSTOP_CHANGE_METRICS || change->rank != 0) return status;
    return tstop_summaries_add(store, change->session, sqlite3_last_insert_rowid(store->database),
                               change->payload, change->payload_size, err);
}

/* Sets `cursor` to that of the last event among the changes, if there is one. */
static tstop_status commit(tstop_store *store, const tstop_change *first, int64_t *cursor, tstop_error *err) {
    tstop_lock(&store->database_lock);
    tstop_status status = tstop_store_execute(store, "BEGIN", err);
    for (const tstop_change *change = first; change && status == TSTOP_OK; change = change->next) {
        if (change->kind != TSTOP_CHANGE_RECEIPT) status = write_change(store, change, err);
        if (change->kind == TSTOP_CHANGE_EVENT) *cursor = sqlite3_last_insert_rowid(store->database);
    }
    if (status == TSTOP_OK) status = tstop_store_execute(store, "COMMIT", err);
    /* This fails only where SQLite has rolled back by itself. */
    if (status != TSTOP_OK) (void)sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    tstop_unlock(&store->database_lock);
    return status;
}

static void settle(tstop_changes *changes, bool stored) {
    for (const tstop_change *change = changes->first; change; change = change->next)
        if (change->receipt) change->receipt(change->receipt_state, stored);
    free_changes(changes->first);
    *changes = (tstop_changes){0};
}

/* Waits until it is time to commit, and moves the queue to the end of `taken`, which holds what the disk
 * last refused. Returns the number of the last submission. */
static uint64_t gather(tstop_store *store, tstop_changes *taken, bool *closing) {
    tstop_lock(&store->queue_lock);
    while (!taken->first && !store->queue.first && !store->closing) tstop_wait(&store->queue_lock, INFINITY);
    double deadline = tstop_clock_now() + (taken->first ? retry_seconds : gather_seconds);
    while (!store->urgent && !store->closing && tstop_wait(&store->queue_lock, deadline)) {
    }
    store->urgent = false;
    move_changes(taken, &store->queue);
    uint64_t submitted = store->submitted;
    *closing = store->closing;
    tstop_unlock(&store->queue_lock);
    return submitted;
}

static void *run_writer(void *argument) {
    tstop_store *store = argument;
    tstop_changes taken = {0};
    for (bool closing = false; !closing;) {
        bool is_retry = taken.first != NULL;
        uint64_t submitted = gather(store, &taken, &closing);
        tstop_error err;
        int64_t cursor = 0;
        bool stored = commit(store, taken.first, &cursor, &err) == TSTOP_OK;
        if (!stored && !is_retry) tstop_warn("%s. Changes are kept in memory until it works", err.message);

        tstop_lock(&store->queue_lock);
        if (stored) {
            store->committed = submitted;
            store->unstored_bytes -= taken.bytes;
            if (cursor) store->cursor = cursor;
        } else {
            store->failure = err;
            store->failures++;
        }
        tstop_notify(&store->queue_lock);
        tstop_unlock(&store->queue_lock);

        if (stored || closing) settle(&taken, stored);
        if (stored && cursor && store->listener) store->listener(store->listener_state);
    }
    return NULL;
}

tstop_status tstop_store_start_writer(tstop_store *store, tstop_error *err) {
    for (int kind = 0; kind < TSTOP_CHANGE_RECEIPT; kind++)
        if (sqlite3_prepare_v2(store->database, statements[kind], -1, &store->writes[kind], NULL) !=
            SQLITE_OK)
            return tstop_store_fail(store, "read", err);
    TSTOP_TRY(tstop_thread_start(&store->writer, "store", run_writer, store, err));
    store->has_writer = true;
    return TSTOP_OK;
}

void tstop_store_stop_writer(tstop_store *store) {
    if (store->has_writer) {
        tstop_lock(&store->queue_lock);
        store->closing = true;
        tstop_notify(&store->queue_lock);
        tstop_unlock(&store->queue_lock);
        tstop_thread_join(store->writer);
    }
    for (int kind = 0; kind < TSTOP_CHANGE_RECEIPT; kind++) sqlite3_finalize(store->writes[kind]);
}
