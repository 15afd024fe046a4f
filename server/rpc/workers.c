#include "server/rpc/workers.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"

typedef struct tstop_task_list {
    tstop_task *first, *last;
} task_list;

typedef struct {
    tstop_workers *pool;
    pthread_t thread;
    pthread_cond_t woken; /* its own, so that a post wakes one thread and not all */
    bool asleep;
    const tstop_task *running; /* only compared: the task may have freed itself */
} worker;

struct tstop_workers {
    tstop_monitor
        monitor; /* guards everything; its condition tells of a new first timer, and of a run's end */
    pthread_t timer_thread;
    task_list ready, timers; /* the timers are in order of time */
    worker threads[TSTOP_MAX_WORKERS];
    size_t thread_count, running_count;
    size_t watcher_count; /* threads that wait for a run to end */
    bool ending;
};

static void insert_after(task_list *list, tstop_task *previous, tstop_task *task) {
    task->list = list;
    task->previous = previous;
    task->next = previous ? previous->next : list->first;
    *(previous ? &previous->next : &list->first) = task;
    *(task->next ? &task->next->previous : &list->last) = task;
}

static bool unlink_task(tstop_task *task) {
    task_list *list = task->list;
    if (!list) return false;
    *(task->previous ? &task->previous->next : &list->first) = task->next;
    *(task->next ? &task->next->previous : &list->last) = task->previous;
    task->list = NULL;
    return true;
}

static const worker *runner_of(const tstop_workers *pool, const tstop_task *task) {
    for (size_t i = 0; i < pool->thread_count; i++)
        if (pool->threads[i].running == task) return &pool->threads[i];
    return NULL;
}

static tstop_task *first_runnable(const tstop_workers *pool) {
    tstop_task *task = pool->ready.first;
    while (task && runner_of(pool, task)) task = task->next;
    return task;
}

static void *work(void *argument);

static tstop_status add_thread(tstop_workers *pool, tstop_error *err) {
    worker *added = &pool->threads[pool->thread_count];
    *added = (worker){.pool = pool, .woken = PTHREAD_COND_INITIALIZER};
    TSTOP_TRY(tstop_thread_start(&added->thread, "tstop-worker", work, added, err));
    pool->thread_count++;
    return TSTOP_OK;
}

/* Sees that some thread is on its way to the queue. That one calls this again as it takes a task. */
static void summon(tstop_workers *pool) {
    if (!first_runnable(pool)) return;
    worker *sleeper = NULL;
    for (size_t i = pool->thread_count; i-- > 0;) {
        if (pool->threads[i].asleep)
            sleeper = &pool->threads[i];
        else if (!pool->threads[i].running)
            return;
    }
    tstop_error err;
    if (sleeper) {
        sleeper->asleep = false;
        pthread_cond_signal(&sleeper->woken);
    } else if (pool->thread_count < TSTOP_MAX_WORKERS && add_thread(pool, &err) != TSTOP_OK) {
        tstop_warn("%s. Going on with %zu workers", err.message, pool->thread_count);
    }
}

static void *work(void *argument) {
    worker *self = argument;
    tstop_workers *pool = self->pool;
    tstop_lock(&pool->monitor);
    while (!pool->ending) {
        tstop_task *task = first_runnable(pool);
        self->asleep = !task;
        if (!task) {
            pthread_cond_wait(&self->woken, &pool->monitor.mutex);
            continue;
        }
        unlink_task(task);
        self->running = task;
        pool->running_count++;
        summon(pool);
        tstop_task taken = *task;
        tstop_unlock(&pool->monitor);
        taken.run(taken.context);
        tstop_lock(&pool->monitor);
        self->running = NULL;
        pool->running_count--;
        if (pool->watcher_count) tstop_notify(&pool->monitor);
    }
    tstop_unlock(&pool->monitor);
    return NULL;
}

static void make_ready(tstop_workers *pool, tstop_task *task) {
    unlink_task(task);
    insert_after(&pool->ready, pool->ready.last, task);
    summon(pool);
}

static void *keep_time(void *argument) {
    tstop_workers *pool = argument;
    tstop_lock(&pool->monitor);
    while (!pool->ending) {
        tstop_task *next = pool->timers.first;
        double due = next ? next->due : INFINITY;
        if (next && due <= tstop_clock_now())
            make_ready(pool, next);
        else
            (void)tstop_wait(&pool->monitor, due);
    }
    tstop_unlock(&pool->monitor);
    return NULL;
}

tstop_status tstop_workers_start(tstop_workers **out, tstop_error *err) {
    *out = NULL;
    tstop_workers *pool = calloc(1, sizeof *pool);
    if (!pool) return tstop_fail_no_memory(err);
    tstop_status status = tstop_monitor_init(&pool->monitor, err);
    if (status == TSTOP_OK) {
        status = tstop_thread_start(&pool->timer_thread, "tstop-timers", keep_time, pool, err);
        if (status != TSTOP_OK) tstop_monitor_destroy(&pool->monitor);
    }
    if (status != TSTOP_OK) {
        free(pool);
        return status;
    }
    tstop_lock(&pool->monitor);
    status = add_thread(pool, err);
    tstop_unlock(&pool->monitor);
    if (status == TSTOP_OK)
        *out = pool;
    else
        tstop_workers_free(pool);
    return status;
}

static bool wait_for_a_run(tstop_workers *pool, double deadline) {
    pool->watcher_count++;
    bool is_in_time = tstop_wait(&pool->monitor, deadline);
    pool->watcher_count--;
    return is_in_time;
}

static void wait_until_idle(tstop_workers *pool, double deadline) {
    while (pool->ready.first || pool->running_count)
        if (!wait_for_a_run(pool, deadline)) return;
}

void tstop_workers_drain(tstop_workers *workers, double deadline) {
    tstop_lock(&workers->monitor);
    wait_until_idle(workers, deadline);
    tstop_unlock(&workers->monitor);
}

void tstop_workers_free(tstop_workers *workers) {
    if (!workers) return;
    tstop_lock(&workers->monitor);
    wait_until_idle(workers, INFINITY);
    workers->ending = true;
    tstop_notify(&workers->monitor);
    for (size_t i = 0; i < workers->thread_count; i++) pthread_cond_signal(&workers->threads[i].woken);
    tstop_unlock(&workers->monitor);
    tstop_thread_join(workers->timer_thread);
    for (size_t i = 0; i < workers->thread_count; i++) {
        tstop_thread_join(workers->threads[i].thread);
        pthread_cond_destroy(&workers->threads[i].woken);
    }
    tstop_monitor_destroy(&workers->monitor);
    free(workers);
}

bool tstop_workers_post(tstop_workers *workers, tstop_task *task) {
    tstop_lock(&workers->monitor);
    bool is_new = !task->list;
    if (task->list != &workers->ready) make_ready(workers, task);
    tstop_unlock(&workers->monitor);
    return is_new;
}

bool tstop_workers_post_at(tstop_workers *workers, tstop_task *task, double due) {
    tstop_lock(&workers->monitor);
    bool is_new = !task->list;
    if (is_new || (task->list == &workers->timers && due < task->due)) {
        unlink_task(task);
        task->due = due;
        tstop_task *previous = workers->timers.last;
        while (previous && previous->due > due) previous = previous->previous;
        insert_after(&workers->timers, previous, task);
        if (!previous) tstop_notify(&workers->monitor);
    }
    tstop_unlock(&workers->monitor);
    return is_new;
}

bool tstop_workers_cancel(tstop_workers *workers, tstop_task *task) {
    tstop_lock(&workers->monitor);
    bool was_waiting = unlink_task(task);
    if (workers->watcher_count) tstop_notify(&workers->monitor); /* it may be idle now */
    tstop_unlock(&workers->monitor);
    return was_waiting;
}

void tstop_workers_retire(tstop_workers *workers, tstop_task *task) {
    tstop_lock(&workers->monitor);
    /* A run may post the task again and the same thread take it at once, so look after every run. */
    for (;;) {
        unlink_task(task);
        const worker *runner = runner_of(workers, task);
        if (!runner || pthread_equal(runner->thread, pthread_self())) break;
        (void)wait_for_a_run(workers, INFINITY);
    }
    tstop_unlock(&workers->monitor);
}
