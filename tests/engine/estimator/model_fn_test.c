/* What input_fn and model_fn are given, and what is said of their mistakes. */
#include "base/checked.h"
#include "toy.h"

typedef void amendment(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec);

#define AMENDMENT(name, ...)                                                                     \
    static void name(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) { \
        (void)g, (void)args, (void)spec;                                                         \
        __VA_ARGS__;                                                                             \
    }

static tstop_status run_in_mode(tstop_estimator *estimator, tstop_mode mode, const tstop_hook *hook) {
    size_t count = hook != NULL;
    if (mode == TSTOP_TRAIN) return toy_train(estimator, NULL, .hooks = hook, .hook_count = count);
    if (mode == TSTOP_EVAL)
        return toy_evaluate(estimator, &(tstop_evaluation){0}, .hooks = hook, .hook_count = count);
    tstop_predictor *predictor;
    tstop_predict_options options = {.hooks = hook, .hook_count = count};
    tstop_status status = tstop_estimator_predict(estimator, toy_input_fn, &options, &predictor, &err);
    tstop_predictor_free(predictor);
    return status;
}

AMENDMENT(no_loss, spec->loss = (tstop_value){0})
AMENDMENT(no_train_op, spec->train_op = spec->loss)
AMENDMENT(no_predictions, spec->predictions[0] = spec->predictions[1] = (tstop_prediction){0})
AMENDMENT(nothing, *spec = (tstop_estimator_spec){0})
AMENDMENT(loss_for_each_row, spec->loss = spec->predictions[1].value)
AMENDMENT(scalar_prediction, spec->predictions[1].value = spec->loss)
AMENDMENT(empty_prediction, spec->predictions[1].value = (tstop_value){0})
AMENDMENT(twin_predictions, spec->predictions[1].name = "error")
AMENDMENT(metric_named_loss, spec->metrics[0].name = "loss")
AMENDMENT(twin_metrics, spec->metrics[1] = spec->metrics[0])
AMENDMENT(misspelt_feature, tstop_feature(g, args->features, "X"))
AMENDMENT(label_apart, tstop_feature(g, args->labels, "y"))
AMENDMENT(label_inside, tstop_feature(g, args->features, "y"))
AMENDMENT(feature_as_label, tstop_feature(g, args->labels, "x"))
AMENDMENT(misspelt_param, tstop_params_number(args->params, "rat"))
AMENDMENT(fraction_as_integer, tstop_params_integer(args->params, "rate"))
AMENDMENT(number_as_text, tstop_params_text(args->params, "rate"))
AMENDMENT(batch_size, toy_note("%d", (int)tstop_params_integer(args->params, "batch_size")))

static void each_mistake_is_named_and_ends_the_hooks(void **state) {
    (void)state;
    static const struct {
        amendment *amend;
        tstop_mode mode;
        const char *message;
    } mistakes[] = {
        {no_loss, TSTOP_TRAIN, "gave no loss, which training needs"},
        {no_loss, TSTOP_EVAL, "gave no loss, which evaluation needs"},
        {no_train_op, TSTOP_TRAIN, "gave no train_op, which training needs"},
        {no_predictions, TSTOP_PREDICT,
         "gave no predictions, which prediction needs, in the mode TSTOP_PREDICT"},
        {nothing, TSTOP_TRAIN, "leaves out the mode TSTOP_TRAIN"},
        {nothing, TSTOP_EVAL, "leaves out the mode TSTOP_EVAL"},
        {nothing, TSTOP_PREDICT, "leaves out the mode TSTOP_PREDICT"},
        {loss_for_each_row, TSTOP_TRAIN, "the loss must be one number, but model/Mul:0 has the shape (?,)"},
        {scalar_prediction, TSTOP_PREDICT, "\"square\" must have a row for each record"},
        {empty_prediction, TSTOP_PREDICT, "\"square\" has no value"},
        {twin_predictions, TSTOP_PREDICT, "two predictions are named \"error\""},
        {metric_named_loss, TSTOP_EVAL, "cannot be named \"loss\""},
        {twin_metrics, TSTOP_EVAL, "two metrics are named \"error\""},
        {misspelt_feature, TSTOP_TRAIN, "no feature \"X\", only \"x\", \"y\". Did you mean \"x\"?"},
        {label_apart, TSTOP_PREDICT, "TSTOP_PREDICT has no labels"},
        {label_inside, TSTOP_PREDICT, "TSTOP_PREDICT has no labels"},
        {label_inside, TSTOP_EVAL, "\"y\" is marked as a label. Take it from args->labels"},
        {feature_as_label, TSTOP_EVAL, "Take it from args->features"},
        {misspelt_param, TSTOP_TRAIN, "params has no \"rat\". Did you mean \"rate\"?"},
        {misspelt_param, TSTOP_TRAIN, "model_fn_test.c:"},
        {fraction_as_integer, TSTOP_TRAIN, "\"rate\" is 0.5, but is read as a whole number"},
        {number_as_text, TSTOP_TRAIN, "\"rate\" is a number, but is read as text"},
    };
    toy model = {.marks_label = true};
    tstop_param rate = TSTOP_NUMBER_PARAM("rate", 0.5);
    tstop_estimator *estimator = toy_estimator(&model, .params = &rate, .param_count = 1);
    assert_ok(toy_train(estimator, NULL, 0));
    tstop_hook hook = toy_noting_hook("");
    for (size_t i = 0; i < TSTOP_COUNT(mistakes); i++) {
        model.amend = mistakes[i].amend;
        assert_int_not_equal(run_in_mode(estimator, mistakes[i].mode, &hook), TSTOP_OK);
        assert_contains(err.message, mistakes[i].message);
        assert_string_equal(toy_notes(), "dismissed");
    }
}

static tstop_value first_loss;
AMENDMENT(keep_loss, if (args->mode == TSTOP_TRAIN) first_loss = spec->loss; else spec->loss = first_loss)

static void a_value_kept_from_an_earlier_graph_is_refused(void **state) {
    (void)state;
    tstop_estimator *estimator = toy_estimator(&(toy){.amend = keep_loss});
    assert_ok(run_in_mode(estimator, TSTOP_TRAIN, NULL));
    assert_fails(run_in_mode(estimator, TSTOP_EVAL, NULL), TSTOP_INVALID, "loss belongs to another graph");
}

static void measure_label(tstop_graph *g, const tstop_model_args *args, tstop_estimator_spec *spec) {
    tstop_features *holder = tstop_has_feature(args->labels, "y") ? args->labels : args->features;
    toy_note("%s", holder == args->labels ? "apart" : "inside");
    spec->metrics[0] = tstop_mean_of("y", tstop_feature(g, holder, "y"));
}

static void labels_may_come_apart_or_inside_the_features(void **state) {
    (void)state;
    for (int is_apart = 0; is_apart < 2; is_apart++) {
        tstop_estimator *estimator = toy_estimator(&(toy){.marks_label = is_apart, .amend = measure_label});
        tstop_evaluation evaluation;
        assert_ok(toy_train(estimator, NULL, 0));
        assert_ok(toy_evaluate(estimator, &evaluation, 0));
        assert_close(evaluation.metrics[1].value, 8, 1e-15);
        assert_string_equal(toy_notes(), is_apart ? "apart apart" : "inside inside");
    }
}

static const char *batch_sizes_seen(int64_t train, int64_t eval, int64_t predict) {
    toy model = {.amend = batch_size};
    tstop_estimator *estimator = toy_estimator(&model, .train_batch_size = train, .eval_batch_size = eval,
                                               .predict_batch_size = predict);
    for (tstop_mode mode = TSTOP_TRAIN; mode <= TSTOP_PREDICT; mode++)
        assert_ok(run_in_mode(estimator, mode, NULL));
    return toy_notes();
}

static void the_modes_batch_size_arrives_as_a_param(void **state) {
    (void)state;
    assert_string_equal(batch_sizes_seen(2, 3, 4), "2 3 4");
    assert_string_equal(batch_sizes_seen(2, 3, 0), "2 3 3");
    assert_string_equal(batch_sizes_seen(2, 0, 0), "2 2 2");
    assert_fails(toy_train(toy_estimator(&(toy){.amend = batch_size}), NULL, 0), TSTOP_NOT_FOUND,
                 "params has no \"batch_size\". Set train_batch_size");
    toy_notes();
}

AMENDMENT(note_params,
          toy_note("%s %d %g", tstop_params_text(args->params, "data"),
                   tstop_params_bool(args->params, "wide"), tstop_params_number(args->params, "rate")))

static void params_are_copied(void **state) {
    (void)state;
    char text[] = "rows.csv";
    tstop_param params[] = {TSTOP_TEXT_PARAM("data", text), TSTOP_BOOL_PARAM("wide", true),
                            TSTOP_NUMBER_PARAM("rate", 0.5)};
    tstop_estimator *estimator =
        toy_estimator(&(toy){.amend = note_params}, .params = params, .param_count = 3);
    text[0] = 'c';
    params[2].number = 1;
    assert_ok(toy_train(estimator, NULL, 0));
    assert_string_equal(toy_notes(), "rows.csv 1 0.5");
}

static tstop_status make_with(const tstop_param *params, size_t count) {
    tstop_estimator *estimator;
    tstop_estimator_options options = {toy_model_fn, .params = params, .param_count = count};
    tstop_status status = tstop_estimator_new(&options, &estimator, &err);
    tstop_estimator_free(estimator);
    return status;
}

static void flawed_params_are_refused(void **state) {
    (void)state;
    const tstop_param params[] = {TSTOP_NUMBER_PARAM("a", 1), TSTOP_NUMBER_PARAM("a", 2),
                                  TSTOP_NUMBER_PARAM("batch_size", 8), TSTOP_TEXT_PARAM("data", NULL)};
    assert_fails(make_with(params, 2), TSTOP_INVALID, "\"a\" twice");
    assert_fails(make_with(params + 2, 1), TSTOP_INVALID, "Give train_batch_size");
    assert_fails(make_with(params + 3, 1), TSTOP_INVALID, "params[0] lacks a name or a value");
    assert_fails(make_with(params, 0), TSTOP_INVALID, "param_count");
}

static tstop_status forgetful_input_fn(const tstop_input_args *args, tstop_dataset **out,
                                       tstop_error *error) {
    (void)args, (void)out, (void)error;
    return TSTOP_OK;
}

static tstop_status curious_input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *error) {
    tstop_params_text(args->params, "file");
    return toy_input_fn(args, out, error);
}

static void an_input_fns_mistakes_are_named(void **state) {
    (void)state;
    tstop_estimator *estimator = toy_estimator(TOY_PLAIN);
    assert_fails(tstop_estimator_train(estimator, forgetful_input_fn, NULL, NULL, &err), TSTOP_INVALID,
                 "input_fn made no dataset for training");
    assert_fails(tstop_estimator_train(estimator, curious_input_fn, NULL, NULL, &err), TSTOP_NOT_FOUND,
                 "params has no \"file\"");
}

static tstop_dataset *built;

static tstop_status built_input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *error) {
    (void)args, (void)error;
    *out = built;
    return TSTOP_OK;
}

static void a_dataset_built_outside_input_fn_is_refused_and_left_to_its_owner(void **state) {
    (void)state;
    tstop_memory_feature x = {"x", .values = {{TSTOP_F64, TSTOP_SHAPE(1)}, &(double){1}}};
    assert_ok(tstop_dataset_memory(&x, 1, &(tstop_batching){0}, &built, &err));
    assert_fails(tstop_estimator_train(toy_estimator(TOY_PLAIN), built_input_fn, NULL, NULL, &err),
                 TSTOP_INVALID, "a dataset that was built before it was called");
    assert_int_equal(tstop_dataset_record_count(built), 1);
    tstop_dataset_free(built);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_mistake_is_named_and_ends_the_hooks),
        cmocka_unit_test(a_value_kept_from_an_earlier_graph_is_refused),
        cmocka_unit_test(labels_may_come_apart_or_inside_the_features),
        cmocka_unit_test(the_modes_batch_size_arrives_as_a_param),
        cmocka_unit_test(params_are_copied),
        cmocka_unit_test(flawed_params_are_refused),
        cmocka_unit_test(an_input_fns_mistakes_are_named),
        cmocka_unit_test(a_dataset_built_outside_input_fn_is_refused_and_left_to_its_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
