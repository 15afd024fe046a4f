/* This program links the engine alone, so it also shows that training needs no debugger. */
#include <math.h>
#include <string.h>

#include <trainstop/estimator.h>
#include <trainstop/ops.h>
#include <trainstop/optimizer.h>

#include "base/text.h"
#include "support/test.h"

typedef enum { SOUND, NO_LOSS, NO_TRAIN_OP, LOSS_FOR_EACH_ROW, MISSPELT_FEATURE } flaw;

static tstop_error err;

static tstop_status input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *error) {
    double xs[] = {1, 2, 3, 4, 10};
    tstop_memory_feature x = {"x", .values = {{TSTOP_F64, TSTOP_SHAPE(5)}, xs}};
    tstop_batching batching = {.batch_size = args->mode == TSTOP_TRAIN ? 5 : 4,
                               .epochs = args->mode == TSTOP_TRAIN ? 3 : 1};
    return tstop_dataset_memory(&x, 1, &batching, out, error);
}

/* Each step moves `guess` half of the way to the mean of x, which is 4. */
static tstop_estimator_spec model_fn(tstop_graph *g, const tstop_model_args *args) {
    flaw wanted = *(const flaw *)args->context;
    tstop_scope_begin(g, "model");
    tstop_value x = tstop_feature(g, args->features, wanted == MISSPELT_FEATURE ? "X" : "x");
    tstop_value guess = tstop_variable(g, tstop_number(g, 0));
    tstop_value error = tstop_sub(g, x, guess), squares = tstop_mul(g, error, error);
    tstop_scope_end(g);
    tstop_estimator_spec spec = {.loss = tstop_mean(g, squares),
                                 .metrics = {tstop_mean_of("error", tstop_mean(g, error))}};
    if (args->mode == TSTOP_TRAIN && wanted != NO_TRAIN_OP)
        spec.train_op = tstop_sgd(g, spec.loss, tstop_number(g, 0.25));
    if (wanted == NO_LOSS) spec.loss = (tstop_value){0};
    if (wanted == LOSS_FOR_EACH_ROW) spec.loss = squares;
    return spec;
}

static tstop_estimator *make_estimator(flaw *wanted) {
    tstop_estimator *estimator;
    assert_ok(tstop_estimator_new(
        &(tstop_estimator_options){model_fn, .context = wanted, .config = {.float_type = TSTOP_F64}},
        &estimator, &err));
    return estimator;
}

static tstop_status note_begin(void *state, tstop_runner *runner, tstop_error *error) {
    tstop_value x;
    tstop_text_append(state, "begin ");
    return tstop_graph_find(tstop_runner_graph(runner), "input/x:0", &x, error);
}

static tstop_status note_run(void *state, tstop_run *run, tstop_error *error) {
    (void)error;
    tstop_text_format(state, "%s%d ", tstop_run_is_training(run) ? "train" : "eval",
                      (int)tstop_run_step(run));
    return TSTOP_OK;
}

static void note_end(void *state, tstop_runner *runner, const tstop_error *failure) {
    tstop_text_format(state, "end%s%s", runner ? "" : " unbegun", failure ? " failed" : "");
}

static tstop_hook noting_hook(tstop_text *notes) {
    return (tstop_hook){notes, .begin = note_begin, .after_run = note_run, .end = note_end};
}

static void training_goes_on_from_the_last_call_and_evaluation_weighs_a_short_batch(void **state) {
    (void)state;
    tstop_estimator *estimator = make_estimator(&(flaw){SOUND});
    tstop_train_result result;
    tstop_evaluation evaluation;
    assert_fails(tstop_estimator_evaluate(estimator, input_fn, NULL, &evaluation, &err), TSTOP_STATE,
                 "Train first");
    assert_ok(
        tstop_estimator_train(estimator, input_fn, &(tstop_train_options){.max_steps = 1}, &result, &err));
    assert_int_equal(result.step, 1);
    assert_close(result.loss, 26, 1e-15);
    assert_ok(tstop_estimator_train(estimator, input_fn, NULL, &result, &err));
    assert_int_equal(result.step, 4);
    assert_int_equal(strlen(result.weights.hex), 64);

    assert_ok(tstop_estimator_evaluate(estimator, input_fn, NULL, &evaluation, &err));
    assert_int_equal(evaluation.count, 2);
    assert_string_equal(evaluation.metrics[1].name, "error");
    assert_close(evaluation.metrics[1].value, 0.25, 1e-15);
    assert_close(evaluation.metrics[0].value, 10 + 0.25 * 0.25, 1e-15);
    tstop_estimator_free(estimator);
}

static void hooks_see_the_evaluations_between_steps(void **state) {
    (void)state;
    tstop_estimator *estimator = make_estimator(&(flaw){SOUND});
    tstop_text notes = {0};
    tstop_hook hook = noting_hook(&notes);
    assert_ok(tstop_estimator_train(
        estimator, input_fn, &(tstop_train_options){.hooks = &hook, .hook_count = 1, .evaluate_every = 2},
        NULL, &err));
    assert_string_equal(notes.bytes, "begin eval0 eval0 train0 train1 eval2 eval2 train2 end");
    tstop_text_release(&notes);
    tstop_estimator_free(estimator);
}

static tstop_status skip_and_stop_at_step_one(void *state, tstop_run *run, tstop_error *error) {
    (void)state, (void)error;
    if (tstop_run_step(run) != 1) return TSTOP_OK;
    tstop_run_skip(run);
    tstop_run_request_stop(run);
    return TSTOP_OK;
}

static void a_hook_can_skip_a_step_and_end_the_loop(void **state) {
    (void)state;
    tstop_estimator *estimator = make_estimator(&(flaw){SOUND});
    tstop_hook hook = {.before_commit = skip_and_stop_at_step_one};
    tstop_train_result result;
    assert_ok(tstop_estimator_train(estimator, input_fn,
                                    &(tstop_train_options){.hooks = &hook, .hook_count = 1}, &result, &err));
    assert_int_equal(result.step, 2);
    assert_close(result.loss, 26, 1e-15);
    tstop_estimator_free(estimator);
}

static void a_flawed_model_is_explained_and_its_hooks_are_ended(void **state) {
    (void)state;
    static const char *const messages[] = {
        [NO_LOSS] = "gave no loss, which training needs",
        [NO_TRAIN_OP] = "gave no train_op",
        [LOSS_FOR_EACH_ROW] = "the loss must be one number, but model/Mul:0 has the shape (?,)",
        [MISSPELT_FEATURE] = "no feature \"X\", only \"x\". Did you mean \"x\"?",
    };
    for (flaw wanted = NO_LOSS; wanted <= MISSPELT_FEATURE; wanted++) {
        tstop_estimator *estimator = make_estimator(&wanted);
        tstop_text notes = {0};
        tstop_hook hook = noting_hook(&notes);
        tstop_train_result result;
        assert_int_not_equal(tstop_estimator_train(estimator, input_fn,
                                                   &(tstop_train_options){.hooks = &hook, .hook_count = 1},
                                                   &result, &err),
                             TSTOP_OK);
        assert_contains(err.message, messages[wanted]);
        assert_string_equal(notes.bytes, "end unbegun failed");
        assert_true(isnan(result.loss));
        tstop_text_release(&notes);
        tstop_estimator_free(estimator);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(training_goes_on_from_the_last_call_and_evaluation_weighs_a_short_batch),
        cmocka_unit_test(hooks_see_the_evaluations_between_steps),
        cmocka_unit_test(a_hook_can_skip_a_step_and_end_the_loop),
        cmocka_unit_test(a_flawed_model_is_explained_and_its_hooks_are_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
