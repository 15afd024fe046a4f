#include "debug/trace/trend.h"

#include <math.h>

#include "support/test.h"

enum { STEPS = 100, BAD_STEP = STEPS - 1 };

typedef struct {
    tstop_pulse pulses[STEPS];
    tstop_variable_sample samples[STEPS][2];
    tstop_checkup checkups[STEPS];
    tstop_arena arena;
    Tstop__Explanation told;
} history;

/* A healthy job: its loss is noisy, and its biases grow from 0. */
static int set_up(void **state) {
    history *h = *state = calloc(1, sizeof *h);
    assert_non_null(h);
    for (int i = 0; i < STEPS; i++) {
        h->pulses[i] = (tstop_pulse){i, i % 10 == 5 ? 1e-6 : 2, 1, 0.01, 0};
        h->samples[i][0] = (tstop_variable_sample){.weight_rms = 0.5, .gradient_rms = 0.1};
        h->samples[i][1] = (tstop_variable_sample){.weight_rms = 1e-5 * i * i, .gradient_rms = 0.1};
        h->checkups[i] = (tstop_checkup){i, h->samples[i]};
    }
    return 0;
}

static int tear_down(void **state) {
    history *h = *state;
    tstop_arena_release(&h->arena);
    free(h);
    return 0;
}

static bool diverges(history *h, size_t steps) {
    tstop_vitals vitals = {.pulses = h->pulses,
                           .pulse_count = steps,
                           .checkups = h->checkups,
                           .checkup_count = steps,
                           .variable_names = (const char *[]){"weights", "biases"},
                           .variable_count = 2};
    tstop_error err;
    bool has_diverged;
    tstop__explanation__init(&h->told);
    assert_ok(tstop_find_trends(&vitals, (int64_t)steps - 1, &h->arena, &h->told, &has_diverged, &err));
    return has_diverged;
}

static void noise_and_growing_biases_are_no_trend(void **state) {
    history *h = *state;
    for (size_t steps = 0; steps <= STEPS; steps++) {
        assert_false(diverges(h, steps));
        assert_int_equal(h->told.n_trends, 0);
    }
}

static void one_bad_batch_is_not_divergence(void **state) {
    history *h = *state;
    h->pulses[BAD_STEP].loss = h->pulses[BAD_STEP].gradient_norm = h->samples[BAD_STEP][0].gradient_rms =
        1e30;
    assert_false(diverges(h, STEPS));
    assert_int_equal(h->told.n_trends, 0);
}

static void divergence_begins_at_the_last_usual_step(void **state) {
    history *h = *state;
    for (int i = 91; i < STEPS; i++) h->pulses[i].loss = -pow(10, i - 90);
    h->pulses[93].loss = NAN;
    assert_true(diverges(h, STEPS));
    const Tstop__Trend *trend = h->told.trends[0];
    assert_string_equal(trend->name, "the loss");
    assert_int_equal(trend->first_step, 90);
    assert_int_equal(trend->last_step, BAD_STEP - 1);
    assert_true(trend->first == 2 && trend->last == -1e8);
}

static void growth_from_the_start_begins_at_step_0(void **state) {
    history *h = *state;
    for (int i = 0; i < STEPS; i++) h->pulses[i].loss = pow(2, i);
    assert_true(diverges(h, STEPS));
    assert_int_equal(h->told.trends[0]->first_step, 0);
}

static void weights_ruined_by_the_first_step_are_divergence(void **state) {
    history *h = *state;
    h->samples[1][1].weight_rms = 1e20;
    assert_true(diverges(h, 2));
    assert_string_equal(h->told.trends[0]->name, "the RMS of biases");
}

static void mild_growth_is_told_but_not_blamed(void **state) {
    history *h = *state;
    for (int i = 80; i < STEPS; i++) h->pulses[i].gradient_norm = i - 70;
    assert_false(diverges(h, STEPS));
    assert_int_equal(h->told.n_trends, 1);
    assert_string_equal(h->told.trends[0]->name, "the gradient norm");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(noise_and_growing_biases_are_no_trend),           CASE(one_bad_batch_is_not_divergence),
        CASE(divergence_begins_at_the_last_usual_step),        CASE(growth_from_the_start_begins_at_step_0),
        CASE(weights_ruined_by_the_first_step_are_divergence), CASE(mild_growth_is_told_but_not_blamed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
