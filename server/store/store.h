/* What outlasts the server: sessions, incidents, metrics and events, in one SQLite file in the data folder.
 *
 * Writing never waits for the disk. Changes are queued, and the store's own thread commits all that have
 * gathered in one transaction, in order. If the disk refuses them, they stay queued and are tried again.
 * Reading sees what has been committed, and blocks. Any thread may call anything. */
#ifndef SERVER_STORE_STORE_H
#define SERVER_STORE_STORE_H

#include <stdbool.h>

#include <jansson.h>
#include <trainstop/error.h>

#include "protocol/probe.pb-c.h"

#define TSTOP_STORE_FILE "trainstop.db"

enum { TSTOP_STORE_VERSION = 2, TSTOP_STORE_KEPT_EVENTS = 100000, TSTOP_STORE_KEPT_REQUESTS = 1024 };

typedef struct tstop_store tstop_store;

/* Called on the store's thread after each commit that added events. */
typedef void tstop_store_listener(void *state);

/* `listener` may be NULL. Fails with TSTOP_VERSION, and changes nothing, if a later release wrote the file,
 * and with TSTOP_STATE if another server has it open. */
TSTOP_MUST_USE tstop_status tstop_store_open(const char *folder, tstop_store_listener *listener, void *state,
                                             tstop_store **out, tstop_error *err);
/* Commits what is queued. Accepts NULL. */
void tstop_store_close(tstop_store *store);

/* Whether a file system, given by its statfs type, is known to be local, as a write-ahead log needs. */
bool tstop_store_is_local(unsigned long file_system);

/* Changes that are committed together or not at all. A zeroed one is empty. Each call copies its arguments,
 * and takes over its json_t, for which NULL means that memory ran out. That sticks, as it does to a text. */
typedef struct {
    struct tstop_change *first, *last;
    size_t bytes;
    bool failed;
} tstop_changes;

void tstop_changes_put_session(tstop_changes *changes, const char *session, json_t *record);
/* Removes its record, and its rows in every other table. */
void tstop_changes_delete_session(tstop_changes *changes, const char *session);
void tstop_changes_put_sequence(tstop_changes *changes, const char *session, uint32_t rank,
                                uint64_t sequence);
void tstop_changes_add_incident(tstop_changes *changes, const char *session, json_t *incident);
void tstop_changes_add_journal_entry(tstop_changes *changes, const char *session, json_t *entry);
void tstop_changes_add_metrics(tstop_changes *changes, const char *session, uint32_t rank,
                               const Tstop__Metrics *metrics);
void tstop_changes_add_event(tstop_changes *changes, const char *session, const char *type, json_t *data);
/* Replaces any record under that id. A session keeps its latest TSTOP_STORE_KEPT_REQUESTS. */
void tstop_changes_put_request(tstop_changes *changes, const char *session, const char *id, json_t *record);

/* Called once, on the store's thread. `stored` is false if the store closed while the disk refused. */
typedef void tstop_store_receipt(void *state, bool stored);
void tstop_changes_add_receipt(tstop_changes *changes, tstop_store_receipt *receipt, void *state);

/* Queues the changes and leaves `changes` empty. Returns false if memory had run out: then nothing is
 * queued, and no receipt is called. */
bool tstop_store_submit(tstop_store *store, tstop_changes *changes);
/* True while so much is queued that metrics should be dropped. */
bool tstop_store_is_behind(tstop_store *store);
/* Blocks until all that was submitted is committed, or the disk has refused it. */
TSTOP_MUST_USE tstop_status tstop_store_flush(tstop_store *store, tstop_error *err);

/* Yields an array of {"record", "incident": the latest or null, "sequences": [[rank, sequence]]}, oldest
 * first. */
TSTOP_MUST_USE tstop_status tstop_store_sessions(tstop_store *store, json_t **out, tstop_error *err);

/* The cursor of the last committed event, or 0. It does not block. */
int64_t tstop_store_cursor(tstop_store *store);
/* Yields an array of the API's Events: the first `limit` whose cursors are above `after`. */
TSTOP_MUST_USE tstop_status tstop_store_events(tstop_store *store, int64_t after, int limit, json_t **out,
                                               tstop_error *err);
/* The same array, of the session's last `limit` "command" events. */
TSTOP_MUST_USE tstop_status tstop_store_commands(tstop_store *store, const char *session, int limit,
                                                 json_t **out, tstop_error *err);

/* Yields an array of the session's last `limit` JournalEntry records, oldest first. A `limit` of -1 gives
 * them all, and the lines that have no number too. */
TSTOP_MUST_USE tstop_status tstop_store_journal(tstop_store *store, const char *session, int limit,
                                                json_t **out, tstop_error *err);

/* Yields an array of the record under that request id, or an empty one. */
TSTOP_MUST_USE tstop_status tstop_store_request(tstop_store *store, const char *session, const char *id,
                                                json_t **out, tstop_error *err);

/* Is given each batch in order, with the number of steps that all of them hold. */
typedef void tstop_metrics_visitor(void *state, const Tstop__Metrics *batch, uint64_t total_steps);
TSTOP_MUST_USE tstop_status tstop_store_metrics(tstop_store *store, const char *session, uint32_t rank,
                                                tstop_metrics_visitor *visit, void *state, tstop_error *err);

#endif
