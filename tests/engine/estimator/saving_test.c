/* Training with a model_dir: resuming, listeners, and what a failure leaves behind. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "toy.h"

/* Three epochs of three batches. */
static toy shuffled = {.batching = {[TSTOP_TRAIN] = {2, 3, .shuffle = true}}, .is_noisy = true};

static tstop_digest uninterrupted(void) {
    tstop_train_result result;
    assert_ok(toy_train(toy_estimator(&shuffled), &result, 0));
    assert_int_equal(result.step, 9);
    return result.weights;
}

static tstop_status cancel_at_step(void *step, tstop_run *run, tstop_error *error) {
    return tstop_run_step(run) == *(int *)step ? tstop_fail(error, TSTOP_CANCELLED, "stopped") : TSTOP_OK;
}

static void a_run_stopped_in_any_step_resumes_to_the_same_bits(void **state) {
    (void)state;
    tstop_digest whole = uninterrupted();
    for (int is_committed = 0; is_committed < 2; is_committed++) {
        const char *folder = test_path(is_committed ? "after-commit" : "before-commit");
        tstop_train_result result;
        for (int step = 0; step < 8; step++) {
            tstop_hook hook = {&step, .before_commit = is_committed ? NULL : cancel_at_step,
                               .after_run = is_committed ? cancel_at_step : NULL};
            assert_fails(toy_train(toy_estimator(&shuffled, .model_dir = folder), &result, .hooks = &hook,
                                   .hook_count = 1),
                         TSTOP_CANCELLED, "stopped");
            assert_int_equal(result.step, step + is_committed);
        }
        assert_ok(toy_train(toy_estimator(&shuffled, .model_dir = folder), &result, 0));
        assert_int_equal(result.steps_taken, 2 - is_committed);
        assert_string_equal(result.weights.hex, whole.hex);
    }
}

static void a_damaged_checkpoint_is_reported_and_the_one_before_it_leads_to_the_same_bits(void **state) {
    (void)state;
    tstop_digest whole = uninterrupted();
    tstop_run_config config = {test_path("damaged"), .save_checkpoints_steps = 4};
    tstop_train_result result;
    assert_ok(toy_train(toy_estimator(&shuffled, .config = config), NULL, .max_steps = 7));
    assert_int_equal(truncate(test_path("damaged/model.ckpt-7.safetensors"), 100), 0);
    toy_log();
    assert_ok(toy_train(toy_estimator(&shuffled, .config = config), &result, 0));
    assert_contains(toy_log(), "model.ckpt-7.safetensors");
    assert_int_equal(result.steps_taken, 5);
    assert_string_equal(result.weights.hex, whole.hex);
}

static void a_finished_run_that_is_started_again_trains_nothing_and_says_so(void **state) {
    (void)state;
    const char *folder = test_path("finished");
    toy model = {.batching = {[TSTOP_TRAIN] = {.epochs = 2}}};
    tstop_train_result result;
    assert_ok(toy_train(toy_estimator(&model, .model_dir = folder), NULL, 0));
    assert_ok(toy_train(toy_estimator(&model, .model_dir = folder), &result, 0));
    assert_int_equal(result.step, 2);
    assert_contains(toy_log(),
                    "nothing to train: the input was used up by step 2. To go on, give it more epochs");

    model.batching[TSTOP_TRAIN].epochs = 3;
    assert_ok(toy_train(toy_estimator(&model, .model_dir = folder), &result, 0));
    assert_int_equal(result.step, 3);
    assert_ok(toy_train(toy_estimator(&model, .model_dir = folder), &result, .steps = 2));
    assert_int_equal(result.step, 5);
}

static void other_data_is_reported_and_read_from_its_start(void **state) {
    (void)state;
    const char *folder = test_path("changed");
    tstop_train_result result;
    assert_ok(
        toy_train(toy_estimator(TOY_PLAIN, .model_dir = folder, .train_batch_size = 1), NULL, .steps = 2));
    assert_ok(toy_train(toy_estimator(&(toy){.records = 4}, .model_dir = folder, .train_batch_size = 1),
                        &result, 0));
    assert_int_equal(result.steps_taken, 4);
    assert_contains(toy_log(), "Training goes on from step 2 with the input's first batch");
}

static tstop_status note_begin(void *state, tstop_error *error) {
    (void)state, (void)error;
    toy_note("listen");
    return TSTOP_OK;
}

static tstop_status note_before(void *state, tstop_runner *runner, tstop_error *error) {
    (void)state, (void)error;
    toy_note("before%d", (int)tstop_runner_step(runner));
    return TSTOP_OK;
}

static tstop_status note_after(void *last_step, tstop_runner *runner, const char *path, bool *stop,
                               tstop_error *error) {
    (void)error;
    toy_note("%s", access(path, R_OK) == 0 ? strrchr(path, '-') : "absent");
    *stop = last_step && tstop_runner_step(runner) == *(int *)last_step;
    return TSTOP_OK;
}

static void note_end(void *state, tstop_runner *runner) {
    (void)state;
    toy_note("leave%d", (int)tstop_runner_step(runner));
}

static void listeners_surround_each_save_and_can_end_training(void **state) {
    (void)state;
    tstop_saving_listener listener = {NULL, note_begin, note_before, note_after, note_end};
    tstop_hook hook = toy_noting_hook("");
    tstop_estimator *estimator =
        toy_estimator(&(toy){TOY_ENDLESS}, .config = {test_path("heard"), .save_checkpoints_steps = 2});
    assert_ok(toy_train(estimator, NULL, .steps = 3, .hooks = &hook, .hook_count = 1,
                        .saving_listeners = &listener, .saving_listener_count = 1));
    assert_string_equal(toy_notes(),
                        "begin listen before0 -0.safetensors train0 train1 before2 -2.safetensors "
                        "train2 before3 -3.safetensors leave3 end");
    listener.state = &(int){4};
    assert_ok(
        toy_train(estimator, NULL, .steps = 50, .saving_listeners = &listener, .saving_listener_count = 1));
    assert_string_equal(toy_notes(), "listen before4 -4.safetensors leave4");

    assert_fails(
        toy_train(toy_estimator(TOY_PLAIN), NULL, .saving_listeners = &listener, .saving_listener_count = 1),
        TSTOP_INVALID, "nothing will be saved. Give a model_dir");
}

static tstop_status refuse_after_the_start(void *state, tstop_runner *runner, tstop_error *error) {
    (void)state;
    return tstop_runner_step(runner) > 0 ? tstop_fail(error, TSTOP_IO, "no upload") : TSTOP_OK;
}

static void a_failing_listener_ends_training_and_loses_no_step(void **state) {
    (void)state;
    tstop_saving_listener listener = {.before_save = refuse_after_the_start};
    const char *folder = test_path("refused");
    tstop_estimator *estimator =
        toy_estimator(&(toy){TOY_ENDLESS}, .config = {folder, .save_checkpoints_steps = 2});
    assert_fails(
        toy_train(estimator, NULL, .steps = 9, .saving_listeners = &listener, .saving_listener_count = 1),
        TSTOP_IO, "no upload");
    assert_string_equal(toy_checkpoints(folder), "0 2");
}

/* A folder where the checkpoint is to go makes its renaming fail. */
static tstop_status block_saves(void *state, tstop_runner *runner, tstop_error *error) {
    (void)state, (void)runner, (void)error;
    assert_int_equal(mkdir(test_path("blocked/model.ckpt-2.safetensors"), 0700), 0);
    assert_int_equal(mkdir(test_path("blocked/model.ckpt-5.safetensors"), 0700), 0);
    return TSTOP_OK;
}

static void a_failed_save_is_a_warning_unless_it_is_the_last(void **state) {
    (void)state;
    tstop_hook hook = {.begin = block_saves};
    tstop_estimator *estimator =
        toy_estimator(&(toy){TOY_ENDLESS}, .config = {test_path("blocked"), .save_checkpoints_steps = 2});
    tstop_train_result result;
    toy_log();
    assert_fails(toy_train(estimator, &result, .steps = 5, .hooks = &hook, .hook_count = 1), TSTOP_IO,
                 "model.ckpt-5");
    assert_int_equal(result.step, 5);
    assert_contains(toy_log(), "model.ckpt-2");
}

static tstop_status try_a_second_trainer(void *folder, tstop_runner *runner, tstop_error *error) {
    (void)runner;
    tstop_estimator *second;
    tstop_estimator_options options = {toy_model_fn, folder, .context = TOY_PLAIN};
    TSTOP_TRY(tstop_estimator_new(&options, &second, error));
    tstop_status status = tstop_estimator_train(second, toy_input_fn, NULL, NULL, error);
    tstop_estimator_free(second);
    return status;
}

static void two_trainers_cannot_share_a_model_dir(void **state) {
    (void)state;
    const char *folder = test_path("shared");
    tstop_hook hook = {(void *)folder, .begin = try_a_second_trainer};
    tstop_estimator *estimator = toy_estimator(TOY_PLAIN, .model_dir = folder);
    assert_fails(toy_train(estimator, NULL, .hooks = &hook, .hook_count = 1), TSTOP_STATE, folder);
    assert_ok(toy_train(estimator, NULL, 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_stopped_in_any_step_resumes_to_the_same_bits),
        cmocka_unit_test(a_damaged_checkpoint_is_reported_and_the_one_before_it_leads_to_the_same_bits),
        cmocka_unit_test(a_finished_run_that_is_started_again_trains_nothing_and_says_so),
        cmocka_unit_test(other_data_is_reported_and_read_from_its_start),
        cmocka_unit_test(listeners_surround_each_save_and_can_end_training),
        cmocka_unit_test(a_failing_listener_ends_training_and_loses_no_step),
        cmocka_unit_test(a_failed_save_is_a_warning_unless_it_is_the_last),
        cmocka_unit_test(two_trainers_cannot_share_a_model_dir),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
