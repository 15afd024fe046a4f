/* Summaries and slices. */
#include <float.h>

#include "engine/random.h"
#include "engine/slice.h"
#include "engine/vector/isa.h"
#include "model.h"

/* In two passes. */
static tstop_summary reference_summary(const tstop_tensor *x) {
    tstop_summary s = {.count = tstop_shape_count(&x->type.shape), .min = NAN, .max = NAN};
    long double sum = 0, squares = 0, finite = 0;
    for (size_t i = 0; i < s.count; i++) {
        double value = tstop_tensor_get(x, i);
        s.nan += isnan(value) != 0;
        s.positive_inf += value == INFINITY;
        s.negative_inf += value == -INFINITY;
        if (!isfinite(value)) continue;
        s.negative += value < 0;
        s.zero += value == 0;
        s.min = fmin(s.min, value);
        s.max = fmax(s.max, value);
        sum += value;
        finite++;
    }
    for (size_t i = 0; i < s.count; i++) {
        long double distance = tstop_tensor_get(x, i) - sum / finite;
        if (isfinite(tstop_tensor_get(x, i))) squares += distance * distance;
    }
    s.mean = (double)(sum / finite);
    s.variance = (double)(squares / finite);
    return s;
}

static void assert_summarizes(tstop_summary actual, const tstop_tensor *x) {
    tstop_summary expected = reference_summary(x);
    assert_int_equal(actual.count, expected.count);
    assert_int_equal(actual.nan, expected.nan);
    assert_int_equal(actual.positive_inf, expected.positive_inf);
    assert_int_equal(actual.negative_inf, expected.negative_inf);
    assert_int_equal(actual.negative, expected.negative);
    assert_int_equal(actual.zero, expected.zero);
    assert_close(actual.min, expected.min, 0);
    assert_close(actual.max, expected.max, 0);
    assert_close(actual.mean, expected.mean, 1e-12);
    assert_close(actual.variance, expected.variance, 1e-9);
}

static void check_on_each_isa(tstop_value x) {
    for (tstop_isa isa = TSTOP_ISA_PLAIN; isa <= TSTOP_ISA_AVX512; isa++) {
        tstop_isa_limit(isa);
        assert_summarizes(tstop_summarize(fed(x)), fed(x));
    }
}

static void summaries_match_two_plain_passes(void **state) {
    (void)state;
    const tstop_dtype dtypes[] = {TSTOP_F32, TSTOP_F64, TSTOP_I32, TSTOP_I64, TSTOP_U8, TSTOP_BOOL};
    const int64_t counts[] = {0, 1, 7, 4096, 9001};
    for (size_t d = 0; d < TSTOP_COUNT(dtypes); d++) {
        model_new();
        for (size_t i = 0; i < TSTOP_COUNT(counts); i++)
            check_on_each_isa(feed_random(dtypes[d], TSTOP_SHAPE(counts[i]), -5, 9));
    }
}

static void non_finite_elements_are_counted_and_left_out(void **state) {
    (void)state;
    model_new();
    check_on_each_isa(feed_vector(TSTOP_F32, VALUES(NAN, -2, INFINITY, 0, -INFINITY, -INFINITY, 5)));
    check_on_each_isa(feed_vector(TSTOP_F64, VALUES(-0.0, NAN, NAN, 3)));
    check_on_each_isa(feed_vector(TSTOP_F32, VALUES(INFINITY, INFINITY)));
    check_on_each_isa(feed_vector(TSTOP_F64, VALUES(NAN, -INFINITY)));
    tstop_value x = feed_random(TSTOP_F32, TSTOP_SHAPE(15000), -1, 1);
    for (size_t i = 0; i < 5000; i++) tstop_tensor_set(fed(x), i, NAN);
    tstop_tensor_set(fed(x), 14999, INFINITY);
    check_on_each_isa(x);
}

static void large_values_neither_cancel_nor_overflow(void **state) {
    (void)state;
    model_new();
    check_on_each_isa(feed_random(TSTOP_F32, TSTOP_SHAPE(9001), 1e7, 1e7 + 4));
    check_on_each_isa(feed_random(TSTOP_F64, TSTOP_SHAPE(4000), 1e12, 1e12 + 4));
    check_on_each_isa(feed_random(TSTOP_F32, TSTOP_SHAPE(9001), -1e38, FLT_MAX));
    check_on_each_isa(feed_random(TSTOP_F64, TSTOP_SHAPE(9001), 0, 1e154));
    check_on_each_isa(feed_random(TSTOP_F64, TSTOP_SHAPE(9001), 0x1p1023, 0x1p1023));
    check_on_each_isa(feed_vector(TSTOP_F64, VALUES(DBL_MAX, -DBL_MAX, DBL_MAX)));
}

static tstop_range random_range(uint64_t seed, int64_t size) {
    uint64_t key = tstop_random_key(seed, 0, "range");
    const int64_t steps[] = {1, 1, 1, -1, 2, -3};
    tstop_range range = {(int64_t)tstop_random_below(key, 0, (uint64_t)size),
                         steps[tstop_random_below(key, 1, TSTOP_COUNT(steps))], 0};
    if (tstop_random_below(key, 2, 2)) range.start = range.step > 0 ? 0 : size - 1;
    for (int64_t i = range.start; i >= 0 && i < size; i += range.step) range.count++;
    return range;
}

static void check_slice(const tstop_tensor *x, const tstop_slice *slice) {
    tstop_error err;
    assert_ok(tstop_slice_check(slice, &x->type.shape, &err));
    size_t count = tstop_slice_count(slice), size = tstop_dtype_size(x->type.dtype);
    const tstop_tensor *copy = fed(feed_random(x->type.dtype, TSTOP_SHAPE((int64_t)count), 0, 0));
    for (size_t first = 0; first < count; first += 47)
        tstop_slice_copy(x, slice, first, tstop_size_min(47, count - first),
                         (char *)copy->data + first * size);
    for (size_t i = 0; i < count; i++) {
        int64_t rest = (int64_t)i, position = 0, stride = 1;
        for (int axis = slice->rank - 1; axis >= 0; axis--) {
            tstop_range range = slice->axes[axis];
            position += (range.start + rest % range.count * range.step) * stride;
            rest /= range.count;
            stride *= x->type.shape.dims[axis];
        }
        assert_close(tstop_tensor_get(copy, i), tstop_tensor_get(x, (size_t)position), 0);
    }
    assert_summarizes(tstop_slice_summarize(x, slice), copy);
}

static void random_slices_hold_the_elements_that_they_name(void **state) {
    (void)state;
    const tstop_dtype dtypes[] = {TSTOP_F32, TSTOP_I64, TSTOP_U8};
    for (uint64_t seed = 0; seed < 90; seed++) {
        model_new();
        const tstop_tensor *x = fed(feed_random(dtypes[seed % 3], TSTOP_SHAPE(9, 20, 30), -50, 250));
        tstop_slice slice = {.rank = 3};
        for (int i = 0; i < 3; i++)
            slice.axes[i] = random_range(seed * 3 + (uint64_t)i, x->type.shape.dims[i]);
        check_slice(x, &slice);
    }
}

static void slices_may_be_empty_scalar_or_of_one_huge_step(void **state) {
    (void)state;
    model_new();
    const tstop_tensor *x = fed(feed_random(TSTOP_F64, TSTOP_SHAPE(3, 4), 0, 1));
    check_slice(x, &(tstop_slice){2, {{INT64_MAX, 1, 0}, {0, 1, 4}}});
    check_slice(x, &(tstop_slice){2, {{2, INT64_MIN, 1}, {3, -1, 4}}});
    tstop_slice all = tstop_slice_all(&TSTOP_SCALAR);
    assert_int_equal(tstop_slice_count(&all), 1);
    check_slice(fed(feed_random(TSTOP_F32, TSTOP_SCALAR, 0, 1)), &all);
}

static void slices_that_leave_the_tensor_are_refused(void **state) {
    (void)state;
    const tstop_range bad[] = {{-1, 1, 1}, {4, -1, 2},        {0, 1, 5},         {1, -1, 3},
                               {0, 1, -1}, {1, INT64_MAX, 2}, {0, INT64_MIN, 3}, {0, 4, (1LL << 62) + 1}};
    tstop_error err;
    for (size_t i = 0; i < TSTOP_COUNT(bad); i++)
        assert_fails(tstop_slice_check(&(tstop_slice){1, {bad[i]}}, &TSTOP_SHAPE(4), &err), TSTOP_RANGE,
                     "axis 0 of the shape (4,)");
    assert_fails(tstop_slice_check(&(tstop_slice){1, {{0, 0, 9}}}, &TSTOP_SHAPE(4), &err), TSTOP_INVALID,
                 "cannot be 0");
    assert_fails(tstop_slice_check(&(tstop_slice){.rank = 99}, &TSTOP_SHAPE(4), &err), TSTOP_INVALID,
                 "99 axes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(summaries_match_two_plain_passes),
        model_test(non_finite_elements_are_counted_and_left_out),
        model_test(large_values_neither_cancel_nor_overflow),
        model_test(random_slices_hold_the_elements_that_they_name),
        model_test(slices_may_be_empty_scalar_or_of_one_huge_step),
        model_test(slices_that_leave_the_tensor_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
