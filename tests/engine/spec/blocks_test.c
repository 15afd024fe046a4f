#include "specs.h"

#include <string.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/node.h"
#include "engine/observe.h"

#define BLOCKS(text) ",\n'blocks': {" text "}"
#define LOSS "'loss': 'value + variable(()) + 0 * mean(x)'"

static double value_of(const char *blocks, const char *formula) {
    tstop_text model = {0};
    tstop_text_format(&model, "'v': 'identity([1.0, 2, 4])', 'value': '%s', " LOSS, formula);
    double value = test_spec_train((test_spec){.model = model.bytes, .more = blocks}).loss;
    tstop_text_release(&model);
    return value;
}

static void a_call_binds_arguments_as_python_does(void **state) {
    (void)state;
    const char *blocks =
        BLOCKS("'f': {'arguments': 'x, a=x.shape[0], max_steps=10 * max_steps, b=None',"
               "'formulas': {'c': 'd + max_steps', 'd': 'sum(x) * a', 'e': 'c if b is None else b'}},"
               "'pair': {'arguments': 'x', 'result': '[f(x), e]'}, 'seven': {'result': '7'}");
    assert_close(value_of(blocks, "f(v)"), 31, 0);
    assert_close(value_of(blocks, "f(v, 2, max_steps=100)"), 114, 0);
    assert_close(value_of(blocks, "f(b=sum(v), x=v) + seven()"), 14, 0);
    assert_close(value_of(blocks, "pair(v)[0] + log(pair(v)[1])"), 32, 1e-6);
}

static void repeat_feeds_each_result_to_the_next_call(void **state) {
    (void)state;
    const char *blocks = BLOCKS("'digit': {'arguments': 'x, base, index', 'result': 'x * base + index'},"
                                "'fibonacci': {'arguments': 'p', 'result': '[p[1], p[0] + p[1]]'}");
    assert_close(value_of(blocks, "repeat(4, digit, sum(v), base=10)"), 70123, 0);
    assert_close(value_of(blocks, "repeat(0, digit, sum(v), 10)"), 7, 0);
    assert_close(value_of(blocks, "repeat(10, fibonacci, [0, min(v)])[0]"), 55, 0);
}

static void a_block_hides_a_function_but_not_from_itself_or_its_imports(void **state) {
    (void)state;
    test_write("theirs.json", "{\"version\": 1, \"blocks\": {\"theirs\": {\"result\": \"abs(-1)\"}}}");
    const char *blocks =
        ", 'import': 'theirs.json'" BLOCKS("'abs': {'arguments': 'x', 'result': '100 * abs(x)'}");
    assert_close(value_of(blocks, "abs(-3) + np.abs(-20) + theirs()"), 321, 0);
}

typedef struct {
    const char *name, *file; /* with no file, the graph must lack it */
    int line;
} expected_tensor;

static tstop_status check_tensors(void *state, tstop_runner *runner, tstop_error *err) {
    for (const expected_tensor *expected = state; expected->name; expected++) {
        tstop_value value;
        tstop_status status = tstop_graph_find(tstop_runner_graph(runner), expected->name, &value, err);
        test_require((status == TSTOP_OK) == (expected->file != NULL), "%s", expected->name);
        if (!expected->file) continue;
        assert_contains(value.node->source.file, expected->file);
        assert_int_equal(value.node->source.line, expected->line);
    }
    return TSTOP_OK;
}

static void train_with_tensors(test_spec parts, expected_tensor *tensors) {
    tstop_error err;
    assert_ok(test_spec_run(test_spec_load(parts), &(tstop_hook){.state = tensors, .begin = check_tensors},
                            NULL, NULL, &err));
}

static void nodes_lie_under_the_caller_and_know_their_line_in_the_block(void **state) {
    (void)state;
    test_write("inner.json", "\xEF\xBB\xBF{\"version\": 1, \"import\": \"outer.json\", \"blocks\": {\r\n\r\n"
                             "\"squash\": {\"arguments\": \"x\", \"result\": \"tanh(x)\"}}}");
    test_write("outer.json",
               "{\"version\": 1, \"import\": [\"./inner.json\", \"inner.json\"], \"model\": {}}");
    train_with_tensors(
        (test_spec){
            .model = "'loss': 'mean(`a/b_1/h/Identity:0`) + mean(_c) + mean(d)', 'a/b': 'repeat(2, f, x)', "
                     "'_c': 'repeat(1, f, x)', 'd': 'exp(f(x))'",
            .more = ", 'import': 'outer.json'" BLOCKS(
                "'f': {'arguments': 'x', 'formulas': {\n'h': 'dense(x, 4)',\n"
                "'_y': '-squash(h)'}}")},
        (expected_tensor[]){{"a/b_0/h/weights/Variable", "test.json", 7},
                            {"a/b_1/Tanh", "inner.json", 3},
                            {"a/b_1/Neg", "test.json", 8},
                            {"f_0/h/biases/Variable", "test.json", 7},
                            {"d/Exp", "test.json", 4},
                            {.name = "a/b_2/Neg"},
                            {0}});
}

static void a_shared_block_trains_like_one_variable_used_twice(void **state) {
    (void)state;
    const char *params = "'max_steps': 5, 'learning_rate': 0.1, 'dtype': 'float64'";
    double by_hand =
        test_spec_train(
            (test_spec){.params = params,
                        .model =
                            "'w': 'variable((4, 4), 0.3)', 'u': 'variable((), 2)', 'k': 'variable((), 0.5)',"
                            "'y': 'tanh(x @ w) * u + k', 'loss': 'mean((tanh(y @ w) * u + k) ** 2)'"})
            .loss;
    const char *blocks = BLOCKS("'inner': {'arguments': 'x', 'result': 'tanh(x @ variable((4, 4), 0.3))'},"
                                "'f': {'arguments': 'x', 'shared': true, 'formulas': {'h': 'inner(x)'},"
                                "'result': 'h * variable((), 2) + variable((), 0.5)'}");
    test_spec parts = {.params = params, .model = "'loss': 'mean(repeat(2, f, x) ** 2)'", .more = blocks};
    assert_close(test_spec_train(parts).loss, by_hand, 1e-14);
    parts.set[0] = "blocks.f.shared=false";
    assert_false(test_is_close(test_spec_train(parts).loss, by_hand, 1e-3));
}

static void shared_variables_lie_in_one_place_and_training_skips_a_sampler(void **state) {
    (void)state;
    train_with_tensors(
        (test_spec){.model = "'a': 'f(x)', 'b': 'f(a)', 'sample': 'repeat(3, f, x)', 'loss': 'mean(b)'",
                    .more = ", 'predictions': {'s': 'sample', 't': 'f(x)'}" BLOCKS(
                        "'f': {'arguments': 'x', 'shared': 'net/f', 'formulas': {'h': 'dense(x, 4)'}}")},
        (expected_tensor[]){{"net/f/h/weights/Variable", "test.json", 6},
                            {"b/h/MatMul", "test.json", 6},
                            {.name = "net/f/h/weights/Variable_1"},
                            {.name = "a/h/weights/Variable"},
                            {.name = "sample_0/h/MatMul"},
                            {0}});
}

static void the_example_of_the_manual_trains(void **state) {
    (void)state;
    tstop_text text = {0};
    tstop_error err;
    assert_ok(tstop_file_read(TEST_SOURCE_DIR "/docs/blocks.md", 1 << 20, &text, &err));
    char *json = strstr(text.bytes, "```json\n") + strlen("```json\n");
    *strstr(json, "```") = '\0';
    train_with_tensors((test_spec){.whole = json},
                       (expected_tensor[]){{"encoder/layer_11/output/Add:0", "test.json", 10},
                                           {"head/hidden/weights/Variable:0", "test.json", 9},
                                           {0}});
    tstop_text_release(&text);
}

#define F(rest) BLOCKS("'f': {'arguments': 'x', " rest "}")

static void each_mistake_is_named_at_its_place(void **state) {
    (void)state;
    static const struct {
        const char *call, *more, *message;
    } cases[] = {
        {"f(x)", F("'result': 'x + $label'"), "cannot see \"label\". Pass it as an argument"},
        {"f(x)", F("'formulas': {'hidden': 'x'}, 'result': '$hiden'"), "Did you mean \"hidden\"?"},
        {"x", F("'result': '$y'"), "no argument or formula of the block \"f\", is named \"y\""},
        {"f(x)", F("'formulas': {'a': 'b', 'b': '$a'}"), "\"a\" depends on itself"},
        {"f(x)", F("'formulas': {$'x': '1'}"), "an argument on line 6 has taken the name \"x\""},
        {"f(x)", F("'result': '$f(x)'"), "calls itself"},
        {"f(x)", F("'result': '$sofmax(x)'"), "in the block \"f\", which "},
        {"f(x)", F("'result': 'x + [1, 2]'"), "test.json:6: loss/Add"},
        {"f(x)", F("'result': '$dense(x, 4) if training else x'"), "a key of its own in formulas"},
        {"$f(x) if training else x", F("'result': 'dense(x, 4)'"), "f makes variables"},
        {"f(f(x))", F("'result': 'dense(x, 2)', 'shared': true"),
         "f/weights/Variable is float32 (4, 2), but this use needs float32 (2, 2)"},
        {"x if training else $f(x)", F("'result': 'dense(x, 4)', 'shared': true"), "training never calls"},
        {"x", ", 'predictions': {'p': '$f(x)'}" F("'result': 'dense(x, 4)', 'shared': true"),
         "training never calls the shared block \"f\""},
        {"f(x)", F("'result': 'x', 'shared': $1"), "true, or the scope"},
        {"$f()", F("'result': 'x'"), "f needs \"x\". It is called as f(x)"},
        {"f(x, $1)", F("'result': 'x'"), "too many arguments"},
        {"f($1)", BLOCKS("'f': {'result': '1'}"), "too many arguments"},
        {"f(x)", BLOCKS("'f': ${}"), "needs \"formulas\", a \"result\", or both"},
        {"f(x)", BLOCKS("'f': {'arguments': $['x'], 'result': 'x'}"), "names in one string"},
        {"f(x)", BLOCKS("'f': {'arguments': 'x, $2', 'result': 'x'}"), "a name, or NAME=DEFAULT"},
        {"f(x)", BLOCKS("'f': {'arguments': 'x) $+ g(y', 'result': 'x'}"), "with commas between them"},
        {"f(x)", BLOCKS("'f': {'arguments': 'x, a=$b, b=1', 'result': 'x'}"), "is named \"b\""},
        {"x", BLOCKS("$'my-block': {'result': '1'}"), "cannot name a block"},
        {"$towr(x)", BLOCKS("'tower': {'result': '1'}"), "Did you mean \"tower\"?"},
        {"$repeat(2, f)", F("'result': 'x'"), "as in repeat(12, layer, x)"},
        {"repeat(2, $relu, x)", F("'result': 'x'"), "has no \"relu\" to repeat"},
        {"repeat($2.5, f, x)", F("'result': 'x'"), "from 0 to 10000, not 2.5"},
        {"x", ", 'import': [$'absent.json']", "absent.json"},
        {"x", ", 'import': 'later.json'", "later.json:1:13: this spec has version 2"},
        {"x", ", 'import': 'bare.json'", "bare.json:1:1: a file that is imported needs the keys"},
        {"x", ", 'import': 'f.json'" BLOCKS("$'f': {'result': '1'}"), "f.json:1 has a block \"f\" too"},
        {"f()", ", 'import': 'f.json'", "f.json:1:44: no param"},
    };
    test_write("later.json", "{\"version\": 2}");
    test_write("bare.json", "{}");
    test_write("f.json", "{\"version\": 1, \"blocks\": {\"f\": {\"result\": \"units\"}}}");
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) {
        tstop_text model = {0};
        tstop_text_format(&model, "'loss': 'mean(%s) + variable(())'", cases[i].call);
        test_spec_refused((test_spec){.model = model.bytes, .more = cases[i].more}, cases[i].message);
        tstop_text_release(&model);
    }
}

static void two_keys_cannot_make_variables_in_one_scope_through_a_block(void **state) {
    (void)state;
    const char *blocks = F("'formulas': {'h': 'dense(x, 4)'}");
    test_spec_refused(
        (test_spec){.model = "'a': 'f(x)',\n$'a/h': 'dense(x, 4)', 'loss': 'mean(a + h)'", .more = blocks},
        "\"a\" on line 4 has made a/h/weights/Variable");
    tstop_spec_free(test_spec_load(
        (test_spec){.model = "'_a': 'f(x)', '_b': 'f(f(x))', 'loss': 'mean(_a + _b)'", .more = blocks}));
}

static void refuse_chain(int length, const char *rounds, const char *message) {
    tstop_text more = {0};
    tstop_text_append(&more, ", 'blocks': {'f0': {'arguments': 'x', 'result': 'x'}");
    for (int i = 1; i <= length; i++)
        tstop_text_format(&more, ", 'f%d': {'arguments': 'x', 'result': 'repeat(%s, f%d, x)'}", i, rounds,
                          i - 1);
    tstop_text_format(&more, ", 'top': {'arguments': 'x', 'result': 'f%d(x)'}}", length);
    test_spec_refused((test_spec){.model = "'loss': 'mean(top(x))'", .more = more.bytes}, message);
    tstop_text_release(&more);
}

static void blocks_that_unfold_without_bounds_are_refused(void **state) {
    (void)state;
    refuse_chain(15, "1", "more than 16 deep");
    refuse_chain(3000, "1", "more than 16 deep");
    refuse_chain(8, "10000", "unfold into more than 2000000");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_binds_arguments_as_python_does),
        cmocka_unit_test(repeat_feeds_each_result_to_the_next_call),
        cmocka_unit_test(a_block_hides_a_function_but_not_from_itself_or_its_imports),
        cmocka_unit_test(nodes_lie_under_the_caller_and_know_their_line_in_the_block),
        cmocka_unit_test(a_shared_block_trains_like_one_variable_used_twice),
        cmocka_unit_test(shared_variables_lie_in_one_place_and_training_skips_a_sampler),
        cmocka_unit_test(the_example_of_the_manual_trains),
        cmocka_unit_test(each_mistake_is_named_at_its_place),
        cmocka_unit_test(two_keys_cannot_make_variables_in_one_scope_through_a_block),
        cmocka_unit_test(blocks_that_unfold_without_bounds_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
