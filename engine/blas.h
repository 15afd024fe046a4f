/* Matrix products, by OpenBLAS. Each runs on the calling thread alone, and any thread may call. */
#ifndef ENGINE_BLAS_H
#define ENGINE_BLAS_H

#include <limits.h>

#include <trainstop/tensor.h>

#include "engine/vector/isa.h"

enum { TSTOP_BLAS_MAX_DIMENSION = INT_MAX };

typedef struct {
    const void *data;
    size_t stride; /* between the rows as they are stored */
    bool transposed;
} tstop_matrix;

/* out (rows, columns) = a (rows, depth) @ b (depth, columns), in float32 or float64, with rows and columns
 * above 0. */
typedef struct {
    size_t rows, columns, depth;
    tstop_matrix a, b;
    void *out;
    size_t out_stride;
    bool accumulates; /* adds to `out`, in place of replacing it */
} tstop_product;

void tstop_blas_multiply(tstop_dtype dtype, const tstop_product *product);

/* Whose kernels OpenBLAS uses, such as "Haswell": the widest that the CPU can run, unless OPENBLAS_CORETYPE
 * names others. The last bits of a product depend on it. */
const char *tstop_blas_core(void);
/* The core to take in place of `core` on a CPU that has `isa`, or NULL if it is wide enough. */
const char *tstop_blas_better_core(const char *core, tstop_isa isa);

/* Ends the idle threads that OpenBLAS starts before main. Call it first in a program that has no other use
 * for OpenBLAS. */
void tstop_blas_end_threads(void);

#endif
