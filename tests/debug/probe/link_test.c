#include <signal.h>

#include "job.h"

static void a_paused_job_is_sent_again_after_a_restart(void **state) {
    test_job *job = *state;
    job->options.name = "caf\xe9";
    const Tstop__Stop *stop = job_advance(job, job_start_paused(job), WATCH, 2);
    peer_shut(job->peer);
    peer_reopen(job->peer);
    const Tstop__Hello *hello = peer_welcome(job->peer, 0);
    assert_int_equal(hello->stop_id, stop->id);
    assert_string_equal(hello->name, "caf\xef\xbf\xbd");
    assert_int_equal(peer_expect(job->peer, STOP)->stop->id, stop->id);
    assert_non_null(peer_tensor(job->peer, "Log", NULL));
    job_let_go(job, stop->id, CONTINUE);
    assert_weights_after(job, 10);
}

/* Sending masks a buffer in place, so what is sent twice shows whether a copy was sent. */
static void metrics_are_sent_again_until_the_server_holds_them(void **state) {
    test_job *job = *state;
    assert_done(peer_resume(job->peer, job_start_paused(job)->id, TSTOP__RESUME__MODE__WATCH, 1));
    const Tstop__ProbeMessage *first = peer_expect(job->peer, METRICS);
    assert_int_equal(first->sequence, 1);
    peer_shut(job->peer);
    peer_reopen(job->peer);
    peer_welcome(job->peer, 0);
    const Tstop__ProbeMessage *again = peer_expect(job->peer, METRICS);
    assert_string_equal(again->job_id, first->job_id);
    assert_int_equal(again->sequence, 1);
    assert_close(again->metrics->series[0]->values[0], first->metrics->series[0]->values[0], 0);

    peer_shut(job->peer);
    peer_reopen(job->peer);
    peer_welcome(job->peer, 1);
    assert_done(
        peer_resume(job->peer, peer_expect(job->peer, STOP)->stop->id, TSTOP__RESUME__MODE__CONTINUE, 0));
    for (int64_t step = 1; step < 10;) {
        const Tstop__ProbeMessage *later = peer_expect(job->peer, METRICS);
        assert_true(later->sequence > 1);
        for (size_t i = 0; i < later->metrics->n_steps; i++)
            assert_int_equal(later->metrics->steps[i], step++);
    }
    peer_see_off(job->peer);
}

static void garbage_and_oversized_frames_only_cost_a_reconnection(void **state) {
    test_job *job = *state;
    job_start_paused(job);
    peer_send_bytes(job->peer, "\xff\xff\xff", 3);
    peer_welcome(job->peer, 0);
    peer_expect(job->peer, STOP);

    /* A request that would be answered, but for its size. */
    static char filter[TSTOP_WIRE_MAX_SERVER_MESSAGE + 1];
    for (size_t i = 0; i + 1 < sizeof filter; i++) filter[i] = 'x';
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.filter = filter;
    Tstop__ServerMessage request = SERVER_MESSAGE(RESUME, resume, &resume);
    request.command_id = 1;
    peer_send(job->peer, request);
    peer_welcome(job->peer, 0);
    job_let_go(job, peer_expect(job->peer, STOP)->stop->id, CONTINUE);
    assert_weights_after(job, 10);
}

static void a_dead_server_costs_one_warning(void **state) {
    test_job *job = *state;
    peer_shut(job->peer);
    job->steps = 1000;
    job_start(job);
    assert_int_equal(job_finish(job), TSTOP_OK);
    assert_int_equal(job_count_in_log(job, "\n"), 1);
    assert_int_equal(job_count_in_log(job, "cannot reach 127.0.0.1:"), 1);
    assert_weights_after(job, 1000);
}

static void a_frozen_server_does_not_stall_the_job(void **state) {
    test_job *job = *state;
    job->steps = 1000;
    assert_done(peer_resume(job->peer, job_start_paused(job)->id, TSTOP__RESUME__MODE__CONTINUE, 0));
    assert_int_equal(job_finish(job), TSTOP_OK);
    assert_int_equal(job_count_in_log(job, "did not answer in time"), 1);
    assert_weights_after(job, 1000);
}

static void a_wrong_token_is_told_once_and_never_logged(void **state) {
    test_job *job = *state;
    job->options.token = "guesswork";
    job->steps = INT64_MAX;
    job_start(job);
    peer_turn_away(job->peer, 3);
    peer_shut(job->peer);
    job->steps = 0;
    assert_int_equal(job_finish(job), TSTOP_OK);
    assert_int_equal(job_count_in_log(job, "it refused the token"), 1);
    assert_int_equal(job_count_in_log(job, "guesswork"), 0);
}

static void a_token_cannot_add_a_header(void **state) {
    test_job *job = *state;
    job->options.token = TEST_TOKEN "\r\nHost: elsewhere";
    job_start(job);
    assert_int_equal(job_finish(job), TSTOP_OK);
    assert_int_equal(job_count_in_log(job, "TRAINSTOP_TOKEN is not one word"), 1);
}

static void loopback_goes_past_a_proxy_and_a_token_may_end_in_a_newline(void **state) {
    test_job *job = *state;
    test_peer *dead_proxy = peer_start();
    assert_int_equal(setenv("http_proxy", peer_url(dead_proxy), 1), 0);
    peer_free(dead_proxy);
    job->options.token = TEST_TOKEN "\r\n";
    job_let_go(job, job_start_paused(job)->id, END);
    assert_int_equal(unsetenv("http_proxy"), 0);
}

static void the_job_keeps_its_own_signal_actions(void **state) {
    test_job *job = *state;
    const int signals[] = {SIGPIPE, SIGINT, SIGTERM};
    for (size_t i = 0; i < 3; i++) assert_true(signal(signals[i], SIG_DFL) != SIG_ERR);
    job_start_paused(job);
    for (size_t i = 0; i < 3; i++) assert_true(signal(signals[i], SIG_DFL) == SIG_DFL);
    job_let_go(job, 1, END);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_paused_job_is_sent_again_after_a_restart),
        TEST(metrics_are_sent_again_until_the_server_holds_them),
        TEST(garbage_and_oversized_frames_only_cost_a_reconnection),
        TEST(a_dead_server_costs_one_warning),
        TEST(a_frozen_server_does_not_stall_the_job),
        TEST(a_wrong_token_is_told_once_and_never_logged),
        TEST(a_token_cannot_add_a_header),
        TEST(loopback_goes_past_a_proxy_and_a_token_may_end_in_a_newline),
        TEST(the_job_keeps_its_own_signal_actions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
