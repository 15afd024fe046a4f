#include <dirent.h>

#include <cblas.h>

#include "base/clock.h"
#include "engine/blas.h"
#include "engine/ops/support.h"
#include "model.h"

typedef struct {
    int64_t a_stack, b_stack, rows, depth, columns; /* a stack of 0 means a plain matrix */
} sizes;

static tstop_value operand(tstop_dtype dtype, int64_t stack, int64_t rows, int64_t columns, bool swapped) {
    int64_t first = swapped ? columns : rows, second = swapped ? rows : columns;
    return feed_random(dtype, stack ? TSTOP_SHAPE(stack, first, second) : TSTOP_SHAPE(first, second), -3, 3);
}

static double element(const tstop_tensor *x, int64_t matrix, int64_t row, int64_t column, bool swapped) {
    const int64_t *last = &x->type.shape.dims[x->type.shape.rank - 1];
    if (x->type.shape.rank == 2 || x->type.shape.dims[0] == 1) matrix = 0;
    return tstop_tensor_get(
        x, (size_t)((matrix * last[-1] + (swapped ? column : row)) * last[0] + (swapped ? row : column)));
}

static size_t tile_count(tstop_value product) {
    tstop_tensor inputs[] = {*fed(product.node->inputs[0]), *fed(product.node->inputs[1])};
    return tstop_op_matmul.tile_count(
        &(tstop_call){.node = product.node,
                      .inputs = inputs,
                      .outputs = &(tstop_tensor){.type = *tstop_value_type(product)}});
}

/* Returns the number of tiles. */
static size_t check_product(tstop_dtype dtype, sizes s, bool swap_a, bool swap_b) {
    tstop_graph *g = model_new();
    tstop_value a = operand(dtype, s.a_stack, s.rows, s.depth, swap_a),
                b = operand(dtype, s.b_stack, s.depth, s.columns, swap_b);
    tstop_value product =
        tstop_add_op(g, TSTOP_HERE, &tstop_op_matmul, TSTOP_INPUTS(a, b),
                     TSTOP_ATTRS(tstop_int_attr("transA", swap_a), tstop_int_attr("transB", swap_b)));
    const tstop_tensor *c = compute(product), *left = fed(a), *right = fed(b);
    int64_t count = (int64_t)tstop_shape_count(&c->type.shape),
            stack = s.a_stack > s.b_stack ? s.a_stack : s.b_stack;
    assert_int_equal(count, (stack ? stack : 1) * s.rows * s.columns);
    for (int64_t i = count - 1; i >= 0; i -= 1 + count / 2003) {
        int64_t matrix = i / s.columns / s.rows, row = i / s.columns % s.rows, column = i % s.columns;
        double expected = 0;
        for (int64_t k = 0; k < s.depth; k++)
            expected += element(left, matrix, row, k, swap_a) * element(right, matrix, k, column, swap_b);
        assert_close(tstop_tensor_get(c, (size_t)i), expected, dtype == TSTOP_F32 ? 1e-4 : 1e-12);
    }
    return tile_count(product);
}

static void products_match_plain_loops_in_every_layout(void **state) {
    (void)state;
    const sizes cases[] = {{0, 0, 3, 4, 5}, {0, 0, 1, 1, 1}, {2, 0, 3, 4, 5}, {0, 2, 3, 4, 5},
                           {2, 1, 3, 1, 5}, {3, 3, 2, 4, 1}, {0, 0, 3, 0, 5}, {2, 2, 3, 0, 5},
                           {0, 0, 0, 4, 5}, {2, 0, 3, 4, 0}};
    const tstop_dtype dtypes[] = {TSTOP_F32, TSTOP_F64, TSTOP_I32, TSTOP_I64};
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++)
        for (size_t form = 0; form < 4 * TSTOP_COUNT(dtypes); form++)
            check_product(dtypes[form / 4], cases[i], form & 1, form & 2);
}

static void tiles_of_every_kind_make_up_the_product(void **state) {
    (void)state;
    const sizes cases[] = {{0, 0, 530, 5, 601},
                           {0, 0, 70, 99, 131},
                           {2, 2, 523, 7, 90},
                           {3, 0, 50, 60, 40},
                           {21, 21, 30, 31, 29}};
    for (size_t i = 0; i < TSTOP_COUNT(cases); i++)
        for (size_t form = 0; form < 4; form++)
            assert_true(check_product(TSTOP_F32, cases[i], form & 1, form & 2) > 1);
}

static void vectors_are_rows_or_columns(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value matrix = feed(TSTOP_F32, TSTOP_SHAPE(2, 2), VALUES(1, 2, 3, 4)),
                vector = feed_vector(TSTOP_F32, VALUES(1, 10));
    assert_values(tstop_matmul(g, matrix, vector), 21, 43);
    assert_values(tstop_matmul(g, vector, matrix), 31, 42);
    assert_values(tstop_matmul(g, vector, vector), 101);
    assert_shape(compute(tstop_matmul(g, vector, matrix)), "(2,)");
    assert_shape(compute(tstop_matmul(g, vector, vector)), "()");
}

static void zeros_do_not_hide_nan_or_inf(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value a = feed(TSTOP_F32, TSTOP_SHAPE(2, 2), VALUES(0, 0, 1, 1));
    tstop_value b = feed(TSTOP_F32, TSTOP_SHAPE(2, 3), VALUES(NAN, INFINITY, 1, 0, 0, 1));
    assert_values(tstop_matmul(g, a, b), NAN, NAN, 0, NAN, INFINITY, 2);
}

static void old_nan_in_the_output_does_not_survive(void **state) {
    (void)state;
    float a = 2, b = 3, out = NAN;
    tstop_blas_multiply(TSTOP_F32,
                        &(tstop_product){1, 1, 1, {&a, 1, false}, {&b, 1, false}, &out, .out_stride = 1});
    assert_close(out, 6, 0);
}

static void the_bound_covers_the_largest_product_and_gives_up_before_overflow(void **state) {
    (void)state;
    tstop_graph *g = model_new();
    tstop_value a = feed_vector(TSTOP_F32, VALUES(3, 3, 3, 3)), product = tstop_matmul(g, a, a);
    tstop_call call = {.node = product.node, .inputs = (tstop_tensor[]){*fed(a), *fed(a)}};
    double bound;
    assert_true(tstop_op_matmul.bound(&call, (double[]){3, 3}, &bound));
    assert_true(bound >= tstop_tensor_get(compute(product), 0));
    assert_false(tstop_op_matmul.bound(&call, (double[]){1e19, 1e19}, &bound));
}

static int thread_count(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    assert_non_null(tasks);
    for (const struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
    assert_int_equal(closedir(tasks), 0);
    return count;
}

static void blas_threads_end_and_no_product_restarts_them(void **state) {
    (void)state;
    enum { SIDE = 256 };
    static float in[SIDE * SIDE], out[SIDE * SIDE];
    if (openblas_get_parallel() != OPENBLAS_THREAD) skip();
    openblas_set_num_threads(4);
    int before = thread_count();
    tstop_blas_end_threads();
    tstop_blas_multiply(
        TSTOP_F32,
        &(tstop_product){SIDE, SIDE, SIDE, {in, SIDE, false}, {in, SIDE, false}, out, .out_stride = SIDE});
    /* A thread that has been joined can stay listed for a moment. */
    for (double deadline = tstop_clock_now() + 10; thread_count() > before - 3;)
        test_require(tstop_clock_now() < deadline, "%d of %d threads are left", thread_count(), before);
    assert_int_equal(openblas_get_num_threads(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        model_test(products_match_plain_loops_in_every_layout),
        model_test(tiles_of_every_kind_make_up_the_product),
        model_test(vectors_are_rows_or_columns),
        model_test(zeros_do_not_hide_nan_or_inf),
        model_test(old_nan_in_the_output_does_not_survive),
        model_test(the_bound_covers_the_largest_product_and_gives_up_before_overflow),
        model_test(blas_threads_end_and_no_product_restarts_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
