/* The effect of each field of RunConfig. */
#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "engine/exec/run.h"
#include "toy.h"

static toy endless = {TOY_ENDLESS};

#define train_with(steps_, ...) \
    assert_ok(toy_train(toy_estimator(&endless, .config = {__VA_ARGS__}), NULL, .steps = (steps_)))

static tstop_run_config seen;

static void note_config(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) {
    (void)g, (void)spec;
    seen = *args->config;
}

static void model_fn_sees_tensorflows_defaults_or_what_was_given(void **state) {
    (void)state;
    toy model = {.amend = note_config};
    assert_ok(toy_train(toy_estimator(&model), NULL, 0));
    assert_null(seen.model_dir);
    assert_int_equal(seen.save_summary_steps, 100);
    assert_close(seen.save_checkpoints_secs, 600, 0);
    assert_int_equal(seen.save_checkpoints_steps, TSTOP_NEVER);
    assert_int_equal(seen.keep_checkpoint_max, 5);
    assert_close(seen.keep_checkpoint_every_n_hours, 10000, 0);
    assert_int_equal(seen.log_step_count_steps, 100);
    assert_close(seen.session_creation_timeout_secs, 7200, 0);
    assert_close(seen.experimental_max_worker_delay_secs, 60, 0);

    tstop_run_config given = {.save_checkpoints_steps = 7,
                              .session_creation_timeout_secs = 30,
                              .experimental_max_worker_delay_secs = 2};
    assert_ok(toy_train(toy_estimator(&model, .model_dir = test_path("seen"), .config = given), NULL, 0));
    assert_string_equal(seen.model_dir, test_path("seen"));
    assert_close(seen.save_checkpoints_secs, TSTOP_NEVER, 0);
    assert_close(seen.session_creation_timeout_secs, 30, 0);
    assert_close(seen.experimental_max_worker_delay_secs, 2, 0);
}

static void a_config_that_makes_no_sense_is_refused(void **state) {
    (void)state;
    const struct {
        tstop_run_config config;
        const char *message;
    } cases[] = {
        {{.model_dir = "other"}, "model_dir is \"model\", but config.model_dir is \"other\""},
        {{.save_checkpoints_secs = 1, .save_checkpoints_steps = 1}, "are both set"},
        {{.save_summary_steps = -2}, "save_summary_steps is -2"},
        {{.save_checkpoints_secs = NAN}, "save_checkpoints_secs is nan"},
        {{.save_checkpoints_steps = -2}, "save_checkpoints_steps is -2"},
        {{.keep_checkpoint_max = -2}, "keep_checkpoint_max is -2"},
        {{.keep_checkpoint_every_n_hours = -0.5}, "keep_checkpoint_every_n_hours is -0.5"},
        {{.log_step_count_steps = -2}, "log_step_count_steps is -2"},
        {{.session_creation_timeout_secs = -1}, "session_creation_timeout_secs is -1"},
        {{.experimental_max_worker_delay_secs = -1}, "experimental_max_worker_delay_secs is -1"},
        {{.session_config = &(tstop_session_config){.intra_op_parallelism_threads = -1}},
         "intra_op_parallelism_threads is -1"},
        {{.session_config = &(tstop_session_config){.inter_op_parallelism_threads = 5000}},
         "inter_op_parallelism_threads is 5000"},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_estimator *estimator;
        tstop_estimator_options options = {toy_model_fn, "model", .config = cases[i].config};
        assert_int_not_equal(tstop_estimator_new(&options, &estimator, &err), TSTOP_OK);
        assert_contains(err.message, cases[i].message);
        assert_null(estimator);
    }
}

static void tf_random_seed_decides_the_random_numbers(void **state) {
    (void)state;
    const uint64_t seeds[] = {1, 1, 2};
    tstop_train_result results[3];
    for (size_t i = 0; i < 3; i++)
        assert_ok(toy_train(toy_estimator(&(toy){.is_noisy = true}, .config = {.tf_random_seed = seeds[i]}),
                            &results[i], 0));
    assert_true(results[0].loss == results[1].loss);
    assert_true(results[0].loss != results[2].loss);
}

static void save_summary_steps_spaces_the_summaries(void **state) {
    (void)state;
    train_with(7, test_path("summaries"), .save_summary_steps = 3);
    assert_string_equal(toy_events(test_path("summaries"), "loss"), "0 3 6");
    train_with(7, test_path("no-summaries"), .save_summary_steps = TSTOP_NEVER);
    assert_string_equal(toy_events(test_path("no-summaries"), "loss"), "");
}

static void save_checkpoints_steps_adds_to_the_first_and_the_last(void **state) {
    (void)state;
    train_with(4, test_path("steps"), .save_checkpoints_steps = 3);
    train_with(3, test_path("steps"), .save_checkpoints_steps = 3);
    assert_string_equal(toy_checkpoints(test_path("steps")), "0 3 4 6 7");
}

/* A listener makes training wait for each save, so that none is put off. */
static void save_checkpoints_secs_saves_once_that_time_has_passed(void **state) {
    (void)state;
    tstop_estimator *estimator =
        toy_estimator(&endless, .config = {test_path("often"), .save_checkpoints_secs = 1e-12});
    assert_ok(toy_train(estimator, NULL, .steps = 3, .saving_listeners = &(tstop_saving_listener){0},
                        .saving_listener_count = 1));
    assert_string_equal(toy_checkpoints(test_path("often")), "0 1 2 3");
    train_with(3, test_path("seldom"), .save_checkpoints_secs = 1e6);
    assert_string_equal(toy_checkpoints(test_path("seldom")), "0 3");
}

static void with_checkpoints_off_the_state_stays_in_memory(void **state) {
    (void)state;
    tstop_estimator *estimator =
        toy_estimator(&endless, .config = {test_path("off"), .save_checkpoints_steps = TSTOP_NEVER});
    tstop_evaluation evaluation;
    assert_ok(toy_train(estimator, NULL, .steps = 1));
    assert_ok(toy_train(estimator, NULL, .steps = 1));
    assert_ok(toy_evaluate(estimator, &evaluation, 0));
    assert_int_equal(evaluation.step, 2);
    assert_string_equal(toy_checkpoints(test_path("off")), "");
    assert_string_equal(toy_events(test_path("off"), "loss"), "0");
}

static void keep_checkpoint_max_deletes_the_oldest(void **state) {
    (void)state;
    train_with(6, test_path("two"), .save_checkpoints_steps = 1, .keep_checkpoint_max = 2);
    assert_string_equal(toy_checkpoints(test_path("two")), "5 6");
    train_with(6, test_path("all"), .save_checkpoints_steps = 1, .keep_checkpoint_max = TSTOP_NEVER);
    assert_string_equal(toy_checkpoints(test_path("all")), "0 1 2 3 4 5 6");
}

static void keep_checkpoint_every_n_hours_spares_one_for_each_period(void **state) {
    (void)state;
    train_with(4, test_path("spared"), .save_checkpoints_steps = 1, .keep_checkpoint_max = 1,
               .keep_checkpoint_every_n_hours = 1e-12);
    assert_contains(toy_checkpoints(test_path("spared")), "1 2 3 4");
}

static void log_step_count_steps_logs_the_loss_and_records_the_rate(void **state) {
    (void)state;
    toy_log();
    train_with(5, test_path("counted"), .log_step_count_steps = 2);
    const char *log = toy_log();
    assert_contains(log, "step 0: loss 26");
    assert_contains(log, "step 2: loss 11, ");
    assert_null(strstr(log, "step 1:"));
    assert_string_equal(toy_events(test_path("counted"), "global_step/sec"), "2 4");

    train_with(101, test_path("quiet"), .log_step_count_steps = 0);
    assert_string_equal(toy_events(test_path("quiet"), "global_step/sec"), "100");
    train_with(101, test_path("uncounted"), .log_step_count_steps = TSTOP_NEVER);
    assert_string_equal(toy_events(test_path("uncounted"), "global_step/sec"), "");
    assert_null(strstr(toy_log(), "loss"));
}

static tstop_status note_threads(void *count, tstop_runner *runner, tstop_error *error) {
    (void)error;
    *(int *)count = tstop_pool_threads(runner->pool);
    return TSTOP_OK;
}

static int threads_with(int intra, int inter) {
    int count = 0;
    tstop_hook hook = {&count, .begin = note_threads};
    tstop_session_config session = {.intra_op_parallelism_threads = intra,
                                    .inter_op_parallelism_threads = inter};
    assert_ok(toy_train(toy_estimator(TOY_PLAIN, .config = {.session_config = &session}), NULL,
                        .hooks = &hook, .hook_count = 1));
    return count;
}

static void the_larger_thread_count_sizes_the_pool(void **state) {
    (void)state;
    assert_int_equal(threads_with(1, 0), 1);
    assert_int_equal(threads_with(3, 1), 3);
    assert_int_equal(threads_with(1, 4), 4);
}

static void pin_to_a_gpu(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) {
    (void)args;
    tstop_device_begin(g, "/gpu:0");
    spec->loss = tstop_abs(g, spec->loss);
    tstop_device_end(g);
}

static tstop_status train_pinned(const tstop_session_config *session) {
    tstop_estimator_options options = {toy_model_fn,
                                       .config = {.session_config = session, .float_type = TSTOP_F64},
                                       .context = &(toy){.amend = pin_to_a_gpu}};
    tstop_estimator *estimator;
    assert_ok(tstop_estimator_new(&options, &estimator, &err));
    tstop_status status = toy_train(estimator, NULL, 0);
    tstop_estimator_free(estimator);
    return status;
}

static void allow_soft_placement_moves_a_node_off_an_absent_device(void **state) {
    (void)state;
    assert_ok(train_pinned(NULL));
    assert_ok(train_pinned(&(tstop_session_config){.allow_soft_placement = true}));
    assert_fails(train_pinned(&(tstop_session_config){.allow_soft_placement = false}), TSTOP_UNSUPPORTED,
                 "Abs is pinned to /device:GPU:0");
}

static void log_device_placement_tells_where_each_node_runs(void **state) {
    (void)state;
    toy_log();
    assert_ok(train_pinned(NULL));
    assert_string_equal(toy_log(), "");
    assert_ok(
        train_pinned(&(tstop_session_config){.allow_soft_placement = true, .log_device_placement = true}));
    assert_contains(toy_log(), "Abs (Abs): /device:CPU:0, in place of /device:GPU:0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(model_fn_sees_tensorflows_defaults_or_what_was_given),
        cmocka_unit_test(a_config_that_makes_no_sense_is_refused),
        cmocka_unit_test(tf_random_seed_decides_the_random_numbers),
        cmocka_unit_test(save_summary_steps_spaces_the_summaries),
        cmocka_unit_test(save_checkpoints_steps_adds_to_the_first_and_the_last),
        cmocka_unit_test(save_checkpoints_secs_saves_once_that_time_has_passed),
        cmocka_unit_test(with_checkpoints_off_the_state_stays_in_memory),
        cmocka_unit_test(keep_checkpoint_max_deletes_the_oldest),
        cmocka_unit_test(keep_checkpoint_every_n_hours_spares_one_for_each_period),
        cmocka_unit_test(log_step_count_steps_logs_the_loss_and_records_the_rate),
        cmocka_unit_test(the_larger_thread_count_sizes_the_pool),
        cmocka_unit_test(allow_soft_placement_moves_a_node_off_an_absent_device),
        cmocka_unit_test(log_device_placement_tells_where_each_node_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
