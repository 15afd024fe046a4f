#include "specs.h"

#include <string.h>

#include <trainstop/summary.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/node.h"
#include "engine/observe.h"

typedef struct {
    const char *name;
    int line; /* 0 for any */
} expected_tensor;

/* The state is a list of tensors, which ends in a zeroed one. */
static tstop_status check_tensors(void *state, tstop_runner *runner, tstop_error *err) {
    for (const expected_tensor *expected = state; expected->name; expected++) {
        tstop_value value;
        TSTOP_TRY(tstop_graph_find(tstop_runner_graph(runner), expected->name, &value, err));
        assert_contains(value.node->source.file, ".json");
        if (expected->line) assert_int_equal(value.node->source.line, expected->line);
    }
    return TSTOP_OK;
}

static void a_key_is_the_scope_of_its_nodes_which_know_its_line(void **state) {
    (void)state;
    expected_tensor tensors[] = {{"learning_rate:0", 2}, {"input/x:0", 3},  {"a/weights/Variable:0", 4},
                                 {"block/b/Tanh:0", 5},  {"Exp:0", 6},      {"block/Log:0", 7},
                                 {"loss/Mean:0", 8},     {"train/Adam", 9}, {0}};
    tstop_spec *spec = test_spec_load((test_spec){
        .params = "'learning_rate': 0.1",
        .model = "'a': 'dense(x, 2)',\n'block/b': 'tanh(a)',\n'_c': 'exp(b)',\n'block/_d': 'log(_c)',\n"
                 "'loss': 'mean(`block/_d`)'",
        .train = "'minimize': 'loss', 'optimizer': 'adam'"});
    tstop_error err;
    assert_ok(test_spec_run(spec, &(tstop_hook){.state = tensors, .begin = check_tensors}, NULL, NULL, &err));
}

static void the_order_of_keys_a_bom_and_crlf_change_nothing(void **state) {
    (void)state;
    tstop_train_result plain = test_spec_train((test_spec){
        .model = "'out': 'dense(x, 3)', 'loss': 'mean(`out/weights/Variable:0` ** 2) + mean(out)'"});
    tstop_train_result saved_otherwise = test_spec_train((test_spec){
        .whole =
            "\xEF\xBB\xBF{'train':{'optimizer':'sgd','minimize':'loss'},\r\n\t'params':{'max_steps':1e0},\r\n"
            "'model':{'loss':'mean(`out\\/weights\\/Variable:0` ** 2) + mean(out)','out':'dense(x, 3)'},\r\n"
            "'input':{'x':{'shape':[4.0]},'records':2e2,'format':'synthetic'},'version':1}\r\n"});
    assert_int_equal(saved_otherwise.step, 1);
    assert_string_equal(saved_otherwise.weights.hex, plain.weights.hex);
}

static void training_ends_at_the_first_of_epochs_and_max_steps(void **state) {
    (void)state;
    assert_int_equal(test_spec_train((test_spec){.params = ""}).step, 2);
    assert_int_equal(test_spec_train((test_spec){.params = "'epochs': 3, 'batch_size': 150"}).step, 6);
    assert_int_equal(test_spec_train((test_spec){.params = "'max_steps': 7"}).step, 7);
    assert_int_equal(test_spec_train((test_spec){.params = "'max_steps': 7", .set = {"epochs=2"}}).step, 4);
}

static void a_run_depends_on_the_seed_and_repeats_with_it(void **state) {
    (void)state;
    tstop_train_result first = test_spec_train((test_spec){.set = {"seed=1"}});
    assert_string_equal(test_spec_train((test_spec){.set = {"seed=2", "seed=1"}}).weights.hex,
                        first.weights.hex);
    assert_string_not_equal(test_spec_train((test_spec){.set = {"seed=2"}}).weights.hex, first.weights.hex);
    assert_string_not_equal(test_spec_train((test_spec){.set = {"seed=1", "shuffle=false"}}).weights.hex,
                            first.weights.hex);
}

static void overrides_reach_formulas_and_the_optimizer(void **state) {
    (void)state;
    test_spec parts = {
        .params = "'max_steps': 2, 'learning_rate': 1, 'slope': 1, 'sizes': [1], 'kind': 'a'",
        .model = "'w': 'variable(())', 'fixed': 'variable((), trainable=False)',"
                 "'loss': 'slope * (w + fixed) + sizes[-1] + 100 * (kind == \\'b c\\') + 0 * mean(x)'"};
    assert_close(test_spec_train(parts).loss, 0, 1e-6);
    memcpy(parts.set, (const char *[]){"slope=-2", "learning_rate=.5", "sizes=[3, 10]"}, sizeof parts.set);
    assert_close(test_spec_train(parts).loss, 8, 1e-6);
    parts.set[0] = "kind=b c";
    assert_close(test_spec_train(parts).loss, 109.5, 1e-6);
}

static void write_idx_files(void) {
    static const unsigned char images[] = {0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 255, 0, 0, 255};
    static const unsigned char labels[] = {0, 0, 8, 1, 0, 0, 0, 2, 0, 1},
                               swapped[] = {0, 0, 8, 1, 0, 0, 0, 2, 1, 0};
    tstop_error err;
    assert_ok(tstop_make_folders(test_path("data"), 0700, &err));
    assert_ok(tstop_file_replace(test_path("data/images"), images, sizeof images, 0600, &err));
    assert_ok(tstop_file_replace(test_path("data/labels"), labels, sizeof labels, 0600, &err));
    assert_ok(tstop_file_replace(test_path("data/swapped"), swapped, sizeof swapped, 0600, &err));
}

static void idx_files_lie_beside_the_spec_and_evaluation_reads_its_own(void **state) {
    (void)state;
    write_idx_files();
    tstop_spec *spec = test_spec_load((test_spec){
        .params = "'epochs': 50, 'learning_rate': 1",
        .input = "'format': 'idx', 'folder': 'data', 'image': {'train': 'images', 'eval': 'images'},"
                 "'label': {'train': 'labels', 'eval': 'swapped'}",
        .model = "'output': 'dense(image.reshape(-1, 2) / 255, units=2)',"
                 "'loss': '-np.mean(np.sum(one_hot(label, 2) * log_softmax(output), axis=1))',"
                 "'wrong': 'mean(argmax(output, 1) != label)'",
        .more = ", 'metrics': ['wrong']"});
    size_t count;
    const tstop_spec_path *files = tstop_spec_paths(spec, &count);
    assert_int_equal(count, 4);
    assert_int_equal(files[3].path[0], '/');
    assert_contains(files[3].path, "/data/swapped");
    assert_string_equal(tstop_spec_name(spec), "test");

    tstop_train_result result = {0};
    tstop_evaluation evaluation = {0};
    tstop_error err;
    assert_ok(test_spec_run(spec, NULL, &result, &evaluation, &err));
    assert_true(result.loss < 0.05);
    assert_string_equal(evaluation.metrics[1].name, "wrong");
    assert_close(evaluation.metrics[1].value, 1, 0);
}

static void faults_that_only_the_data_shows_name_the_spec_line(void **state) {
    (void)state;
    write_idx_files();
    tstop_error err;
    test_spec parts = {.input = "'format': 'idx', 'x': 'data/absent'",
                       .model = "'loss': 'mean(x @ variable((5, 2)))'"};
    assert_fails(test_spec_run(test_spec_load(parts), NULL, NULL, NULL, &err), TSTOP_NOT_FOUND,
                 "test.json:3:1: ");
    assert_contains(err.message, "data/absent");
    parts.input = "'format': 'idx', 'x': 'data/images'";
    assert_fails(test_spec_run(test_spec_load(parts), NULL, NULL, NULL, &err), TSTOP_INVALID,
                 "test.json:4: loss/MatMul");
    parts.model = "'loss': 'dense(x, 2)'";
    assert_fails(test_spec_run(test_spec_load(parts), NULL, NULL, NULL, &err), TSTOP_INVALID,
                 "test.json:4:19: the loss");
}

/* Fails with the first tensor that is not finite. */
static tstop_status stop_at_non_finite(void *state, tstop_run *run, tstop_error *err) {
    (void)state;
    TSTOP_TRY(tstop_run_observe(run, err));
    size_t count;
    const tstop_node *const *nodes = tstop_run_nodes(run, &count);
    for (size_t i = 0; i < count; i++) {
        tstop_value value = {nodes[i], 0};
        const tstop_tensor *tensor = nodes[i]->output_count ? tstop_run_tensor(run, value) : NULL;
        tstop_summary summary = tensor ? tstop_summarize(tensor) : (tstop_summary){0};
        if (!tstop_summary_is_finite(&summary))
            return tstop_fail(err, TSTOP_INCIDENT, "run %d, step %d, %s", (int)tstop_run_number(run),
                              (int)tstop_run_step(run), tstop_value_name(value));
    }
    return TSTOP_OK;
}

static void debug_mnist_has_its_names_and_fails_in_the_log_at_step_1(void **state) {
    (void)state;
    expected_tensor tensors[] = {
        {"input/x-input:0", 0},          {"input/y-input:0", 0}, {"hidden/weights/Variable:0", 0},
        {"output/Identity:0", 0},        {"Softmax:0", 0},       {"cross_entropy/Log:0", 0},
        {"accuracy/accuracy/Mean:0", 0}, {"train/Adam", 0},      {0}};
    static const char *const overrides[] = {"max_steps=3", "evaluate_every=0"};
    static const char *const faults[] = {"run 4, step 1, cross_entropy/Log:0",
                                         "run 2, step 1, cross_entropy/Log:0"};
    tstop_hook hook = {.state = tensors, .begin = check_tensors, .before_commit = stop_at_non_finite};
    for (size_t i = 0; i < TSTOP_COUNT(faults); i++) {
        tstop_spec *spec;
        tstop_error err;
        assert_ok(tstop_spec_load(TEST_SOURCE_DIR "/examples/debug_mnist.json",
                                  &(tstop_spec_options){.overrides = overrides, .override_count = i + 1},
                                  &spec, &err));
        assert_fails(test_spec_run(spec, &hook, NULL, NULL, &err), TSTOP_INCIDENT, faults[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_the_scope_of_its_nodes_which_know_its_line),
        cmocka_unit_test(the_order_of_keys_a_bom_and_crlf_change_nothing),
        cmocka_unit_test(training_ends_at_the_first_of_epochs_and_max_steps),
        cmocka_unit_test(a_run_depends_on_the_seed_and_repeats_with_it),
        cmocka_unit_test(overrides_reach_formulas_and_the_optimizer),
        cmocka_unit_test(idx_files_lie_beside_the_spec_and_evaluation_reads_its_own),
        cmocka_unit_test(faults_that_only_the_data_shows_name_the_spec_line),
        cmocka_unit_test(debug_mnist_has_its_names_and_fails_in_the_log_at_step_1),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
