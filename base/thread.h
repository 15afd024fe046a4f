/* Threads, and a lock with its condition. Locking a default mutex cannot fail, so these return nothing. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

#include <trainstop/error.h>

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} tstop_monitor;

TSTOP_MUST_USE tstop_status tstop_monitor_init(tstop_monitor *monitor, tstop_error *err);
void tstop_monitor_destroy(tstop_monitor *monitor);
void tstop_lock(tstop_monitor *monitor);
void tstop_unlock(tstop_monitor *monitor);
/* Wakes every waiter. */
void tstop_notify(tstop_monitor *monitor);
/* Call with the lock held, in a loop over your condition. `deadline` is a tstop_clock_now time, or INFINITY.
 * Returns false once it has passed. */
bool tstop_wait(tstop_monitor *monitor, double deadline);

/* The thread blocks every signal, so that signals go on reaching the program that uses us. `name` shows in
 * debuggers, and has at most 15 bytes. */
TSTOP_MUST_USE tstop_status tstop_thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                                               void *argument, tstop_error *err);
void tstop_thread_join(pthread_t thread);

#endif
