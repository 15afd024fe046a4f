/* The config, overrides, paths, devices and hooks. */
#include "specs.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/checked.h"
#include "base/file.h"
#include "base/log.h"
#include "engine/events/declared.h"

static void each_key_of_the_config_reaches_the_estimator(void **state) {
    (void)state;
    tstop_spec *spec = test_spec_load((test_spec){
        .more =
            ", 'config': {'tf_random_seed': 1, 'save_summary_steps': 2, 'save_checkpoints_secs': 3.5, "
            "'keep_checkpoint_max': 0,"
            "'keep_checkpoint_every_n_hours': 0.5, 'log_step_count_steps': null, "
            "'session_creation_timeout_secs': 6,"
            "'experimental_max_worker_delay_secs': 7, 'session_config': {'intra_op_parallelism_threads': 8,"
            "'inter_op_parallelism_threads': 9, 'log_device_placement': true}}"});
    tstop_run_config config = tstop_spec_estimator_options(spec).config;
    assert_null(config.model_dir);
    assert_int_equal(config.tf_random_seed, 1);
    assert_int_equal(config.save_summary_steps, 2);
    assert_close(config.save_checkpoints_secs, 3.5, 0);
    assert_int_equal(config.keep_checkpoint_max, TSTOP_NEVER);
    assert_close(config.keep_checkpoint_every_n_hours, 0.5, 0);
    assert_int_equal(config.log_step_count_steps, TSTOP_NEVER);
    assert_close(config.session_creation_timeout_secs, 6, 0);
    assert_close(config.experimental_max_worker_delay_secs, 7, 0);
    assert_int_equal(config.session_config->intra_op_parallelism_threads, 8);
    assert_int_equal(config.session_config->inter_op_parallelism_threads, 9);
    assert_true(config.session_config->log_device_placement && config.session_config->allow_soft_placement);
    tstop_spec_free(spec);
}

static void an_override_wins_over_what_the_file_says_in_another_way(void **state) {
    (void)state;
    tstop_spec *spec = test_spec_load(
        (test_spec){.params = "'seed': 1",
                    .more = ", 'config': {'save_checkpoints_secs': 3, 'model_dir': 'm'}",
                    .set = {"save_checkpoints_steps=7", "tf_random_seed=2", "config.model_dir=null"}});
    tstop_run_config config = tstop_spec_estimator_options(spec).config;
    assert_int_equal(config.save_checkpoints_steps, 7);
    assert_close(config.save_checkpoints_secs, 0, 0);
    assert_int_equal(config.tf_random_seed, 2);
    assert_null(config.model_dir);
    tstop_spec_free(spec);

    spec = test_spec_load((test_spec){.more = ", 'warm_start_from': {'path': 'a', 'variables': 'v'}",
                                      .set = {"warm_start_from=/b"}});
    const tstop_warm_start *warm_start = tstop_spec_estimator_options(spec).warm_start_from;
    assert_string_equal(warm_start->from, "/b");
    assert_int_equal(warm_start->variable_count, 1);
    tstop_spec_free(spec);
}

static void every_path_is_listed_and_starts_where_it_was_written(void **state) {
    (void)state;
    tstop_spec *spec = test_spec_load(
        (test_spec){.input = "'folder': 'data', 'train': ['a-*', '/b'], 'features': {'x': {}, 'label': 'c'}",
                    .more = ", 'warm_start_from': 'w'",
                    .set = {"model_dir=2024", "input.eval=d", "input.features.label.eval=/e"},
                    .options = {.base_folder = "/runs [1]"}});
    char folder[PATH_MAX], model_dir[2 * PATH_MAX], typed[2 * PATH_MAX];
    assert_non_null(getcwd(folder, sizeof folder));
    assert_true(snprintf(model_dir, sizeof model_dir, "%s/2024", folder) > 0);
    assert_true(snprintf(typed, sizeof typed, "%s/d", folder) > 0);
    const tstop_spec_path expected[] = {{model_dir, TSTOP_SPEC_WRITES},
                                        {"/runs [1]/w", TSTOP_SPEC_READS},
                                        {"/runs \\[1]/data/a-*", TSTOP_SPEC_READS_PATTERN},
                                        {"/b", TSTOP_SPEC_READS_PATTERN},
                                        {typed, TSTOP_SPEC_READS_PATTERN},
                                        {"/runs [1]/data/c", TSTOP_SPEC_READS_PATTERN},
                                        {"/e", TSTOP_SPEC_READS_PATTERN}};
    size_t count;
    const tstop_spec_path *paths = tstop_spec_paths(spec, &count);
    assert_int_equal(count, TSTOP_COUNT(expected));
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(paths[i].path, expected[i].path);
        assert_int_equal(paths[i].access, expected[i].access);
    }
    tstop_spec_free(spec);
}

static void a_glob_finds_its_files_in_a_folder_whose_name_has_wildcards(void **state) {
    (void)state;
    tstop_error err;
    assert_ok(tstop_make_folders(test_path("take [2]"), 0700, &err));
    test_write("take [2]/a.csv", "x\n1\n");
    test_write("take [2]/b.csv", "x\n2\n");
    test_spec parts = {.params = "'batch_size': 1",
                       .input = "'folder': 'take [2]', 'train': '*.csv', 'x': {}",
                       .model = "'loss': 'mean(x * variable(()))'"};
    assert_int_equal(test_spec_train(parts).step, 2);
}

static void a_model_dir_resumes_to_the_same_bits_and_steps_add(void **state) {
    (void)state;
    test_spec parts = {.params = "'epochs': 1, 'batch_size': 70",
                       .more = ", 'config': {'model_dir': 'resumed'}"};
    assert_int_equal(test_spec_train(parts).step, 3);
    parts.options.steps = 4;
    tstop_train_result resumed = test_spec_train(parts);
    assert_int_equal(resumed.step, 7);
    assert_string_equal(
        resumed.weights.hex,
        test_spec_train((test_spec){.params = "'max_steps': 7, 'batch_size': 70"}).weights.hex);
}

static void a_formula_on_an_absent_device_needs_soft_placement(void **state) {
    (void)state;
    test_spec parts = {.more = ", 'devices': {'loss': '/gpu:0'}"};
    assert_int_equal(test_spec_train(parts).step, 1);
    parts.set[0] = "allow_soft_placement=False";
    tstop_error err;
    assert_int_not_equal(test_spec_run(test_spec_load(parts), NULL, NULL, NULL, &err), TSTOP_OK);
    assert_contains(err.message, "test.json:4: loss/");
    assert_contains(err.message, "GPU:0");
}

static tstop_status check_summaries(void *state, tstop_runner *runner, tstop_error *err) {
    (void)err;
    tstop_text *seen = state;
    for (const tstop_declared_summary *next = tstop_graph_summaries(tstop_runner_graph(runner)); next;
         next = next->next)
        tstop_text_format(seen, "%s %c %s %d;", next->tag, "SHI"[next->kind], tstop_value_name(next->value),
                          next -> limit);
    return TSTOP_OK;
}

static void summaries_are_declared_as_their_function_or_their_shape_says(void **state) {
    (void)state;
    tstop_spec *spec =
        test_spec_load((test_spec){.more = ", 'summaries': {'a': 'loss', 'b': 'x', 'c': 'histogram(loss)', "
                                           "'d': 'image(x.reshape(-1, 2, 2), 5)'}"});
    tstop_text seen = {0};
    tstop_error err;
    assert_ok(test_spec_run(spec, &(tstop_hook){.state = &seen, .begin = check_summaries}, NULL, NULL, &err));
    assert_string_equal(tstop_text_string(&seen),
                        "a S loss/Mean:0 0;b H input/x:0 0;c H loss/Mean:0 0;d I summaries/Reshape:0 5;");
    tstop_text_release(&seen);
}

#define HOOKS(hooks) .train = "'minimize': 'loss', 'optimizer': 'sgd', 'hooks': {" hooks "}"

static void the_logging_hook_shows_keys_tensors_and_formulas(void **state) {
    (void)state;
    test_spec_train(
        (test_spec){.params = "'max_steps': 3, 'learning_rate': 1",
                    .model = "'w': 'variable(())', 'loss': '-w'",
                    HOOKS("'logging': {'tensors': ['loss', 'w/Variable:0', 'w * 10'], 'every_steps': 2}")});
    char tail[TSTOP_LOG_TAIL_BYTES + 1];
    assert_true(tstop_log_tail(&(uint64_t){0}, tail));
    assert_contains(tail, "step 2: loss = -2, w/Variable:0 = 2, w * 10 = 20");
}

static void hooks_end_training(void **state) {
    (void)state;
    assert_int_equal(
        test_spec_train((test_spec){.params = "", HOOKS("'stop_at_step': {'last_step': 5}")}).step, 5);
#define STUCK .params = "'max_steps': 99, 'learning_rate': 0", .model = "'loss': 'variable(()) ** 2'"
    assert_in_range(
        test_spec_train((test_spec){STUCK, HOOKS("'early_stopping': {'patience': 6, 'window': 2}")}).step, 6,
        10);
    test_spec parts = {STUCK, HOOKS("'early_stopping': {'patience': 6, 'metric': 'hits'}"),
                       .more = ", 'metrics': {'hits': 'accuracy(label, x)'}",
                       .set = {"input.eval_records=5", "evaluate_every=3"}};
    assert_in_range(test_spec_train(parts).step, 6, 7);
    parts.set[1] = "save_checkpoints_steps=4";
    parts.options.model_dir = test_path("stopped");
    assert_int_equal(test_spec_train(parts).step, 12);
}

static void eval_names_its_folder_and_limits_its_batches(void **state) {
    (void)state;
    tstop_spec *spec = test_spec_load((test_spec){
        .params = "'eval_batch_size': 3",
        .more =
            ", 'config': {'model_dir': 'named'}, 'eval': {'name': 'quick', 'steps': 2, 'throttle_secs': 0}",
        .set = {"input.holdout=.5"}});
    assert_true(tstop_spec_evaluates_while_training(spec));
    assert_close(tstop_spec_train_and_evaluate_options(spec).throttle_secs, TSTOP_NEVER, 0);
    tstop_evaluation evaluation = {0};
    tstop_error err;
    assert_ok(test_spec_run(spec, NULL, NULL, &evaluation, &err));
    assert_int_equal(evaluation.rows, 6);
    assert_int_equal(access(test_path("named/eval_quick"), F_OK), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_key_of_the_config_reaches_the_estimator),
        cmocka_unit_test(an_override_wins_over_what_the_file_says_in_another_way),
        cmocka_unit_test(every_path_is_listed_and_starts_where_it_was_written),
        cmocka_unit_test(a_glob_finds_its_files_in_a_folder_whose_name_has_wildcards),
        cmocka_unit_test(a_model_dir_resumes_to_the_same_bits_and_steps_add),
        cmocka_unit_test(a_formula_on_an_absent_device_needs_soft_placement),
        cmocka_unit_test(summaries_are_declared_as_their_function_or_their_shape_says),
        cmocka_unit_test(the_logging_hook_shows_keys_tensors_and_formulas),
        cmocka_unit_test(hooks_end_training),
        cmocka_unit_test(eval_names_its_folder_and_limits_its_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
