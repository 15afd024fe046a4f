/* What each mode reads and builds, and what it gives. */
#include "specs.h"

#include <stdio.h>
#include <string.h>

#include "base/checked.h"
#include "base/file.h"

enum { MAX_VALUES = 64 };

typedef struct {
    size_t count;
    double values[MAX_VALUES];
} predicted;

/* Trains, and gives every element of the first prediction. Frees the spec. */
static predicted train_and_predict(tstop_spec *spec) {
    tstop_estimator *estimator = test_spec_estimator(spec);
    tstop_train_options training = tstop_spec_train_options(spec);
    tstop_predictor *predictor;
    tstop_predicted row;
    tstop_error err;
    predicted all = {0};
    if (tstop_spec_has_input(spec, TSTOP_TRAIN))
        assert_ok(tstop_estimator_train(estimator, tstop_spec_input_fn, &training, NULL, &err));
    assert_ok(tstop_estimator_predict(estimator, tstop_spec_input_fn, NULL, &predictor, &err));
    do {
        assert_ok(tstop_predictor_next(predictor, &row, &err));
        for (size_t i = 0; row.rows && i < tstop_shape_count(&row.tensors[0].type.shape); i++) {
            assert_true(all.count < MAX_VALUES);
            all.values[all.count++] = tstop_tensor_get(&row.tensors[0], i);
        }
    } while (row.rows);
    tstop_predictor_free(predictor);
    tstop_estimator_free(estimator);
    tstop_spec_free(spec);
    return all;
}

static void assert_predicts(test_spec parts, tstop_numbers expected) {
    predicted all = train_and_predict(test_spec_load(parts));
    test_require(all.count == expected.count, "%zu values, not %zu", all.count, expected.count);
    for (size_t i = 0; i < all.count; i++) assert_close(all.values[i], expected.items[i], 1e-6);
}

static tstop_evaluation evaluate(test_spec parts) {
    tstop_evaluation evaluation = {0};
    tstop_error err;
    assert_ok(test_spec_run(test_spec_load(parts), NULL, NULL, &evaluation, &err));
    return evaluation;
}

#define ANY_LOSS "'loss': 'variable(()) ** 2'"

static void the_example_of_the_manual_learns_and_predicts_rows_that_have_no_label(void **state) {
    (void)state;
    static const char *const species[] = {"daisy", "iris", "rose"};
    tstop_text text = {0};
    tstop_error err;
    tstop_text_append(&text, "length,width,species\n");
    for (int i = 0; i < 150; i++)
        tstop_text_format(&text, "%g,%g,%s\n", 4.6 + i % 3 + 0.05 * (i % 7),
                          3.4 - 0.4 * (i % 3) + 0.05 * (i % 5), species[i % 3]);
    test_write("flowers.csv", text.bytes);
    tstop_text_truncate(&text, 0);
    assert_ok(tstop_file_read(TEST_SOURCE_DIR "/docs/specs.md", 1 << 20, &text, &err));
    char *json = strstr(text.bytes, "```json\n") + strlen("```json\n");
    *strstr(json, "```") = '\0';
    const char *unlabelled = test_write("new.tsv", "width\tlength\n2.7\t6.7\n3.5\t4.7\n3.1\t5.7\n");
    tstop_spec *spec =
        test_spec_load((test_spec){.whole = json, .options = {.input = &unlabelled, .input_count = 1}});
    tstop_text_release(&text);

    size_t count;
    const char *const *words = tstop_spec_vocabulary(spec, "species", &count);
    assert_int_equal(count, 3);
    assert_string_equal(words[2], "rose");
    assert_null(tstop_spec_vocabulary(spec, "probabilities", &count));
    predicted all = train_and_predict(spec);
    assert_int_equal(all.count, 3);
    assert_memory_equal(all.values, ((const double[]){2, 0, 1}), 3 * sizeof(double));
}

static void each_key_of_a_feature_has_its_effect(void **state) {
    (void)state;
    test_write("cells.txt", "a title\na|b|town\n1,5|10|Rome\n3|?|Oslo\n5|30|\n");
    static const struct {
        const char *feature;
        size_t count;
        double values[9];
    } cases[] = {
        {"{'key': 'a', 'divide_by': 2}", 3, {0.75, 1.5, 2.5}},
        {"{'columns': ['b', 'a'], 'default': [40, 0], 'mean': [10, 1], 'std': [10, 2]}",
         6,
         {0, 0.25, 3, 1, 2, 2}},
        {"{'key': 'town', 'vocabulary': ['Bern', 'Rome'], 'unknown': 'extra', 'default': 'Bern'}",
         3,
         {1, 2, 0}},
        {"{'key': 'town', 'vocabulary': ['Bern', 'Rome'], 'unknown': 'ignore', 'one_hot': true}", 6, {0, 1}},
        {"{'key': 'a', 'shape': [2], 'pad': -1}", 6, {1.5, -1, 3, -1, 5, -1}},
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        char input[512];
        assert_true(snprintf(input, sizeof input,
                             "'format': 'csv', 'train': 'cells.txt', 'predict': 'cell*.txt', 'delimiter': "
                             "'|', 'decimal_mark': ',',"
                             "'header_line': 2, 'missing': ['', '?'], 'features': {'x': %s}",
                             cases[i].feature) > 0);
        assert_predicts((test_spec){.input = input, .model = ANY_LOSS, .more = ", 'predictions': ['x']"},
                        (tstop_numbers){cases[i].values, cases[i].count});
    }
}

static void tfrecords_take_their_shapes_and_dtypes_from_the_spec(void **state) {
    (void)state;
    tstop_evaluation evaluation = evaluate((test_spec){
        .input =
            "'folder': '" TEST_SOURCE_DIR
            "/tests/data/tensorflow', 'train': 'cifar.tfrecord', 'eval': ['cifar.tfrecord'],"
            "'features': {'image': {'shape': [32, 32, 3], 'dtype': 'int32'}, 'label': {'dtype': 'int32'}}",
        .model = "'loss': 'mean(softmax_cross_entropy(dense(mean(image, axis=(1, 2)) / 255, 10), label))'",
        .more = ", 'metrics': {'channels': 'mean(0 * label + image.shape[3] * (image.dtype == int32))'}"});
    assert_close(evaluation.metrics[1].value, 3, 0);
}

static void metrics_are_summed_over_batches_of_any_size(void **state) {
    (void)state;
    test_write("scores.csv", "label,p,w\n1,0.9,1\n1,0.4,1\n1,0.3,0\n0,0.6,1\n0,0.1,1\n");
    tstop_evaluation evaluation = evaluate((test_spec){
        .params = "'eval_batch_size': 2, 'cut': 0.35",
        .input = "'train': 'scores.csv', 'eval': 'scores.csv', 'features': {'label': {}, 'p': {}, 'w': {}}",
        .model = ANY_LOSS,
        .more = ", 'metrics': {'a': 'accuracy(label, p)', 'b': 'precision(label, p, threshold=cut)', 'c': "
                "'recall(label, p, w)',"
                "'d': 'f1(label, p > 0.5, average=\\'micro\\', ignore=1)', 'e': 'auc(label, p)', 'f': "
                "'mean(p, weights=w)',"
                "'g': 'mean(p, axis=0)', 'h': 'mean(0 * p + batch_size + training)'}"});
    static const double expected[] = {0.4, 2 / 3.0, 0.5, 0.4, 4 / 6.0, 0.5, 0.46, 2};
    assert_int_equal(evaluation.count, 1 + TSTOP_COUNT(expected));
    for (size_t i = 0; i < TSTOP_COUNT(expected); i++)
        assert_close(evaluation.metrics[i + 1].value, expected[i], 1e-6);
}

static void a_holdout_is_never_trained_on_and_is_what_the_other_modes_read(void **state) {
    (void)state;
    tstop_text rows = {0};
    tstop_text_append(&rows, "n,label\n");
    for (int i = 0; i < 40; i++) tstop_text_format(&rows, "%d,%s\n", i, i % 9 ? "1" : "");
    test_write("numbers.csv", rows.bytes);
    tstop_text_release(&rows);
    /* Each step adds 1 to the weight of its record. */
    test_spec parts = {.params = "'batch_size': 1, 'learning_rate': 1, 'epochs': 2",
                       .input = "'train': 'numbers.csv', 'holdout': 0.25, 'skip_rows_without': ['label'],"
                                "'features': {'n': {'one_hot': 40}, 'label': {}}",
                       .model = "'visits': 'n @ variable((40, 1))', 'loss': '-mean(visits * label[:, None])'",
                       .more = ", 'predictions': ['visits']"};
    tstop_evaluation evaluation = evaluate(parts);
    assert_in_range(evaluation.rows, 4, 16);
    assert_close(evaluation.metrics[0].value, 0, 0);
    assert_int_equal(test_spec_train(parts).step, 2 * (35 - evaluation.rows));
    predicted all = train_and_predict(test_spec_load(parts));
    assert_int_equal(all.count, evaluation.rows);
    for (size_t i = 0; i < all.count; i++) assert_close(all.values[i], 0, 0);
}

static void sharding_and_dropping_the_remainder_apply_to_training_alone(void **state) {
    (void)state;
    test_spec parts = {.params = "'batch_size': 30, 'eval_batch_size': 30",
                       .set = {"input.eval_records=50", "input.shard_count=2"}};
    assert_int_equal(test_spec_train(parts).step, 4);
    parts.set[2] = "input.drop_remainder=true";
    assert_int_equal(test_spec_train(parts).step, 3);
    assert_int_equal(evaluate(parts).rows, 50);
}

static void a_branch_for_training_needs_no_label_to_predict(void **state) {
    (void)state;
    test_write("labelled.csv", "x,label\n1,10\n");
    test_write("bare.csv", "x\n2\n3\n");
    assert_predicts(
        (test_spec){
            .params = "'learning_rate': 1, 'predict_batch_size': 100",
            .input = "'train': 'labelled.csv', 'predict': 'bare.csv', 'x': {}, 'label': {}",
            .model = "'w': 'variable(())', 'out': 'w * (x + label if training else x)', 'loss': 'mean(out)'",
            .more = ", 'predictions': {'y': 'out + batch_size'}"},
        TSTOP_NUMBERS(78, 67));
}

static void formulas_with_no_scope_keep_their_variables_and_tensors_in_every_mode(void **state) {
    (void)state;
    assert_predicts((test_spec){.params = "'learning_rate': 0",
                                .model =
                                    "'_a': 'variable((), 1)', '_b': 'variable((), 2)', '_c': 'negative(_b)',"
                                    "'loss': '_a * _c'",
                                .more = ", 'predictions': {'y': '0 * x[:, 0] + `Neg:0`'}",
                                .set = {"input.eval_records=1"}},
                    TSTOP_NUMBERS(-2));
}

static void a_mode_that_the_spec_leaves_out_is_named(void **state) {
    (void)state;
    tstop_error err;
    tstop_spec *spec = test_spec_load((test_spec){0});
    assert_fails(tstop_spec_check_mode(spec, TSTOP_EVAL, &err), TSTOP_STATE,
                 "no input to evaluate on. Add \"eval_records\"");
    assert_fails(tstop_spec_check_mode(spec, TSTOP_PREDICT, &err), TSTOP_STATE, "Add \"predictions\"");
    tstop_spec_free(spec);
    spec = test_spec_load((test_spec){.more = ", 'predictions': ['x']", .set = {"train=null"}});
    assert_fails(test_spec_run(spec, NULL, NULL, NULL, &err), TSTOP_STATE, "no loss to train with");

    spec = test_spec_load((test_spec){.input = "'x': 'a.npy', 'label': 'b.npy'",
                                      .more = ", 'predictions': ['x']",
                                      .options = {.input = (const char *[]){"x=c.npy"}, .input_count = 1}});
    assert_ok(tstop_spec_check_mode(spec, TSTOP_PREDICT, &err));
    assert_fails(tstop_spec_check_mode(spec, TSTOP_EVAL, &err), TSTOP_INVALID, "Add label=FILE");
    tstop_spec_free(spec);
}

static void a_spec_that_only_predicts_takes_its_weights_from_a_warm_start(void **state) {
    (void)state;
    test_write("pair.csv", "a,b\n1,0\n");
    test_spec_train((test_spec){.params = "'learning_rate': 1",
                                .input = "'train': 'pair.csv', 'x': {'columns': ['a', 'b']}",
                                .model = "'old': 'variable((2, 2))', 'loss': 'sum(x @ old * [1, 2])'",
                                .more = ", 'config': {'model_dir': 'source'}"});
    assert_predicts(
        (test_spec){.whole = "{'version': 1, 'input': {'predict': 'pair.csv', 'x': {'columns': ['b', 'a']}},"
                             "'model': {'new': 'variable((2, 2))', 'extra': 'variable((), 10)'},"
                             "'predictions': {'y': 'x @ new + extra'},"
                             "'warm_start_from': {'path': 'source', 'allow_missing': true,"
                             "'names': {'new/(.*)': {'name': 'old/\\u00241', 'transpose': true}}}}"},
        TSTOP_NUMBERS(8, 10));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_example_of_the_manual_learns_and_predicts_rows_that_have_no_label),
        cmocka_unit_test(each_key_of_a_feature_has_its_effect),
        cmocka_unit_test(tfrecords_take_their_shapes_and_dtypes_from_the_spec),
        cmocka_unit_test(metrics_are_summed_over_batches_of_any_size),
        cmocka_unit_test(a_holdout_is_never_trained_on_and_is_what_the_other_modes_read),
        cmocka_unit_test(sharding_and_dropping_the_remainder_apply_to_training_alone),
        cmocka_unit_test(a_branch_for_training_needs_no_label_to_predict),
        cmocka_unit_test(formulas_with_no_scope_keep_their_variables_and_tensors_in_every_mode),
        cmocka_unit_test(a_mode_that_the_spec_leaves_out_is_named),
        cmocka_unit_test(a_spec_that_only_predicts_takes_its_weights_from_a_warm_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
