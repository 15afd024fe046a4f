#include <math.h>
#include <semaphore.h>

#include "base/checked.h"
#include "base/clock.h"
#include "server/rpc/workers.h"
#include "support/test.h"

static tstop_workers *pool;
static sem_t started, may_end;

static int set_up(void **state) {
    (void)state;
    tstop_error err;
    return sem_init(&started, 0, 0) || sem_init(&may_end, 0, 0) || tstop_workers_start(&pool, &err);
}

static int tear_down(void **state) {
    (void)state;
    tstop_workers_free(pool);
    return sem_destroy(&started) || sem_destroy(&may_end);
}

static void block(void *runs) {
    sem_post(&started);
    sem_wait(&may_end);
    if (runs) ++*(int *)runs; /* not atomic: a task never runs twice at once */
}

static void blocked_tasks_delay_no_other(void **state) {
    (void)state;
    tstop_task tasks[50];
    for (size_t i = 0; i < TSTOP_COUNT(tasks); i++) {
        tasks[i] = (tstop_task){.run = block};
        assert_true(tstop_workers_post(pool, &tasks[i]));
    }
    for (size_t i = 0; i < TSTOP_COUNT(tasks); i++) sem_wait(&started);
    for (size_t i = 0; i < TSTOP_COUNT(tasks); i++) sem_post(&may_end);
    tstop_workers_drain(pool, INFINITY);
}

static void posts_during_a_run_cause_one_more_run_after_it(void **state) {
    (void)state;
    int runs = 0;
    tstop_task task = {.run = block, .context = &runs};
    tstop_workers_post(pool, &task);
    sem_wait(&started);
    assert_true(tstop_workers_post(pool, &task));
    assert_false(tstop_workers_post(pool, &task));
    tstop_workers_drain(pool, tstop_clock_now() + 0.02);
    assert_int_equal(sem_trywait(&started), -1);
    sem_post(&may_end);
    sem_post(&may_end);
    tstop_workers_drain(pool, INFINITY);
    assert_int_equal(runs, 2);
}

static void note_time(void *time) {
    *(double *)time = tstop_clock_now();
    sem_post(&started);
}

static void a_timer_keeps_its_earliest_time_and_passes_later_ones(void **state) {
    (void)state;
    double ran = 0, never_ran = 0, due = tstop_clock_now() + 0.02;
    tstop_task task = {.run = note_time, .context = &ran}, never = {.run = note_time, .context = &never_ran};
    assert_true(tstop_workers_post_at(pool, &never, due + 1000));
    assert_true(tstop_workers_post_at(pool, &task, INFINITY));
    assert_false(tstop_workers_post_at(pool, &task, due));
    sem_wait(&started);
    assert_true(ran >= due);
    assert_false(tstop_workers_cancel(pool, &task));
    assert_true(tstop_workers_cancel(pool, &never));
    assert_close(never_ran, 0, 0);
}

static void repeat(void *task) {
    sem_post(&started);
    tstop_workers_post(pool, task);
}

static void a_task_that_posts_itself_can_be_retired(void **state) {
    (void)state;
    for (int i = 0; i < 100; i++) {
        tstop_task task = {.run = repeat, .context = &task};
        tstop_workers_post(pool, &task);
        sem_wait(&started);
        tstop_workers_retire(pool, &task);
        while (sem_trywait(&started) == 0) continue;
        tstop_workers_drain(pool, INFINITY);
        assert_int_equal(sem_trywait(&started), -1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(blocked_tasks_delay_no_other, set_up, tear_down),
        cmocka_unit_test_setup_teardown(posts_during_a_run_cause_one_more_run_after_it, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_timer_keeps_its_earliest_time_and_passes_later_ones, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_task_that_posts_itself_can_be_retired, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
