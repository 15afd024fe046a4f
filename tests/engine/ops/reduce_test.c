/* Reductions, ArgMax and the softmax family. */
#include "model.h"

typedef enum { SUM, MEAN, MAX, MIN } kind;

/* Sends each element of `x` to its output, in the plainest way. */
static void check_reduction(const tstop_tensor *x, unsigned axes, kind how, const tstop_tensor *y) {
    size_t count = tstop_shape_count(&x->type.shape), outputs = tstop_shape_count(&y->type.shape);
    const tstop_tensor *expected = fed(feed_random(TSTOP_F64, y->type.shape, 0, 0));
    double *totals = expected->data;
    for (size_t i = 0; i < outputs; i++) totals[i] = how == MAX ? -INFINITY : how == MIN ? INFINITY : 0;
    for (size_t i = 0; i < count; i++) {
        size_t rest = i, target = 0, stride = 1;
        for (int axis = x->type.shape.rank - 1; axis >= 0; axis--) {
            size_t size = (size_t)x->type.shape.dims[axis];
            if (!(axes >> axis & 1)) {
                target += rest % size * stride;
                stride *= size;
            }
            rest /= size;
        }
        double value = tstop_tensor_get(x, i), total = totals[target];
        totals[target] = how == MAX ? fmax(total, value) : how == MIN ? fmin(total, value) : total + value;
    }
    for (size_t i = 0; i < outputs; i++) {
        double value = how == MEAN ? totals[i] * (double)outputs / (double)count : totals[i];
        assert_close(tstop_tensor_get(y, i), tstop_dtype_is_float(x->type.dtype) ? value : trunc(value),
                     1e-7);
    }
}

static void check_every_set_of_axes(tstop_dtype dtype, tstop_shape shape) {
    tstop_reduction_builder *const builders[] = {tstop_sum_at, tstop_mean_at, tstop_max_at, tstop_min_at};
    for (unsigned axes = 1; axes < 1U << shape.rank; axes++) {
        tstop_graph *g = model_new();
        tstop_reduction args = {.x = feed_random(dtype, shape, -90, 99), .keepdims = axes % 3 == 0};
        for (int axis = 0; axis < shape.rank; axis++)
            if (axes >> axis & 1) args.axes.items[args.axes.count++] = axis % 2 ? axis - shape.rank : axis;
        for (kind how = SUM; how <= MIN; how++) {
            const tstop_tensor *y = compute(builders[how](g, TSTOP_HERE, &args));
            assert_int_equal(y->type.shape.rank, shape.rank - (args.keepdims ? 0 : (int)args.axes.count));
            check_reduction(fed(args.x), axes, how, y);
        }
    }
}

static void reductions_match_plain_loops_over_every_set_of_axes(void **state) {
    (void)state;
    check_every_set_of_axes(TSTOP_F64, TSTOP_SHAPE(3, 1, 4, 5, 2));
    check_every_set_of_axes(TSTOP_I32, TSTOP_SHAPE(4, 35, 1));
    check_every_set_of_axes(TSTOP_I64, TSTOP_SHAPE(1, 1));
    check_every_set_of_axes(TSTOP_F32, TSTOP_SHAPE(3, 23, 517));
}

static void float32_totals_neither_drift_nor_overflow_on_the_way(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    assert_values(tstop_mean(g, tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(500000), 0.1)), 0.1);
    assert_values(tstop_mean(g, feed_vector(TSTOP_F32, VALUES(3e38, 3e38))), 3e38);
}

static void reductions_keep_nan(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed(TSTOP_F32, TSTOP_SHAPE(2, 3), VALUES(1, NAN, 9, 4, 5, 5));
    assert_values(tstop_max(g, x, .axes = TSTOP_AXES(0)), 4, NAN, 9);
    assert_values(tstop_min(g, x, .axes = TSTOP_AXES(1)), NAN, 4);
    assert_values(tstop_sum(g, x), NAN);
    assert_values(tstop_argmax(g, x, 1), 1, 1);
    assert_values(tstop_argmax(g, x, 0), 1, 0, 0);
}

static void reducing_nothing_gives_the_identity(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_random(TSTOP_F32, TSTOP_SHAPE(0, 2), 0, 1);
    assert_values(tstop_sum(g, x, .axes = TSTOP_AXES(0)), 0, 0);
    assert_values(tstop_mean(g, x), NAN);
    assert_values(tstop_max(g, x), -INFINITY);
    assert_values(tstop_min(g, tstop_cast(g, x, TSTOP_I32)), INT32_MAX);
    assert_values(tstop_min(g, tstop_cast(g, x, TSTOP_BOOL)), 1);
    assert_values(tstop_mean(g, tstop_cast(g, x, TSTOP_I64)), 0);
    assert_shape(compute(tstop_sum(g, x, .axes = TSTOP_AXES(1))), "(0,)");
    assert_shape(compute(tstop_softmax(g, x)), "(0, 2)");
}

static void check_softmax(tstop_dtype dtype, size_t outer, size_t length, size_t inner) {
    tstop_graph *g = model_new();
    tstop_value x = feed_random(dtype, TSTOP_SHAPE((int64_t)outer, (int64_t)length, (int64_t)inner), -5, 5);
    const tstop_tensor *input = fed(x), *soft = compute(tstop_softmax_at(g, TSTOP_HERE, x, 1));
    const tstop_tensor *logs = compute(tstop_log_softmax_at(g, TSTOP_HERE, x, -2));
    double tolerance = dtype == TSTOP_F32 ? 3e-7 : 1e-14;
    for (size_t row = 0; row < outer * inner; row++) {
        size_t first = row / inner * length * inner + row % inner, end = first + length * inner;
        long double total = 0;
        for (size_t i = first; i < end; i += inner) total += exp(tstop_tensor_get(input, i));
        for (size_t i = first; i < end; i += inner) {
            long double expected = exp(tstop_tensor_get(input, i)) / total;
            assert_close(tstop_tensor_get(soft, i) / expected, 1, tolerance);
            assert_close(tstop_tensor_get(logs, i), logl(expected), tolerance);
        }
    }
}

static void softmax_matches_its_definition_along_any_axis(void **state) {
    (void)state;
    check_softmax(TSTOP_F32, 1000, 10, 1);
    check_softmax(TSTOP_F32, 3, 601, 1);
    check_softmax(TSTOP_F64, 9, 600, 3);
}

static void softmax_takes_huge_and_masked_logits_but_keeps_nan(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x =
        feed(TSTOP_F32, TSTOP_SHAPE(4, 2), VALUES(1e4, 9e3, -INFINITY, 3, NAN, 1, -INFINITY, -INFINITY));
    assert_values(tstop_softmax(g, x), 1, 0, 0, 1, NAN, NAN, NAN, NAN);
    assert_values(tstop_log_softmax(g, x), 0, -1000, -INFINITY, 0, NAN, NAN, NAN, NAN);
    tstop_value labels = feed_vector(TSTOP_U8, VALUES(1, 1, 1, 1));
    assert_values(tstop_softmax_cross_entropy(g, x, labels), 1000, 0, NAN, NAN);
    assert_values(tstop_softmax_cross_entropy(g, x, tstop_one_hot(g, labels, 2)), 1000, 0, NAN, NAN);
}

static void cross_entropy_weighs_each_class_by_its_label(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value logits = feed_vector(TSTOP_F64, VALUES(0, log(3)));
    assert_values(tstop_softmax_cross_entropy(g, logits, feed_vector(TSTOP_F64, VALUES(0.2, 0.8))),
                  -0.2 * log(0.25) - 0.8 * log(0.75));
    assert_values(tstop_softmax_cross_entropy(g, logits, tstop_scalar(g, TSTOP_I32, 0)), -log(0.25));
}

static void a_label_out_of_range_is_named(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value logits = feed_random(TSTOP_F32, TSTOP_SHAPE(2, 10), 0, 1),
                labels = feed_vector(TSTOP_I64, VALUES(9, 10));
    tstop_value loss = tstop_softmax_cross_entropy(g, logits, labels);
    const tstop_tensor *result;
    tstop_error err;
    assert_fails(try_compute(loss, &result, &err), TSTOP_RANGE,
                 "label 10 at x2:0[1], but the logits have 10 classes");
    tstop_tensor_set(fed(labels), 0, -1);
    assert_fails(try_compute(loss, &result, &err), TSTOP_RANGE, "label -1 at x2:0[0]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(reductions_match_plain_loops_over_every_set_of_axes),
        model_test(float32_totals_neither_drift_nor_overflow_on_the_way),
        model_test(reductions_keep_nan),
        model_test(reducing_nothing_gives_the_identity),
        model_test(softmax_matches_its_definition_along_any_axis),
        model_test(softmax_takes_huge_and_masked_logits_but_keeps_nan),
        model_test(cross_entropy_weighs_each_class_by_its_label),
        model_test(a_label_out_of_range_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
