/* A job whose tensors fit in memory under the fast plan, but not when all are kept. */
#include <errno.h>

#include "job.h"

static atomic_bool is_memory_full, refuses_once;

/* The linker sends the engine's allocations of tensors here. */
int real_allocate(void **out, size_t alignment, size_t size) __asm__("__real_posix_memalign");
int allocate(void **out, size_t alignment, size_t size) __asm__("__wrap_posix_memalign");

int allocate(void **out, size_t alignment, size_t size) {
    return is_memory_full || atomic_exchange(&refuses_once, false) ? ENOMEM
                                                                   : real_allocate(out, alignment, size);
}

static void looking_without_memory_does_not_kill_the_job(void **state) {
    test_job *job = *state;
    job->first_bad = 5;
    job->bad_count = 1;
    const Tstop__Stop *stop = job_advance(job, job_start_paused(job), UNWATCHED, 1);
    is_memory_full = true;
    stop = job_advance(job, stop, WATCH, 1);
    assert_null(peer_tensor(job->peer, "Log", NULL));
    assert_non_null(peer_tensor(job->peer, "Variable", NULL));

    stop = job_advance(job, stop, CONTINUE, 0);
    assert_non_null(stop->incident);
    assert_contains(stop->incident->summary, "Held at step 5, weights intact. Mean:0 is not finite, and its "
                                             "origin could not be traced");
    assert_int_equal(job_let_go(job, job_advance(job, stop, SKIP, 0)->id, CONTINUE)->exit_status, 0);
    is_memory_full = false;
    assert_weights_after(job, 9);
}

static void a_fault_is_traced_though_its_tensors_cannot_all_be_kept(void **state) {
    test_job *job = *state;
    job->first_bad = 5;
    job->bad_count = 1;
    const Tstop__Stop *stop = job_advance(job, job_start_paused(job), UNWATCHED, 5);
    refuses_once = true;
    stop = job_advance(job, stop, CONTINUE, 0);
    assert_null(peer_tensor(job->peer, "Log", NULL));
    assert_non_null(stop->incident);
    assert_contains(stop->incident->summary, "took the log of");
    assert_int_equal(job_let_go(job, job_advance(job, stop, SKIP, 0)->id, CONTINUE)->exit_status, 0);
    assert_weights_after(job, 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(looking_without_memory_does_not_kill_the_job),
                                       TEST(a_fault_is_traced_though_its_tensors_cannot_all_be_kept)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
