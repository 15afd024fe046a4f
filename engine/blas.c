#include "engine/blas.h"

#include <string.h>

#include <cblas.h>

/* What OpenBLAS itself calls before a fork. Its builds without threads lack it. */
__attribute__((weak)) int blas_thread_shutdown_(void);

static void use_one_thread(void) {
    /* Asked each time, since the program around us may have raised it. Setting it restarts ended threads. */
    if (openblas_get_num_threads() != 1) openblas_set_num_threads(1);
}

const char *tstop_blas_core(void) {
    return openblas_get_corename();
}

void tstop_blas_end_threads(void) {
    use_one_thread();
    if (blas_thread_shutdown_) (void)blas_thread_shutdown_();
}

/* Adding to zeros gives the same bits as a beta of 0, for which OpenBLAS clears more slowly than memset. */
static void clear(const tstop_product *product, size_t size) {
    for (size_t row = 0; row < product->rows; row++)
        memset((char *)product->out + row * product->out_stride * size, 0, product->columns * size);
}

void tstop_blas_multiply(tstop_dtype dtype, const tstop_product *product) {
    const tstop_matrix *a = &product->a, *b = &product->b;
    enum CBLAS_TRANSPOSE a_form = a->transposed ? CblasTrans : CblasNoTrans;
    enum CBLAS_TRANSPOSE b_form = b->transposed ? CblasTrans : CblasNoTrans;
    blasint rows = (blasint)product->rows, columns = (blasint)product->columns,
            depth = (blasint)product->depth;
    if (!product->accumulates) clear(product, tstop_dtype_size(dtype));
    if (depth == 0) return;
    use_one_thread();
    if (dtype == TSTOP_F32)
        cblas_sgemm(CblasRowMajor, a_form, b_form, rows, columns, depth, 1, a->data, (blasint)a->stride,
                    b->data, (blasint)b->stride, 1, product->out, (blasint)product->out_stride);
    else
        cblas_dgemm(CblasRowMajor, a_form, b_form, rows, columns, depth, 1, a->data, (blasint)a->stride,
                    b->data, (blasint)b->stride, 1, product->out, (blasint)product->out_stride);
}
