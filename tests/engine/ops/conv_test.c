#include <trainstop/conv.h>

#include "engine/node.h"
#include "engine/random.h"
#include "engine/vector/isa.h"
#include "gradient_cases.h"

typedef struct {
    int64_t size, taps, stride, dilation, before, after;
} side;

typedef struct {
    int64_t batch, groups, in, out; /* the channels are those of one group */
    side down, across;
} geometry;

static int64_t room(side s) {
    return s.before + s.size + s.after - (s.taps - 1) * s.dilation - 1;
}

static int64_t places(side s) {
    return room(s) / s.stride + 1;
}

typedef struct {
    double *x, *kernel, *y;
} operands;

/* The definition: each product of an input, a weight and an output, which gives each of the three its share.
 */
static void by_plain_loops(const geometry *c, operands in, operands out) {
    int64_t height = places(c->down), width = places(c->across), filters = c->groups * c->out;
    for (int64_t pixel = 0; pixel < c->batch * height * width; pixel++)
        for (int64_t tap = 0; tap < c->down.taps * c->across.taps; tap++) {
            int64_t row = pixel / width % height * c->down.stride + tap / c->across.taps * c->down.dilation;
            int64_t column = pixel % width * c->across.stride + tap % c->across.taps * c->across.dilation;
            row -= c->down.before;
            column -= c->across.before;
            if (row < 0 || row >= c->down.size || column < 0 || column >= c->across.size) continue;
            int64_t source = (pixel / width / height * c->down.size + row) * c->across.size + column;
            for (int64_t filter = 0; filter < filters; filter++)
                for (int64_t i = 0, first = (source * c->groups + filter / c->out) * c->in; i < c->in; i++) {
                    int64_t x = first + i, w = (tap * c->in + i) * filters + filter,
                            y = pixel * filters + filter;
                    out.y[y] += in.x[x] * in.kernel[w];
                    out.x[x] += in.y[y] * in.kernel[w];
                    out.kernel[w] += in.x[x] * in.y[y];
                }
        }
}

static double *zeros_like(tstop_graph *g, tstop_value placeholder) {
    size_t count = tstop_shape_count(&fed(placeholder)->type.shape);
    double *zeros = tstop_arena_new(tstop_graph_arena(g), double, count + 1);
    assert_non_null(zeros);
    return zeros;
}

/* Small whole numbers, whose sums are exact in any order. */
static tstop_value feed_whole(tstop_graph *g, tstop_dtype dtype, tstop_shape shape, double **copy) {
    tstop_value x = feed_random(dtype, shape, -3, 3);
    const tstop_tensor *tensor = fed(x);
    *copy = zeros_like(g, x);
    for (size_t i = 0; i < tstop_shape_count(&shape); i++) {
        (*copy)[i] = round(tstop_tensor_get(tensor, i));
        tstop_tensor_set(tensor, i, (*copy)[i]);
    }
    return x;
}

static void assert_exactly(tstop_value value, tstop_value like, const double *expected) {
    const tstop_tensor *result = compute(value);
    assert_shape(result, tstop_shape_format(&fed(like)->type.shape).text);
    for (size_t i = 0, count = tstop_shape_count(&result->type.shape); i < count; i++)
        test_require(tstop_tensor_get(result, i) == expected[i], "%s %s has %g at %zu, not %g",
                     tstop_value_name(value), tstop_shape_format(&result->type.shape).text,
                     tstop_tensor_get(result, i), i, expected[i]);
}

static void check_convolution(const geometry *c, tstop_dtype dtype) {
    tstop_graph *g = model_new();
    side d = c->down, a = c->across;
    operands in;
    tstop_value kernel =
        feed_whole(g, dtype, TSTOP_SHAPE(d.taps, a.taps, c->in, c->groups * c->out), &in.kernel);
    leave_batch_open();
    tstop_value x = feed_whole(g, dtype, TSTOP_SHAPE(c->batch, d.size, a.size, c->groups * c->in), &in.x);
    tstop_value dy =
        feed_whole(g, dtype, TSTOP_SHAPE(c->batch, places(d), places(a), c->groups * c->out), &in.y);
    operands expected = {zeros_like(g, x), zeros_like(g, kernel), zeros_like(g, dy)};
    by_plain_loops(c, in, expected);

    tstop_convolution how = {.strides = TSTOP_SIZES(d.stride, a.stride),
                             .dilation = TSTOP_SIZES(d.dilation, a.dilation),
                             .pads = TSTOP_SIZES(d.before, a.before, d.after, a.after),
                             .groups = c->groups};
    tstop_value y = tstop_convolve_at(g, TSTOP_HERE, x, kernel, &how), weighted = tstop_mul(g, y, dy);
    assert_exactly(y, dy, expected.y);
    assert_exactly(gradient_of(g, weighted, x), x, expected.x);
    assert_exactly(gradient_of(g, weighted, kernel), kernel, expected.kernel);
    how.output_padding = TSTOP_SIZES(room(d) % d.stride, room(a) % a.stride);
    assert_exactly(tstop_convolve_transposed_at(g, TSTOP_HERE, dy, kernel, &how), x, expected.x);
}

static int64_t draw(int64_t least, int64_t most) {
    static uint64_t position;
    return least + (int64_t)tstop_random_below(7, position++, (uint64_t)(most - least + 1));
}

static side random_side(void) {
    for (;;) {
        side s = {
            draw(1, 7), draw(1, 3), draw(1, 3), draw(1, 3), draw(0, 3) * draw(0, 1), draw(0, 3) * draw(0, 1)};
        if (room(s) >= 0) return s;
    }
}

static void random_convolutions_match_plain_loops(void **state) {
    (void)state;
    for (int i = 0; i < 150; i++) {
        geometry c = {.down = random_side()};
        c.across = random_side();
        c.batch = draw(1, 3);
        c.groups = draw(1, 3);
        c.in = draw(1, 3);
        c.out = draw(1, 3);
        check_convolution(&c, i % 2 ? TSTOP_F32 : TSTOP_F64);
    }
}

static void every_instruction_set_covers_every_width_of_panel(void **state) {
    (void)state;
    const side padded = {4, 3, 1, 1, 1, 1};
    const geometry wide = {1, 1, 17, 64 + 32 + 16 + 3, padded, padded},
                   depthwise = {2, 37, 1, 1, padded, padded};
    for (tstop_isa isa = TSTOP_ISA_PLAIN; isa <= TSTOP_ISA_AVX512; isa++) {
        tstop_isa_limit(isa);
        check_convolution(&wide, TSTOP_F32);
        check_convolution(&wide, TSTOP_F64);
        check_convolution(&depthwise, TSTOP_F32);
    }
}

static void tiles_may_end_anywhere(void **state) {
    (void)state;
    const side one = {1, 1, 1, 1, 0, 0};
    const geometry cases[] = {
        {3, 32, 1, 1, {23, 3, 1, 1, 1, 1}, {19, 3, 1, 1, 1, 1}},  /* inside an image */
        {2, 16, 1, 1, {3, 3, 2, 1, 1, 0}, {2051, 3, 2, 1, 2, 1}}, /* inside a row, and between phases */
        {2, 16, 1, 1, {3, 2, 1, 2, 0, 0}, {2501, 2, 1, 1, 0, 0}}, /* the same, read in place */
        {2, 1, 401, 90, one, {3, 1, 1, 1, 0, 0}},                 /* inside the kernel's gradient */
        {2, 1, 700, 400, one, one},                               /* which here has a single share */
    };
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) check_convolution(&cases[i], TSTOP_F32);
}

static void an_empty_batch_or_no_channels_give_zeros(void **state) {
    (void)state;
    const side s = {3, 2, 2, 1, 1, 0};
    const geometry cases[] = {{0, 1, 2, 3, s, s}, {2, 1, 0, 3, s, s}, {2, 1, 2, 0, s, s}};
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++) check_convolution(&cases[i], TSTOP_F32);
}

static void a_nan_reaches_only_the_windows_that_hold_it(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed(TSTOP_F32, TSTOP_SHAPE(1, 4, 1), VALUES(1, NAN, 3, 4));
    tstop_value kernel = feed(TSTOP_F32, TSTOP_SHAPE(2, 1, 2), VALUES(0, 1, 0, 10));
    assert_values(tstop_convolve(g, x, kernel, .padding = TSTOP_PADDING_SAME), NAN, NAN, NAN, NAN, 0, 43, 0,
                  4);
}

static void layers_name_and_shape_their_variables(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value x = feed_random(TSTOP_F32, TSTOP_SHAPE(2, 5, 7, 4), 0, 1);
    x = tstop_conv(g, x, .filters = 6, .kernel = TSTOP_SIZES(3, 1), .strides = TSTOP_SIZES(2), .groups = 2);
    x = tstop_conv_transpose(g, x, .name = "up", .filters = 5, .kernel = TSTOP_SIZES(3),
                             .strides = TSTOP_SIZES(2), .padding = TSTOP_PADDING_SAME, .no_biases = true);
    assert_shape(compute(x), "(2, 4, 8, 5)");
    const char *const expected[][2] = {{"conv/weights/Variable", "(3, 1, 2, 6)"},
                                       {"conv/biases/Variable", "(6,)"},
                                       {"up/weights/Variable", "(3, 3, 5, 6)"}};
    for (size_t i = 0; i < TSTOP_COUNT(expected); i++) {
        const tstop_node *variable = tstop_graph_node_named(g, expected[i][0]);
        assert_non_null(variable);
        assert_string_equal(tstop_shape_format(&variable->outputs[0].shape).text, expected[i][1]);
    }
    assert_null(tstop_graph_node_named(g, "up/biases/Variable"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(random_convolutions_match_plain_loops),
        model_test(every_instruction_set_covers_every_width_of_panel),
        model_test(tiles_may_end_anywhere),
        model_test(an_empty_batch_or_no_channels_give_zeros),
        model_test(a_nan_reaches_only_the_windows_that_hold_it),
        model_test(layers_name_and_shape_their_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
