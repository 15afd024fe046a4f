#include "engine/blas.h"

#include <cblas.h>

/* What OpenBLAS itself calls before a fork. Its builds without threads lack it. */
__attribute__((weak)) int blas_thread_shutdown_(void);

static void use_one_thread(void) {
    /* Asked each time, since the program around us may have raised it. Setting it restarts ended threads. */
    if (openblas_get_num_threads() != 1) openblas_set_num_threads(1);
}

void tstop_blas_end_threads(void) {
    use_one_thread();
    if (blas_thread_shutdown_) (void)blas_thread_shutdown_();
}

void tstop_blas_multiply(tstop_dtype dtype, const tstop_product *product) {
    const tstop_matrix *a = &product->a, *b = &product->b;
    enum CBLAS_TRANSPOSE a_form = a->transposed ? CblasTrans : CblasNoTrans;
    enum CBLAS_TRANSPOSE b_form = b->transposed ? CblasTrans : CblasNoTrans;
    blasint rows = (blasint)product->rows, columns = (blasint)product->columns,
            depth = (blasint)product->depth;
    use_one_thread();
    if (dtype == TSTOP_F32)
        cblas_sgemm(CblasRowMajor, a_form, b_form, rows, columns, depth, 1, a->data, (blasint)a->stride,
                    b->data, (blasint)b->stride, 0, product->out, (blasint)product->out_stride);
    else
        cblas_dgemm(CblasRowMajor, a_form, b_form, rows, columns, depth, 1, a->data, (blasint)a->stride,
                    b->data, (blasint)b->stride, 0, product->out, (blasint)product->out_stride);
}
