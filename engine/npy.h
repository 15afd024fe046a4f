/* NumPy's .npy format, version 1.0. A file is its header, then the elements as they lie in a tensor. */
#ifndef ENGINE_NPY_H
#define ENGINE_NPY_H

#include <trainstop/tensor.h>

#include "base/text.h"

/* Appends the header that np.save writes, give or take its padding. `type` is one that tstop_type_bytes
 * accepts. */
void tstop_npy_header(const tstop_type *type, tstop_text *out);

#endif
