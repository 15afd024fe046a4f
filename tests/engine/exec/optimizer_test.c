/* The loss is sum(w * w) unless a test says otherwise, so the gradient is 2 w. */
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
    tstop_value train_op = tstop_sgd(g, sum_of_squares(g, w), tstop_number(g, 0.25));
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
        cmocka_unit_test(every_update_reads_the_values_from_before_the_commit),
        cmocka_unit_test(an_update_is_committed_only_with_its_train_op),
        cmocka_unit_test(copied_state_goes_on_with_the_same_bits),
        cmocka_unit_test(state_that_does_not_fit_is_refused_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
