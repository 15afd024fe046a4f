#include "engine/blas.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include <cblas.h>

#include "base/checked.h"

/* What OpenBLAS itself calls before a fork. Its builds without threads lack it. */
__attribute__((weak)) int blas_thread_shutdown_(void);
/* Only a build with kernels for several CPUs has these. The first reads OPENBLAS_CORETYPE. */
__attribute__((weak)) void gotoblas_dynamic_init(void);
__attribute__((weak)) void gotoblas_dynamic_quit(void);

static void use_one_thread(void) {
    /* Asked each time, since the program around us may have raised it. Setting it restarts ended threads. */
    if (openblas_get_num_threads() != 1) openblas_set_num_threads(1);
}

const char *tstop_blas_core(void) {
    return openblas_get_corename();
}

const char *tstop_blas_better_core(const char *core, tstop_isa isa) {
    /* A core that is not listed is as wide as we know of, or newer than this list. */
    static const struct {
        const char *name;
        tstop_isa isa;
    } narrow[] = {
        {"Prescott", TSTOP_ISA_PLAIN},    {"Core2", TSTOP_ISA_PLAIN},     {"Nehalem", TSTOP_ISA_PLAIN},
        {"Sandybridge", TSTOP_ISA_PLAIN}, {"Barcelona", TSTOP_ISA_PLAIN}, {"Excavator", TSTOP_ISA_AVX2},
        {"Haswell", TSTOP_ISA_AVX2},      {"Zen", TSTOP_ISA_AVX2},
    };
    for (size_t i = 0; i < TSTOP_COUNT(narrow); i++)
        if (strcasecmp(core, narrow[i].name) == 0 && narrow[i].isa < isa)
            return isa == TSTOP_ISA_AVX512 ? "SkylakeX" : "Haswell";
    return NULL;
}

/* OpenBLAS knows most CPUs by their model numbers, and on one that it does not know it falls back on
 * Prescott's kernels, which have only SSE3. We go by the instructions that the CPU has. This runs before
 * main, when no product is under way and no thread reads the environment. */
__attribute__((constructor)) static void choose_core(void) {
    static const char variable[] = "OPENBLAS_CORETYPE";
    if (!gotoblas_dynamic_init || !gotoblas_dynamic_quit || getenv(variable)) return;
    gotoblas_dynamic_init(); /* a static OpenBLAS may not have chosen yet */
    const char *better = tstop_blas_better_core(tstop_blas_core(), tstop_isa_current());
    if (!better || setenv(variable, better, 1) != 0) return;
    gotoblas_dynamic_quit();
    gotoblas_dynamic_init();
    (void)unsetenv(variable); /* it fails only on a malformed name */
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
