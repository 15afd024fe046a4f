/* Each test builds a model with one fault, runs a step on the real engine, and checks what the trace blames.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <trainstop/conv.h>
#include <trainstop/norm.h>
#include <trainstop/ops.h>
#include <trainstop/optimizer.h>

#include "debug/probe/lean_trace.h"
#include "debug/probe/probe.h"
#include "debug/trace/convert.h"
#include "debug/trace/explanation.h"
#include "debug/trace/incident.h"
#include "engine/observe.h"
#include "support/test.h"

enum { ROWS = 3, COLUMNS = 2 };
#define BATCH(...) ((float[ROWS *COLUMNS]){__VA_ARGS__})
#define HEALTHY BATCH(1, 2, 3, 4, 5, 6)

typedef struct {
    tstop_graph *g;
    tstop_value x, w, product; /* product = x * w, and w starts as ones */
    int product_line;
    tstop_value blamed; /* stands in for what the guard finds */
    tstop_probe probe;
} model;

static tstop_value constant(tstop_graph *g, tstop_shape shape, float *values) {
    return tstop_constant(g, (&(tstop_tensor){{TSTOP_F32, shape}, values}));
}

static int set_up(void **state) {
    model *m = *state = calloc(1, sizeof *m);
    assert_non_null(m);
    tstop_error err;
    assert_ok(tstop_graph_new(NULL, &m->g, &err));
    m->x = tstop_placeholder(m->g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY, COLUMNS));
    m->w = tstop_variable(m->g, constant(m->g, TSTOP_SHAPE(COLUMNS), (float[]){1, 1}));
    m->product = tstop_mul(m->g, m->x, m->w), m->product_line = __LINE__;
    return 0;
}

static int tear_down(void **state) {
    model *m = *state;
    tstop_graph_index_release(&m->probe.graph_index);
    tstop_arena_release(&m->probe.graph_arena);
    tstop_arena_release(&m->probe.arena);
    tstop_arena_release(&m->probe.incident_arena);
    tstop_graph_free(m->g);
    free(m);
    return 0;
}

static void assert_lean_trace_agrees(model *m, tstop_run *run, const tstop_view *view, tstop_value damage) {
    tstop_error err;
    Tstop__Incident *lean;
    assert_ok(tstop_trace_lean(run, view, damage, &(tstop_vitals){0}, &m->probe.incident_arena, &lean, &err));
    tstop_text expected = {0}, found = {0};
    tstop_explanation_write(m->probe.incident, &expected);
    tstop_explanation_write(lean, &found);
    assert_string_equal(tstop_text_string(&found), tstop_text_string(&expected));
    tstop_text_release(&expected);
    tstop_text_release(&found);
}

static tstop_status trace_damage(void *state, tstop_run *run, tstop_error *err) {
    model *m = state;
    tstop_occasion occasion = {.is_computed = true, .damage = m->blamed};
    if (!m->blamed.node) TSTOP_TRY(tstop_run_find_damage(run, &occasion.damage, err));
    if (!occasion.damage.node) return TSTOP_OK;
    tstop_run_capture capture;
    tstop_status status = tstop_probe_look(&m->probe, run, occasion, &capture, err);
    if (status == TSTOP_OK) assert_lean_trace_agrees(m, run, &capture.view, occasion.damage);
    tstop_run_capture_release(&capture);
    return status;
}

/* NULL if the step is healthy. */
static const Tstop__Incident *run_step(model *m, tstop_value train, float *batch) {
    tstop_error err;
    tstop_runner *runner;
    assert_ok(tstop_runner_new(m->g, &(tstop_runner_options){.threads = 1}, &runner, &err));
    assert_ok(tstop_runner_add_hook(runner, (tstop_hook){.state = m, .before_commit = trace_damage}, &err));
    tstop_feed feed = {m->x, {{TSTOP_F32, TSTOP_SHAPE(ROWS, COLUMNS)}, batch}};
    assert_ok(tstop_runner_run(runner, &(tstop_run_args){&train, 1, &feed, 1}, NULL, &err));
    tstop_runner_free(runner);
    return m->probe.incident;
}

static const Tstop__Incident *minimise_mean(model *m, tstop_value value, float *batch) {
    return run_step(m, tstop_sgd(m->g, tstop_mean(m->g, value), .learning_rate = tstop_number(m->g, 0.1)),
                    batch);
}

/* `samples` is a list such as "0 2". */
static void assert_origin(const Tstop__Incident *incident, const char *phase, const char *op,
                          const char *samples) {
    assert_non_null(incident);
    test_require(incident->n_chain > 0, "no chain: %s", incident->summary);
    assert_string_equal(incident->chain[0]->op, op);
    assert_string_equal(tstop_phase_name(incident->phase), phase);
    tstop_text found = {0};
    for (size_t i = 0; i < incident->n_samples; i++)
        tstop_text_format(&found, "%s%d", i ? " " : "", (int)incident->samples[i]);
    assert_string_equal(tstop_text_string(&found), samples);
    tstop_text_release(&found);
}

static void log_of_zero_is_blamed_though_the_nan_comes_an_op_later(void **state) {
    model *m = *state;
    tstop_value logs = tstop_log(m->g, m->product);
    int line = __LINE__ - 1;
    const Tstop__Incident *incident = minimise_mean(m, tstop_mul(m->g, m->x, logs), BATCH(1, 2, 3, 0, 5, 6));
    assert_origin(incident, "forward", "Log", "1");
    char sentence[256];
    (void)snprintf(
        sentence, sizeof sentence,
        "Held at step 0, weights intact. Log (incident_test.c:%d) took the log of 0 at Mul:0[1, 1]. "
        "Mul:0[1, 1] is 0. x:0[1, 1] is 0 in the batch. Add a small epsilon to its input.",
        line);
    assert_string_equal(incident->summary, sentence);
    assert_int_equal(incident->n_chain, 3);
    assert_int_equal(incident->chain[0]->line, line);
    assert_int_equal(incident->chain[0]->summary->negative_inf, 1);
    assert_int_equal(incident->chain[1]->summary->nan, 1);
    assert_string_equal(incident->chain[2]->tensor, "Mean:0");
}

static void a_bad_batch_is_placed_at_its_first_use(void **state) {
    model *m = *state;
    const Tstop__Incident *incident = minimise_mean(m, m->product, BATCH(NAN, 2, 3, 4, 5, INFINITY));
    assert_origin(incident, "input", "Placeholder", "0 2");
    assert_int_equal(incident->chain[0]->line, m->product_line);
    assert_contains(incident->summary, "The batch holds NaN at x:0[0, 0] (first used at incident_test.c:");
}

static void a_stray_minus_inf_in_the_data_is_not_taken_for_a_mask(void **state) {
    model *m = *state;
    assert_origin(minimise_mean(m, m->product, BATCH(1, 2, -INFINITY, 4, 5, 6)), "input", "Placeholder", "1");
}

static void a_variable_that_was_bad_before_the_step_is_a_parameter_fault(void **state) {
    model *m = *state;
    tstop_value bias = tstop_variable(m->g, constant(m->g, TSTOP_SHAPE(ROWS, 1), (float[]){0, NAN, 0}));
    tstop_value sum = tstop_add(m->g, m->product, bias);
    int line = __LINE__ - 1;
    const Tstop__Incident *incident = minimise_mean(m, sum, HEALTHY);
    assert_origin(incident, "parameter", "Variable", "");
    assert_int_equal(incident->chain[0]->line, line);
    assert_false(incident->weights_intact);
}

static void the_root_of_zero_is_a_backward_fault_at_its_forward_line(void **state) {
    model *m = *state;
    tstop_value root = tstop_sqrt(m->g, m->product);
    int line = __LINE__ - 1;
    const Tstop__Incident *incident = minimise_mean(m, root, BATCH(1, 2, 3, 4, 0, 6));
    assert_origin(incident, "backward", "Div", "2");
    assert_int_equal(incident->chain[0]->line, line);
    assert_contains(incident->summary, "In the backward pass, Sqrt (incident_test.c:");
    assert_true(incident->weights_intact);
}

static void a_gradient_that_only_read_a_saved_nan_is_not_blamed(void **state) {
    model *m = *state;
    tstop_value zero = tstop_number(m->g, 0), is_positive = tstop_greater(m->g, m->x, zero);
    tstop_value safe = tstop_where(m->g, is_positive, tstop_sqrt(m->g, m->product), zero);
    assert_origin(minimise_mean(m, safe, BATCH(1, 2, -3, 4, 5, 6)), "forward", "Sqrt", "1");
}

static void an_overflow_in_the_optimiser_is_an_update_fault(void **state) {
    model *m = *state;
    tstop_value loss = tstop_mean(m->g, m->product);
    tstop_value train = tstop_sgd(m->g, loss, .learning_rate = tstop_number(m->g, 1e30));
    int line = __LINE__ - 1;
    const Tstop__Incident *incident = run_step(m, train, BATCH(1e20F, 2, 3, 4, 5, 6));
    assert_origin(incident, "update", "ApplyGradientDescent", "");
    assert_int_equal(incident->chain[0]->line, line);
}

static void an_overflow_in_a_convolution_names_its_sample(void **state) {
    model *m = *state;
    tstop_value x = tstop_unsqueeze(m->g, m->product, TSTOP_AXES(-1));
    tstop_value y =
        tstop_conv(m->g, x, .filters = 1, .kernel = TSTOP_SIZES(2), .weights = {TSTOP_INIT_CONSTANT, 1e30});
    y = tstop_max_pool(m->g, y, .kernel = TSTOP_SIZES(1));
    const Tstop__Incident *incident = minimise_mean(m, y, BATCH(1, 2, 3, 1e20F, 5, 6));
    assert_origin(incident, "forward", "Conv", "1");
    assert_contains(incident->summary, "overflowed");
}

static void a_window_of_padding_alone_is_blamed_on_the_max_pool(void **state) {
    model *m = *state;
    tstop_value y =
        tstop_max_pool(m->g, tstop_unsqueeze(m->g, m->product, TSTOP_AXES(-1)), .kernel = TSTOP_SIZES(2),
                       .dilation = TSTOP_SIZES(3), .pads = TSTOP_SIZES(1));
    const Tstop__Incident *incident = minimise_mean(m, y, HEALTHY);
    assert_origin(incident, "forward", "MaxPool", "");
    assert_contains(incident->summary, "holds only padding");
}

static void an_overflow_in_clipping_is_an_update_fault(void **state) {
    model *m = *state;
    tstop_value wide = tstop_variable(m->g, tstop_scalar(m->g, TSTOP_F64, 1));
    tstop_value loss = tstop_mul(m->g, wide, tstop_scalar(m->g, TSTOP_F64, 1e200));
    tstop_value train = tstop_adam(m->g, loss, .clip_norm = tstop_number(m->g, 1));
    int line = __LINE__ - 1;
    const Tstop__Incident *incident = run_step(m, train, HEALTHY);
    assert_origin(incident, "update", "SumsOfSquares", "");
    assert_int_equal(incident->chain[0]->line, line);
    assert_contains(incident->summary, "global norm");
}

static void clipping_is_not_blamed_for_a_bad_gradient_that_it_spreads(void **state) {
    model *m = *state;
    tstop_value other = tstop_variable(m->g, tstop_number(m->g, 0));
    tstop_value loss = tstop_add(m->g, tstop_mean(m->g, m->product), tstop_sqrt(m->g, other));
    const Tstop__Incident *incident = run_step(m, tstop_bert_adam(m->g, loss, 0), HEALTHY);
    assert_origin(incident, "backward", "Div", "");
    assert_contains(incident->summary, "In the backward pass, Sqrt");
}

static void a_schedule_that_runs_away_is_an_update_fault(void **state) {
    model *m = *state;
    tstop_value rate = tstop_scheduled(m->g, tstop_number(m->g, 1e30), .decay = TSTOP_DECAY_PIECEWISE,
                                       .boundaries = TSTOP_NUMBERS(0), .factors = TSTOP_NUMBERS(1e300));
    tstop_value train = tstop_rmsprop(m->g, tstop_mean(m->g, m->product), .learning_rate = rate);
    assert_origin(run_step(m, train, HEALTHY), "update", "Schedule", "");
}

static tstop_value masked(model *m, float *mask) {
    return tstop_add(m->g, m->product, constant(m->g, TSTOP_SHAPE(ROWS, COLUMNS), mask));
}

static void a_mask_alone_is_healthy(void **state) {
    model *m = *state;
    assert_null(minimise_mean(m, tstop_softmax(m->g, masked(m, BATCH(0, -INFINITY, 0, 0, 0, 0))), HEALTHY));
}

static void a_fully_masked_row_is_blamed_on_the_softmax(void **state) {
    model *m = *state;
    tstop_value scores = masked(m, BATCH(0, -INFINITY, 0, 0, -INFINITY, -INFINITY));
    const Tstop__Incident *incident = minimise_mean(m, tstop_softmax(m->g, scores), HEALTHY);
    assert_origin(incident, "forward", "Softmax", "2");
    assert_contains(incident->summary, "turned the deliberate Inf of Add:0 into NaN");
}

static void a_mask_that_is_fed_is_no_input_fault(void **state) {
    model *m = *state;
    tstop_value weights = tstop_softmax(m->g, tstop_add(m->g, m->x, m->w));
    assert_origin(minimise_mean(m, weights, BATCH(0, -INFINITY, -INFINITY, -INFINITY, 0, 0)), "forward",
                  "Softmax", "1");
}

static void an_overflow_beside_a_mask_is_still_found(void **state) {
    model *m = *state;
    tstop_value powers = tstop_exp(m->g, masked(m, BATCH(-INFINITY, 0, 0, 0, 0, 0)));
    assert_origin(minimise_mean(m, powers, BATCH(1, 2, 3, 4, 500, 6)), "forward", "Exp", "2");
}

static void a_constant_inf_that_reaches_the_loss_is_blamed_on_its_first_reader(void **state) {
    model *m = *state;
    assert_origin(minimise_mean(m, masked(m, BATCH(0, 0, -INFINITY, 0, 0, 0)), HEALTHY), "forward", "Add",
                  "1");
}

static void missing_values_that_are_masked_out_are_passed_by(void **state) {
    model *m = *state;
    tstop_value is_known = tstop_equal(m->g, m->x, m->x), one = tstop_number(m->g, 1);
    tstop_value logs = tstop_log(m->g, tstop_mul(m->g, tstop_where(m->g, is_known, m->x, one), m->w));
    tstop_value errors = tstop_where(m->g, is_known, tstop_sub(m->g, logs, m->x), one);
    const Tstop__Incident *incident = minimise_mean(m, errors, BATCH(NAN, 2, 3, 4, 0, 6));
    assert_origin(incident, "forward", "Log", "2");
}

static void a_fault_in_every_row_names_no_samples(void **state) {
    model *m = *state;
    assert_origin(minimise_mean(m, tstop_log(m->g, m->product), BATCH(0, 2, 0, 4, 0, 6)), "forward", "Log",
                  "");
}

static void an_axis_that_only_has_the_length_of_the_batch_names_no_samples(void **state) {
    model *m = *state;
    tstop_value scales = tstop_variable(m->g, constant(m->g, TSTOP_SHAPE(ROWS, 1), (float[]){1, 0, 1}));
    assert_origin(minimise_mean(m, tstop_add(m->g, m->product, tstop_log(m->g, scales)), HEALTHY), "forward",
                  "Log", "");
}

static void a_clean_replay_is_a_finding(void **state) {
    model *m = *state;
    m->blamed = m->product;
    const Tstop__Incident *incident = minimise_mean(m, m->product, HEALTHY);
    assert_non_null(incident);
    assert_int_equal(incident->n_chain, 0);
    assert_contains(incident->summary, "a replay of the step came out clean");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static void a_moving_variance_that_would_overflow_is_a_fault_of_the_forward_pass(void **state) {
    model *m = *state;
    tstop_value normal = tstop_batch_norm(m->g, m->product, .name = "norm");
    int line = __LINE__ - 1;
    const Tstop__Incident *incident = minimise_mean(m, normal, BATCH(1, 2, 3e25F, 4, 5, 6));
    assert_origin(incident, "forward", "BatchMoments", "");
    assert_int_equal(incident->chain[0]->line, line);
    assert_non_null(strstr(incident->summary, "variance is more than its dtype holds"));
}

static void a_norm_is_blamed_for_a_gamma_that_overflows(void **state) {
    model *m = *state;
    tstop_value normal = tstop_layer_norm(m->g, m->product, .gamma = {TSTOP_INIT_CONSTANT, 3e38},
                                          .beta = {TSTOP_INIT_CONSTANT, 3e38});
    const Tstop__Incident *incident = minimise_mean(m, normal, BATCH(0, 0, 3, 4, 0, 0));
    assert_origin(incident, "forward", "LayerNormalization", "1");
    assert_non_null(strstr(incident->summary, "a gamma too large"));
}

static void dropout_does_not_hide_a_bad_value(void **state) {
    model *m = *state;
    tstop_value dropped = tstop_dropout(m->g, tstop_log(m->g, m->product), .rate = 1);
    assert_origin(minimise_mean(m, dropped, BATCH(1, 2, 3, 4, 0, 6)), "forward", "Log", "2");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(log_of_zero_is_blamed_though_the_nan_comes_an_op_later),
        TEST(a_moving_variance_that_would_overflow_is_a_fault_of_the_forward_pass),
        TEST(a_norm_is_blamed_for_a_gamma_that_overflows),
        TEST(dropout_does_not_hide_a_bad_value),
        TEST(a_bad_batch_is_placed_at_its_first_use),
        TEST(a_stray_minus_inf_in_the_data_is_not_taken_for_a_mask),
        TEST(a_variable_that_was_bad_before_the_step_is_a_parameter_fault),
        TEST(the_root_of_zero_is_a_backward_fault_at_its_forward_line),
        TEST(a_gradient_that_only_read_a_saved_nan_is_not_blamed),
        TEST(an_overflow_in_the_optimiser_is_an_update_fault),
        TEST(an_overflow_in_a_convolution_names_its_sample),
        TEST(a_window_of_padding_alone_is_blamed_on_the_max_pool),
        TEST(an_overflow_in_clipping_is_an_update_fault),
        TEST(clipping_is_not_blamed_for_a_bad_gradient_that_it_spreads),
        TEST(a_schedule_that_runs_away_is_an_update_fault),
        TEST(a_mask_alone_is_healthy),
        TEST(a_fully_masked_row_is_blamed_on_the_softmax),
        TEST(a_mask_that_is_fed_is_no_input_fault),
        TEST(an_overflow_beside_a_mask_is_still_found),
        TEST(a_constant_inf_that_reaches_the_loss_is_blamed_on_its_first_reader),
        TEST(missing_values_that_are_masked_out_are_passed_by),
        TEST(a_fault_in_every_row_names_no_samples),
        TEST(an_axis_that_only_has_the_length_of_the_batch_names_no_samples),
        TEST(a_clean_replay_is_a_finding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
