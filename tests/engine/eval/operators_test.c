#include "evaluate.h"

static void plain_numbers_follow_python(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"7 // -2, 7 % -2, -7.5 // 2, -7.5 % 2, 7 / 2", "(-4, -1, -4.00, 0.500, 3.50)"},
        {"2 ** 62, 2 ** -1, -2 ** 2, (-2) ** 63", "(4611686018427387904, 0.500, -4, -9223372036854775808)"},
        {"True + True, True & False, ~5, 1 << 4, -9 >> 1, -1 >> 99", "(2, False, -6, 16, -5, -1)"},
        {"1 < 2 <= 2, 3 < 2 < 1 // 0, 1 == 1.0, np.nan == np.nan", "(True, False, True, False)"},
        {"0 or 'a', 0 and 1 // 0, not [], 1 if step % 2 else 1 // 0", "('a', 0, True, 1)"},
        {"int(-2.7), float('inf'), bool(m[0, 0]), len(x), step is None", "(-2, inf, True, 2, False)"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void strings_and_sequences_follow_python(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"'Softmax' in datum.tensor_name, 'soft' not in datum.tensor_name.lower()", "(True, False)"},
        {"datum.tensor_name.startswith(('in', 'out')), datum.tensor_name.endswith(':1')", "(True, False)"},
        {"'a' + 'b' < 'b', len('é!'), 'aéb'[::-1], datum.tensor_name[-2:]", "(True, 2, 'béa', ':0')"},
        {"x.shape == (2, 3, 4), x.shape == [2, 3, 4], (1, 2) < (1, 3), 3 in x.shape",
         "(True, False, True, True)"},
        {"x.shape[::-1] + (1,) * 2, x.shape[-1], [0] * -1", "((4, 3, 2, 1, 1), 4, [])"},
        {"x.dtype == 'float32', x.dtype == float, m.dtype in (np.int32, np.int64)", "(True, False, True)"},
        {"x.size, x.ndim, x.nbytes, u.dtype.kind, 5 in m, 7 in m", "(24, 3, 96, 'u', True, False)"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void dtypes_promote_as_in_numpy_2(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"(u + 1).dtype, (u + 1.0).dtype, (x * 2.0).dtype, (b + 1).dtype, (b + True).dtype",
         "(uint8, float64, float32, int64, bool)"},
        {"(x * np.float64(2)).dtype, (u + np.int8(1)).dtype, (m + np.float32(1)).dtype",
         "(float64, int16, float64)"},
        {"(np.uint64(1) + m).dtype, (u + np.float16(1)).dtype, (u + [1]).dtype", "(float64, float16, int64)"},
        {"(b // b).dtype, (b / b).dtype, (u / 300).dtype, (b << b).dtype", "(int8, float64, float64, int8)"},
        {"(b ** 2).dtype, (b ** 3).dtype, (u ** 0.5).dtype", "(int8, int64, float64)"},
        {"np.float32(0.1) == 0.1, np.float32(0.1) == np.float64(0.1)", "(bool() 1, bool() 0)"},
        {"u < 300, u > -1, np.uint64([0]) > -1", "(bool(3,) 1 1 1, bool(3,) 1 1 1, bool(1,) 1)"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void integers_wrap_and_never_trap(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"u + 100, -u, ~u, ~b, b + b",
         "(uint8(3,) 100 44 99, uint8(3,) 0 56 1, uint8(3,) 255 55 0, bool(3,) 0 1 0, bool(3,) 1 0 1)"},
        {"m[0] // 0, m[0] % 0, -m[0] // 2, -m[0] % 2",
         "(int32(3,) 0 0 0, int32(3,) 0 0 0, int32(3,) -1 -1 -2, int32(3,) 1 0 1)"},
        {"np.int64(np.iinfo(int).min) // -1, np.int64(np.iinfo(int).min) % -1",
         "(int64() -9223372036854775808, int64() 0)"},
        {"u ** 2, u << 64, -m[0] >> 70", "(uint8(3,) 0 64 1, uint8(3,) 0 0 0, int32(3,) -1 -1 -1)"},
        {"np.iinfo(np.uint64).max // 2, np.iinfo(np.uint64).max > 1",
         "(uint64() 9223372036854775807, bool() 1)"},
        {"np.uint8(np.float32([-1.5, 257])), np.int32(np.float32([np.nan]))",
         "(uint8(2,) 255 1, int32(1,) -2147483648)"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void floats_keep_denormals_infinities_and_nan(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"np.float32([1e-38]) / 100, np.float32([[1e-38]]) @ np.float32([0.01])",
         "(float32(1,) 9.99995e-41, float32(1,) 9.99995e-41)"},
        {"np.float64([1, -1, 0]) / 0, np.float64([1, -1]) // 0, np.float64([1]) % 0",
         "(float64(3,) inf -inf nan, float64(2,) inf -inf, float64(1,) nan)"},
        {"np.float64([1]) // 0.1, np.float32([-4, 4]) ** 0.5", "(float64(1,) 9, float32(2,) nan 2)"},
        {"np.float16([65519, 65520, 2049, 2051, 3e-8, 2.9e-8])",
         "float16(6,) 65504 inf 2048 2052 5.96046e-08 0"},
        {"np.float16([300]) * 300, np.finfo(np.float16).max", "(float16(1,) inf, float16() 65504)"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void operands_broadcast(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"m + [10, 20, 30]", "int64(2, 3) 11 22 33 14 25 36"},
        {"m[:, :1] * m[0]", "int32(2, 3) 1 2 3 4 8 12"},
        {"m[:0, None] + m", "int32(0, 2, 3)"},
        {"(`huge`[:700, :1] + `huge`[:3, 0])[[0, 170, 699]]", "float32(3, 3) 0 1 2 170 171 172 699 700 701"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void matrices_vectors_and_stacks_multiply(void **state) {
    (void)state;
    static const test_case cases[] = {
        {"m @ m.T, m @ m[0], m[:, 0] @ m, m[0] @ m[1]",
         "(int32(2, 2) 14 32 32 77, int32(2,) 14 32, int32(3,) 17 22 27, int32() 32)"},
        {"(m @ x)[:, 1], (x @ x.mT)[1, 0]",
         "(float64(2, 4) 68 83 98 113 248 263 278 293, float32(3,) 734 950 1166)"},
        {"u @ u, b @ b, b @ ~b, x[0, :2, :0] @ x[0, :0, :1]",
         "(uint8() 65, bool() 1, bool() 0, float32(2, 1) 0 0)"},
        {"(`huge`[:1100, :1] @ `huge`[:1100, :1].T)[[2, 1099], [1099, 500]]", "float32(2,) 2198 549500"},
    };
    test_results(cases, TSTOP_COUNT(cases));
}

static void what_python_or_numpy_refuses_is_refused_at_its_operator(void **state) {
    (void)state;
    static const test_refusal cases[] = {
        {"1 + m + x", "the shapes (2, 3) and (2, 3, 4) do not broadcast", "+ x"},
        {"u + 300", "300 does not fit in uint8", "+"},
        {"b - b", "does not take bools", "-"},
        {"x > 0 & x", "& does not take float32", "&"},
        {"m ** -1", "negative integer", "**"},
        {"1 / 0", "divided by zero", "/"},
        {"2 ** 64", "does not fit in 64 bits", "**"},
        {"1 << 63", "does not fit in 64 bits", "<<"},
        {"m @ m", "cannot multiply (2, 3) by (2, 3): 3 and 2 must be equal", "@"},
        {"x > 0 and step", "Use .any() or .all()", "and"},
        {"'a' < 1", "< does not take a string and an integer", "<"},
        {"np.int32([[1], [2, 3]])", "(1,) and (2,) do not make one array", "int32"},
    };
    test_refusals(cases, TSTOP_COUNT(cases), (test_options){0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_numbers_follow_python),
        cmocka_unit_test(strings_and_sequences_follow_python),
        cmocka_unit_test(dtypes_promote_as_in_numpy_2),
        cmocka_unit_test(integers_wrap_and_never_trap),
        cmocka_unit_test(floats_keep_denormals_infinities_and_nan),
        cmocka_unit_test(operands_broadcast),
        cmocka_unit_test(matrices_vectors_and_stacks_multiply),
        cmocka_unit_test(what_python_or_numpy_refuses_is_refused_at_its_operator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
