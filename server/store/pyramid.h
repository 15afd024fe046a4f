/* What the files behind chart.h share.
 *
 * Beside the metrics as they came, the store keeps pyramids. A bucket of level 1 sums up 32 steps, and one of
 * each further level 8 buckets of the level below. Level 0 is what the job sent. A chart reads the coarsest
 * level that is as fine as its columns.
 *
 *     summaries.c   adds to the pyramid of the series     chart.c   reads it
 *     layers.c      the pyramid of gradient norms         pyramid.c   the tables, and these helpers
 *
 * All that takes a store needs its `database_lock`, and what writes needs a transaction. */
#ifndef SERVER_STORE_PYRAMID_H
#define SERVER_STORE_PYRAMID_H

#include "server/store/chart.h"
#include "server/store/internal.h"

enum { TSTOP_TOP_LEVEL = 6 };

/* A bucket holds the steps that agree but for this many low bits. */
static inline int tstop_level_bits(int level) {
    return level == 0 ? 0 : 2 + 3 * level;
}
static inline bool tstop_step_is_charted(int64_t step) {
    return step >= 0 && step <= TSTOP_LAST_CHARTED_STEP;
}

/* Columns start at multiples of their width, a power of two, so that a live or panned chart does not shimmer.
 */
typedef struct {
    int bits, level;
    int64_t first; /* step >> bits, of column 0 */
    size_t count;
} tstop_grid;
/* The finest that covers the steps in at most `columns`. It has none if `from` is after `to`. */
tstop_grid tstop_grid_over(int64_t from, int64_t to, size_t columns);

typedef struct {
    int64_t step;
    double value;
} tstop_point;

/* Some steps of one series. A zeroed one is empty. */
typedef struct {
    int64_t finite, non_finite; /* counts */
    double sum;                 /* of the finite values, as are the next */
    tstop_point low, high, first, last;
    tstop_point bad; /* the first that is not finite */
} tstop_bucket;
void tstop_bucket_merge(tstop_bucket *into, const tstop_bucket *other);
/* Adds a row of the series, unless it says that nothing was measured. */
void tstop_bucket_add(tstop_bucket *bucket, const Tstop__Series *series, size_t row, int64_t step);
/* Reads the blob that summaries.c wrote. Returns false if it is damaged. */
bool tstop_bucket_read(sqlite3_stmt *row, int column, tstop_bucket *out);

/* A statement whose ?1 is the session. After a failure each call does nothing, until the end reports it. */
typedef struct {
    tstop_store *store;
    sqlite3_stmt *statement;
    int result;
} tstop_sql;
tstop_sql tstop_sql_begin(tstop_store *store, const char *text, const char *session);
/* Starts it again, with integers as ?2 and on. */
void tstop_sql_bind(tstop_sql *sql, const int64_t *numbers, size_t count);
#define TSTOP_SQL_BIND(sql, ...)                          \
    tstop_sql_bind((sql), (const int64_t[]){__VA_ARGS__}, \
                   sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
/* The bytes must last until the next tstop_sql_next. */
void tstop_sql_bind_blob(tstop_sql *sql, int parameter, const void *bytes, size_t size);
/* Runs it to its next row. Returns false at the end, or after a failure. */
bool tstop_sql_next(tstop_sql *sql);
int64_t tstop_sql_integer(const tstop_sql *sql, int column);
/* Frees it. Returns `status` if that is an error, and else its own. */
TSTOP_MUST_USE tstop_status tstop_sql_end(tstop_sql *sql, tstop_status status, tstop_error *err);

tstop_status tstop_pyramid_fail_damaged(const tstop_store *store, const char *session, tstop_error *err);
/* Takes a store from version 1 to 2: makes the tables, and fills them from the metrics that it holds. */
TSTOP_MUST_USE tstop_status tstop_pyramid_create(tstop_store *store, tstop_error *err);
/* Each takes a packed message: the Metrics at that position of their table, or LayerNorms. */
TSTOP_MUST_USE tstop_status tstop_summaries_add(tstop_store *store, const char *session, int64_t position,
                                                const void *message, size_t size, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_layers_add(tstop_store *store, const char *session, const void *message,
                                             size_t size, tstop_error *err);

#endif
