#include <stdio.h>

#include <trainstop/hooks.h>

#include "engine/trainer.h"
#include "toy.h"

/* Batches of two, two and one, in a new order each epoch. */
#define SHUFFLED \
    (&(toy){.is_noisy = true, .batching = {[TSTOP_TRAIN] = {2, TSTOP_FOR_EVER, .shuffle = true, .seed = 3}}})

/* A hook that goes back once, from step `from` to step `to`. */
typedef struct {
    int64_t copied, from, to; /* with `copied` below 0, by way of the checkpoints or the seed */
    int64_t restored;
    tstop_trainer_copy *copy;
    bool is_ordered, is_done;
} journey;

static tstop_status order(void *state, tstop_run *run, tstop_error *failure) {
    journey *j = state;
    if (j->is_done || tstop_run_step(run) != j->from) return TSTOP_OK;
    j->is_ordered = true;
    tstop_run_abandon(run);
    return tstop_trainer_set_aside(tstop_runner_trainer(tstop_run_runner(run)), j->to, failure);
}

static tstop_status travel(void *state, tstop_runner *runner, tstop_error *failure) {
    journey *j = state;
    tstop_trainer *trainer = tstop_runner_trainer(runner);
    if (tstop_runner_step(runner) == j->copied) TSTOP_TRY(tstop_trainer_save(trainer, &j->copy, failure));
    if (!j->is_ordered || j->is_done) return TSTOP_OK;
    j->is_done = true;
    TSTOP_TRY(j->copy ? tstop_trainer_restore(trainer, j->copy, failure)
                      : tstop_trainer_restore_stored(trainer, 0, j->to, failure));
    j->restored = tstop_runner_step(runner);
    while (tstop_runner_step(runner) < j->to)
        TSTOP_TRY(tstop_trainer_replay_step(trainer, (tstop_hook){0}, failure));
    return tstop_trainer_branch(trainer, failure);
}

static void end_journey(void *state, tstop_runner *runner, const tstop_error *failure) {
    (void)runner;
    (void)failure;
    tstop_trainer_copy_free(((journey *)state)->copy);
}

static tstop_hook journey_hook(journey *j) {
    return (tstop_hook){j, .before_commit = order, .before_step = travel, .end = end_journey};
}

static void assert_same_bits(const tstop_train_result *result) {
    tstop_train_result plain;
    assert_ok(toy_train(toy_estimator(SHUFFLED), &plain, .steps = result->step));
    assert_string_equal(result->weights.hex, plain.weights.hex);
}

static void going_back_from_any_step_to_any_other_changes_no_bit(void **state) {
    (void)state;
    for (int64_t from = 0; from < 7; from++)
        for (int64_t to = 0; to <= from; to++)
            for (int64_t copied = -1; copied <= to; copied++) {
                journey j = {.copied = copied, .from = from, .to = to};
                tstop_hook hook = journey_hook(&j);
                tstop_train_result result;
                assert_ok(
                    toy_train(toy_estimator(SHUFFLED), &result, .steps = 7, .hooks = &hook, .hook_count = 1));
                assert_true(j.is_done);
                assert_int_equal(result.steps_taken, 7 + from - to);
                assert_same_bits(&result);
            }
}

static void hooks_see_neither_an_abandoned_commit_nor_a_replay(void **state) {
    (void)state;
    journey j = {.copied = 0, .from = 3, .to = 2};
    tstop_hook hooks[] = {journey_hook(&j), toy_noting_hook("")};
    toy_notes();
    assert_ok(toy_train(toy_estimator(SHUFFLED), NULL, .steps = 4, .hooks = hooks, .hook_count = 2));
    assert_string_equal(toy_notes(), "begin train0 train1 train2 train2 train3 end");
}

static tstop_status damage_checkpoint(void *state, tstop_run *run, tstop_error *failure) {
    (void)failure;
    if (tstop_run_step(run) != 7) return TSTOP_OK;
    FILE *file = fopen(state, "w");
    assert_non_null(file);
    assert_int_equal(fclose(file), 0);
    return TSTOP_OK;
}

static void a_damaged_checkpoint_is_passed_over_and_later_ones_are_set_aside(void **state) {
    (void)state;
    journey j = {.copied = -1, .from = 9, .to = 5};
    tstop_hook hooks[] = {journey_hook(&j),
                          {(void *)test_path("m/model.ckpt-4.safetensors"), .before_run = damage_checkpoint}};
    tstop_estimator *estimator = toy_estimator(
        SHUFFLED, .model_dir = test_path("m"),
        .config = {.save_checkpoints_steps = 2, .keep_checkpoint_max = 10, .save_summary_steps = 1});
    tstop_train_result result;
    assert_ok(toy_train(estimator, &result, .steps = 10, .hooks = hooks, .hook_count = 2));
    assert_int_equal(j.restored, 2);
    assert_string_equal(toy_checkpoints(test_path("m/abandoned")), "6 8");
    assert_string_equal(toy_events(test_path("m"), "loss"), "0 1 2 3 4 5 6 7 8 9");
    assert_same_bits(&result);
}

static int64_t stop_early(journey *j) {
    tstop_early_stopping stopping = {.patience = 9, .window = 3};
    tstop_hook hooks[] = {tstop_early_stopping_hook(&stopping), journey_hook(j)};
    tstop_train_result result;
    assert_ok(toy_train(toy_estimator(SHUFFLED), &result, .steps = 5000, .hooks = hooks, .hook_count = 2));
    return result.step;
}

static void early_stopping_decides_alike_after_a_rewind(void **state) {
    (void)state;
    int64_t last = stop_early(&(journey){.copied = -1, .from = -1});
    assert_in_range(last, 12, 4999);
    for (int64_t back = 2; back < 11; back++)
        assert_int_equal(stop_early(&(journey){.copied = 1, .from = last - 1, .to = last - back}), last);
}

static tstop_status leave_out(void *state, tstop_runner *runner, tstop_error *failure) {
    (void)state;
    return tstop_trainer_leave_out(tstop_runner_trainer(runner), (const int64_t[]){4, 1}, 2, failure);
}

static tstop_status note_batch(void *state, tstop_run *run, tstop_error *failure) {
    (void)state;
    (void)failure;
    const tstop_dataset *input;
    const tstop_batch *batch = tstop_run_batch(run, &input);
    for (size_t i = 0; i < batch->rows; i++)
        toy_note("%d:%d", (int)tstop_run_step(run), (int)batch->origins[i].number);
    return TSTOP_OK;
}

static void records_that_are_left_out_move_no_other_row(void **state) {
    (void)state;
    tstop_hook hook = {.before_step = leave_out, .before_run = note_batch};
    tstop_train_result result;
    toy_notes();
    assert_ok(toy_train(toy_estimator(&(toy){.batching = {[TSTOP_TRAIN] = {.batch_size = 2, .epochs = 2}}}),
                        &result, .hooks = &hook, .hook_count = 1));
    assert_string_equal(toy_notes(), "0:0 1:2 1:3 3:0 4:2 4:3");
    assert_int_equal(result.step, 6);
}

static tstop_status save_and_evaluate(void *state, tstop_run *run, tstop_error *failure) {
    if (tstop_run_step(run) != 4) return TSTOP_OK;
    tstop_trainer *trainer = tstop_runner_trainer(tstop_run_runner(run));
    const char *path;
    TSTOP_TRY(tstop_trainer_evaluate(trainer, state, failure));
    TSTOP_TRY(tstop_trainer_checkpoint(trainer, true, &path, failure));
    tstop_trainer_disown(trainer);
    return tstop_fail(failure, TSTOP_CANCELLED, "killed");
}

static void a_checkpoint_from_inside_a_run_resumes_with_that_run(void **state) {
    (void)state;
    tstop_evaluation held, saved;
    tstop_hook hook = {&held, .before_commit = save_and_evaluate};
    tstop_estimator *estimator =
        toy_estimator(SHUFFLED, .model_dir = test_path("held"), .config = {.keep_checkpoint_max = 1});
    assert_int_equal(toy_train(estimator, NULL, .steps = 9, .hooks = &hook, .hook_count = 1),
                     TSTOP_CANCELLED);
    assert_string_equal(toy_checkpoints(test_path("held")), "0 4");
    assert_ok(toy_evaluate(estimator, &saved, 0));
    assert_int_equal(held.step, 4);
    assert_true(held.metrics[0].value == saved.metrics[0].value);
    tstop_train_result result;
    assert_ok(toy_train(estimator, &result, .max_steps = 9));
    assert_same_bits(&result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(going_back_from_any_step_to_any_other_changes_no_bit),
        cmocka_unit_test(hooks_see_neither_an_abandoned_commit_nor_a_replay),
        cmocka_unit_test(a_damaged_checkpoint_is_passed_over_and_later_ones_are_set_aside),
        cmocka_unit_test(early_stopping_decides_alike_after_a_rewind),
        cmocka_unit_test(records_that_are_left_out_move_no_other_row),
        cmocka_unit_test(a_checkpoint_from_inside_a_run_resumes_with_that_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
