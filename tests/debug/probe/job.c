#include "job.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include <trainstop/ops.h>
#include <trainstop/optimizer.h>

#include "base/file.h"

int job_set_up(void **state) {
    test_job *job = *state = calloc(1, sizeof *job);
    assert_non_null(job);
    job->peer = peer_start();
    job->options =
        (tstop_debug_options){.url = peer_url(job->peer), .token = TEST_TOKEN, .pause_timeout = 60};
    job->steps = 10;

    tstop_error err;
    assert_ok(tstop_graph_new(NULL, &job->g, &err));
    tstop_graph *g = job->g;
    job->x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY, 2));
    tstop_tensor first = {{TSTOP_F32, TSTOP_SHAPE(2)}, (float[]){2, 3}};
    tstop_value logs = tstop_log(g, tstop_mul(g, job->x, tstop_variable(g, tstop_constant(g, &first))));
    job->train =
        tstop_adam(g, tstop_mean(g, tstop_mul(g, logs, logs)), .learning_rate = tstop_number(g, 0.01));
    assert_ok(tstop_runner_new(g, &(tstop_runner_options){.threads = 1}, &job->runner, &err));
    return 0;
}

int job_tear_down(void **state) {
    test_job *job = *state;
    job->steps = 0;
    if (job->is_running) job_finish(job);
    tstop_runner_free(job->runner);
    tstop_graph_free(job->g);
    peer_free(job->peer);
    tstop_text_release(&job->log);
    free(job);
    return 0;
}

static tstop_status run_step(const test_job *job, tstop_runner *runner, bool is_bad, tstop_error *err) {
    float batch[] = {1, 2, 3, is_bad ? 0 : 4, 5, 6};
    tstop_feed feed = {job->x, {{TSTOP_F32, TSTOP_SHAPE(3, 2)}, batch}};
    return tstop_runner_run(runner, &(tstop_run_args){&job->train, 1, &feed, 1}, NULL, err);
}

static void *train(void *argument) {
    test_job *job = argument;
    tstop_status status = TSTOP_OK;
    for (int64_t step = 0; status == TSTOP_OK && step < job->steps; step++) {
        bool is_bad = step >= job->first_bad && step < job->first_bad + job->bad_count;
        status = run_step(job, job->runner, is_bad, &job->outcome);
    }
    job->outcome.status = status;
    tstop_runner_end(job->runner, status == TSTOP_OK ? NULL : &job->outcome);
    return NULL;
}

void job_start(test_job *job) {
    job->saved_stderr = dup(STDERR_FILENO);
    int log = open(test_write("log", ""), O_WRONLY | O_APPEND);
    test_require(log >= 0 && dup2(log, STDERR_FILENO) >= 0 && close(log) == 0, "cannot keep the log");
    tstop_error err;
    assert_ok(tstop_debug_wrap(job->runner, &job->options, &err));
    assert_ok(tstop_thread_start(&job->thread, "job", train, job, &err));
    job->is_running = true;
}

const Tstop__Stop *job_start_paused(test_job *job) {
    job->options.paused = true;
    job_start(job);
    assert_int_equal(peer_welcome(job->peer, 0)->stop_id, 1);
    return peer_expect(job->peer, STOP)->stop;
}

tstop_status job_finish(test_job *job) {
    tstop_thread_join(job->thread);
    job->is_running = false;
    assert_true(dup2(job->saved_stderr, STDERR_FILENO) >= 0 && close(job->saved_stderr) == 0);
    tstop_error err;
    assert_ok(tstop_file_read(test_path("log"), 1 << 20, &job->log, &err));
    /* A sanitizer's report, or a failed assertion, would otherwise be lost. */
    print_message("%s", tstop_text_string(&job->log));
    assert_ok(tstop_runner_digest(job->runner, &job->weights, &err));
    return job->outcome.status;
}

const Tstop__Stop *job_advance_by(test_job *job, const Tstop__Stop *stop, Tstop__Resume__Mode mode,
                                  uint64_t runs) {
    assert_done(peer_resume(job->peer, stop->id, mode, runs));
    assert_int_equal(peer_expect(job->peer, RESUMED)->resumed->stop_id, stop->id);
    const Tstop__Stop *next = peer_expect(job->peer, STOP)->stop;
    assert_int_equal(next->id, stop->id + 1);
    return next;
}

const Tstop__Goodbye *job_let_go_by(test_job *job, uint64_t stop_id, Tstop__Resume__Mode mode) {
    assert_done(peer_resume(job->peer, stop_id, mode, 0));
    const Tstop__Goodbye *goodbye = peer_see_off(job->peer);
    job_finish(job);
    return goodbye;
}

void assert_weights_after(test_job *job, int64_t steps) {
    tstop_error err;
    tstop_runner *runner;
    assert_ok(tstop_runner_new(job->g, &(tstop_runner_options){.threads = 1}, &runner, &err));
    for (int64_t i = 0; i < steps; i++) assert_ok(run_step(job, runner, false, &err));
    tstop_digest expected;
    assert_ok(tstop_runner_digest(runner, &expected, &err));
    tstop_runner_free(runner);
    assert_string_equal(job->weights.hex, expected.hex);
}

size_t job_count_in_log(const test_job *job, const char *part) {
    size_t count = 0;
    for (const char *at = tstop_text_string(&job->log); (at = strstr(at, part)); at++) count++;
    return count;
}

void assert_refused(const Tstop__ProbeMessage *answer, tstop_status status, const char *part) {
    assert_int_equal(answer->body_case, TSTOP__PROBE_MESSAGE__BODY_FAILURE);
    assert_int_equal(answer->failure->status, status);
    assert_contains(answer->failure->message, part);
}
