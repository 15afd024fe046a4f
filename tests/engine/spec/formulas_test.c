#include "specs.h"

#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/spec/library/family.h"
#include "examples.h"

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

static void check_values(const test_example *examples, size_t count) {
    for (size_t i = 0; i < count; i++) {
        double value = value_of(examples[i].formula, NULL);
        test_require(test_is_close(value, examples[i].value, 1e-5), "%s is %g, not %g", examples[i].formula,
                     value, examples[i].value);
    }
}

static void check_family(const tstop_function *table, const test_example *examples) {
    size_t count = 0;
    while (examples[count].formula) count++;
    check_values(examples, count);
    for (const tstop_function *function = table; function->name; function++) {
        size_t uses = 0;
        for (size_t i = 0; i < count; i++) uses += strstr(examples[i].formula, function->name) != NULL;
        test_require(uses > 0, "no example calls %s", function->name);
        test_require(tstop_function_named(tstop_spec_functions, function->name) == function,
                     "two functions are named %s", function->name);
    }
}

static void every_function_computes_what_its_name_says(void **state) {
    (void)state;
#define TSTOP_FAMILY(family) check_family(tstop_spec_##family, test_##family##_examples);
#include "engine/spec/library/families.def"
#undef TSTOP_FAMILY
}

static void operators_methods_and_np_are_other_spellings(void **state) {
    (void)state;
    static const test_example examples[] = {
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
    static const test_example examples[] = {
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
    static const test_example examples[] = {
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
    assert_ok(tstop_file_read(TEST_SOURCE_DIR "/docs/formulas.md", 1 << 20, &manual, &err));
    assert_ok(tstop_file_read(TEST_SOURCE_DIR "/docs/optimisers.md", 1 << 20, &manual, &err));
    const tstop_function *const *const tables[] = {tstop_spec_functions, tstop_spec_optimizers,
                                                   tstop_spec_schedules};
    for (size_t table = 0; table < TSTOP_COUNT(tables); table++) {
        TSTOP_EACH_FUNCTION (function, tables[table]) {
            size_t first = tables[table] == tstop_spec_optimizers; /* nobody writes the loss */
            tstop_text_truncate(&usage, 0);
            tstop_text_format(&usage, "`%s(", function->name);
            for (size_t i = first; i < TSTOP_MAX_PARAMETERS && function->parameters[i].name; i++)
                tstop_text_format(&usage, "%s%s%s", i > first ? ", " : "", function->parameters[i].name,
                                  function->parameters[i].is_optional ? "?" : "");
            tstop_text_append(&usage, ")`");
            test_require(strstr(tstop_text_string(&manual), tstop_text_string(&usage)), "the manual lacks %s",
                         usage.bytes);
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
