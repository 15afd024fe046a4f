#include <trainstop/hooks.h>

#include "toy.h"

static void a_short_last_batch_weighs_as_its_rows(void **state) {
    (void)state;
    tstop_estimator *estimator = toy_estimator(&(toy){TOY_ENDLESS}, .eval_batch_size = 4);
    tstop_evaluation evaluation;
    assert_ok(toy_train(estimator, NULL, .steps = 4));
    assert_ok(toy_evaluate(estimator, &evaluation, 0));
    assert_int_equal(evaluation.count, 2);
    assert_int_equal(evaluation.step, 4);
    assert_int_equal(evaluation.rows, 5);
    assert_string_equal(evaluation.metrics[0].name, "loss");
    assert_close(evaluation.metrics[0].value, 10 + 0.25 * 0.25, 1e-15);
    assert_string_equal(evaluation.metrics[1].name, "error");
    assert_close(evaluation.metrics[1].value, 0.25, 1e-15);
}

static void an_endless_input_needs_steps(void **state) {
    (void)state;
    toy model = {.batching = {[TSTOP_EVAL] = {.batch_size = 2, .epochs = TSTOP_FOR_EVER}}};
    tstop_estimator *estimator = toy_estimator(&model);
    tstop_evaluation evaluation;
    assert_ok(toy_train(estimator, NULL, 0));
    assert_fails(toy_evaluate(estimator, &evaluation, 0), TSTOP_INVALID, "would never end");
    assert_fails(toy_train(estimator, NULL, .evaluate_every = 1), TSTOP_INVALID, "would never end");
    assert_ok(toy_evaluate(estimator, &evaluation, .steps = 2));
    assert_int_equal(evaluation.rows, 4);
    assert_fails(toy_evaluate(estimator, &evaluation, .steps = -1), TSTOP_RANGE, "steps is -1");
}

static void there_are_no_weights_without_a_checkpoint_or_a_warm_start(void **state) {
    (void)state;
    const char *const folders[] = {NULL, test_path("never-made"), test_path("")};
    for (size_t i = 0; i < 3; i++) {
        tstop_estimator *estimator = toy_estimator(TOY_PLAIN, .model_dir = folders[i]);
        tstop_predictor *predictor;
        assert_fails(toy_evaluate(estimator, &(tstop_evaluation){0}, 0), TSTOP_STATE,
                     "evaluation needs weights");
        assert_fails(tstop_estimator_predict(estimator, toy_input_fn, NULL, &predictor, &err), TSTOP_STATE,
                     "prediction needs weights");
        assert_contains(err.message, "Train first, or give a checkpoint_path or warm_start_from");
        assert_null(predictor);
    }
}

static void another_estimator_reads_the_latest_checkpoint_or_a_given_one(void **state) {
    (void)state;
    const char *folder = test_path("read");
    toy model = {TOY_ENDLESS};
    assert_ok(
        toy_train(toy_estimator(&model, .config = {folder, .save_checkpoints_steps = 1}), NULL, .steps = 2));
    tstop_estimator *estimator = toy_estimator(&model, .model_dir = folder);
    tstop_evaluation evaluation;
    assert_ok(toy_evaluate(estimator, &evaluation, 0));
    assert_close(evaluation.metrics[1].value, 1, 1e-15);
    assert_ok(toy_evaluate(estimator, &evaluation, .checkpoint_path = test_path("read/model.ckpt-1"),
                           .name = "early"));
    assert_close(evaluation.metrics[1].value, 2, 1e-15);
    assert_string_equal(toy_events(test_path("read/eval"), "error"), "2");
    assert_string_equal(toy_events(test_path("read/eval_early"), "loss"), "1");

    assert_fails(toy_evaluate(estimator, &evaluation, .checkpoint_path = test_path("read/model.ckpt-7")),
                 TSTOP_NOT_FOUND, "model.ckpt-7");
    assert_fails(toy_evaluate(estimator, &evaluation, .name = "../up"), TSTOP_INVALID, "Leave out the slash");
}

static void a_warm_start_gives_the_weights_until_there_is_a_checkpoint(void **state) {
    (void)state;
    toy model = {TOY_ENDLESS};
    tstop_warm_start warm_start = {.from = test_path("source")};
    assert_ok(toy_train(toy_estimator(&model, .model_dir = warm_start.from), NULL, .steps = 2));
    tstop_estimator *estimator =
        toy_estimator(&model, .model_dir = test_path("warm"), .warm_start_from = &warm_start);
    tstop_evaluation evaluation;
    assert_ok(toy_evaluate(estimator, &evaluation, 0));
    assert_int_equal(evaluation.step, 0);
    assert_close(evaluation.metrics[1].value, 1, 1e-15);
    assert_ok(toy_train(estimator, NULL, .steps = 1));
    assert_ok(toy_train(estimator, NULL, .steps = 1));
    assert_ok(toy_evaluate(estimator, &evaluation, 0));
    assert_int_equal(evaluation.step, 2);
    assert_close(evaluation.metrics[1].value, 0.25, 1e-15);
}

#define train_and_evaluate(estimator, result, evaluation, ...)        \
    tstop_train_and_evaluate((estimator), toy_input_fn, toy_input_fn, \
                             &(tstop_train_and_evaluate_options){__VA_ARGS__}, (result), (evaluation), &err)

static void evaluations_follow_saves_and_the_end_while_trainings_hooks_are_under_way(void **state) {
    (void)state;
    tstop_hook training = toy_noting_hook(""), evaluating = toy_noting_hook("E:");
    tstop_estimator *estimator = toy_estimator(&(toy){TOY_ENDLESS}, .config = {.save_checkpoints_steps = 2});
    tstop_evaluation last;
    assert_ok(train_and_evaluate(estimator, NULL, &last,
                                 .train = {.steps = 3, .hooks = &training, .hook_count = 1},
                                 .evaluate = {.hooks = &evaluating, .hook_count = 1}));
    assert_string_equal(toy_notes(), "begin train0 train1 E:begin E:run2 E:result2 E:end result2 "
                                     "train2 E:begin E:run3 E:result3 E:end result3 end");
    assert_int_equal(last.step, 3);
    assert_close(last.metrics[1].value, 0.5, 1e-15);
}

static void evaluations_are_throttled_and_change_no_bit_of_training(void **state) {
    (void)state;
    toy model = {.batching = {[TSTOP_TRAIN] = {2, TSTOP_FOR_EVER, .shuffle = true}}, .is_noisy = true};
    tstop_train_result alone, result;
    assert_ok(toy_train(toy_estimator(&model), &alone, .steps = 6));

    tstop_estimator *estimator =
        toy_estimator(&model, .config = {test_path("each"), .save_checkpoints_steps = 2});
    assert_ok(
        train_and_evaluate(estimator, &result, NULL, .train = {.steps = 6}, .throttle_secs = TSTOP_NEVER));
    assert_string_equal(toy_events(test_path("each/eval"), "loss"), "2 4 6");
    assert_string_equal(result.weights.hex, alone.weights.hex);

    estimator = toy_estimator(&model, .config = {test_path("throttled"), .save_checkpoints_steps = 2});
    assert_ok(train_and_evaluate(estimator, NULL, NULL, .train = {.steps = 6}));
    assert_string_equal(toy_events(test_path("throttled/eval"), "loss"), "2 6");
}

static void leave_out_evaluation(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) {
    (void)g;
    if (args->mode == TSTOP_EVAL) *spec = (tstop_estimator_spec){0};
}

static void what_would_make_evaluation_fail_is_found_before_the_first_step(void **state) {
    (void)state;
    tstop_estimator *estimator = toy_estimator(&(toy){.amend = leave_out_evaluation});
    tstop_train_result result;
    assert_fails(train_and_evaluate(estimator, &result, NULL, .throttle_secs = 1), TSTOP_INVALID,
                 "TSTOP_EVAL");
    assert_int_equal(result.steps_taken, 0);
    assert_fails(train_and_evaluate(estimator, NULL, NULL, .throttle_secs = -2), TSTOP_RANGE,
                 "throttle_secs is -2");
    assert_fails(train_and_evaluate(estimator, NULL, NULL, .evaluate = {.checkpoint_path = "model"}),
                 TSTOP_INVALID, "Leave out checkpoint_path");
}

/* The error only falls, so its largest value is that of the first evaluation. */
static void early_stopping_decides_alike_after_a_break_between_a_save_and_its_evaluation(void **state) {
    (void)state;
    for (int has_break = 0; has_break < 2; has_break++) {
        const char *folder = test_path(has_break ? "broken" : "whole");
        tstop_estimator *estimator =
            toy_estimator(&(toy){TOY_ENDLESS}, .config = {folder, .save_checkpoints_steps = 2});
        if (has_break) assert_ok(toy_train(estimator, NULL, .steps = 2));
        tstop_early_stopping stopping = {.metric = "error", .maximize = true, .patience = 4};
        tstop_hook hook = tstop_early_stopping_hook(&stopping);
        tstop_train_result result;
        assert_ok(train_and_evaluate(estimator, &result, NULL,
                                     .train = {.max_steps = 50, .hooks = &hook, .hook_count = 1},
                                     .throttle_secs = TSTOP_NEVER));
        assert_int_equal(result.step, 6);
    }
}

static void add_logging(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) {
    (void)g, (void)args;
    static const char *const names[] = {"model/Variable"};
    static tstop_logging logging = {.names = names, .count = 1, .every_steps = 1};
    spec->training_hooks[0] = tstop_logging_hook(&logging);
}

static void a_training_hook_outlasts_evaluations_whose_spec_lists_it_too(void **state) {
    (void)state;
    toy model = {TOY_ENDLESS, .amend = add_logging};
    tstop_estimator *estimator = toy_estimator(&model, .config = {.save_checkpoints_steps = 1});
    assert_ok(train_and_evaluate(estimator, NULL, NULL, .train = {.steps = 3}));
    assert_contains(toy_log(), "step 2: model/Variable = 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_last_batch_weighs_as_its_rows),
        cmocka_unit_test(an_endless_input_needs_steps),
        cmocka_unit_test(there_are_no_weights_without_a_checkpoint_or_a_warm_start),
        cmocka_unit_test(another_estimator_reads_the_latest_checkpoint_or_a_given_one),
        cmocka_unit_test(a_warm_start_gives_the_weights_until_there_is_a_checkpoint),
        cmocka_unit_test(evaluations_follow_saves_and_the_end_while_trainings_hooks_are_under_way),
        cmocka_unit_test(evaluations_are_throttled_and_change_no_bit_of_training),
        cmocka_unit_test(what_would_make_evaluation_fail_is_found_before_the_first_step),
        cmocka_unit_test(early_stopping_decides_alike_after_a_break_between_a_save_and_its_evaluation),
        cmocka_unit_test(a_training_hook_outlasts_evaluations_whose_spec_lists_it_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
