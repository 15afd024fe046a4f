/* From one dtype to another. Any thread may call it. */
#ifndef ENGINE_VECTOR_CONVERT_H
#define ENGINE_VECTOR_CONVERT_H

#include <trainstop/tensor.h>

/* Integers wrap around. A float becomes the nearest integer towards zero that `to` holds, and NaN becomes 0.
 * Anything but 0 is true. `out` may be `in` only if the two dtypes have one size. */
void tstop_convert(tstop_dtype to, void *out, tstop_dtype from, const void *in, size_t count);
/* The nearest value that a float dtype holds. Any other dtype leaves it as it is. */
double tstop_round_to(tstop_dtype dtype, double value);

#endif
