#include "specs.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/spec/functions.h"

typedef struct {
    const char *formula;
    double value;
} example;

/* `v` is the float tensor [1, 2, 4], and `m` is [[1, 2, 3], [4, 5, 6]]. */
static const example function_examples[] = {
    {"sum(add(v, 1)) + 100 * subtract(5, 3)", 210},
    {"sum(multiply(v, v)) + divide(1, 4) + power(2, 3)", 29.25},
    {"sum(matmul(m, v))", 55},
    {"sum(maximum(v, 3)) + 100 * sum(minimum(v, 3))", 610},
    {"negative(3) + 10 * abs(-2) + 100 * sign(-7) + identity(0.5)", -82.5},
    {"sum(relu(v - 2)) + sum(square(v))", 23},
    {"exp(1) + 10 * log(2) + 100 * sqrt(9)", M_E + 10 * M_LN2 + 300},
    {"tanh(log(2)) + 10 * sigmoid(log(3))", 8.1},
    {"sum(clip(v, 1.5, 3)) + 100 * sum(clip(v, max=1.5))", 406.5},
    {"equal(v, 2) @ v + 10 * not_equal(v, 2) @ v", 52},
    {"less(v, 2) @ v + 10 * less_equal(v, 2) @ v", 31},
    {"greater(v, 2) @ v + 10 * greater_equal(v, 2) @ v", 64},
    {"logical_and(v > 1, v < 4) @ v + 10 * logical_or(v < 2, v > 2) @ v", 52},
    {"logical_xor(v > 1, v < 4) @ v + 10 * logical_not(v > 1) @ v", 15},
    {"sum(where(v > 1, v, -10))", -4},
    {"mean(m, axis=0) @ v + 100 * sum(m, 1, keepdims=True).shape[1]", 127.5},
    {"max(m, axis=(0, 1)) + 10 * sum(min(m, -1))", 56},
    {"sum(m, axis=()).shape[1] + 10 * sum(argmax(m, axis=1))", 43},
    {"sum(astype(v * 0.9, int32))", 4},
    {"sum(reshape(m, (3, 2)) @ [1, 0]) + 100 * sum(transpose(m) @ [1, 0])", 609},
    {"concatenate([v, argmax(m, 1)]) @ [1, 10, 100, 1000, 0] + concatenate([m, -m], axis=-1)[1, 4]", 2416},
    {"m[-1, ::-2] @ [1, 10] + 100 * m[..., 1:].shape[1] + 1000 * m[:, None, 0].shape[1]", 1246},
    {"sum(m[:, 5:]) + m[0][-1]", 3},
    {"sum(one_hot([2, 0], 3) * m) + sum(full((2, 2), 0.25))", 8},
    {"softmax(log(v)) @ v + 10 * sum(softmax(m, axis=0))", 33},
    {"exp(log_softmax(log(v))) @ v", 3},
    {"exp(sum(softmax_cross_entropy(log(m), [0, 1])))", 18},
    {"exp(sum(softmax_cross_entropy(log(m), one_hot([0, 1], 3, float64))))", 18},
    {"sum(dense(m, 2, weights=-1, biases=10)) + 100 * sum(dense(m, 2, \\'relu\\', -1, 10))", 798},
    {"sum(variable((2, 3), 0.5)) + variable(())", 3},
    {"abs(max(random(1000, uniform(2))) - 1.95) < 0.05", 1},
    {"abs(mean(random(10000, normal(3)) ** 2) - 9) < 0.5", 1},
    {"abs(max(random(10000, truncated_normal(3))) - 5.9) < 0.1", 1},
};

static double value_of(const char *formula, const char *override) {
    tstop_text model = {0};
    tstop_text_format(&model,
                      "'v': 'identity([1.0, 2, 4])', 'm': 'reshape([1, 2, 3, 4, 5, 6], 2, 3)', 'value': '%s',"
                      "'loss': 'value + variable(()) + 0 * mean(x)'",
                      formula);
    double value = test_spec_train((test_spec){.model = model.bytes, .set = {override}}).loss;
    tstop_text_release(&model);
    return value;
}

static void check_values(const example *examples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value = value_of(examples[i].formula, NULL);
        test_require(test_is_close(value, examples[i].value, 1e-5), "%s is %g, not %g", examples[i].formula,
                     value, examples[i].value);
    }
}

static void every_function_computes_what_its_name_says(void **state) {
    (void)state;
    check_values(function_examples, TSTOP_COUNT(function_examples));
    for (const tstop_function *function = tstop_spec_functions; function->name; function++) {
        size_t uses = 0;
        for (size_t i = 0; i < TSTOP_COUNT(function_examples); i++)
            uses += strstr(function_examples[i].formula, function->name) != NULL;
        test_require(uses > 0, "no example calls %s", function->name);
    }
}

static void operators_methods_and_np_are_other_spellings(void **state) {
    (void)state;
    static const example examples[] = {
        {"np.sum(v) + v.sum() + numpy.sum(x=v)", 21},
        {"sum(-v ** 2 / 2 - +v * 3 + 1)", -28.5},
        {"((v >= 2) & ~(v == 4) | (v != v) ^ (v <= 1)) @ v", 3},
        {"m.reshape(-1, 2).T.shape[-1] + 10 * x.reshape(x.shape[0], 2, -1).shape[2]", 23},
        {"m.transpose(1, 0).astype(np.int64).max()", 6},
    };
    check_values(examples, TSTOP_COUNT(examples));
}

static void plain_values_follow_python(void **state) {
    (void)state;
    static const example examples[] = {
        {"-7 // 2 + 10 * (-7 % 2) + 100 * (7 % -2)", -94},
        {"1 / 4 + 2 ** -1 + np.pi", 0.75 + M_PI},
        {"(0 or 5) + (2 and 30) + (not 0)", 36},
        {"1 if dtype == \\'float32\\' and batch_size > 99 else 2", 1},
        {"[10, 20, 30][-1] + learning_rate", 30.001},
    };
    check_values(examples, TSTOP_COUNT(examples));
}

static void numbers_take_the_type_of_the_tensor_beside_them(void **state) {
    (void)state;
    static const example examples[] = {
        {"(v.astype(uint8) + 1).dtype == uint8", 1},
        {"(v.astype(uint8) / 255).dtype == float32", 1},
        {"(label * 0.5).dtype == float32", 1},
        {"(v.astype(float64) * 0.5 + v).dtype == float64", 1},
        {"(label + v.astype(int32).sum()).dtype == int64", 1},
        {"sum((v * 60).astype(uint8))", 420},
        {"sum(v > 1) + mean(v > 1)", 2 + 2.0 / 3},
    };
    check_values(examples, TSTOP_COUNT(examples));
    assert_close(value_of("sum(v) * 0.1", "dtype=float64"), 7 * 0.1, 0);
}

static void the_manual_lists_every_function_with_its_arguments(void **state) {
    (void)state;
    tstop_text manual = {0}, usage = {0};
    tstop_error err;
    assert_ok(tstop_file_read(TEST_SOURCE_DIR "/docs/specs.md", 1 << 20, &manual, &err));
    const tstop_function *const tables[] = {tstop_spec_functions, tstop_spec_optimizers};
    for (size_t table = 0; table < TSTOP_COUNT(tables); table++) {
        for (const tstop_function *function = tables[table]; function->name; function++) {
            size_t first = tables[table] == tstop_spec_optimizers; /* nobody writes the loss */
            tstop_text_truncate(&usage, 0);
            tstop_text_format(&usage, "`%s(", function->name);
            for (size_t i = first; i < TSTOP_MAX_PARAMETERS && function->parameters[i].name; i++)
                tstop_text_format(&usage, "%s%s%s", i > first ? ", " : "", function->parameters[i].name,
                                  function->parameters[i].is_optional ? "?" : "");
            tstop_text_append(&usage, ")`");
            test_require(strstr(tstop_text_string(&manual), tstop_text_string(&usage)),
                         "docs/specs.md lacks %s", usage.bytes);
        }
    }
    tstop_text_release(&manual);
    tstop_text_release(&usage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_function_computes_what_its_name_says),
        cmocka_unit_test(operators_methods_and_np_are_other_spellings),
        cmocka_unit_test(plain_values_follow_python),
        cmocka_unit_test(numbers_take_the_type_of_the_tensor_beside_them),
        cmocka_unit_test(the_manual_lists_every_function_with_its_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
