#include <string.h>

#include "evaluate.h"

static void an_unknown_name_is_pointed_at_with_the_nearest(void **state) {
    (void)state;
    static const test_refusal cases[] = {
        {"1 + stp", "unknown name \"stp\". Did you mean \"step\"?", "stp"},
        {"np.flaot32(1)", "Did you mean \"np.float32\"?", "flaot32"},
        {"finfo(float)", "Did you mean \"np.finfo\"?", "finfo"},
        {"datum.tensor_nme", "Did you mean \"datum.tensor_name\"?", "tensor_nme"},
        {"x.shpe", "unknown attribute \"shpe\". Did you mean \"shape\"?", "shpe"},
        {"'a'.startwith('a')", "Did you mean \"startswith\"?", "startwith"},
        {"x.__class__", "unknown attribute", "__class__"},
        {"__import__('os').system('ls')", "unknown name \"__import__\"", "__import__"},
        {"len", "len is a function", "len"},
        {"x.shape()", "Leave out the parentheses", "shape"},
        {"len()", "len needs its argument \"obj\"", "len"},
        {"len(x, m)", "one argument too many", "m"},
        {"len(x, obj=m)", "is given \"obj\" twice", "obj"},
        {"len(o=x)", "has no parameter \"o\". It takes obj", "o="},
        {"x[0](1)", "only a function or a method can be called", "["},
    };
    test_refusals(cases, TSTOP_COUNT(cases), (test_options){0});
}

static void a_check_finds_faults_on_branches_that_would_be_skipped(void **state) {
    (void)state;
    static const test_refusal cases[] = {
        {"0 and len(stp)", "unknown name \"stp\"", "stp"},
        {"1 or x[1:m.sze]", "unknown attribute \"sze\"", "sze"},
        {"1 if 1 else len(o=x)", "has no parameter", "o="},
    };
    test_refusals(cases, TSTOP_COUNT(cases), (test_options){.only_check = true});
}

static void a_check_computes_nothing(void **state) {
    (void)state;
    test_outcome outcome = test_evaluate("len(`missing` / (1 // 0))", (test_options){.only_check = true});
    assert_int_equal(outcome.status, TSTOP_OK);
}

static void sizes_are_checked_before_anything_is_allocated(void **state) {
    (void)state;
    static const test_refusal cases[] = {
        {"`huge` + 1", "its limit is 1.0 MiB", "+"},
        {"`huge`[:999, :1] * `huge`[0, :999]", "its limit is 1.0 MiB", "*"},
        {"`huge`[:999, :1] @ `huge`[:1, :999]", "its limit is 1.0 MiB", "@"},
        {"`huge`[0, :999][None][[0] * 999]", "its limit is 1.0 MiB", "[["},
        {"[0] * 10 ** 18", "its limit is 1.0 MiB", "*"},
    };
    test_refusals(cases, TSTOP_COUNT(cases), (test_options){.max_bytes = 1 << 20});
}

static void long_loops_stop_when_time_is_up(void **state) {
    (void)state;
    /* The deadline has passed from the start, so each stops the first time that it reads the clock. */
    static const test_refusal cases[] = {
        {"[0] * 10 ** 5", "took longer than its limit", "*"},
        {"np.int8([[[0] * 99] * 99] * 99)", "took longer than its limit", "int8"},
        {"column * column.T", "took longer than its limit", "*"},
        {"column @ column.T", "took longer than its limit", "@"},
        {"np.int8(column) @ np.int8(column.T)", "took longer than its limit", "@"},
        {"column.T[np.int8(column)]", "took longer than its limit", "["},
    };
    test_refusals(cases, TSTOP_COUNT(cases), (test_options){.max_seconds = -1});
}

static void temporaries_are_freed_on_the_way(void **state) {
    (void)state;
    enum { ROW_BYTES = 400000 };
    test_outcome outcome = test_evaluate("(-(-(-(`huge`[1, :100000] + 1) * 2) + 3) * 4)[7] * 1",
                                         (test_options){.max_bytes = ROW_BYTES * 5 / 2});
    assert_string_equal(outcome.text, "float32() -28");
    assert_true(outcome.bytes_held < 100);
}

static void names_numbers_and_strings_need_no_memory(void **state) {
    (void)state;
    test_outcome outcome = test_evaluate("'Soft' in datum.tensor_name and step % 7 == 0 and x.size > len(m)",
                                         (test_options){.max_bytes = 1});
    assert_string_equal(outcome.text, "True");
}

static void a_borrowed_array_is_not_copied(void **state) {
    (void)state;
    test_outcome outcome = test_evaluate("x[1][1:]", (test_options){0});
    assert_string_equal(outcome.text, "float32(2, 4) 16 17 18 19 20 21 22 23");
    assert_int_equal(outcome.bytes_held, 0);
}

static void the_deepest_tree_is_evaluated(void **state) {
    (void)state;
    char text[TSTOP_EXPR_MAX_DEPTH + 1] = {0};
    memset(text, '-', TSTOP_EXPR_MAX_DEPTH - 2);
    text[TSTOP_EXPR_MAX_DEPTH - 2] = 'u';
    assert_string_equal(test_evaluate(text, (test_options){0}).text, "uint8(3,) 0 200 255");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unknown_name_is_pointed_at_with_the_nearest),
        cmocka_unit_test(a_check_finds_faults_on_branches_that_would_be_skipped),
        cmocka_unit_test(a_check_computes_nothing),
        cmocka_unit_test(sizes_are_checked_before_anything_is_allocated),
        cmocka_unit_test(long_loops_stop_when_time_is_up),
        cmocka_unit_test(temporaries_are_freed_on_the_way),
        cmocka_unit_test(names_numbers_and_strings_need_no_memory),
        cmocka_unit_test(a_borrowed_array_is_not_copied),
        cmocka_unit_test(the_deepest_tree_is_evaluated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
