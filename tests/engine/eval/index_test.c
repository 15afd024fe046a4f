#include "evaluate.h"

static void slices_follow_numpy(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"x[1, -1], x[1, 2, 3], x[..., ::-2, 0]",
         "(float32(4,) 20 21 22 23, float32() 23, float32(2, 2) 8 0 20 12)"},
        {"m[None, :, None, 1], m[5:], m[m[0, 0], step - 6:]",
         "(int32(1, 2, 1) 2 5, int32(0, 3), int32(2,) 5 6)"},
        {"u[::np.iinfo(int).min], u[()], m[(1, 2)]", "(uint8(1,) 255, uint8(3,) 0 200 255, int32() 6)"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void masks_pick_elements_or_rows(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"x[x > 20], m[:, b], x[m > 4, :2]",
         "(float32(3,) 21 22 23, int32(2, 2) 1 3 4 6, float32(2, 2) 16 17 20 21)"},
        {"u[True], u[False], u[u > 255], u[1][u[1] > 0]",
         "(uint8(1, 3) 0 200 255, uint8(0, 3), uint8(0,), uint8(1,) 200)"},
        {"m[[0, 1], b]", "int32(2,) 1 6"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void integer_arrays_broadcast_and_take_their_place_as_in_numpy(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"m[[1, 0], [-1, 0]], m[[[0], [1]], [0, 2]], u[[]]",
         "(int32(2,) 6 1, int32(2, 2) 1 3 4 6, uint8(0,))"},
        {"x[:, [0, 2], [1, 3]]", "float32(2, 2) 1 11 13 23"},
        {"x[[0, 1], :, [1, 3]]", "float32(2, 3) 1 5 9 15 19 23"},
        {"x[0, :, [1, 3]]", "float32(2, 3) 1 5 9 3 7 11"},
        {"x[:, 0, [1, 3, 0]].shape, x[:, 0, ..., [1, 3, 0]].shape, x[None, 0, [1, 2]].shape",
         "((2, 3), (3, 2), (1, 2, 4))"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void a_bad_index_is_named(void **state) {
    (void)state;
    static const test_refusal cases[] = {
        {"m[2]", "index 2 is outside axis 0, whose size is 2", "["},
        {"x[0, :, [0, -5]]", "index -5 is outside axis 2, whose size is 4", "["},
        {"m[0, 0, 0]", "more indexes than axes", "["},
        {"m[b]", "the mask has the shape (3,), but the axes that it masks have (2,)", "["},
        {"m[x]", "integers or bools, not float32", "["},
        {"m[[0, 1], [0, 1, 2]]", "do not broadcast", "["},
        {"u[(None,) * 12]", "12 axes at most", "["},
        {"u[(True,) * 99]", "more indexes than axes", "["},
        {"step[0]", "an integer cannot be indexed", "["},
    };
    test_refusals(cases, TSTOP_COUNT(cases), (test_options){0});
}

static void only_the_slice_of_an_unread_tensor_is_read(void **state) {
    (void)state;
    test_outcome outcome = test_evaluate("`huge`.shape, len(`huge`), `huge`[-1:-4:-2, 5]", (test_options){0});
    assert_string_equal(outcome.text, "((1048576, 1048576), 1048576, float32(2,) 1.04858e+06 1.04857e+06)");
    assert_int_equal(outcome.elements_read, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_follow_numpy),
        cmocka_unit_test(masks_pick_elements_or_rows),
        cmocka_unit_test(integer_arrays_broadcast_and_take_their_place_as_in_numpy),
        cmocka_unit_test(a_bad_index_is_named),
        cmocka_unit_test(only_the_slice_of_an_unread_tensor_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
