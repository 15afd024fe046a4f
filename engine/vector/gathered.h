/* A matrix product whose operands are found through tables of offsets. A convolution and both its gradients
 * are such products of the image as it lies, so no matrix of patches is ever written. */
#ifndef ENGINE_VECTOR_GATHERED_H
#define ENGINE_VECTOR_GATHERED_H

#include <trainstop/tensor.h>

/* out[out_rows[r] + c] = the sum over k of a[a_rows[r] + a_depths[k]] * b[b_depths[k] + c] */
typedef struct {
    tstop_dtype dtype; /* float32 or float64 */
    size_t rows, columns, depth;
    const void *a, *b;
    void *out;
    const size_t *a_rows, *a_depths, *b_depths, *out_rows;
    bool accumulates; /* adds to `out` */
} tstop_gathered;

/* AVX2 and AVX-512 give the same bits. They fuse each multiplication with its addition; plain code does not.
 */
void tstop_gathered_multiply(const tstop_gathered *product);
/* The same with `+ c` in the index of `a` too, so that columns do not mix. */
void tstop_gathered_multiply_columnwise(const tstop_gathered *product);

#endif
