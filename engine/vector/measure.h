/* Norms that are cheap enough to take at every step. A large tensor is read only in part, always the same
 * part, so an estimate moves as smoothly as the tensor does. Tensors are float32 or float64. */
#ifndef ENGINE_VECTOR_MEASURE_H
#define ENGINE_VECTOR_MEASURE_H

#include <trainstop/tensor.h>

/* A tensor of up to so many elements is read whole. */
enum { TSTOP_MEASURED_ELEMENTS = 8192 };

/* The sum of the squares of all elements, or an estimate of it. */
double tstop_measure_squares(const tstop_tensor *tensor);
/* The same sum for the gradient of an embedding, which a sample would miss. It reads the rows that do not
 * begin with zeros. */
double tstop_measure_sparse_squares(const tstop_tensor *tensor);

size_t tstop_measured_count(const tstop_tensor *tensor);
/* Copies the elements that are read, which are tstop_measured_count. */
void tstop_measure_copy(const tstop_tensor *tensor, double *out);
/* The norm of their change since that copy, over their norm then. It is 0 only if none has changed. */
double tstop_measure_change(const tstop_tensor *tensor, const double *copy);

#endif
