/* The threads that do whatever may block, and the timers that feed them. Any thread may call these.
 *
 * The pool grows whenever all its threads are busy, so a task that waits for a job delays no other.
 *
 *     waiter->task = (tstop_task){.run = check, .context = waiter};
 *     tstop_workers_post_at(workers, &waiter->task, tstop_clock_now() + timeout);
 *     tstop_workers_post(workers, &waiter->task);      something changed: run it now instead */
#ifndef SERVER_RPC_WORKERS_H
#define SERVER_RPC_WORKERS_H

#include <stdbool.h>

#include <trainstop/error.h>

enum { TSTOP_MAX_WORKERS = 256 };

typedef struct tstop_workers tstop_workers;

/* Its owner keeps it alive while it is waiting, so posting cannot fail. A task never runs on two threads at
 * once. `run` may post it again, or cancel and free it: the pool does not touch it afterwards. */
typedef struct tstop_task {
    void (*run)(void *context);
    void *context;
    /* The pool's own. Start them at zero. */
    struct tstop_task *previous, *next;
    struct tstop_task_list *list;
    double due;
} tstop_task;

TSTOP_MUST_USE tstop_status tstop_workers_start(tstop_workers **out, tstop_error *err);
/* Waits until no task is ready or running, or until `deadline`. Timers that are not yet due do not count. */
void tstop_workers_drain(tstop_workers *workers, double deadline);
/* Drains, forgets the timers, ends the threads and frees the pool. Accepts NULL. */
void tstop_workers_free(tstop_workers *workers);

/* Runs the task soon. If it is waiting already it still runs once; if it is running, it runs again.
 * Returns true if it was not waiting, for owners that count a reference for each run. */
bool tstop_workers_post(tstop_workers *workers, tstop_task *task);
/* The same at `due`, a tstop_clock_now time or INFINITY. A waiting task keeps the earlier of its times. */
bool tstop_workers_post_at(tstop_workers *workers, tstop_task *task, double due);
/* Returns true if the task was waiting, and so will not run. It may be running at this moment. */
bool tstop_workers_cancel(tstop_workers *workers, tstop_task *task);
/* Cancels it and waits for a run on another thread to end. Hold no lock that the task takes. */
void tstop_workers_retire(tstop_workers *workers, tstop_task *task);

#endif
