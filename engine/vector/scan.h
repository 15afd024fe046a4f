/* The cheapest look at a stretch of elements that cannot miss a NaN. Any thread may call it. */
#ifndef ENGINE_VECTOR_SCAN_H
#define ENGINE_VECTOR_SCAN_H

#include <trainstop/tensor.h>

/* The largest magnitude, or NaN if any element is NaN, so it is finite only if all are. It is 0 for no
 * elements, and for a dtype that is not a float. */
double tstop_max_abs(tstop_dtype dtype, const void *data, size_t count);

#endif
