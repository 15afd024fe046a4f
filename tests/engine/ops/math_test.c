#include <float.h>

#include <trainstop/activations.h>
#include <trainstop/arrays.h>
#include <trainstop/losses.h>
#include <trainstop/math.h>

#include "model.h"

static const tstop_dtype floats[] = {TSTOP_F32, TSTOP_F64};

static tstop_value slope_of(tstop_graph *g, tstop_value y, tstop_value x) {
    tstop_value dx;
    tstop_gradients(g, y, &x, 1, &dx);
    return dx;
}

static void float32_gelu_keeps_its_digits_in_the_tail(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_random(TSTOP_F32, TSTOP_SHAPE(5000), -12, 12), y = tstop_gelu(g, x);
    const tstop_tensor *values = compute(y), *slopes = compute(slope_of(g, y, x));
    for (size_t i = 0; i < 5000; i++) {
        double at = tstop_tensor_get(fed(x), i), below = erfc(-at * M_SQRT1_2) / 2;
        /* Rounding x² costs the exponential so much. */
        assert_close(tstop_tensor_get(values, i) / (at * below), 1, (4 + at * at / 4) * FLT_EPSILON);
        assert_close(tstop_tensor_get(slopes, i), below + at * exp(-at * at / 2) / sqrt(2 * M_PI),
                     3 * FLT_EPSILON);
    }
}

static void activations_keep_nan_and_stay_finite_far_out(void **state) {
    (void)state;
    for (size_t d = 0; d < TSTOP_COUNT(floats); d++)
        for (size_t activation = 0; tstop_activation_words[activation]; activation++) {
            tstop_graph *g = model_new();
            double huge = floats[d] == TSTOP_F32 ? 1e38 : 1e308;
            tstop_value x = feed_vector(floats[d], VALUES(NAN, -huge, -1000, -100, 0, 100, 1000, huge));
            tstop_value y = tstop_activate(g, (tstop_activation)activation, x);
            const tstop_tensor *values = compute(y), *slopes = compute(slope_of(g, y, x));
            assert_true(isnan(tstop_tensor_get(values, 0)));
            for (size_t i = 1; i < tstop_shape_count(&values->type.shape); i++)
                test_require(isfinite(tstop_tensor_get(values, i)) && fabs(tstop_tensor_get(slopes, i)) < 2,
                             "%s goes wrong at %g", tstop_activation_words[activation],
                             tstop_tensor_get(fed(x), i));
        }
}

static void the_shortcuts_of_small_powers_agree_with_the_general_one(void **state) {
    (void)state;
    for (size_t d = 0; d < TSTOP_COUNT(floats); d++)
        for (int halves = -8; halves <= 14; halves++) {
            tstop_graph *g = model_new();
            tstop_value x =
                feed_vector(floats[d], VALUES(NAN, INFINITY, 0, 1, -1, 0.3, -2.7, 1e-19, 1e19, 1234.5));
            tstop_value one = tstop_scalar(g, floats[d], halves / 2.0);
            const tstop_tensor *quick = compute(tstop_pow(g, x, one)),
                               *general = compute(tstop_pow(g, x, tstop_expand_like(g, one, x)));
            for (size_t i = 0; i < tstop_shape_count(&quick->type.shape); i++)
                assert_close(tstop_tensor_get(quick, i), tstop_tensor_get(general, i),
                             4 * (d == 0 ? FLT_EPSILON : DBL_EPSILON));
        }
}

static void functions_match_libm_to_the_ends_of_their_range(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value large = feed_vector(TSTOP_F32, VALUES(89, -89, FLT_MAX));
    assert_values(tstop_sinh(g, large), sinh(89), -sinh(89), INFINITY);
    assert_values(tstop_cosh(g, large), cosh(89), cosh(89), INFINITY);
    assert_values(tstop_log1p(g, large), log(90), NAN, log((double)FLT_MAX));

    const double sides[] = {NAN, INFINITY, -INFINITY, 0, -0.0, 1, -1, 3, -1e-30};
    size_t count = TSTOP_COUNT(sides);
    tstop_value rises = feed(TSTOP_F64, TSTOP_SHAPE((int64_t)count, 1), sides, count);
    const tstop_tensor *angles = compute(tstop_atan2(g, rises, feed_vector(TSTOP_F64, sides, count)));
    for (size_t i = 0; i < count * count; i++)
        assert_close(tstop_tensor_get(angles, i), atan2(sides[i / count], sides[i % count]), 2 * DBL_EPSILON);
}

static void masks_and_zeros_give_no_nan(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value masked =
        feed(TSTOP_F32, TSTOP_SHAPE(3, 2), VALUES(-INFINITY, -INFINITY, 500, -INFINITY, NAN, 0));
    assert_values(tstop_logsumexp(g, masked, .axes = TSTOP_AXES(1)), -INFINITY, 500, NAN);
    tstop_value zeros = feed_vector(TSTOP_F32, VALUES(0, 0));
    assert_values(slope_of(g, tstop_norm(g, 2, zeros), zeros), 0, 0);
    assert_values(slope_of(g, tstop_deviation(g, 0, zeros), zeros), 0, 0);
    assert_values(tstop_kl_divergence(g, feed_vector(TSTOP_F32, VALUES(0, -INFINITY)),
                                      feed_vector(TSTOP_F32, VALUES(1, 0))),
                  0);
    assert_values(tstop_sigmoid_cross_entropy(g, feed_vector(TSTOP_F32, VALUES(1000, -1000)), zeros), 1000,
                  0);
}

static void ignored_labels_cost_nothing(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value logits = feed(TSTOP_F64, TSTOP_SHAPE(2, 2), VALUES(0, 0, 0, 0));
    tstop_value none = tstop_cross_entropy(g, logits, feed_vector(TSTOP_I32, VALUES(-100, -100)),
                                           .ignores = true, .ignore_label = -100, .averages = true);
    assert_values(none, 0);
    assert_values(slope_of(g, none, logits), 0, 0, 0, 0);
    /* As a uint8, -100 would be the label 0. */
    assert_values(tstop_cross_entropy(g, logits, feed_vector(TSTOP_U8, VALUES(0, 1)), .ignores = true,
                                      .ignore_label = -100),
                  M_LN2, M_LN2);
}

static void no_gradient_passes_a_stop(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_vector(TSTOP_F64, VALUES(3, -5));
    assert_values(slope_of(g, tstop_mul(g, x, tstop_stop_gradient(g, x)), x), 3, -5);
}

static void results_do_not_depend_on_tiles(void **state) {
    (void)state;
    enum { ROWS = 40, LINES = 3, WIDTH = 300 };
    tstop_graph *g = model_new();
    tstop_value x = feed_random(TSTOP_I32, TSTOP_SHAPE(ROWS, LINES, WIDTH), -99, 99);
    const int32_t *in = fed(x)->data, *sums = compute(tstop_cumsum(g, x, 1))->data,
                  *padded = compute(tstop_pad_axis(g, x, .axis = 1, .before = 1, .value = 7))->data;
    for (size_t i = 0; i < tstop_shape_count(&fed(x)->type.shape); i++) {
        size_t row = i / WIDTH / LINES, line = i / WIDTH % LINES, moved = i + (row + 1) * WIDTH;
        assert_int_equal(sums[i], in[i] + (line > 0 ? sums[i - WIDTH] : 0));
        assert_int_equal(padded[moved], in[i]);
        if (line == 0) assert_int_equal(padded[moved - WIDTH], 7);
    }
}

static void empty_tensors_pass_through(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    leave_batch_open();
    tstop_value x = feed_random(TSTOP_F32, TSTOP_SHAPE(0, 2), 0, 1);
    tstop_value padded = tstop_pad_axis(g, x, .before = 1, .value = 4);
    assert_values(padded, 4, 4);
    assert_shape(compute(slope_of(g, padded, x)), "(0, 2)");
    assert_shape(compute(tstop_tile_axis(g, tstop_cumprod(g, tstop_gelu(g, x), 0), 0, 3)), "(0, 2)");
    assert_shape(compute(tstop_integers_like(g, x, TSTOP_SHAPE(5, TSTOP_ANY), 0, 9)), "(5, 0)");
    assert_values(slope_of(g, tstop_tile_axis(g, padded, 1, 0), padded), 0, 0);
}

static void check_refused(const tstop_graph *g, tstop_value value, const char *part) {
    tstop_error err;
    assert_null(value.node);
    assert_int_not_equal(tstop_graph_status(g, &err), TSTOP_OK);
    assert_contains(err.message, "math_test.c:");
    assert_contains(err.message, part);
}

#define assert_refused(value, part)                                                        \
    (g = model_new(), x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY, 6)), \
     check_refused(g, (value), (part)))

static tstop_value first_part(tstop_graph *g, tstop_value x, int64_t axis) {
    tstop_value parts[4];
    tstop_split(g, x, axis, TSTOP_COUNT(parts), parts);
    return parts[0];
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    tstop_graph *g;
    tstop_value x;
    assert_refused(tstop_pad_axis(g, x, .before = -1), "To cut elements off, slice");
    assert_refused(tstop_pad_axis(g, x, .axis = 1, .after = INT64_MAX), "too long");
    assert_refused(
        tstop_pad_axis(g, tstop_slice_axis(g, x, 1, 0, 0, 1), .axis = 1, .after = 1, .mode = TSTOP_PAD_EDGE),
        "empty axis 1");
    assert_refused(tstop_tile_axis(g, x, 1, -2), "-2 times");
    assert_refused(first_part(g, x, 1), "axis 1 of (?, 6) into 4 equal parts");
    assert_refused(first_part(g, x, 2), "axis 2");
    assert_refused(tstop_arange(g, TSTOP_I64, 0, 1, 0), "in steps of 0");
    assert_refused(tstop_arange(g, TSTOP_I64, 0, 1e300, 1), "at most 16777216");
    assert_refused(tstop_linspace(g, TSTOP_F32, 0, 1, -1), "-1 numbers");
    assert_refused(tstop_integers_like(g, x, TSTOP_SHAPE(2), 3, 3), "no integer from 3");
    assert_refused(tstop_normal_like(g, (tstop_value){0}, TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY), 0, 1),
                   "batch size");
    assert_refused(tstop_norm(g, 0, x), "order of 1 or more");
    assert_refused(tstop_elu_with(g, x, NAN), "finite alpha");
    assert_refused(tstop_huber_loss(g, x, x, 0), "delta above 0");
    assert_refused(tstop_squared_error(g, x, tstop_sum(g, x, .axes = TSTOP_AXES(0))),
                   "labels (6,) with predictions (?, 6)");
    assert_refused(tstop_cross_entropy(g, x, x, .label_smoothing = 2), "from 0 to 1");
    assert_refused(tstop_cross_entropy(g, x, x, .ignores = true), "only among class numbers");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(float32_gelu_keeps_its_digits_in_the_tail),
        model_test(activations_keep_nan_and_stay_finite_far_out),
        model_test(the_shortcuts_of_small_powers_agree_with_the_general_one),
        model_test(functions_match_libm_to_the_ends_of_their_range),
        model_test(masks_and_zeros_give_no_nan),
        model_test(ignored_labels_cost_nothing),
        model_test(no_gradient_passes_a_stop),
        model_test(results_do_not_depend_on_tiles),
        model_test(empty_tensors_pass_through),
        model_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
