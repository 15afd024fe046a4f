#include "engine/op.h"
#include "model.h"

static const tstop_dtype floats[] = {TSTOP_F32, TSTOP_F64};
static const tstop_dtype numbers[] = {TSTOP_F32, TSTOP_F64, TSTOP_I32, TSTOP_I64, TSTOP_U8};

static void arithmetic_and_comparisons_work_on_every_number_dtype(void **state) {
    (void)state;
    for (size_t i = 0; i < TSTOP_COUNT(numbers); i++) {
        tstop_graph *g = model_new();
        tstop_value a = feed_vector(numbers[i], VALUES(6, 2, 0)),
                    b = feed_vector(numbers[i], VALUES(3, 2, 4));
        assert_values(tstop_add(g, a, b), 9, 4, 4);
        assert_values(tstop_sub(g, a, b), 3, 0, numbers[i] == TSTOP_U8 ? 252 : -4);
        assert_values(tstop_mul(g, a, b), 18, 4, 0);
        assert_values(tstop_div(g, a, b), 2, 1, 0);
        assert_values(tstop_pow(g, a, b), 216, 4, 0);
        assert_values(tstop_maximum(g, a, b), 6, 2, 4);
        assert_values(tstop_minimum(g, a, b), 3, 2, 0);
        assert_values(tstop_equal(g, a, b), 0, 1, 0);
        assert_values(tstop_not_equal(g, a, b), 1, 0, 1);
        assert_values(tstop_less(g, a, b), 0, 0, 1);
        assert_values(tstop_less_equal(g, a, b), 0, 1, 1);
        assert_values(tstop_greater(g, a, b), 1, 0, 0);
        assert_values(tstop_greater_equal(g, a, b), 1, 1, 0);
        assert_values(tstop_where(g, tstop_greater(g, a, b), b, a), 3, 2, 0);
        if (numbers[i] == TSTOP_U8) continue;
        tstop_value mixed = tstop_sub(g, a, b);
        assert_values(tstop_neg(g, mixed), -3, 0, 4);
        assert_values(tstop_abs(g, mixed), 3, 0, 4);
        assert_values(tstop_sign(g, mixed), 1, 0, -1);
        assert_values(tstop_relu(g, mixed), 3, 0, 0);
    }
}

static void logic_follows_its_truth_tables(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value a = feed(TSTOP_BOOL, TSTOP_SHAPE(2, 1), VALUES(0, 1)),
                b = feed_vector(TSTOP_BOOL, VALUES(0, 1));
    assert_values(tstop_and(g, a, b), 0, 0, 0, 1);
    assert_values(tstop_or(g, a, b), 0, 1, 1, 1);
    assert_values(tstop_not(g, b), 1, 0);
}

static long double logistic(long double x) {
    return (1 + tanhl(x / 2)) / 2;
}

static void functions_match_long_double(void **state) {
    (void)state;
    const struct {
        tstop_unary_builder *build;
        long double (*reference)(long double);
    } functions[] = {{tstop_exp_at, expl},
                     {tstop_log_at, logl},
                     {tstop_sqrt_at, sqrtl},
                     {tstop_tanh_at, tanhl},
                     {tstop_sigmoid_at, logistic}};
    for (size_t d = 0; d < TSTOP_COUNT(floats); d++)
        for (size_t f = 0; f < TSTOP_COUNT(functions); f++) {
            tstop_graph *g = model_new();
            tstop_value x = feed_random(floats[d], TSTOP_SHAPE(1001), -10, 20);
            const tstop_tensor *y = compute(functions[f].build(g, TSTOP_HERE, x));
            for (size_t i = 0; i < 1001; i++)
                assert_close(tstop_tensor_get(y, i), functions[f].reference(tstop_tensor_get(fed(x), i)),
                             floats[d] == TSTOP_F32 ? 2e-7 : 5e-16);
        }
}

static void functions_reach_their_limits(void **state) {
    (void)state;
    for (size_t i = 0; i < TSTOP_COUNT(floats); i++) {
        tstop_graph *g = model_new();
        tstop_value x = feed_vector(floats[i], VALUES(-INFINITY, -1000, 0, INFINITY));
        assert_values(tstop_exp(g, x), 0, 0, 1, INFINITY);
        assert_values(tstop_log(g, x), NAN, NAN, -INFINITY, INFINITY);
        assert_values(tstop_tanh(g, x), -1, -1, 0, 1);
        assert_values(tstop_sigmoid(g, x), 0, 0, 0.5, 1);
        assert_values(tstop_relu(g, x), 0, 0, 0, INFINITY);
    }
}

static void no_op_hides_a_nan(void **state) {
    (void)state;
    tstop_unary_builder *const unary[] = {tstop_neg_at,  tstop_abs_at,  tstop_sign_at,
                                          tstop_relu_at, tstop_exp_at,  tstop_log_at,
                                          tstop_sqrt_at, tstop_tanh_at, tstop_sigmoid_at};
    tstop_binary_builder *const binary[] = {tstop_add_at, tstop_sub_at,     tstop_mul_at,    tstop_div_at,
                                            tstop_pow_at, tstop_maximum_at, tstop_minimum_at};
    for (size_t d = 0; d < TSTOP_COUNT(floats); d++) {
        tstop_graph *g = model_new();
        tstop_value nan = feed_vector(floats[d], VALUES(NAN)),
                    other = feed_vector(floats[d], VALUES(0, 1, INFINITY));
        for (size_t i = 0; i < TSTOP_COUNT(unary); i++) assert_values(unary[i](g, TSTOP_HERE, nan), NAN);
        for (size_t i = 0; i < TSTOP_COUNT(binary); i++) {
            assert_values(binary[i](g, TSTOP_HERE, nan, other), NAN, NAN, NAN);
            assert_values(binary[i](g, TSTOP_HERE, other, nan), NAN, NAN, NAN);
        }
        assert_values(tstop_equal(g, nan, nan), 0);
        assert_values(tstop_not_equal(g, nan, nan), 1);
    }
}

static void integers_wrap_and_never_trap(void **state) {
    (void)state;
    for (int wide = 0; wide < 2; wide++) {
        tstop_graph *g = model_new();
        tstop_dtype dtype = wide ? TSTOP_I64 : TSTOP_I32;
        double least = wide ? (double)INT64_MIN : INT32_MIN;
        tstop_value a = feed_vector(dtype, VALUES(least, 7, -7, -1)),
                    b = feed_vector(dtype, VALUES(-1, 0, 2, -3));
        assert_values(tstop_div(g, a, b), least, 0, -3, 0);
        assert_values(tstop_mul(g, a, b), least, 0, -14, 3);
        assert_values(tstop_add(g, a, a), 0, 14, -14, -2);
        assert_values(tstop_neg(g, a), least, -7, 7, 1);
        assert_values(tstop_abs(g, a), least, 7, 7, 1);
        assert_values(tstop_pow(g, a, b), 0, 1, 49, -1);
    }
}

static void casts_saturate_floats_and_wrap_integers(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_vector(TSTOP_F64, VALUES(NAN, -1e300, 1e300, -2.75, 0));
    assert_values(tstop_cast(g, x, TSTOP_F32), NAN, -INFINITY, INFINITY, -2.75, 0);
    assert_values(tstop_cast(g, x, TSTOP_I32), 0, INT32_MIN, INT32_MAX, -2, 0);
    assert_values(tstop_cast(g, x, TSTOP_I64), 0, (double)INT64_MIN, (double)INT64_MAX, -2, 0);
    assert_values(tstop_cast(g, x, TSTOP_U8), 0, 0, 255, 0, 0);
    assert_values(tstop_cast(g, tstop_cast(g, x, TSTOP_BOOL), TSTOP_F32), 1, 1, 1, 1, 0);
    tstop_value integers = feed_vector(TSTOP_I64, VALUES(256, -1));
    assert_values(tstop_cast(g, integers, TSTOP_U8), 0, 255);
    assert_values(tstop_cast(g, integers, TSTOP_BOOL), 1, 1);
}

static void reasons_tell_one_fault_from_another(void **state) {
    (void)state;
    const struct {
        const char *op, *cause;
        double inputs[2];
    } faults[] = {{"Log", "log of 0", {0}},
                  {"Log", "log of 0", {1e-40}},
                  {"Log", "negative", {-1}},
                  {"Sqrt", "negative", {-1}},
                  {"Exp", "overflowed", {1000}},
                  {"Div", "0 by 0", {0, 0}},
                  {"Div", "divided by 0", {1, 0}},
                  {"Div", "tiny", {1e30, 1e-30}},
                  {"Mul", "infinity by 0", {0, -INFINITY}},
                  {"Mul", "overflowed", {1e30, 1e30}},
                  {"Sub", "cancelled", {INFINITY, INFINITY}},
                  {"Pow", "negative power", {0, -1}},
                  {"Pow", "fractional", {-2, 0.5}}};
    for (size_t i = 0; i < TSTOP_COUNT(faults); i++) {
        const tstop_op *op;
        tstop_error err;
        assert_ok(tstop_op_find(faults[i].op, &op, &err));
        assert_contains(op->reason(faults[i].inputs).cause, faults[i].cause);
        assert_non_null(op->reason(faults[i].inputs).remedy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(arithmetic_and_comparisons_work_on_every_number_dtype),
        model_test(logic_follows_its_truth_tables),
        model_test(functions_match_long_double),
        model_test(functions_reach_their_limits),
        model_test(no_op_hides_a_nan),
        model_test(integers_wrap_and_never_trap),
        model_test(casts_saturate_floats_and_wrap_integers),
        model_test(reasons_tell_one_fault_from_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
