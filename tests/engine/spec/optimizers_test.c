/* "optimizer" and "schedule". The arithmetic is tested in exec/, and against PyTorch in tests/frameworks/. */
#include "specs.h"

#include <trainstop/runner.h>

#include "engine/node.h"

#define MODEL "'w': 'variable((), 0)', 'loss': 'w + 0 * mean(x)'"
#define TRAIN(optimizer) "'minimize': 'loss', 'optimizer': '" optimizer "'"
#define SCHEDULE(schedule) TRAIN("sgd") ", 'schedule': '" schedule "'"
#define REFUSED(message, keys) test_spec_refused((test_spec){.model = MODEL, .train = (keys)}, (message))

static void mistakes_are_named_with_their_way_out(void **state) {
    (void)state;
    REFUSED("Did you mean \"adamw\"?", TRAIN("$adam_w"));
    REFUSED("adam has no argument \"momentum\". It is called as adam(beta1=..., ",
            TRAIN("adam(momentum=0.9)"));
    REFUSED("momentum must be at least 0 and below 1, not 9", TRAIN("sgd(momentum=9)"));
    REFUSED("clip_norm must be finite and at least 0, not -1", TRAIN("adam(clip_norm=-1)"));
    REFUSED("nesterov is for sgd with a momentum", TRAIN("sgd(nesterov=True)"));
    REFUSED("no_decay has no effect without a weight_decay", TRAIN("adam(no_decay=\\'w\\')"));
    REFUSED(
        "frozen: \"biases\" matches no variable. It must match from the start of a name, such as w/Variable",
        TRAIN("adam(frozen=\\'biases\\')"));
    REFUSED("no_decay: ", TRAIN("adamw(no_decay=[\\'w\\', \\'(\\'])"));
    REFUSED("must be a string, or a list of strings", TRAIN("adam(frozen=[1])"));
    REFUSED("nothing to train", TRAIN("adam(frozen=\\'w/\\')"));
    REFUSED("there is no schedule \"cosin\". Did you mean \"cosine\"?", SCHEDULE("$cosin"));
    REFUSED("write the schedule as cosine", SCHEDULE("0.5"));
    REFUSED("warmup_steps must be finite and at least 0", SCHEDULE("constant(-1)"));
    REFUSED("steps must be finite and above 0", SCHEDULE("exponential(0.5, 0)"));
    REFUSED("1 boundaries and 2 factors", SCHEDULE("piecewise([10], [1, 0.1])"));
    REFUSED("but 5 follows 10", SCHEDULE("piecewise([10, 5], [1, 0.1])"));
    REFUSED("a list of plain numbers", SCHEDULE("piecewise(10, 0.1)"));
    test_spec_refused((test_spec){.params = "'epochs': 1", .model = MODEL, .train = SCHEDULE("linear")},
                      "Give it steps, or set max_steps");
}

/* The gradient is 1, so the last step's loss is minus the sum of the rates before it. */
static void a_schedule_uses_params_and_ends_at_max_steps(void **state) {
    (void)state;
    test_spec spec = {.params = "'learning_rate': 4, 'max_steps': 6, 'warmup': 2",
                      .model = MODEL,
                      .train = SCHEDULE("linear(warmup)"),
                      .more = ", 'summaries': {'rate': '`train/learning_rate:0`'}"};
    assert_close(test_spec_train(spec).loss, -(0 + 2 + 4 + 3 + 2), 0);
    spec.set[0] = "train.schedule=piecewise([warmup], [0.5])";
    assert_close(test_spec_train(spec).loss, -(4 + 4 + 2 + 2 + 2), 0);
}

static void the_step_is_a_tensor(void **state) {
    (void)state;
    test_spec spec = {.params = "'learning_rate': 0, 'max_steps': 6",
                      .model = "'loss': 'variable((), 0) + 0 * mean(x) + global_step()'"};
    assert_close(test_spec_train(spec).loss, 5, 0);
}

static tstop_status check_numbers(void *state, tstop_runner *runner, tstop_error *err) {
    static const struct {
        const char *name;
        double value;
    } numbers[] = {{"beta1", 0.9},   {"beta2", 0.95},     {"epsilon", 1e-6},  {"weight_decay", 0.01},
                   {"clip_norm", 1}, {"warmup_steps", 3}, {"decay_steps", 7}, {"decay_factor", 0.1}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        tstop_value value;
        TSTOP_TRY(tstop_graph_find(tstop_runner_graph(runner), numbers[i].name, &value, err));
        assert_int_equal(value.node->kind, TSTOP_NODE_HYPERPARAMETER);
        assert_close(tstop_tensor_get(tstop_runner_variable(runner, value), 0), numbers[i].value, 0);
    }
    *(bool *)state = true;
    return TSTOP_OK;
}

static void their_numbers_are_exact_hyperparameters_by_name(void **state) {
    (void)state;
    tstop_error err;
    tstop_train_result result;
    bool was_checked = false;
    tstop_spec *spec = test_spec_load((test_spec){
        .model = MODEL, .train = TRAIN("bert_adam(beta2=0.95)") ", 'schedule': 'cosine(3, 7, 0.1)'"});
    assert_ok(test_spec_run(spec, &(tstop_hook){&was_checked, .begin = check_numbers}, &result, NULL, &err));
    assert_true(was_checked);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named_with_their_way_out),
        cmocka_unit_test(a_schedule_uses_params_and_ends_at_max_steps),
        cmocka_unit_test(the_step_is_a_tensor),
        cmocka_unit_test(their_numbers_are_exact_hyperparameters_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
