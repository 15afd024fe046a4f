#include <math.h>
#include <string.h>

#include <trainstop/hooks.h>
#include <trainstop/ops.h>
#include <trainstop/optimizer.h>
#include <trainstop/runner.h>

#include "base/log.h"
#include "support/test.h"

static tstop_error err;

/* The loss is w + offset, and each step takes 1 from w, which starts at 0. */
static struct {
    tstop_graph *g;
    tstop_value w, offset, loss, train_op;
    tstop_runner *runner;
} m;

static int make_model(void **state) {
    (void)state;
    assert_ok(tstop_graph_new(NULL, &m.g, &err));
    m.w = tstop_variable(m.g, tstop_number(m.g, 0));
    m.offset = tstop_placeholder(m.g, "offset", TSTOP_F32, TSTOP_SCALAR);
    m.loss = tstop_add(m.g, m.w, m.offset);
    m.train_op = tstop_sgd(m.g, m.loss, .learning_rate = tstop_number(m.g, 1));
    m.runner = NULL;
    tstop_inform("a new test");
    return 0;
}

static int free_model(void **state) {
    (void)state;
    tstop_runner_free(m.runner);
    tstop_graph_free(m.g);
    return 0;
}

static const char *logged(void) {
    static char tail[TSTOP_LOG_TAIL_BYTES + 1];
    assert_true(tstop_log_tail(&(uint64_t){0}, tail));
    const char *mark = "a new test\n", *text = tail;
    for (const char *found; (found = strstr(text, mark));) text = found + strlen(mark);
    return text;
}

static void run(tstop_value fetch, float offset) {
    const tstop_feed feed = {m.offset, {{.dtype = TSTOP_F32}, &offset}};
    assert_ok(tstop_runner_run(m.runner, &(tstop_run_args){&fetch, 1, &feed, 1}, NULL, &err));
}

/* On a new runner that has taken so many steps. */
static tstop_status start(tstop_hook hook, int64_t step) {
    tstop_runner_free(m.runner);
    assert_ok(tstop_runner_new(m.g, &(tstop_runner_options){1}, &m.runner, &err));
    while (tstop_runner_step(m.runner) < step) run(m.train_op, 0);
    return tstop_runner_add_hook(m.runner, hook, &err);
}

static int64_t train_until(int64_t last_step) {
    while (tstop_runner_step(m.runner) < last_step && !tstop_runner_should_stop(m.runner)) run(m.train_op, 0);
    return tstop_runner_step(m.runner);
}

static tstop_evaluation accuracy_at(int64_t step, double value) {
    return (tstop_evaluation){.step = step, .count = 2, .metrics = {{"loss", 0}, {"accuracy", value}}};
}

/* Reports the accuracies at steps 0, 10, 20, ..., from the runner's step on. Returns where training ended. */
static int64_t train_with(const double *accuracies, int64_t count) {
    for (int64_t i = tstop_runner_step(m.runner) / 10; i < count && train_until(10 * i) == 10 * i; i++) {
        const tstop_evaluation evaluation = accuracy_at(10 * i, accuracies[i]);
        assert_ok(tstop_runner_report_evaluation(m.runner, &evaluation, &err));
    }
    return tstop_runner_step(m.runner);
}

static void logging_shows_the_values_that_a_step_began_with(void **state) {
    (void)state;
    tstop_logging logging = {.names = (const char *[]){"Variable", "Add:0"}, .count = 2, .every_steps = 2};
    assert_ok(start(tstop_logging_hook(&logging), 1));
    train_until(3);
    run(m.loss, 0); /* as evaluate_every does */
    train_until(5);
    assert_string_equal(logged(), "trainstop: step 2: Variable = -2, Add:0 = -2\n"
                                  "trainstop: step 4: Variable = -4, Add:0 = -4\n");
    tstop_runner_end(m.runner, NULL);
}

static void logging_counts_batches_where_nothing_trains(void **state) {
    (void)state;
    const tstop_value values[] = {tstop_fill(m.g, TSTOP_I32, TSTOP_SHAPE(2, 2), 7),
                                  tstop_add(m.g, tstop_fill(m.g, TSTOP_F32, TSTOP_SHAPE(11), 1), m.offset)};
    tstop_logging logging = {
        .names = (const char *[]){"few", "many"}, .values = values, .count = 2, .every_seconds = 1e6};
    for (int call = 0; call < 2; call++) {
        tstop_inform("a new test");
        assert_ok(start(tstop_logging_hook(&logging), 0));
        run(m.loss, 0.5F);
        run(m.loss, 0);
        assert_string_equal(
            logged(), "trainstop: batch 0: few = (2, 2) [7 7 7 7], many = (11,) min 1.5 mean 1.5 max 1.5\n");
    }
    tstop_runner_end(m.runner, NULL);
}

static void stop_at_step_counts_from_here_or_from_the_start(void **state) {
    (void)state;
    tstop_stop_at_step stop = {.steps = 3};
    assert_ok(start(tstop_stop_at_step_hook(&stop), 2));
    assert_int_equal(tstop_runner_last_step(m.runner), 5);
    assert_int_equal(train_until(99), 5);
    stop = (tstop_stop_at_step){.last_step = 3};
    assert_ok(start(tstop_stop_at_step_hook(&stop), 2));
    assert_int_equal(train_until(99), 3);
    stop = (tstop_stop_at_step){.last_step = 1};
    assert_ok(start(tstop_stop_at_step_hook(&stop), 2));
    assert_int_equal(train_until(99), 2);
}

static void early_stopping_waits_out_its_patience(void **state) {
    (void)state;
    const double accuracies[] = {NAN, 0.5, 0.4, 0.6, 0.61, 0.6, NAN, 0.1, 0.1, 0.1};
    const tstop_early_stopping usual = {"accuracy", .maximize = true, .patience = 20};
    tstop_early_stopping stopping = usual;
    assert_ok(start(tstop_early_stopping_hook(&stopping), 0));
    assert_int_equal(train_with(accuracies, 10), 60);
    assert_contains(logged(), "early stopping at step 60: accuracy was best at step 40, at 0.61");

    stopping.min_delta = 0.05;
    assert_ok(start(tstop_early_stopping_hook(&stopping), 0));
    assert_int_equal(train_with(accuracies, 10), 50);
    stopping.min_steps = 75;
    assert_ok(start(tstop_early_stopping_hook(&stopping), 0));
    assert_int_equal(train_with(accuracies, 10), 80);
    stopping.min_steps = 0;
    stopping.maximize = false;
    assert_ok(start(tstop_early_stopping_hook(&stopping), 0));
    assert_int_equal(train_with(accuracies, 10), 40);
    tstop_runner_end(m.runner, NULL);
}

static void early_stopping_watches_the_mean_training_loss(void **state) {
    (void)state;
    tstop_early_stopping stopping = {.patience = 4, .window = 2};
    assert_ok(start(tstop_early_stopping_hook(&stopping), 0));
    /* The means are 8, 6, 7 and 6, though the last has the lowest single loss. */
    const float losses[] = {9, 7, 6, 6, 7, 7, 12, 0};
    for (int step = 0; step < 8; step++) {
        assert_false(tstop_runner_should_stop(m.runner));
        run(m.train_op, losses[step] + (float)step);
    }
    assert_true(tstop_runner_should_stop(m.runner));
    assert_contains(logged(), "the training loss was best at step 4, at 6");
    tstop_runner_end(m.runner, NULL);
}

static void a_resumed_run_stops_early_where_an_unbroken_one_does(void **state) {
    (void)state;
    const double accuracies[] = {0.1, 0.7, 0.6, 0.7, 0.5, 0.9, 0.9, 0.9, 0.9};
    tstop_early_stopping stopping = {"accuracy", .maximize = true, .patience = 30,
                                     .history = test_path("eval")};
    for (int64_t i = 0; i < 6; i++) { /* also past the checkpoints below */
        tstop_events *events;
        const tstop_evaluation evaluation = accuracy_at(10 * i, accuracies[i]);
        assert_ok(tstop_events_open(stopping.history, &events, &err));
        tstop_events_evaluation(events, &evaluation);
        tstop_events_close(events);
    }
    test_write("eval/events.out.tfevents.0", "cut short");
    for (int64_t resumed = 0; resumed <= 40; resumed += 10) {
        assert_ok(start(tstop_early_stopping_hook(&stopping), resumed));
        assert_int_equal(tstop_runner_should_stop(m.runner), resumed == 40);
        assert_int_equal(train_with(accuracies, 9), 40);
    }
    tstop_runner_end(m.runner, NULL);
}

static void early_stopping_says_when_it_cannot_work(void **state) {
    (void)state;
    tstop_early_stopping stopping = {"acuracy", .patience = 5};
    assert_ok(start(tstop_early_stopping_hook(&stopping), 0));
    const tstop_evaluation evaluation = accuracy_at(0, 1);
    assert_fails(tstop_runner_report_evaluation(m.runner, &evaluation, &err), TSTOP_NOT_FOUND,
                 "Did you mean \"accuracy\"?");
    tstop_runner_end(m.runner, NULL);
    assert_contains(logged(), "nothing was evaluated during training");
}

static void the_step_counter_logs_unless_it_is_quiet(void **state) {
    (void)state;
    tstop_step_counter counter = {.every_steps = 2, .quiet = true};
    assert_ok(start(tstop_step_counter_hook(&counter), 0));
    train_until(4);
    assert_string_equal(logged(), "");
    counter.quiet = false;
    assert_ok(start(tstop_step_counter_hook(&counter), 0));
    train_until(4);
    assert_contains(logged(), "step 0: loss 0\ntrainstop: step 2: loss -2, ");
    assert_contains(logged(), " steps/s\n");
    assert_null(strstr(logged(), "step 3"));
}

static void bad_settings_fail_before_the_first_step(void **state) {
    (void)state;
    const char *names[] = {"Variabel"};
    assert_fails(start(tstop_logging_hook(&(tstop_logging){names, .count = 1}), 0), TSTOP_NOT_FOUND,
                 "Did you mean \"Variable\"?");
    assert_fails(start(tstop_logging_hook(&(tstop_logging){.values = &m.train_op, .count = 1}), 0),
                 TSTOP_INVALID, "not a tensor");
    assert_fails(
        start(tstop_logging_hook(&(tstop_logging){names, .count = 1, .every_steps = 1, .every_seconds = 1}),
              0),
        TSTOP_INVALID, "either every_steps or every_seconds");
    assert_fails(start(tstop_stop_at_step_hook(&(tstop_stop_at_step){.steps = 1, .last_step = 1}), 0),
                 TSTOP_INVALID, "either steps or last_step");
    assert_fails(start(tstop_early_stopping_hook(&(tstop_early_stopping){0}), 0), TSTOP_INVALID,
                 "needs a patience");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_model, free_model)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(logging_shows_the_values_that_a_step_began_with),
        TEST(logging_counts_batches_where_nothing_trains),
        TEST(stop_at_step_counts_from_here_or_from_the_start),
        TEST(early_stopping_waits_out_its_patience),
        TEST(early_stopping_watches_the_mean_training_loss),
        TEST(a_resumed_run_stops_early_where_an_unbroken_one_does),
        TEST(early_stopping_says_when_it_cannot_work),
        TEST(the_step_counter_logs_unless_it_is_quiet),
        TEST(bad_settings_fail_before_the_first_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
