#include "base/pool.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"

/* Bridges the serial stretches within a training step, where waking a sleeper would cost about as much. */
static const double spin_seconds = 200e-6;

/* Where threads wait for a condition on atomics. Opening it costs one load while nobody sleeps. */
typedef struct {
    tstop_monitor monitor;
    atomic_int sleepers;
} gate;

struct tstop_pool {
    /* The loop. Only a thread that holds an item reads it, and it changes only while none does. */
    tstop_pool_work *work;
    void *state;
    size_t count;

    atomic_size_t unclaimed, unfinished;
    atomic_bool is_closing;
    gate for_workers, for_caller;
    size_t worker_count;
    pthread_t workers[];
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void wait_until(gate *at, bool (*is_ready)(tstop_pool *), tstop_pool *pool) {
    if (is_ready(pool)) return;
    double deadline = tstop_clock_now() + spin_seconds;
    do {
        for (int i = 0; i < 128; i++) {
            if (is_ready(pool)) return;
            relax();
        }
        (void)sched_yield(); /* on a crowded machine, the thread that we wait for may need this core */
    } while (tstop_clock_now() < deadline);

    /* Sequential consistency: either `open_gate` sees this sleeper, or the sleeper sees the change. */
    tstop_lock(&at->monitor);
    at->sleepers++;
    while (!is_ready(pool)) tstop_wait(&at->monitor, INFINITY);
    at->sleepers--;
    tstop_unlock(&at->monitor);
}

static void open_gate(gate *at) {
    if (at->sleepers == 0) return;
    tstop_lock(&at->monitor);
    tstop_notify(&at->monitor);
    tstop_unlock(&at->monitor);
}

static bool needs_workers(tstop_pool *pool) {
    return pool->unclaimed > 0 || pool->is_closing;
}

static bool is_finished(tstop_pool *pool) {
    return pool->unfinished == 0;
}

/* A count that was read during an earlier loop does no harm: if the exchange succeeds, it is this loop's too.
 */
static void work_while_unclaimed(tstop_pool *pool) {
    size_t unclaimed = pool->unclaimed;
    while (unclaimed > 0) {
        if (!atomic_compare_exchange_weak(&pool->unclaimed, &unclaimed, unclaimed - 1)) continue;
        pool->work(pool->state, pool->count - unclaimed);
        if (--pool->unfinished == 0) open_gate(&pool->for_caller);
        unclaimed = pool->unclaimed;
    }
}

static void *run_worker(void *argument) {
    tstop_pool *pool = argument;
    while (!pool->is_closing) {
        work_while_unclaimed(pool);
        wait_until(&pool->for_workers, needs_workers, pool);
    }
    return NULL;
}

void tstop_pool_run(tstop_pool *pool, size_t count, tstop_pool_work *work, void *state) {
    if (!pool || pool->worker_count == 0 || count < 2) {
        for (size_t item = 0; item < count; item++) work(state, item);
        return;
    }
    pool->work = work;
    pool->state = state;
    pool->count = count;
    pool->unfinished = count;
    pool->unclaimed = count;
    open_gate(&pool->for_workers);
    work_while_unclaimed(pool);
    wait_until(&pool->for_caller, is_finished, pool);
}

/* A container's limit, in cores. The file holds "QUOTA PERIOD", or "max PERIOD" for no limit. */
static double core_quota(void) {
    tstop_text text = {0};
    tstop_error absent;
    double cores = INFINITY;
    if (tstop_file_read("/sys/fs/cgroup/cpu.max", 256, &text, &absent) == TSTOP_OK) {
        char *rest;
        double quota = strtod(tstop_text_string(&text), &rest), period = strtod(rest, NULL);
        if (quota > 0 && period > 0) cores = ceil(quota / period);
    }
    tstop_text_release(&text);
    return cores;
}

static int usable_cores(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)fmax(1, fmin(fmin((double)cores, core_quota()), TSTOP_MAX_THREADS));
}

static tstop_status init_gates(tstop_pool *pool, tstop_error *err) {
    TSTOP_TRY(tstop_monitor_init(&pool->for_workers.monitor, err));
    tstop_status status = tstop_monitor_init(&pool->for_caller.monitor, err);
    if (status != TSTOP_OK) tstop_monitor_destroy(&pool->for_workers.monitor);
    return status;
}

tstop_status tstop_pool_new(int threads, tstop_pool **out, tstop_error *err) {
    *out = NULL;
    if (threads < 0 || threads > TSTOP_MAX_THREADS)
        return tstop_fail(err, TSTOP_RANGE, "cannot use %d threads. Give 1 to %d, or 0 for one on each core",
                          threads, TSTOP_MAX_THREADS);
    size_t workers = (size_t)(threads ? threads : usable_cores()) - 1;
    tstop_pool *pool = calloc(1, sizeof *pool + workers * sizeof(pthread_t));
    tstop_status status = pool ? init_gates(pool, err) : tstop_fail_no_memory(err);
    if (status != TSTOP_OK) {
        free(pool);
        return status;
    }
    for (; pool->worker_count < workers; pool->worker_count++) {
        status = tstop_thread_start(&pool->workers[pool->worker_count], "tstop-pool", run_worker, pool, err);
        if (status != TSTOP_OK) {
            tstop_pool_free(pool);
            return status;
        }
    }
    *out = pool;
    return TSTOP_OK;
}

int tstop_pool_threads(const tstop_pool *pool) {
    return (int)pool->worker_count + 1;
}

void tstop_pool_free(tstop_pool *pool) {
    if (!pool) return;
    pool->is_closing = true;
    open_gate(&pool->for_workers);
    for (size_t i = 0; i < pool->worker_count; i++) tstop_thread_join(pool->workers[i]);
    tstop_monitor_destroy(&pool->for_workers.monitor);
    tstop_monitor_destroy(&pool->for_caller.monitor);
    free(pool);
}
