/* The loss is sum(w * w) unless a test says otherwise, so the gradient is 2 w. */
#include "engine/op.h"
#include "rig.h"

static tstop_value sum_of_squares(tstop_graph *g, tstop_value w) {
    return tstop_sum(g, tstop_mul(g, w, w));
}

static void sgd_steps_against_the_gradient_and_leaves_frozen_variables(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value w = rig_variable(g, "w", DOUBLES(1, -2));
    tstop_value one =
        tstop_variable_at(g, TSTOP_HERE, tstop_number(g, 1), &(tstop_variable_options){.frozen = true});
    tstop_value loss = tstop_mul(g, sum_of_squares(g, w), one);
    tstop_value train_op =
        tstop_sgd(g, loss, .learning_rate = tstop_hyperparameter(g, "learning_rate", 0.125));
    tstop_runner *runner = rig_runner(g, 1);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(loss, train_op)}), 5, 0);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(loss, train_op)}), 2.8125, 0);
    assert_close(rig_read(runner, w, 0), 0.5625, 0);
    assert_close(rig_read(runner, w, 1), -1.125, 0);
    assert_close(rig_read(runner, one, 0), 1, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

/* From torch.optim.Adam(lr=0.1) in float64. The second weight is so small that epsilon matters. */
static const double adam_steps[][2] = {
    {0.9000000005, 0.06666665666666667},
    {0.8004122286917927, -0.00774700775339332},
    {0.7015862729460302, -0.05750675310516417},
};

static tstop_status skip_step_one(void *state, tstop_run *run, tstop_error *err) {
    (void)state, (void)err;
    if (tstop_run_step(run) == 1) tstop_run_skip(run);
    return TSTOP_OK;
}

static void adam_matches_pytorch_and_a_skipped_step_leaves_no_trace(void **state) {
    (void)state;
    tstop_error err;
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value w = rig_variable(g, "w", DOUBLES(1, -1e-8));
    tstop_value train_op = tstop_adam(g, sum_of_squares(g, w), .learning_rate = tstop_number(g, 0.1));
    tstop_runner *runner = rig_runner(g, 1);
    assert_ok(tstop_runner_add_hook(runner, (tstop_hook){.before_commit = skip_step_one}, &err));
    for (size_t step = 0; step <= TSTOP_COUNT(adam_steps); step++) {
        rig_run(runner, &(tstop_run_args){FETCH(train_op)});
        for (size_t i = 0; i < 2; i++)
            assert_close(rig_read(runner, w, i), adam_steps[step ? step - 1 : 0][i], 1e-14);
    }
    assert_close(rig_read(runner, rig_find(g, "train/Adam/steps"), 0), 3, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

/* Two steps from w = 1 at a rate of 1/8, worked out from each method's definition. */
static double after_two_steps(tstop_optimizer kind, double momentum, bool nesterov, double decay) {
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value w = rig_variable(g, "w", DOUBLES(1));
    tstop_optimizer_options options = {tstop_number(g, 0.125), .nesterov = nesterov,
                                       .weight_decay = tstop_number(g, decay)};
    if (momentum > 0) options.momentum = tstop_number(g, momentum);
    if (kind == TSTOP_RMSPROP) options.alpha = tstop_number(g, 0);
    if (kind != TSTOP_SGD) options.epsilon = tstop_number(g, 0);
    if (kind != TSTOP_SGD && kind != TSTOP_RMSPROP) options.beta1 = options.beta2 = tstop_number(g, 0);
    tstop_value train_op = tstop_minimize_at(g, TSTOP_HERE, sum_of_squares(g, w), kind, &options);
    tstop_runner *runner = rig_runner(g, 1);
    for (int i = 0; i < 2; i++) rig_run(runner, &(tstop_run_args){FETCH(train_op)});
    double result = rig_read(runner, w, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
    return result;
}

/* Without memory, the adaptive ones step by the rate times the gradient's sign. */
static void momentum_and_weight_decay_enter_where_each_method_has_them(void **state) {
    (void)state;
    assert_close(after_two_steps(TSTOP_SGD, 0, false, 2), 0.25, 0);
    assert_close(after_two_steps(TSTOP_SGD, 0.5, false, 0), 0.75 - 2.5 / 8, 0);
    assert_close(after_two_steps(TSTOP_SGD, 0.5, true, 0), 0.625 - (1.25 + 1.125) / 8, 0);
    assert_close(after_two_steps(TSTOP_RMSPROP, 0, false, 2), 0.75, 0);
    assert_close(after_two_steps(TSTOP_RMSPROP, 0.5, false, 0), 1 - 2.5 / 8, 0);
    assert_close(after_two_steps(TSTOP_ADAM, 0, false, 2), 0.75, 0);
    assert_close(after_two_steps(TSTOP_ADAMW, 0, false, 2), 0.625 * 0.75 - 0.125, 0);
}

static void clipping_scales_all_gradients_by_their_joint_length(void **state) {
    (void)state;
    enum { MANY = 40001 }; /* several parts, the last of them ragged */
    const struct {
        double limit, scale;
    } cases[] = {{1e25, 1 / 201.0}, {1e30, 1}, {0, 1}};
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_graph *g = rig_graph(TSTOP_F32);
        tstop_value many = tstop_variable(g, tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(MANY), 0));
        tstop_value one = rig_variable(g, "one", FLOATS(0));
        tstop_value total =
            tstop_add(g, tstop_sum(g, many), tstop_sum(g, tstop_mul(g, one, tstop_number(g, 20))));
        tstop_value train_op =
            tstop_sgd(g, tstop_mul(g, total, tstop_number(g, 1e25)), .learning_rate = tstop_number(g, 1e-25),
                      .clip_norm = tstop_number(g, cases[i].limit));
        tstop_value norm = rig_find(g, "train/global_norm");
        tstop_runner *runner = rig_runner(g, 2);
        assert_close(rig_run(runner, &(tstop_run_args){FETCH(norm, train_op)}) / 1e25, 201, 1e-4);
        assert_close(rig_read(runner, many, MANY - 1), -cases[i].scale, 1e-6);
        assert_close(rig_read(runner, one, 0), -20 * cases[i].scale, 1e-5);
        tstop_runner_free(runner);
        tstop_graph_free(g);
    }
}

static void patterns_spare_variables_the_decay_or_all_work(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value frozen = rig_variable(g, "base", DOUBLES(1)), bias = rig_variable(g, "top_bias", DOUBLES(1));
    tstop_value weight = rig_variable(g, "top_of_base", DOUBLES(1));
    tstop_value loss = tstop_sum(g, tstop_add(g, tstop_exp(g, frozen), tstop_add(g, bias, weight)));
    tstop_value train_op = tstop_sgd(g, loss, .learning_rate = tstop_number(g, 0.25),
                                     .momentum = tstop_number(g, 0.5), .weight_decay = tstop_number(g, 1),
                                     .no_decay = TSTOP_STRINGS(".*_bias"), .frozen = TSTOP_STRINGS("base"));
    for (size_t id = 0; id < tstop_graph_node_count(g); id++) {
        const tstop_node *node = tstop_graph_node(g, id);
        assert_false(node->forward && node->forward->op == &tstop_op_exp);
    }
    assert_null(tstop_graph_node_named(g, "base/GradientDescent"));
    assert_non_null(tstop_graph_node_named(g, "top_bias/GradientDescent"));
    tstop_runner *runner = rig_runner(g, 1);
    rig_run(runner, &(tstop_run_args){FETCH(train_op)});
    assert_close(rig_read(runner, frozen, 0), 1, 0);
    assert_close(rig_read(runner, bias, 0), 0.75, 0);
    assert_close(rig_read(runner, weight, 0), 0.5, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void a_setting_of_another_optimiser_is_refused(void **state) {
    (void)state;
    tstop_error err;
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_adam(g, sum_of_squares(g, rig_variable(g, "w", DOUBLES(1))), .momentum = tstop_number(g, 0.9));
    assert_fails(tstop_graph_status(g, &err), TSTOP_INVALID, "Adam has no momentum");
    tstop_graph_free(g);
}

static void assert_rates(tstop_schedule schedule, tstop_numbers expected) {
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value w = rig_variable(g, "w", DOUBLES(0));
    tstop_value rate =
        tstop_scheduled_at(g, TSTOP_HERE, tstop_hyperparameter(g, "learning_rate", 8), &schedule);
    tstop_value train_op = tstop_sgd(g, tstop_sum(g, w), .learning_rate = rate);
    tstop_runner *runner = rig_runner(g, 1);
    double total = 0;
    for (size_t step = 0; step < expected.count; step++) {
        assert_close(rig_run(runner, &(tstop_run_args){FETCH(rate, train_op)}), expected.items[step], 1e-14);
        total += expected.items[step];
    }
    assert_close(rig_read(runner, w, 0), -total, 1e-13);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void schedules_scale_the_rate_by_the_step(void **state) {
    (void)state;
    assert_rates((tstop_schedule){.warmup_steps = 2}, TSTOP_NUMBERS(0, 4, 8, 8));
    assert_rates((tstop_schedule){TSTOP_DECAY_LINEAR, 2, .steps = 6}, TSTOP_NUMBERS(0, 4, 8, 6, 4, 2, 0, 0));
    assert_rates((tstop_schedule){TSTOP_DECAY_LINEAR, 2, .steps = 2}, TSTOP_NUMBERS(0, 4, 0, 0));
    assert_rates((tstop_schedule){TSTOP_DECAY_COSINE, .steps = 3, .factor = 0.5},
                 TSTOP_NUMBERS(8, 7, 5, 4, 4));
    assert_rates((tstop_schedule){TSTOP_DECAY_EXPONENTIAL, 1, .steps = 2, .factor = 0.25},
                 TSTOP_NUMBERS(0, 8, 4, 2, 1));
    assert_rates((tstop_schedule){TSTOP_DECAY_EXPONENTIAL, .steps = 2, .factor = 0.25, .staircase = true},
                 TSTOP_NUMBERS(8, 8, 2, 2, 0.5));
    assert_rates((tstop_schedule){TSTOP_DECAY_PIECEWISE, .boundaries = TSTOP_NUMBERS(1, 3),
                                  .factors = TSTOP_NUMBERS(0.5, 2)},
                 TSTOP_NUMBERS(8, 4, 4, 16, 16));
}

static void every_update_reads_the_values_from_before_the_commit(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value rate = tstop_variable(g, tstop_number(g, 0.25)), w = tstop_variable(g, tstop_number(g, 1));
    tstop_value view = tstop_identity(g, rate);
    tstop_value train_op = tstop_sgd(g, tstop_add(g, rate, w), .learning_rate = tstop_identity(g, rate));
    tstop_runner *runner = rig_runner(g, 1);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(view, train_op)}), 0.25, 0);
    assert_close(rig_read(runner, rate, 0), 0, 0);
    assert_close(rig_read(runner, w, 0), 0.75, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void an_update_is_committed_only_with_its_train_op(void **state) {
    (void)state;
    tstop_graph *g = rig_graph(TSTOP_F64);
    tstop_value w = rig_variable(g, "w", DOUBLES(1));
    tstop_value train_op = tstop_sgd(g, sum_of_squares(g, w), .learning_rate = tstop_number(g, 0.25));
    tstop_value update = rig_find(g, "train/GradientDescent/update_w/ApplyGradientDescent");
    tstop_runner *runner = rig_runner(g, 1);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(update)}), 0.5, 0);
    assert_close(rig_read(runner, w, 0), 1, 0);
    assert_int_equal(tstop_runner_step(runner), 0);
    assert_close(rig_run(runner, &(tstop_run_args){FETCH(update, train_op)}), 0.5, 0);
    assert_close(rig_read(runner, w, 0), 0.5, 0);
    tstop_runner_free(runner);
    tstop_graph_free(g);
}

static void copied_state_goes_on_with_the_same_bits(void **state) {
    (void)state;
    tstop_error err;
    tstop_graph *g = rig_graph(TSTOP_F32);
    tstop_value w = rig_variable(g, "w", FLOATS(1, 2));
    tstop_value train_op = tstop_adam(g, sum_of_squares(g, w), 0);
    const tstop_run_args args = {FETCH(train_op)};
    tstop_runner *first = rig_runner(g, 1), *second = rig_runner(g, 1);
    tstop_digest digest;
    assert_ok(tstop_runner_digest(first, &digest, &err));
    assert_string_equal(digest.hex, "b9c80b5adeca450753a16950c3cc655d271f7bef7a485bc83f112b72fef21d37");

    rig_run(first, &args);
    assert_ok(tstop_runner_copy_state(second, first, &err));
    rig_run(first, &args);
    rig_run(second, &args);
    assert_int_equal(tstop_runner_step(second), 2);
    assert_int_equal(rig_hash_state(second), rig_hash_state(first));
    tstop_runner_free(first);
    tstop_runner_free(second);
    tstop_graph_free(g);
}

static void assert_copy_refused(const char *name, tstop_tensor first, tstop_status status, const char *part) {
    tstop_error err;
    tstop_graph *trained = rig_graph(TSTOP_F32), *g = rig_graph(TSTOP_F32);
    rig_variable(trained, "biases", FLOATS(1));
    rig_variable(trained, "weights", FLOATS(1));
    tstop_value biases = rig_variable(g, "biases", FLOATS(2));
    rig_variable(g, name, first);
    tstop_runner *from = rig_runner(trained, 1), *runner = rig_runner(g, 1);
    assert_fails(tstop_runner_copy_state(runner, from, &err), status, part);
    assert_close(rig_read(runner, biases, 0), 2, 0);
    tstop_runner_free(from);
    tstop_runner_free(runner);
    tstop_graph_free(trained);
    tstop_graph_free(g);
}

static void state_that_does_not_fit_is_refused_whole(void **state) {
    (void)state;
    assert_copy_refused("weigths", FLOATS(1), TSTOP_NOT_FOUND, "Did you mean \"weights\"?");
    assert_copy_refused("weights", FLOATS(1, 2), TSTOP_INVALID,
                        "is float32 (2,), but was trained as float32 (1,)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sgd_steps_against_the_gradient_and_leaves_frozen_variables),
        cmocka_unit_test(adam_matches_pytorch_and_a_skipped_step_leaves_no_trace),
        cmocka_unit_test(momentum_and_weight_decay_enter_where_each_method_has_them),
        cmocka_unit_test(clipping_scales_all_gradients_by_their_joint_length),
        cmocka_unit_test(patterns_spare_variables_the_decay_or_all_work),
        cmocka_unit_test(a_setting_of_another_optimiser_is_refused),
        cmocka_unit_test(schedules_scale_the_rate_by_the_step),
        cmocka_unit_test(every_update_reads_the_values_from_before_the_commit),
        cmocka_unit_test(an_update_is_committed_only_with_its_train_op),
        cmocka_unit_test(copied_state_goes_on_with_the_same_bits),
        cmocka_unit_test(state_that_does_not_fit_is_refused_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
