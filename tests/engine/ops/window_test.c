/* Pooling and upsampling, and what all ops on images refuse. */
#include <trainstop/conv.h>
#include <trainstop/runner.h>

#include "gradient_cases.h"

static tstop_value sequence(const double *values, size_t count) {
    return feed(TSTOP_F32, TSTOP_SHAPE(1, (int64_t)count, 1), values, count);
}

static void a_nan_wins_a_max_pool_and_padding_never_does(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = sequence(VALUES(-1, NAN, 9, 9, NAN, -INFINITY, -INFINITY, -2));
    assert_values(tstop_max_pool(g, x, .kernel = TSTOP_SIZES(2), .pads = TSTOP_SIZES(1)), -1, NAN, NAN,
                  -INFINITY, -2);
}

static void the_first_of_equal_elements_gets_the_gradient(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = sequence(VALUES(3, 3, 1, 5, 1));
    tstop_value y = tstop_max_pool(g, x, .kernel = TSTOP_SIZES(2), .strides = TSTOP_SIZES(1));
    assert_values(gradient_of(g, y, x), 1, 1, 0, 2, 0);
}

static void an_average_counts_padding_on_request_but_never_the_overhang(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = sequence(VALUES(3, 6, 9, 12));
    tstop_pooling how = {
        .kernel = TSTOP_SIZES(3), .strides = TSTOP_SIZES(2), .pads = TSTOP_SIZES(1), .ceil_mode = true};
    assert_values(tstop_average_pool_at(g, TSTOP_HERE, x, &how), 4.5, 9, 12);
    how.count_include_pad = true;
    assert_values(tstop_average_pool_at(g, TSTOP_HERE, x, &how), 3, 9, 6);
}

static void upsampling_repeats_or_interpolates(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed(TSTOP_F64, TSTOP_SHAPE(1, 2, 2, 1), VALUES(0, 4, 8, 12));
    assert_values(tstop_upsample(g, x, .scale = TSTOP_SIZES(1, 2)), 0, 0, 4, 4, 8, 8, 12, 12);
    assert_values(tstop_upsample(g, x, .size = TSTOP_SIZES(1, 4), .method = TSTOP_BILINEAR), 4, 5, 7, 8);
    assert_values(
        tstop_upsample(g, x, .size = TSTOP_SIZES(3), .method = TSTOP_BILINEAR, .align_corners = true), 0, 2,
        4, 4, 6, 8, 8, 10, 12);
}

enum { RESAMPLINGS = 3 };

static tstop_value resample(tstop_graph *g, tstop_value x, int kind) {
    tstop_pooling how = {.kernel = TSTOP_SIZES(3), .strides = TSTOP_SIZES(2), .pads = TSTOP_SIZES(1)};
    if (kind == 0) return tstop_max_pool_at(g, TSTOP_HERE, x, &how);
    if (kind == 1) return tstop_average_pool_at(g, TSTOP_HERE, x, &how);
    return tstop_upsample(g, x, .scale = TSTOP_SIZES(2, 1), .method = TSTOP_BILINEAR);
}

static void assert_same_bits(tstop_value a, tstop_value b) {
    const tstop_tensor *left = compute(a), *right = compute(b);
    assert_shape(left, tstop_shape_format(&right->type.shape).text);
    assert_memory_equal(left->data, right->data, tstop_shape_count(&left->type.shape) * sizeof(float));
}

static tstop_value channel(tstop_graph *g, tstop_value x, int64_t index) {
    return tstop_slice_axis(g, x, -1, index, index + 1, 1);
}

/* A single channel is one tile, and leaves no vector full. */
static void an_image_of_many_tiles_gives_what_each_channel_does(void **state) {
    (void)state;
    for (int kind = 0; kind < RESAMPLINGS; kind++) {
        tstop_graph *g = model_new();
        tstop_value x = feed_random(TSTOP_F32, TSTOP_SHAPE(2, 45, 31, 35), -1, 1), y = resample(g, x, kind);
        tstop_value dx = gradient_of(g, tstop_mul(g, y, y), x);
        for (int64_t index = 0; index < 35; index += 17) {
            tstop_value part = channel(g, x, index), alone = resample(g, part, kind);
            assert_same_bits(channel(g, y, index), alone);
            assert_same_bits(channel(g, dx, index), gradient_of(g, tstop_mul(g, alone, alone), part));
        }
    }
}

static void an_empty_batch_stays_empty(void **state) {
    (void)state;
    for (int kind = 0; kind < RESAMPLINGS; kind++) {
        tstop_graph *g = model_new();
        leave_batch_open();
        tstop_value x = feed_random(TSTOP_F32, TSTOP_SHAPE(0, 4, 4, 2), 0, 1), y = resample(g, x, kind);
        assert_shape(compute(y), kind == 2 ? "(0, 8, 4, 2)" : "(0, 2, 2, 2)");
        assert_shape(compute(gradient_of(g, y, x)), "(0, 4, 4, 2)");
    }
}

static void assert_graph_says(tstop_graph *g, const char *message) {
    tstop_error err;
    assert_int_not_equal(tstop_graph_status(g, &err), TSTOP_OK);
    assert_contains(err.message, message);
}

/* In `formula`, x is (batch, 5, 4, 6). */
#define assert_refused(formula, message)                                                         \
    (g = model_new(), x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(TSTOP_ANY, 5, 4, 6)), \
     (void)(formula), assert_graph_says(g, (message)))
#define CONV(...) tstop_conv(g, x, .filters = 4, .kernel = TSTOP_SIZES(3), __VA_ARGS__)
#define TRANSPOSED(...) tstop_conv_transpose(g, x, .filters = 4, .kernel = TSTOP_SIZES(3), __VA_ARGS__)
#define ONES(...) tstop_fill(g, TSTOP_F32, TSTOP_SHAPE(__VA_ARGS__), 1)

static void a_kernel_larger_than_its_image_is_refused_with_both_sizes(void **state) {
    (void)state;
    tstop_graph *g;
    tstop_value x;
    assert_refused(
        tstop_conv(g, x, .name = "c", .filters = 1, .kernel = TSTOP_SIZES(5)),
        "c/Conv has a kernel of 5x5, which is larger than every record's image of 5x4. Use a smaller");
    assert_refused(
        CONV(.dilation = TSTOP_SIZES(3), .pads = TSTOP_SIZES(1)),
        "3x3 (7x7 when dilated), which is larger than every record's image of 5x4 (7x6 when padded)");
    assert_refused(tstop_max_pool(g, ONES(1, 3, 1), .kernel = TSTOP_SIZES(4)),
                   "MaxPool has a kernel of 4, which is larger than every record's sequence of 3");
}

static void an_open_size_is_checked_in_each_run(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = tstop_placeholder(g, "x", TSTOP_F32, TSTOP_SHAPE(1, TSTOP_ANY, 1));
    tstop_value y = tstop_convolve(g, x, ONES(3, 1, 1), .groups = 1);
    tstop_feed given = {x, {{TSTOP_F32, TSTOP_SHAPE(1, 3, 1)}, (float[]){1, 2, 4}}};
    tstop_run_args args = {&y, 1, &given, 1};
    tstop_runner *runner;
    tstop_tensor result;
    tstop_error err;
    assert_ok(tstop_runner_new(g, &(tstop_runner_options){.threads = 1}, &runner, &err));
    assert_ok(tstop_runner_run(runner, &args, &result, &err));
    assert_close(tstop_tensor_get(&result, 0), 7, 0);
    given.tensor.type.shape.dims[1] = 2;
    assert_int_equal(tstop_runner_run(runner, &args, &result, &err), TSTOP_INVALID);
    assert_contains(err.message, "Conv has a kernel of 3, which is larger than every record's sequence of 2");
    tstop_runner_free(runner);
}

static void bad_options_are_refused_by_name(void **state) {
    (void)state;
    tstop_graph *g;
    tstop_value x;
    assert_refused(CONV(.strides = TSTOP_SIZES(0)), "needs its strides to be from 1 to 1048576, not 0");
    assert_refused(CONV(.dilation = TSTOP_SIZES(1, 1, 1)), "was given 3 numbers as its dilations");
    assert_refused(CONV(.pads = TSTOP_SIZES(1, 1, 1)), "four for the top, left, bottom and right");
    assert_refused(CONV(.pads = TSTOP_SIZES(-1)), "needs its pads to be from 0");
    assert_refused(CONV(.pads = TSTOP_SIZES(1), .padding = TSTOP_PADDING_SAME),
                   "either 'same' padding or pads");
    assert_refused(CONV(.groups = 3), "cannot split 6 channels and 4 filters into 3 groups");
    assert_refused(CONV(.output_padding = TSTOP_SIZES(1)), "only a transposed convolution");
    assert_refused(CONV(.dilation = TSTOP_SIZES(INT64_MAX)), "needs its dilations to be from 1");
    assert_refused(TRANSPOSED(.output_padding = TSTOP_SIZES(1)), "below its stride of 1, not 1");
    assert_refused(TRANSPOSED(.pads = TSTOP_SIZES(3)), "would leave no pixel");
    assert_refused(tstop_conv(g, x, .filters = 4), "conv needs its kernel's size");
    assert_refused(tstop_conv(g, x, .kernel = TSTOP_SIZES(1)), "needs 1 or more filters");
    assert_refused(tstop_conv(g, ONES(2, 3), .filters = 1, .kernel = TSTOP_SIZES(1)), "has the shape (2, 3)");
    assert_refused(tstop_convolve(g, x, ONES(3, 3, 2, 4), .groups = 2),
                   "was given 6 channels, but its kernel takes 2 in each of 2 groups");
    assert_refused(tstop_convolve_transposed(g, x, ONES(3, 6), .groups = 1),
                   "needs a kernel of the fixed shape");
    assert_refused(tstop_max_pool(g, x, .ceil_mode = true), "needs the size of its kernel");
    assert_refused(tstop_average_pool(g, x, .kernel = TSTOP_SIZES(2), .pads = TSTOP_SIZES(2)),
                   "nothing but padding");
    assert_refused(tstop_max_pool(g, tstop_cast(g, x, TSTOP_I32), .kernel = TSTOP_SIZES(2)), "not int32");
    assert_refused(tstop_global_max_pool(g, ONES(2, 3)), "global pooling takes (batch, height");
    assert_refused(tstop_upsample(g, x, .method = TSTOP_BILINEAR), "either a scale or a size");
    assert_refused(tstop_upsample(g, x, .scale = TSTOP_SIZES(2), .align_corners = true), "only bilinear");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(a_nan_wins_a_max_pool_and_padding_never_does),
        model_test(the_first_of_equal_elements_gets_the_gradient),
        model_test(an_average_counts_padding_on_request_but_never_the_overhang),
        model_test(upsampling_repeats_or_interpolates),
        model_test(an_image_of_many_tiles_gives_what_each_channel_does),
        model_test(an_empty_batch_stays_empty),
        model_test(a_kernel_larger_than_its_image_is_refused_with_both_sizes),
        model_test(an_open_size_is_checked_in_each_run),
        model_test(bad_options_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
