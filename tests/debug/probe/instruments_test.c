/* Filters, breakpoints and watches, as a server drives them. */
#include <string.h>

#include "debug/trace/expression.h"
#include "job.h"

static const Tstop__ProbeMessage *add(test_job *job, Tstop__Instrument__Kind kind, const char *name,
                                      const char *text) {
    tstop_arena arena = {0};
    tstop_error err;
    Tstop__Expression expression;
    Tstop__Instrument instrument = TSTOP__INSTRUMENT__INIT;
    instrument.kind = kind;
    instrument.name = (char *)name;
    if (text) {
        assert_ok(tstop_expression_to_wire(text, &arena, &expression, &err));
        instrument.expression = &expression;
    }
    const Tstop__ProbeMessage *answer =
        peer_ask(job->peer, SERVER_MESSAGE(ADD_INSTRUMENT, add_instrument, &instrument));
    tstop_arena_release(&arena);
    return answer;
}

#define ADD(job, KIND, name, text) add((job), TSTOP__INSTRUMENT__KIND__##KIND, (name), (text))

static uint64_t added_id(const Tstop__ProbeMessage *answer) {
    assert_int_equal(answer->body_case, TSTOP__PROBE_MESSAGE__BODY_INSTRUMENTS);
    return answer->instruments->instruments[answer->instruments->n_instruments - 1]->id;
}

static const Tstop__ProbeMessage *resume_with(test_job *job, const Tstop__Stop *stop, const char *filter) {
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.stop_id = stop->id;
    resume.mode = TSTOP__RESUME__MODE__FILTER;
    resume.filter = (char *)filter;
    return peer_ask(job->peer, SERVER_MESSAGE(RESUME, resume, &resume));
}

/* The job tells of its instruments once more as it ends. */
static const Tstop__Instruments *see_off(test_job *job) {
    const Tstop__Instruments *last = peer_expect(job->peer, INSTRUMENTS)->instruments;
    assert_int_equal(peer_see_off(job->peer)->exit_status, 0);
    assert_int_equal(job_finish(job), TSTOP_OK);
    return last;
}

static bool is_late_log(const tstop_datum *datum, const tstop_tensor *tensor, void *first_step) {
    return datum->step >= *(const int64_t *)first_step && strcmp(datum->tensor_name, "Log:0") == 0 &&
           strcmp(datum->node_name, datum->op_type) == 0 && datum->dump_size_bytes == 6 * sizeof(float) &&
           tstop_tensor_get(tensor, 5) > 2;
}

static void a_callback_serves_a_run_and_a_held_stop(void **state) {
    test_job *job = *state;
    int64_t first_step = 3;
    job->options.filters = &(tstop_named_filter){"late_log", is_late_log, &first_step};
    job->options.filter_count = 1;
    job->options.paused = true;
    job_start(job);
    const Tstop__Hello *hello = peer_welcome(job->peer, 0);
    assert_int_equal(hello->n_filters, 2);
    assert_string_equal(hello->filters[1], "late_log");
    const Tstop__Stop *stop = peer_expect(job->peer, STOP)->stop;
    assert_refused(resume_with(job, stop, "late_lo"), TSTOP_NOT_FOUND, "Did you mean \"late_log\"");
    assert_refused(ADD(job, FILTER, "late_log", "True"), TSTOP_INVALID, "Choose another name");

    assert_done(resume_with(job, stop, "late_log"));
    stop = peer_expect(job->peer, STOP)->stop;
    assert_int_equal(stop->run->step, 3);
    assert_string_equal(stop->filter, "late_log");
    uint32_t position;
    assert_true(peer_tensor(job->peer, "Log", &position)->matched);
    assert_false(peer_tensor(job->peer, "Variable", NULL)->matched);

    Tstop__TestFilter test = TSTOP__TEST_FILTER__INIT;
    test.stop_id = stop->id;
    test.filter = stop->filter;
    const Tstop__Matches *matches =
        peer_ask(job->peer, SERVER_MESSAGE(TEST_FILTER, test_filter, &test))->matches;
    assert_int_equal(matches->n_tensors, 1);
    assert_int_equal(matches->tensors[0], position);
    job_let_go(job, stop->id, CONTINUE);
    assert_weights_after(job, 10);
}

static void a_callback_needs_a_function_and_a_name_of_its_own(void **state) {
    test_job *job = *state;
    const tstop_named_filter bad[] = {{"has_inf_or_nan", is_late_log, NULL},
                                      {"two words", is_late_log, NULL},
                                      {NULL, is_late_log, NULL},
                                      {"idle", NULL, NULL}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        tstop_error err;
        tstop_debug_options options = {.url = "", .filters = &bad[i], .filter_count = 1};
        assert_int_equal(tstop_debug_wrap(job->runner, &options, &err), TSTOP_INVALID);
    }
}

static void they_can_be_changed_while_the_job_trains(void **state) {
    test_job *job = *state;
    job->steps = INT64_MAX;
    const Tstop__Stop *stop = job_start_paused(job);
    added_id(ADD(job, FILTER, "never", "False"));
    assert_done(resume_with(job, stop, "never"));
    for (int round = 0; round < 20; round++) {
        added_id(ADD(job, FILTER, "never", round % 2 ? "tensor.max() > 1e30" : "False"));
        uint64_t ids[] = {added_id(ADD(job, WATCH, "Log", NULL)),
                          added_id(ADD(job, BREAK_CONDITION, "", "`Log`.max() + loss < 0"))};
        Tstop__RemoveInstruments removal = TSTOP__REMOVE_INSTRUMENTS__INIT;
        removal.ids = ids;
        removal.n_ids = 2;
        const Tstop__ProbeMessage *left =
            peer_ask(job->peer, SERVER_MESSAGE(REMOVE_INSTRUMENTS, remove_instruments, &removal));
        assert_int_equal(left->instruments->n_instruments, 2);
    }
    uint64_t id = added_id(ADD(job, BREAK_NODE, "Log", NULL));
    stop = peer_expect(job->peer, STOP)->stop;
    assert_int_equal(stop->reason, TSTOP__STOP__REASON__BREAKPOINT);
    assert_int_equal(stop->breakpoints[0]->id, id);
    job->steps = 0;
    assert_done(peer_resume(job->peer, stop->id, TSTOP__RESUME__MODE__CONTINUE, 0));
    see_off(job);
    assert_weights_after(job, stop->run->step + 1);
}

static void a_breakpoint_that_nobody_comes_to_is_removed(void **state) {
    test_job *job = *state;
    job->steps = INT64_MAX;
    job->options.pause_timeout = 0.05;
    job_start(job);
    peer_welcome(job->peer, 0);
    added_id(ADD(job, BREAK_NODE, "Log", NULL));
    peer_expect(job->peer, STOP);
    assert_int_equal(peer_expect(job->peer, INSTRUMENTS)->instruments->n_instruments, 1);
    job->steps = 0;
    assert_int_equal(see_off(job)->n_instruments, 1);
    assert_int_equal(job_count_in_log(job, "Removed breakpoint 1"), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(a_callback_serves_a_run_and_a_held_stop),
        TEST(a_callback_needs_a_function_and_a_name_of_its_own),
        TEST(they_can_be_changed_while_the_job_trains),
        TEST(a_breakpoint_that_nobody_comes_to_is_removed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
