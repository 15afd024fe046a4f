/* What the store's files share. */
#ifndef SERVER_STORE_INTERNAL_H
#define SERVER_STORE_INTERNAL_H

#include <sqlite3.h>

#include "base/thread.h"
#include "server/store/store.h"

typedef enum {
    TSTOP_CHANGE_SESSION,
    TSTOP_CHANGE_SEQUENCE,
    TSTOP_CHANGE_INCIDENT,
    TSTOP_CHANGE_JOURNAL,
    TSTOP_CHANGE_METRICS,
    TSTOP_CHANGE_EVENT,
    TSTOP_CHANGE_REQUEST,
    TSTOP_CHANGE_DELETION,
    TSTOP_CHANGE_RECEIPT, /* writes nothing, and counts the kinds that are one statement */
    TSTOP_CHANGE_LAYERS,
} tstop_change_kind;

struct tstop_store {
    char *path;
    tstop_store_listener *listener;
    void *listener_state;
    pthread_t writer;
    bool has_writer;

    tstop_monitor database_lock; /* guards the next two, and is never taken while `queue_lock` is held */
    sqlite3 *database;
    sqlite3_stmt *writes[TSTOP_CHANGE_RECEIPT];

    tstop_monitor queue_lock; /* guards the rest */
    tstop_changes queue;
    size_t unstored_bytes;
    uint64_t submitted, committed, failures;
    tstop_error failure; /* the latest */
    int64_t cursor;
    bool urgent, closing;
};

/* Turns SQLite's latest error into ours. */
tstop_status tstop_store_fail(const tstop_store *store, const char *verb, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_store_execute(tstop_store *store, const char *sql, tstop_error *err);

/* Returns NULL unless it is whole. The caller frees it. */
Tstop__Metrics *tstop_store_unpack_metrics(const void *message, size_t size);

TSTOP_MUST_USE tstop_status tstop_store_start_writer(tstop_store *store, tstop_error *err);
void tstop_store_stop_writer(tstop_store *store);

#endif
