#include <math.h>

#include "base/clock.h"
#include "debug/trace/convert.h"
#include "job.h"

static void assert_stop(const Tstop__Stop *stop, const char *reason, int64_t step, bool computed) {
    assert_string_equal(tstop_stop_reason_name(stop->reason), reason);
    assert_int_equal(stop->run->step, step);
    assert_int_equal(stop->computed, computed);
}

static const Tstop__ProbeMessage *read_slice(test_job *job, uint64_t stop_id, uint32_t tensor,
                                             tstop_slice slice, uint64_t count) {
    tstop_wire_slice wire;
    tstop_slice_to_wire(&slice, stop_id, tensor, &wire);
    Tstop__Read read = TSTOP__READ__INIT;
    read.slice = &wire.message;
    read.count = count;
    return peer_ask(job->peer, SERVER_MESSAGE(READ, read, &read));
}

static const Tstop__ProbeMessage *ask_to_pause(test_job *job) {
    Tstop__Pause pause = TSTOP__PAUSE__INIT;
    return peer_ask(job->peer, SERVER_MESSAGE(PAUSE, pause, &pause));
}

static void variables_and_feeds_can_be_read_before_the_first_run(void **state) {
    test_job *job = *state;
    const Tstop__Stop *stop = job_start_paused(job);
    assert_stop(stop, "start", 0, false);
    assert_string_equal(stop->run->feeds[0], "x:0");
    assert_null(peer_tensor(job->peer, "Log", NULL));
    uint32_t x = 0, w = 0;
    assert_non_null(peer_tensor(job->peer, "x", &x));
    assert_non_null(peer_tensor(job->peer, "Variable", &w));
    const Tstop__ProbeMessage *answer = read_slice(job, 1, w, (tstop_slice){1, {{0, 1, 2}}}, 2);
    assert_memory_equal(answer->chunk->data.data, ((float[]){2, 3}), 2 * sizeof(float));

    tstop_slice column_backwards = {2, {{2, -1, 3}, {1, 1, 1}}};
    answer = read_slice(job, 1, x, column_backwards, 3);
    assert_memory_equal(answer->chunk->data.data, ((float[]){6, 4, 2}), 3 * sizeof(float));
    tstop_wire_slice wire;
    tstop_slice_to_wire(&column_backwards, 1, x, &wire);
    Tstop__Summarize summarize = TSTOP__SUMMARIZE__INIT;
    summarize.slice = &wire.message;
    assert_close(peer_ask(job->peer, SERVER_MESSAGE(SUMMARIZE, summarize, &summarize))->summary->mean, 4,
                 1e-9);
    job_let_go(job, 1, END);
}

static void a_scan_is_checked_and_then_served_in_the_job(void **state) {
    test_job *job = *state;
    job_start_paused(job);
    uint32_t x = 0;
    assert_non_null(peer_tensor(job->peer, "x", &x));
    tstop_wire_slice wire;
    tstop_slice_to_wire(&(tstop_slice){2, {{2, -1, 3}, {0, 1, 2}}}, 1, x, &wire);
    Tstop__Scan scan = TSTOP__SCAN__INIT;
    Tstop__ServerMessage request = SERVER_MESSAGE(SCAN, scan, &scan);
    assert_refused(peer_ask(job->peer, request), TSTOP_INVALID, "names no slice");
    scan.slice = &wire.message;
    assert_refused(peer_ask(job->peer, request), TSTOP_UNSUPPORTED, "kind of scan");

    Tstop__Bins bins = TSTOP__BINS__INIT;
    scan.kind_case = TSTOP__SCAN__KIND_BINS;
    scan.bins = &bins;
    assert_refused(peer_ask(job->peer, request), TSTOP_LIMIT, "1 to 4096 bins");
    bins.count = 2;
    bins.max = NAN;
    assert_refused(peer_ask(job->peer, request), TSTOP_RANGE, "bins cannot reach");

    Tstop__Search search = TSTOP__SEARCH__INIT;
    search.first = 2;
    search.count = UINT64_MAX;
    scan.kind_case = TSTOP__SCAN__KIND_SEARCH;
    scan.search = &search;
    assert_refused(peer_ask(job->peer, request), TSTOP_RANGE, "the slice has 6");

    Tstop__Pool pool = TSTOP__POOL__INIT;
    pool.block = (int64_t[]){2, 0};
    pool.n_block = 2;
    scan.kind_case = TSTOP__SCAN__KIND_POOL;
    scan.pool = &pool;
    assert_refused(peer_ask(job->peer, request), TSTOP_INVALID, "1 or more");
    pool.block[1] = 2;
    const Tstop__Scanned *cells = peer_ask(job->peer, request)->scanned;
    assert_int_equal(cells->values.len, 2 * sizeof(double));
    assert_memory_equal(cells->values.data, ((double[]){6, 2}), 2 * sizeof(double));
    job_let_go(job, 1, END);
}

static void a_policy_serves_plain_runs_and_leaves_out_what_needs_an_estimator(void **state) {
    test_job *job = *state;
    job->options.url = "";
    job->options.policy = "{\"nan\": \"rewind 2, skip, at most 2 times, then stop\"}";
    job->first_bad = 4;
    job->bad_count = 3;
    job_start(job);
    assert_int_equal(job_finish(job), TSTOP_INCIDENT);
    assert_int_equal(tstop_runner_step(job->runner), 6);
    assert_int_equal(job_count_in_log(job, "leaves an action out"), 2);
    assert_weights_after(job, 4);
}

static void watching_and_stepping_change_no_bit(void **state) {
    test_job *job = *state;
    const Tstop__Stop *stop = job_advance(job, job_start_paused(job), WATCH, 1);
    assert_stop(stop, "run", 0, true);
    const Tstop__Tensor *logs = peer_tensor(job->peer, "Log", NULL);
    assert_non_null(logs);
    assert_close(logs->summary->max, log(18), 1e-6);
    stop = job_advance(job, stop, WATCH, 3);
    assert_stop(stop, "run", 3, true);
    stop = job_advance(job, stop, UNWATCHED, 2);
    assert_stop(stop, "run", 6, false);
    const Tstop__Goodbye *goodbye = job_let_go(job, stop->id, FILTER);
    assert_int_equal(goodbye->exit_status, 0);
    assert_int_equal(goodbye->step, 10);
    assert_weights_after(job, 10);
}

static void a_filter_stop_on_a_bad_step_never_commits(void **state) {
    test_job *job = *state;
    job->first_bad = 4;
    job->bad_count = 1;
    const Tstop__Stop *stop = job_advance(job, job_start_paused(job), FILTER, 0);
    assert_stop(stop, "filter", 4, true);
    assert_non_null(stop->incident);
    assert_string_equal(stop->incident->chain[0]->tensor, "Log:0");
    assert_true(peer_tensor(job->peer, "Log", NULL)->matched);
    assert_false(peer_tensor(job->peer, "Variable", NULL)->matched);
    for (Tstop__Resume__Mode mode = TSTOP__RESUME__MODE__CONTINUE; mode < TSTOP__RESUME__MODE__SKIP; mode++)
        assert_refused(peer_resume(job->peer, stop->id, mode, 1), TSTOP_STATE, "Type skip to drop the step");
    stop = job_advance(job, stop, SKIP, 0);
    assert_stop(stop, "run", 5, false);
    assert_int_equal(job_let_go(job, stop->id, CONTINUE)->exit_status, 0);
    assert_weights_after(job, 9);
}

static void the_guard_holds_a_job_that_was_left_to_run(void **state) {
    test_job *job = *state;
    job->first_bad = 6;
    job->bad_count = 1;
    job_start(job);
    peer_welcome(job->peer, 0);
    const Tstop__Stop *stop = peer_expect(job->peer, STOP)->stop;
    assert_stop(stop, "incident", 6, true);
    const Tstop__Goodbye *goodbye = job_let_go(job, stop->id, END);
    assert_int_equal(goodbye->exit_status, 3);
    assert_string_equal(goodbye->incident->summary, stop->incident->summary);
    assert_int_equal(job_count_in_log(job, "took the log of 0"), 1);
    assert_weights_after(job, 6);
}

static void ending_at_a_watched_step_does_not_commit_it(void **state) {
    test_job *job = *state;
    const Tstop__Stop *stop = job_advance(job, job_start_paused(job), WATCH, 3);
    assert_int_equal(job_let_go(job, stop->id, END)->exit_status, 0);
    assert_int_equal(job->outcome.status, TSTOP_CANCELLED);
    assert_weights_after(job, 2);
}

static void a_running_job_can_be_paused_and_ended(void **state) {
    test_job *job = *state;
    job->steps = INT64_MAX;
    job_start(job);
    assert_int_equal(peer_welcome(job->peer, 0)->stop_id, 0);
    assert_refused(read_slice(job, 1, 0, (tstop_slice){0}, 1), TSTOP_STATE, "the job is running");
    assert_done(ask_to_pause(job));
    const Tstop__Stop *stop = peer_expect(job->peer, STOP)->stop;
    assert_string_equal(tstop_stop_reason_name(stop->reason), "pause");
    assert_done(ask_to_pause(job));
    assert_done(peer_resume(job->peer, stop->id, TSTOP__RESUME__MODE__CONTINUE, 0));
    assert_int_equal(job_let_go(job, 0, END)->exit_status, 0);
    assert_int_equal(job->outcome.status, TSTOP_CANCELLED);
}

static void bad_requests_are_refused_and_the_stop_goes_on(void **state) {
    test_job *job = *state;
    test_peer *peer = job->peer;
    job_start_paused(job);
    uint32_t w = 0;
    assert_non_null(peer_tensor(peer, "Variable", &w));
    tstop_slice all = {1, {{0, 1, 2}}};
    assert_refused(read_slice(job, 2, w, all, 1), TSTOP_STATE, "at stop 1, not at stop 2");
    assert_refused(read_slice(job, 1, 999, all, 1), TSTOP_RANGE, "no tensor 999");
    assert_refused(read_slice(job, 1, w, all, 3), TSTOP_RANGE, "has 2");
    assert_refused(read_slice(job, 1, w, all, UINT64_MAX), TSTOP_LIMIT, "at most");
    assert_refused(read_slice(job, 1, w, (tstop_slice){0}, 1), TSTOP_RANGE, "needs 1 ranges");
    assert_refused(read_slice(job, 1, w, (tstop_slice){1, {{1, INT64_MAX, 2}}}, 1), TSTOP_RANGE, "");
    Tstop__Read read = TSTOP__READ__INIT;
    assert_refused(peer_ask(peer, SERVER_MESSAGE(READ, read, &read)), TSTOP_INVALID, "no slice");
    assert_refused(peer_ask(peer, (Tstop__ServerMessage)TSTOP__SERVER_MESSAGE__INIT), TSTOP_UNSUPPORTED,
                   "does not know that request");

    assert_refused(peer_resume(peer, 7, TSTOP__RESUME__MODE__END, 0), TSTOP_STATE, "not at stop 7");
    assert_refused(peer_resume(peer, 1, (Tstop__Resume__Mode)99, 1), TSTOP_CORRUPT, "mode: 99");
    assert_refused(peer_resume(peer, 1, TSTOP__RESUME__MODE__WATCH, 0), TSTOP_RANGE, "1 or more");
    assert_refused(peer_resume(peer, 1, TSTOP__RESUME__MODE__SKIP, 0), TSTOP_STATE, "no step to skip");
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.stop_id = 1;
    resume.mode = TSTOP__RESUME__MODE__FILTER;
    resume.filter = (char *)"has_nan";
    assert_refused(peer_ask(peer, SERVER_MESSAGE(RESUME, resume, &resume)), TSTOP_NOT_FOUND,
                   "has_inf_or_nan");
    job_let_go(job, 1, CONTINUE);
    assert_weights_after(job, 10);
}

static void an_extend_starts_the_timeout_again(void **state) {
    test_job *job = *state;
    const Tstop__Stop *first = job_start_paused(job);
    assert_close(first->extension, 60, 0);
    assert_true(first->timeout > 0 && first->timeout <= 60);
    Tstop__Extend extend = TSTOP__EXTEND__INIT;
    assert_refused(peer_ask(job->peer, SERVER_MESSAGE(EXTEND, extend, &extend)), TSTOP_STATE, "at stop 1");
    extend.stop_id = 1;
    double asked = tstop_clock_now();
    assert_done(peer_ask(job->peer, SERVER_MESSAGE(EXTEND, extend, &extend)));
    peer_shut(job->peer);
    peer_reopen(job->peer);
    peer_welcome(job->peer, 0);
    double left = peer_expect(job->peer, STOP)->stop->timeout;
    assert_true(tstop_clock_now() + left >= asked + 60);
    job_let_go(job, 1, END);
}

static void at_its_deadline_a_pause_goes_on_and_an_incident_ends_the_job(void **state) {
    test_job *job = *state;
    job->options =
        (tstop_debug_options){.url = "", .paused = true, .on_nan = TSTOP_ON_NAN_PAUSE, .pause_timeout = 0.01};
    job->first_bad = 3;
    job->bad_count = 1;
    job_start(job);
    assert_int_equal(job_finish(job), TSTOP_INCIDENT);
    assert_int_equal(job_count_in_log(job, "There is no server to resume it"), 2);
    assert_int_equal(job_count_in_log(job, "Left alone for 0.01 s, the job ends"), 1);
    assert_weights_after(job, 3);
}

static void with_no_server_a_bad_step_ends_the_job_at_once(void **state) {
    test_job *job = *state;
    job->options.url = "";
    job->first_bad = 2;
    job->bad_count = 1;
    job_start(job);
    assert_int_equal(job_finish(job), TSTOP_INCIDENT);
    assert_contains(job->outcome.message, "Held at step 2, weights intact. Log (job.c:");
    assert_int_equal(job_count_in_log(job, "Paused"), 0);
    assert_weights_after(job, 2);
}

static void skipping_many_steps_reports_few(void **state) {
    test_job *job = *state;
    job->options.on_nan = TSTOP_ON_NAN_SKIP;
    job->steps = 110;
    job->first_bad = 5;
    job->bad_count = 100;
    assert_done(peer_resume(job->peer, job_start_paused(job)->id, TSTOP__RESUME__MODE__CONTINUE, 0));
    for (int64_t count = 1; count <= 100; count *= 2)
        assert_int_equal(peer_expect(job->peer, SKIPPED)->skipped->step, 4 + count);
    assert_int_equal(peer_see_off(job->peer)->exit_status, 0);
    assert_int_equal(job_finish(job), TSTOP_OK);
    assert_int_equal(job_count_in_log(job, "Skipped it"), 7);
    assert_int_equal(job_count_in_log(job, "Skipped 100 bad steps in all"), 1);
    assert_weights_after(job, 10);
}

static void the_environment_can_turn_the_probe_off(void **state) {
    test_job *job = *state;
    job->options.paused = true;
    job->bad_count = 1;
    assert_int_equal(setenv("TRAINSTOP", "off", 1), 0);
    job_start(job);
    tstop_status status = job_finish(job);
    assert_int_equal(unsetenv("TRAINSTOP"), 0);
    assert_int_equal(status, TSTOP_OK);
    assert_int_equal(job->log.length, 0);
}

static void a_senseless_timeout_is_refused(void **state) {
    test_job *job = *state;
    tstop_error err;
    assert_fails(tstop_debug_wrap(job->runner, &(tstop_debug_options){.pause_timeout = NAN}, &err),
                 TSTOP_RANGE, "pause_timeout");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(variables_and_feeds_can_be_read_before_the_first_run),
        TEST(a_scan_is_checked_and_then_served_in_the_job),
        TEST(a_policy_serves_plain_runs_and_leaves_out_what_needs_an_estimator),
        TEST(watching_and_stepping_change_no_bit),
        TEST(a_filter_stop_on_a_bad_step_never_commits),
        TEST(the_guard_holds_a_job_that_was_left_to_run),
        TEST(ending_at_a_watched_step_does_not_commit_it),
        TEST(a_running_job_can_be_paused_and_ended),
        TEST(bad_requests_are_refused_and_the_stop_goes_on),
        TEST(an_extend_starts_the_timeout_again),
        TEST(at_its_deadline_a_pause_goes_on_and_an_incident_ends_the_job),
        TEST(with_no_server_a_bad_step_ends_the_job_at_once),
        TEST(skipping_many_steps_reports_few),
        TEST(the_environment_can_turn_the_probe_off),
        TEST(a_senseless_timeout_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
