#include "base/pool.h"

#include <time.h>

#include "base/clock.h"
#include "base/thread.h"
#include "support/test.h"

enum { MAX_ITEMS = 40, MEETING_SIZE = 3 };

/* Not atomic, so that ThreadSanitizer checks what the pool promises about ordering. */
static void count_visit(void *state, size_t item) {
    ((int *)state)[item]++;
}

static void every_item_is_done_once_before_the_call_returns(void **state) {
    (void)state;
    tstop_error err;
    for (int threads = 0; threads <= 4; threads++) {
        tstop_pool *pool;
        assert_ok(tstop_pool_new(threads, &pool, &err));
        for (size_t round = 0; round < 2000; round++) {
            int visits[MAX_ITEMS] = {0};
            size_t count = round % MAX_ITEMS;
            tstop_pool_run(round % 7 ? pool : NULL, count, count_visit, visits);
            for (size_t i = 0; i < MAX_ITEMS; i++) assert_int_equal(visits[i], i < count);
        }
        tstop_pool_free(pool);
    }
}

typedef struct {
    tstop_monitor monitor;
    size_t arrived;
    bool timed_out;
} meeting;

static void meet(void *state, size_t item) {
    (void)item;
    meeting *m = state;
    double deadline = tstop_clock_now() + 30;
    tstop_lock(&m->monitor);
    m->arrived++;
    tstop_notify(&m->monitor);
    while (m->arrived < MEETING_SIZE && !m->timed_out) m->timed_out = !tstop_wait(&m->monitor, deadline);
    tstop_unlock(&m->monitor);
}

static void assert_all_threads_meet(tstop_pool *pool) {
    tstop_error err;
    meeting m = {0};
    assert_ok(tstop_monitor_init(&m.monitor, &err));
    tstop_pool_run(pool, MEETING_SIZE, meet, &m);
    assert_false(m.timed_out);
    tstop_monitor_destroy(&m.monitor);
}

static double cpu_seconds(void) {
    struct timespec time;
    assert_int_equal(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time), 0);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Whether the process gets through some 20 ms on next to no CPU time. */
static bool falls_quiet(void) {
    for (double deadline = tstop_clock_now() + 30; tstop_clock_now() < deadline;) {
        double before = cpu_seconds();
        assert_int_equal(nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL), 0);
        if (cpu_seconds() - before < 0.0005) return true;
    }
    return false;
}

static void idle_threads_sleep_and_all_wake_for_the_next_loop(void **state) {
    (void)state;
    tstop_error err;
    tstop_pool *pool;
    assert_ok(tstop_pool_new(MEETING_SIZE, &pool, &err));
    assert_all_threads_meet(pool);
    assert_true(falls_quiet());
    assert_all_threads_meet(pool);
    tstop_pool_free(pool);
}

static void an_absurd_number_of_threads_is_refused(void **state) {
    (void)state;
    tstop_error err;
    tstop_pool *pool;
    assert_fails(tstop_pool_new(-1, &pool, &err), TSTOP_RANGE, "cannot use -1 threads");
    assert_fails(tstop_pool_new(TSTOP_MAX_THREADS + 1, &pool, &err), TSTOP_RANGE, "Give 1 to 1024");
    assert_null(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_is_done_once_before_the_call_returns),
        cmocka_unit_test(idle_threads_sleep_and_all_wake_for_the_next_loop),
        cmocka_unit_test(an_absurd_number_of_threads_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
