/* A small training job under the debug hook, on a thread of its own. It minimises mean(log(x * w)^2) with
 * Adam, where `x` has three rows and the variable starts as (2, 3). What it logs is kept. */
#ifndef TESTS_DEBUG_PROBE_JOB_H
#define TESTS_DEBUG_PROBE_JOB_H

#include <stdatomic.h>

#include <trainstop/debug.h>

#include "base/thread.h"
#include "peer.h"
#include "support/test.h"

typedef struct {
    test_peer *peer;
    /* The test sets these before the start. The options begin with the peer's URL and token. */
    tstop_debug_options options;
    _Atomic int64_t steps;
    int64_t first_bad, bad_count; /* steps whose row 1 holds a 0 */

    tstop_graph *g;
    tstop_value x, train;
    tstop_runner *runner;
    pthread_t thread;
    bool is_running;
    int saved_stderr;

    /* After job_finish. */
    tstop_error outcome;
    tstop_digest weights;
    tstop_text log;
} test_job;

int job_set_up(void **state);
int job_tear_down(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, job_set_up, job_tear_down)

void job_start(test_job *job);
/* Starts it paused, welcomes it, and returns its first stop. */
const Tstop__Stop *job_start_paused(test_job *job);
tstop_status job_finish(test_job *job);
/* Resumes the job from `stop`, and returns the next one. */
#define job_advance(job, stop, MODE, runs) job_advance_by((job), (stop), TSTOP__RESUME__MODE__##MODE, (runs))
const Tstop__Stop *job_advance_by(test_job *job, const Tstop__Stop *stop, Tstop__Resume__Mode mode,
                                  uint64_t runs);
/* Resumes the job for good, and waits until it has ended. */
#define job_let_go(job, stop_id, MODE) job_let_go_by((job), (stop_id), TSTOP__RESUME__MODE__##MODE)
const Tstop__Goodbye *job_let_go_by(test_job *job, uint64_t stop_id, Tstop__Resume__Mode mode);

/* Its weights are those of `steps` healthy steps with no debugger. */
void assert_weights_after(test_job *job, int64_t steps);
size_t job_count_in_log(const test_job *job, const char *part);

#define assert_done(answer) assert_int_equal((answer)->body_case, TSTOP__PROBE_MESSAGE__BODY_DONE)
void assert_refused(const Tstop__ProbeMessage *answer, tstop_status status, const char *part);

#endif
