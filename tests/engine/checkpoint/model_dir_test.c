/* A folder of checkpoints: resuming, retention, the lock, and saves that go wrong. */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "trainee.h"

static const char *logged(void) {
    static char text[TSTOP_LOG_TAIL_BYTES + 1];
    uint64_t seen = 0;
    assert_true(tstop_log_tail(&seen, text));
    return text;
}

static int64_t restore(tstop_model_dir *dir, const trainee *t) {
    tstop_error err;
    const tstop_checkpoint_info *restored;
    assert_ok(tstop_model_dir_restore(dir, t->runner, &restored, &err));
    if (!restored) return -1;
    assert_int_equal(tstop_runner_step(t->runner), restored->step);
    assert_string_equal(tstop_model_dir_latest(dir), restored->path);
    return restored->step;
}

static void a_save_holds_its_own_step_while_training_goes_on(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = test_path("new/nested");
    const trainee_options large = {.width = 100000};
    trainee unbroken = trainee_new(large), resumed = trainee_new(large);
    tstop_model_dir *dir = trainee_open(folder, (tstop_model_dir_options){0});
    assert_int_equal(restore(dir, &unbroken), -1);
    for (int step = 1; step <= 3; step++) {
        trainee_train(&unbroken, 1, (float)step);
        assert_ok(tstop_model_dir_save(dir, unbroken.runner, NULL, &err));
    }
    trainee_train(&unbroken, 4, 2);
    tstop_model_dir_close(dir);
    assert_string_equal(trainee_steps(folder), "1 2 3");

    dir = trainee_open(folder, (tstop_model_dir_options){0});
    assert_int_equal(restore(dir, &resumed), 3);
    trainee_train(&resumed, 4, 2);
    tstop_digest expected, actual;
    assert_ok(tstop_runner_digest(unbroken.runner, &expected, &err));
    assert_ok(tstop_runner_digest(resumed.runner, &actual, &err));
    assert_string_equal(actual.hex, expected.hex);
    trainee_save(&resumed, dir);
    assert_false(tstop_model_dir_is_saving(dir));
    assert_string_equal(tstop_model_dir_latest(dir), trainee_file(folder, 7));
    tstop_model_dir_close(dir);
    trainee_free(&unbroken);
    trainee_free(&resumed);
}

static void a_second_trainer_is_told_who_has_the_folder(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = trainee_folder("locked", 0);
    tstop_model_dir *first = trainee_open(folder, (tstop_model_dir_options){0}), *second;
    char holder[32];
    (void)snprintf(holder, sizeof holder, "(process %ld on ", (long)getpid());
    assert_fails(tstop_model_dir_open(folder, NULL, &second, &err), TSTOP_STATE, holder);
    assert_fails(tstop_model_dir_open(folder, NULL, &second, &err), TSTOP_STATE, holder);
    tstop_checkpoint *reader;
    assert_ok(tstop_checkpoint_open(folder, &reader, &err));
    tstop_checkpoint_free(reader);
    tstop_model_dir_close(first);
    tstop_model_dir_close(trainee_open(folder, (tstop_model_dir_options){0}));
}

static void a_damaged_checkpoint_is_set_aside_for_the_one_before(void **state) {
    (void)state;
    const char *folder = trainee_folder("damaged", 3);
    trainee_flip(trainee_file(folder, 3), -1);
    assert_int_equal(truncate(trainee_file(folder, 2), 100), 0);
    const char *draft = test_write("damaged/.model.ckpt.partial", "left by a crash");
    trainee t = trainee_new((trainee_options){0});
    tstop_model_dir *dir = trainee_open(folder, (tstop_model_dir_options){0});
    assert_int_equal(restore(dir, &t), 1);
    assert_close(trainee_weight(&t), 0.75, 1e-6);
    assert_contains(logged(), "model.ckpt-3.safetensors: flags, from byte");
    assert_contains(logged(), "model.ckpt-2.safetensors: it is cut off at byte 100");
    assert_string_equal(trainee_steps(folder), "0 1");
    assert_int_equal(access(test_path("damaged/model.ckpt-3.safetensors.damaged"), F_OK), 0);
    assert_int_not_equal(access(draft, F_OK), 0);
    tstop_model_dir_close(dir);
    trainee_free(&t);
}

static void with_only_damaged_checkpoints_training_does_not_start_anew(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = trainee_folder("ruined", 1);
    for (int step = 0; step <= 1; step++) trainee_flip(trainee_file(folder, step), -1);
    trainee t = trainee_new((trainee_options){0});
    tstop_model_dir *dir = trainee_open(folder, (tstop_model_dir_options){0});
    const tstop_checkpoint_info *restored;
    assert_fails(tstop_model_dir_restore(dir, t.runner, &restored, &err), TSTOP_CORRUPT, "is intact");
    assert_string_equal(trainee_steps(folder), "0 1");
    tstop_model_dir_close(dir);
    trainee_free(&t);
}

static void train_and_save(const char *folder, tstop_model_dir_options options, int steps) {
    trainee t = trainee_new((trainee_options){0});
    tstop_model_dir *dir = trainee_open(folder, options);
    restore(dir, &t);
    for (int i = 0; i < steps; i++) {
        trainee_train(&t, 1, 1);
        trainee_save(&t, dir);
    }
    tstop_model_dir_close(dir);
    trainee_free(&t);
}

static void the_latest_are_kept_and_any_that_the_user_marks(void **state) {
    (void)state;
    const char *folder = trainee_folder("kept", 8);
    test_write("kept/model.ckpt-4.safetensors.keep", "");
    train_and_save(folder, (tstop_model_dir_options){.keep_max = 3, .keep_every_n_hours = 10000}, 3);
    assert_string_equal(trainee_steps(folder), "4 9 10 11");
}

static void backdate(const char *path, time_t minutes) {
    const struct timespec then = {.tv_sec = time(NULL) - 60 * minutes};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

static void one_is_spared_for_each_period_even_across_restarts(void **state) {
    (void)state;
    const char *folder = trainee_folder("hours", 7);
    backdate(test_path("hours/trainer.lock"), 180);
    for (int step = 0; step <= 7; step++) backdate(trainee_file(folder, step), 180 - 25 * (time_t)step);
    for (int keep = 7; keep >= 1; keep -= 2)
        train_and_save(folder, (tstop_model_dir_options){.keep_max = keep, .keep_every_n_hours = 1}, 1);
    assert_string_equal(trainee_steps(folder), "3 6 11");
}

static void new_nan_never_replaces_a_good_checkpoint(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = trainee_folder("nan", 1);
    trainee t = trainee_new((trainee_options){0});
    tstop_model_dir *dir = trainee_open(folder, (tstop_model_dir_options){.keep_max = 1});
    restore(dir, &t);
    trainee_train(&t, 1, 1);
    trainee_save(&t, dir); /* its mask was -Inf from the start */
    trainee_train(&t, 1, NAN);
    assert_ok(tstop_model_dir_save(dir, t.runner, NULL, &err));
    assert_fails(tstop_model_dir_wait(dir, &err), TSTOP_RANGE, "step 3 was not saved: w holds 3 NaN");
    assert_string_equal(trainee_steps(folder), "2");
    tstop_model_dir_close(dir);
    trainee_free(&t);
}

static void a_full_disk_loses_nothing_and_a_later_save_succeeds(void **state) {
    (void)state;
    tstop_error err;
    const char *folder = test_path("full");
    trainee t = trainee_new((trainee_options){.width = 200000});
    tstop_model_dir *dir = trainee_open(folder, (tstop_model_dir_options){.keep_max = 1});
    trainee_save(&t, dir);
    trainee_train(&t, 1, 1);

    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    assert_true(signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, before.rlim_max}), 0);
    assert_ok(tstop_model_dir_save(dir, t.runner, NULL, &err));
    trainee_train(&t, 1, 1);
    assert_ok(tstop_model_dir_save(dir, t.runner, NULL, &err));
    tstop_status status = tstop_model_dir_wait(dir, &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);

    assert_fails(status, TSTOP_IO, "step 2 was not saved: cannot write");
    assert_contains(logged(), "warning: step 1 was not saved: cannot write");
    assert_string_equal(trainee_steps(folder), "0");
    assert_int_not_equal(access(test_path("full/.model.ckpt.partial"), F_OK), 0);
    trainee_save(&t, dir);
    assert_string_equal(trainee_steps(folder), "2");
    tstop_model_dir_close(dir);
    trainee_free(&t);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_save_holds_its_own_step_while_training_goes_on),
        cmocka_unit_test(a_second_trainer_is_told_who_has_the_folder),
        cmocka_unit_test(a_damaged_checkpoint_is_set_aside_for_the_one_before),
        cmocka_unit_test(with_only_damaged_checkpoints_training_does_not_start_anew),
        cmocka_unit_test(the_latest_are_kept_and_any_that_the_user_marks),
        cmocka_unit_test(one_is_spared_for_each_period_even_across_restarts),
        cmocka_unit_test(new_nan_never_replaces_a_good_checkpoint),
        cmocka_unit_test(a_full_disk_loses_nothing_and_a_later_save_succeeds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
