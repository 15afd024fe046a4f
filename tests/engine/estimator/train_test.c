/* These programs link the engine alone, so they also show that training needs no debugger. */
#include <math.h>
#include <string.h>

#include <trainstop/hooks.h>

#include "toy.h"

static void steps_add_and_max_steps_is_absolute(void **state) {
    (void)state;
    toy model = {TOY_ENDLESS};
    tstop_estimator *estimator = toy_estimator(&model);
    tstop_train_result result;
    assert_ok(toy_train(estimator, &result, .steps = 1));
    assert_close(result.loss, 26, 1e-15);
    assert_int_equal(strlen(result.weights.hex), 64);
    assert_ok(toy_train(estimator, &result, .steps = 2));
    assert_int_equal(result.step, 3);
    assert_close(result.loss, 11, 1e-15);
    assert_ok(toy_train(estimator, &result, .max_steps = 4));
    assert_int_equal(result.step, 4);
    assert_int_equal(result.steps_taken, 1);

    assert_ok(toy_train(estimator, &result, .max_steps = 2));
    assert_int_equal(result.step, 4);
    assert_int_equal(result.steps_taken, 0);
    assert_contains(toy_log(), "nothing to train: the model is at step 4, and max_steps is 2");
    assert_int_equal(model.inputs_made, 4);
    assert_int_equal(model.models_made, 4);

    assert_fails(toy_train(estimator, NULL, .steps = 1, .max_steps = 9), TSTOP_INVALID, "both set");
    assert_fails(toy_train(estimator, NULL, .steps = -1), TSTOP_RANGE, "cannot be negative");
}

static void a_further_call_goes_on_in_the_input_and_starts_it_again_once_it_is_used_up(void **state) {
    (void)state;
    tstop_estimator *estimator = toy_estimator(TOY_PLAIN, .train_batch_size = 2);
    tstop_train_result result;
    assert_ok(toy_train(estimator, &result, .steps = 1));
    assert_ok(toy_train(estimator, &result, 0));
    assert_int_equal(result.step, 3);
    assert_ok(toy_train(estimator, &result, 0));
    assert_int_equal(result.step, 6);
    assert_ok(toy_train(estimator, &result, .steps = 1));
    assert_ok(toy_train(estimator, &result, .restart_input = true));
    assert_int_equal(result.step, 10);
    toy_log();
    assert_ok(toy_train(estimator, &result, .max_steps = 50));
    assert_contains(toy_log(), "the input ended at step 13, before step 50");
}

static void hooks_see_the_evaluations_between_steps(void **state) {
    (void)state;
    tstop_estimator *estimator = toy_estimator(&(toy){TOY_ENDLESS}, .eval_batch_size = 4);
    tstop_hook hook = toy_noting_hook("");
    assert_ok(toy_train(estimator, NULL, .steps = 3, .hooks = &hook, .hook_count = 1, .evaluate_every = 2));
    assert_string_equal(toy_notes(), "begin run0 run0 result0 train0 train1 run2 run2 result2 train2 end");
}

static tstop_status skip_and_stop_at_step_one(void *state, tstop_run *run, tstop_error *error) {
    (void)state, (void)error;
    if (tstop_run_step(run) != 1) return TSTOP_OK;
    tstop_run_skip(run);
    tstop_run_request_stop(run);
    return TSTOP_OK;
}

static void a_hook_can_skip_a_step_and_end_the_loop(void **state) {
    (void)state;
    tstop_hook hook = {.before_commit = skip_and_stop_at_step_one};
    tstop_train_result result;
    assert_ok(toy_train(toy_estimator(&(toy){TOY_ENDLESS}), &result, .hooks = &hook, .hook_count = 1));
    assert_int_equal(result.step, 2);
    assert_close(result.loss, 26, 1e-15);
}

static void add_hooks(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) {
    (void)g, (void)args;
    spec->training_hooks[0] = toy_noting_hook("T:");
    spec->evaluation_hooks[0] = toy_noting_hook("E:");
}

static void the_specs_hooks_follow_the_callers_and_only_in_their_mode(void **state) {
    (void)state;
    tstop_estimator *estimator = toy_estimator(&(toy){.amend = add_hooks});
    tstop_hook hook = toy_noting_hook("");
    assert_ok(toy_train(estimator, NULL, .hooks = &hook, .hook_count = 1));
    assert_string_equal(toy_notes(), "E:dismissed begin T:begin train0 T:train0 end T:end");
    assert_ok(toy_evaluate(estimator, &(tstop_evaluation){0}, 0));
    assert_string_equal(toy_notes(), "T:dismissed E:begin E:run1 E:result1 E:end");
}

static void a_hook_that_cannot_begin_ends_the_others_and_leaves_no_weights(void **state) {
    (void)state;
    tstop_logging logging = {.names = (const char *[]){"absent"}, .count = 1};
    tstop_hook hooks[] = {toy_noting_hook("1:"), tstop_logging_hook(&logging), toy_noting_hook("3:")};
    const char *const folders[] = {NULL, test_path("unbegun")};
    for (size_t i = 0; i < 2; i++) {
        tstop_estimator *estimator = toy_estimator(TOY_PLAIN, .model_dir = folders[i]);
        tstop_train_result result;
        assert_fails(toy_train(estimator, &result, .hooks = hooks, .hook_count = 3), TSTOP_NOT_FOUND,
                     "absent");
        assert_string_equal(toy_notes(), "1:begin 1:failed 3:dismissed");
        assert_true(isnan(result.loss));
        assert_fails(toy_evaluate(estimator, &(tstop_evaluation){0}, 0), TSTOP_STATE, "Train first");
    }
}

static tstop_status refuse(void *state, tstop_run *run, tstop_error *error) {
    (void)state, (void)run;
    return tstop_fail(error, TSTOP_INVALID, "refused");
}

static void a_first_step_that_fails_leaves_no_weights(void **state) {
    (void)state;
    const char *const folders[] = {NULL, test_path("untrained")};
    for (size_t i = 0; i < 2; i++) {
        tstop_estimator *estimator = toy_estimator(TOY_PLAIN, .model_dir = folders[i]);
        tstop_hook hook = {.before_commit = refuse};
        assert_fails(toy_train(estimator, NULL, .hooks = &hook, .hook_count = 1), TSTOP_INVALID, "refused");
        assert_fails(toy_evaluate(estimator, &(tstop_evaluation){0}, 0), TSTOP_STATE, "Train first");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steps_add_and_max_steps_is_absolute),
        cmocka_unit_test(a_further_call_goes_on_in_the_input_and_starts_it_again_once_it_is_used_up),
        cmocka_unit_test(hooks_see_the_evaluations_between_steps),
        cmocka_unit_test(a_hook_can_skip_a_step_and_end_the_loop),
        cmocka_unit_test(the_specs_hooks_follow_the_callers_and_only_in_their_mode),
        cmocka_unit_test(a_hook_that_cannot_begin_ends_the_others_and_leaves_no_weights),
        cmocka_unit_test(a_first_step_that_fails_leaves_no_weights),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
