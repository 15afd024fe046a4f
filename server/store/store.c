#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/checked.h"
#include "server/store/pyramid.h"

/* Metrics are kept as the messages that brought them: one row serves hundreds of steps, and NaN, which SQLite
 * would turn into NULL, keeps its bits. AUTOINCREMENT keeps a cursor from ever being given out twice. */
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE sessions (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL);"
    "CREATE TABLE sequences (session TEXT NOT NULL, rank INTEGER NOT NULL, sequence INTEGER NOT NULL,"
    "  PRIMARY KEY (session, rank));"
    "CREATE TABLE incidents (position INTEGER PRIMARY KEY, session TEXT NOT NULL, time REAL NOT NULL,"
    "  incident TEXT NOT NULL);"
    "CREATE INDEX incidents_of_session ON incidents (session);"
    "CREATE TABLE journal (position INTEGER PRIMARY KEY, session TEXT NOT NULL, time REAL NOT NULL,"
    "  entry TEXT NOT NULL);"
    "CREATE INDEX journal_of_session ON journal (session);"
    "CREATE TABLE metrics (position INTEGER PRIMARY KEY, session TEXT NOT NULL, rank INTEGER NOT NULL,"
    "  steps INTEGER NOT NULL, message BLOB NOT NULL);"
    "CREATE INDEX metrics_of_rank ON metrics (session, rank, position, steps);"
    "CREATE TABLE events (cursor INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL,"
    "  session TEXT NOT NULL, type TEXT NOT NULL, data TEXT NOT NULL);"
    "CREATE TRIGGER forget_old_events AFTER INSERT ON events BEGIN"
    "  DELETE FROM events WHERE cursor <= NEW.cursor - %d; END;"
    "CREATE TABLE requests (position INTEGER PRIMARY KEY, session TEXT NOT NULL, id TEXT NOT NULL,"
    "  record TEXT NOT NULL, UNIQUE (session, id));"
    "CREATE INDEX requests_of_session ON requests (session);"
    "CREATE TRIGGER forget_old_requests AFTER INSERT ON requests BEGIN"
    "  DELETE FROM requests WHERE session = NEW.session AND position <= (SELECT position FROM requests"
    "    WHERE session = NEW.session ORDER BY position DESC LIMIT 1 OFFSET %d); END;"
    "PRAGMA user_version = 1;"
    "COMMIT;";

tstop_status tstop_store_fail(const tstop_store *store, const char *verb, tstop_error *err) {
    const char *cause = sqlite3_errmsg(store->database);
    switch (sqlite3_errcode(store->database)) {
    case SQLITE_NOMEM: return tstop_fail_no_memory(err);
    case SQLITE_BUSY:
        return tstop_fail(err, TSTOP_STATE, "another server is using %s. Stop it, or give another --data-dir",
                          store->path);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return tstop_fail(err, TSTOP_CORRUPT, "cannot %s %s: %s. Move it away, or give another --data-dir",
                          verb, store->path, cause);
    default: return tstop_fail(err, TSTOP_IO, "cannot %s %s: %s", verb, store->path, cause);
    }
}

tstop_status tstop_store_execute(tstop_store *store, const char *sql, tstop_error *err) {
    if (sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK) return TSTOP_OK;
    return tstop_store_fail(store, "write", err);
}

static tstop_status query_integer(tstop_store *store, const char *sql, int64_t *out, tstop_error *err) {
    sqlite3_stmt *query = NULL;
    tstop_status status = TSTOP_OK;
    if (sqlite3_prepare_v2(store->database, sql, -1, &query, NULL) == SQLITE_OK &&
        sqlite3_step(query) == SQLITE_ROW)
        *out = sqlite3_column_int64(query, 0);
    else
        status = tstop_store_fail(store, "read", err);
    sqlite3_finalize(query);
    return status;
}

/* Network file systems are many, and a wrong guess corrupts the file, so it is the local ones that we list.
 */
bool tstop_store_is_local(unsigned long file_system) {
    static const unsigned long local[] = {
        0xEF53,     /* ext2 to ext4 */
        0x58465342, /* XFS */
        0x9123683E, /* Btrfs */
        0x2FC12FC1, /* ZFS */
        0xF2F52010, /* F2FS */
        0x01021994, /* tmpfs */
        0x794C7630, /* overlayfs */
    };
    for (size_t i = 0; i < TSTOP_COUNT(local); i++)
        if (local[i] == file_system) return true;
    return false;
}

static tstop_status choose_journal(tstop_store *store, tstop_error *err) {
    struct statfs info;
    bool is_local = statfs(store->path, &info) == 0 && tstop_store_is_local((unsigned long)info.f_type);
    TSTOP_TRY(tstop_store_execute(
        store, is_local ? "PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = TRUNCATE", err));
    /* Anything less than FULL can lose acknowledged commits in a power cut. The empty transaction takes the
     * lock, which the exclusive locking mode then keeps. */
    return tstop_store_execute(store, "PRAGMA synchronous = FULL; BEGIN EXCLUSIVE; COMMIT", err);
}

static tstop_status check_version(tstop_store *store, int64_t *version, tstop_error *err) {
    TSTOP_TRY(tstop_store_execute(store, "PRAGMA locking_mode = EXCLUSIVE", err));
    TSTOP_TRY(query_integer(store, "PRAGMA user_version", version, err));
    if (*version <= TSTOP_STORE_VERSION) return TSTOP_OK;
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return tstop_fail(err, TSTOP_VERSION,
                      "%s has format version %" PRId64
                      ", and this trainstop reads up to %d. Upgrade trainstop, or give another --data-dir",
                      store->path, *version, TSTOP_STORE_VERSION);
}

static tstop_status create_tables(tstop_store *store, tstop_error *err) {
    char *sql = sqlite3_mprintf(schema, TSTOP_STORE_KEPT_EVENTS, TSTOP_STORE_KEPT_REQUESTS);
    tstop_status status = sql ? tstop_store_execute(store, sql, err) : tstop_fail_no_memory(err);
    sqlite3_free(sql);
    return status;
}

/* A session takes with it the rows of every table that has a column `session`, so a new table needs no word
 * here. */
static tstop_status cascade_deletions(tstop_store *store, tstop_error *err) {
    static const char sql[] =
        "SELECT 'CREATE TEMP TRIGGER forget_session AFTER DELETE ON main.sessions BEGIN '"
        "  || group_concat(printf('DELETE FROM \"%w\" WHERE session = OLD.id;', tables.name), '') || ' END'"
        " FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns"
        " WHERE tables.type = 'table' AND columns.name = 'session'";
    sqlite3_stmt *query = NULL;
    bool is_read = sqlite3_prepare_v2(store->database, sql, -1, &query, NULL) == SQLITE_OK &&
                   sqlite3_step(query) == SQLITE_ROW;
    tstop_status status = is_read
                              ? tstop_store_execute(store, (const char *)sqlite3_column_text(query, 0), err)
                              : tstop_store_fail(store, "read", err);
    sqlite3_finalize(query);
    return status;
}

/* SQLite would make the file readable by all. Its journals take the mode of the file. */
static tstop_status create_private_file(const char *path, tstop_error *err) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) return errno == EEXIST ? TSTOP_OK : tstop_fail_errno(err, errno, "cannot make %s", path);
    (void)close(fd); /* nothing was written */
    return TSTOP_OK;
}

static tstop_status open_database(tstop_store *store, const char *folder, tstop_error *err) {
    if (asprintf(&store->path, "%s/" TSTOP_STORE_FILE, folder) < 0) {
        store->path = NULL;
        return tstop_fail_no_memory(err);
    }
    TSTOP_TRY(create_private_file(store->path, err));
    if (sqlite3_open_v2(store->path, &store->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return tstop_store_fail(store, "open", err);
    int64_t version = 0;
    TSTOP_TRY(check_version(store, &version, err));
    TSTOP_TRY(choose_journal(store, err));
    if (version == 0) TSTOP_TRY(create_tables(store, err));
    if (version <= 1) TSTOP_TRY(tstop_pyramid_create(store, err));
    TSTOP_TRY(cascade_deletions(store, err));
    return query_integer(store, "SELECT max(cursor) FROM events", &store->cursor, err);
}

tstop_status tstop_store_open(const char *folder, tstop_store_listener *listener, void *state,
                              tstop_store **out, tstop_error *err) {
    *out = NULL;
    tstop_store *store = calloc(1, sizeof *store);
    if (!store) return tstop_fail_no_memory(err);
    store->listener = listener;
    store->listener_state = state;
    tstop_status status = tstop_monitor_init(&store->database_lock, err);
    if (status == TSTOP_OK) status = tstop_monitor_init(&store->queue_lock, err);
    if (status == TSTOP_OK) status = open_database(store, folder, err);
    if (status == TSTOP_OK) status = tstop_store_start_writer(store, err);
    if (status == TSTOP_OK)
        *out = store;
    else
        tstop_store_close(store);
    return status;
}

void tstop_store_close(tstop_store *store) {
    if (!store) return;
    tstop_store_stop_writer(store);
    sqlite3_close(store->database);
    tstop_monitor_destroy(&store->queue_lock);
    tstop_monitor_destroy(&store->database_lock);
    free(store->path);
    free(store);
}
