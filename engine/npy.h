/* NumPy's .npy format, version 1.0. A file is its header, then the elements as they lie in a tensor. */
#ifndef ENGINE_NPY_H
#define ENGINE_NPY_H

#include <trainstop/tensor.h>

#include "base/text.h"

/* The dtype in which a file holds such values. NumPy has no bfloat16, and float32 holds each one exactly. */
tstop_dtype tstop_npy_dtype(tstop_dtype dtype);

/* Appends the header that np.save writes, give or take its padding. `type` is one that tstop_type_bytes
 * accepts, with a dtype that tstop_npy_dtype gives. */
void tstop_npy_header(const tstop_type *type, tstop_text *out);

#endif
