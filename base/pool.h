/* Threads that share out the items of a loop. The caller works too, and never waits for a thread that has not
 * taken an item. Between loops they spin for a moment, then sleep. One thread at a time may use a pool. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <stddef.h>

#include <trainstop/error.h>

typedef struct tstop_pool tstop_pool;

enum { TSTOP_MAX_THREADS = 1024 };

/* `threads` counts the caller. 0 asks for as many as the process may use, by its affinity and its control
 * group's quota. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_pool_new(int threads, tstop_pool **out, tstop_error *err);
void tstop_pool_free(tstop_pool *pool);         /* Accepts NULL. */
int tstop_pool_threads(const tstop_pool *pool); /* The caller counts. */

typedef void tstop_pool_work(void *state, size_t item);

/* Calls `work` once for each item below `count`, on any thread, and returns when all have. With a NULL pool
 * the caller does them all. `work` must not use the pool. */
void tstop_pool_run(tstop_pool *pool, size_t count, tstop_pool_work *work, void *state);

#endif
