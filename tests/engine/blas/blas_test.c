/* OpenBLAS has kernels of their own for small matrices, for each form, and for each ragged edge. */
#include "engine/blas.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <cblas.h>

#include "base/checked.h"
#include "support/test.h"

enum { PADDING = 3, UNTOUCHED = 77 };

/* Each row but the last is followed by padding, so that a sanitizer sees a write past the end. */
static tstop_tensor matrix_of(tstop_dtype dtype, size_t rows, size_t columns, double padding,
                              uint32_t *seed) {
    size_t stride = columns + PADDING, count = rows * stride - PADDING;
    tstop_tensor matrix;
    tstop_error err;
    assert_int_equal(tstop_tensor_alloc(&(tstop_type){dtype, TSTOP_SHAPE((int64_t)count)}, &matrix, &err),
                     TSTOP_OK);
    for (size_t i = 0; i < count; i++) {
        *seed = *seed * 1664525 + 1013904223;
        tstop_tensor_set(&matrix, i, i % stride < columns ? (double)(*seed >> 29) - 4 : padding);
    }
    return matrix;
}

static size_t position(const tstop_matrix *matrix, size_t row, size_t column) {
    return matrix->transposed ? column * matrix->stride + row : row * matrix->stride + column;
}

static double read_element(tstop_dtype dtype, const void *data, size_t at) {
    return dtype == TSTOP_F32 ? (double)((const float *)data)[at] : ((const double *)data)[at];
}

static double plain_element(tstop_dtype dtype, const tstop_product *p, size_t row, size_t column) {
    if (column >= p->columns) return UNTOUCHED;
    double sum = p->accumulates ? read_element(dtype, p->out, row * p->out_stride + column) : 0;
    for (size_t k = 0; k < p->depth; k++)
        sum += read_element(dtype, p->a.data, position(&p->a, row, k)) *
               read_element(dtype, p->b.data, position(&p->b, k, column));
    return sum;
}

/* The elements are small integers, zeros among them, so a sum is exact in any order. The operands' padding is
 * NaN, as is an output that is to be replaced. */
static void check(tstop_dtype dtype, tstop_product p, bool is_poisoned, uint32_t *seed) {
    size_t a_width = p.a.transposed ? p.rows : p.depth, b_width = p.b.transposed ? p.depth : p.columns;
    tstop_tensor a = matrix_of(dtype, p.rows * p.depth / a_width, a_width, NAN, seed);
    tstop_tensor b = matrix_of(dtype, p.depth * p.columns / b_width, b_width, NAN, seed);
    tstop_tensor out = matrix_of(dtype, p.rows, p.columns, UNTOUCHED, seed);
    p.a.data = a.data, p.a.stride = a_width + PADDING;
    p.b.data = b.data, p.b.stride = b_width + PADDING;
    p.out = out.data, p.out_stride = p.columns + PADDING;
    if (!p.accumulates) tstop_tensor_set(&out, 0, NAN);
    if (is_poisoned) {
        tstop_tensor_set(&a, position(&p.a, p.rows - 1, p.depth - 1), NAN);
        tstop_tensor_set(&b, position(&p.b, 0, p.columns - 1), INFINITY);
    }
    size_t count = p.rows * p.out_stride - PADDING;
    double *expected = test_malloc(count * sizeof *expected);
    for (size_t i = 0; i < count; i++)
        expected[i] = plain_element(dtype, &p, i / p.out_stride, i % p.out_stride);
    assert_int_equal(isnan(expected[count - 1]) != 0, is_poisoned);

    tstop_blas_multiply(dtype, &p);
    for (size_t i = 0; i < count; i++) {
        double found = read_element(dtype, p.out, i);
        if (found != expected[i] && !(isnan(found) && isnan(expected[i])))
            fail_msg("%s, %s, (%zu, %zu) by (%zu, %zu), transposed %d and %d: element %zu is %g, not %g",
                     tstop_blas_core(), tstop_dtype_name(dtype), p.rows, p.depth, p.depth, p.columns,
                     p.a.transposed, p.b.transposed, i, found, expected[i]);
    }
    test_free(expected);
    tstop_tensor_release(&a);
    tstop_tensor_release(&b);
    tstop_tensor_release(&out);
}

static void check_every_form(size_t rows, size_t columns, size_t depth, bool is_poisoned) {
    uint32_t seed = (uint32_t)(rows * columns + depth);
    for (unsigned form = 0; form < 8; form++) {
        tstop_product p = {.rows = rows,
                           .columns = columns,
                           .depth = depth,
                           .a.transposed = form & 1,
                           .b.transposed = form & 2,
                           .accumulates = (rows + columns + depth + form) % 2};
        check(form & 4 ? TSTOP_F64 : TSTOP_F32, p, is_poisoned, &seed);
    }
}

static void check_every_shape(bool is_poisoned) {
    static const size_t rows[] = {1, 2, 7, 15}, columns[] = {1, 3, 8, 13, 16, 23, 41, 64, 119},
                        depths[] = {1, 5, 16, 37};
    for (size_t r = 0; r < TSTOP_COUNT(rows); r++)
        for (size_t c = 0; c < TSTOP_COUNT(columns); c++)
            for (size_t d = 0; d < TSTOP_COUNT(depths); d++)
                check_every_form(rows[r], columns[c], depths[d], is_poisoned);
    check_every_form(101, 103, 107, is_poisoned); /* over a million multiplications is no longer small */
}

static void products_are_exact_and_stay_inside_their_matrices(void **state) {
    (void)state;
    check_every_shape(false);
}

static void nan_and_inf_reach_their_row_and_column_and_no_other(void **state) {
    (void)state;
    check_every_shape(true);
}

static void a_narrow_core_gives_way_to_the_widest_that_the_cpu_can_run(void **state) {
    (void)state;
    assert_string_equal(tstop_blas_better_core("Prescott", TSTOP_ISA_AVX2), "Haswell");
    assert_string_equal(tstop_blas_better_core("Prescott", TSTOP_ISA_AVX512), "SkylakeX");
    assert_string_equal(tstop_blas_better_core("Haswell", TSTOP_ISA_AVX512), "SkylakeX");
    assert_null(tstop_blas_better_core("Prescott", TSTOP_ISA_PLAIN));
    assert_null(tstop_blas_better_core("Zen", TSTOP_ISA_AVX2));
    assert_null(tstop_blas_better_core("Cooperlake", TSTOP_ISA_AVX512));
    assert_null(tstop_blas_better_core("neoversen1", TSTOP_ISA_PLAIN));
}

static void the_core_is_the_one_that_was_named_or_else_the_widest(void **state) {
    (void)state;
    if (!strstr(openblas_get_config(), "DYNAMIC_ARCH")) skip();
    const char *named = getenv("OPENBLAS_CORETYPE");
    if (named)
        assert_int_equal(strcasecmp(tstop_blas_core(), named), 0);
    else
        assert_null(tstop_blas_better_core(tstop_blas_core(), tstop_isa_current()));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_exact_and_stay_inside_their_matrices),
        cmocka_unit_test(nan_and_inf_reach_their_row_and_column_and_no_other),
        cmocka_unit_test(a_narrow_core_gives_way_to_the_widest_that_the_cpu_can_run),
        cmocka_unit_test(the_core_is_the_one_that_was_named_or_else_the_widest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
