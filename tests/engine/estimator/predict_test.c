#include "toy.h"

/* After its one step the guess is 2, so the errors are -1, 0, 1, 2 and 8. */
static tstop_estimator *trained(toy *model) {
    tstop_estimator *estimator = toy_estimator(model, .predict_batch_size = 2);
    assert_ok(toy_train(estimator, NULL, 0));
    return estimator;
}

#define predict(estimator, out, ...) \
    tstop_estimator_predict((estimator), toy_input_fn, &(tstop_predict_options){__VA_ARGS__}, (out), &err)

static void rows_come_one_by_one_and_are_computed_only_when_asked_for(void **state) {
    (void)state;
    tstop_hook hook = toy_noting_hook("");
    tstop_predictor *predictor;
    assert_ok(predict(trained(TOY_PLAIN), &predictor, .hooks = &hook, .hook_count = 1));
    assert_int_equal(tstop_predictor_step(predictor), 1);
    for (tstop_predicted row;;) {
        assert_ok(tstop_predictor_next(predictor, &row, &err));
        if (row.rows == 0) break;
        assert_int_equal(row.tensors[0].type.shape.rank, 0);
        toy_note("%d:%g,%g", (int)row.origins[0].number, tstop_tensor_get(&row.tensors[0], 0),
                 tstop_tensor_get(&row.tensors[1], 0));
    }
    assert_string_equal(toy_notes(), "begin run1 0:-1,1 1:0,0 run1 2:1,1 3:2,4 run1 4:8,64 end");
    tstop_predictor_free(predictor);
    assert_string_equal(toy_notes(), "");
}

static void batches_hold_the_keys_that_were_asked_for(void **state) {
    (void)state;
    tstop_predictor *predictor;
    assert_ok(predict(trained(TOY_PLAIN), &predictor, .predict_keys = (const char *[]){"square"},
                      .predict_key_count = 1, .yields_batches = true));
    size_t count;
    assert_string_equal(tstop_predictor_keys(predictor, &count)[0].name, "square");
    assert_int_equal(count, 1);
    for (tstop_predicted batch;;) {
        assert_ok(tstop_predictor_next(predictor, &batch, &err));
        if (batch.rows == 0) break;
        toy_note("%s%g", tstop_shape_format(&batch.tensors[0].type.shape).text,
                 tstop_tensor_get(&batch.tensors[0], batch.rows - 1));
    }
    assert_string_equal(toy_notes(), "(2,)0 (2,)4 (1,)64");
    tstop_predictor_free(predictor);
}

static void add_pairs(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) {
    (void)args;
    tstop_shape column = TSTOP_SHAPE(TSTOP_ANY, 1);
    spec->predictions[0].value = tstop_concat(g, 1, tstop_reshape(g, spec->predictions[0].value, column),
                                              tstop_reshape(g, spec->predictions[1].value, column));
}

static void a_row_keeps_its_other_dimensions_and_an_endless_input_can_be_left(void **state) {
    (void)state;
    toy model = {.batching = {[TSTOP_PREDICT] = {5, .epochs = TSTOP_FOR_EVER}}, .amend = add_pairs};
    tstop_hook hook = toy_noting_hook("");
    tstop_predictor *predictor;
    assert_ok(predict(trained(&model), &predictor, .hooks = &hook, .hook_count = 1));
    tstop_predicted row;
    for (int i = 0; i < 10; i++) assert_ok(tstop_predictor_next(predictor, &row, &err));
    assert_string_equal(tstop_shape_format(&row.tensors[0].type.shape).text, "(2,)");
    assert_close(tstop_tensor_get(&row.tensors[0], 0), 8, 0);
    assert_close(tstop_tensor_get(&row.tensors[0], 1), 64, 0);
    tstop_predictor_free(predictor);
    assert_string_equal(toy_notes(), "begin run1 run1 failed");
}

static void keys_that_match_nothing_are_refused(void **state) {
    (void)state;
    tstop_estimator *estimator = trained(TOY_PLAIN);
    const char *const keys[] = {"error", "error", "squar"};
    tstop_predictor *predictor;
    assert_fails(predict(estimator, &predictor, .predict_keys = keys + 1, .predict_key_count = 2),
                 TSTOP_NOT_FOUND,
                 "no prediction \"squar\", only \"error\", \"square\". Did you mean \"square\"?");
    assert_fails(predict(estimator, &predictor, .predict_keys = keys, .predict_key_count = 2), TSTOP_INVALID,
                 "twice");
    assert_fails(predict(estimator, &predictor, .predict_keys = keys), TSTOP_INVALID, "predict_key_count");
    assert_null(predictor);
}

static void lay_out_as_one_row(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) {
    (void)args;
    spec->predictions[1].value = tstop_reshape(g, spec->predictions[1].value, TSTOP_SHAPE(1, TSTOP_ANY));
}

static void a_prediction_that_lacks_a_row_for_each_record_fails_for_good(void **state) {
    (void)state;
    tstop_hook hook = toy_noting_hook("");
    tstop_predictor *predictor;
    assert_ok(
        predict(trained(&(toy){.amend = lay_out_as_one_row}), &predictor, .hooks = &hook, .hook_count = 1));
    for (int i = 0; i < 2; i++)
        assert_fails(tstop_predictor_next(predictor, &(tstop_predicted){0}, &err), TSTOP_INVALID,
                     "\"square\" has the shape (1, 2) for a batch of 2");
    tstop_predictor_free(predictor);
    assert_string_equal(toy_notes(), "begin run1 failed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_one_by_one_and_are_computed_only_when_asked_for),
        cmocka_unit_test(batches_hold_the_keys_that_were_asked_for),
        cmocka_unit_test(a_row_keeps_its_other_dimensions_and_an_endless_input_can_be_left),
        cmocka_unit_test(keys_that_match_nothing_are_refused),
        cmocka_unit_test(a_prediction_that_lacks_a_row_for_each_record_fails_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
