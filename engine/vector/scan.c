#include "engine/vector/scan.h"

#include <string.h>

#include "engine/vector/isa.h"

/* Without their signs, floats are ordered as their bits are, with NaN above Inf. Reading both halves at once
 * halves the chain of dependent steps; they may share the middle element. */
#define DEFINE_MAX_ABS(name, Bits, magnitude_mask)                                            \
    TSTOP_VECTORIZED(name, (void *out, const void *data, size_t count), (out, data, count)) { \
        typedef __typeof__(Bits) __attribute__((may_alias)) float_bits;                       \
        const float_bits *x = data;                                                           \
        Bits largest = 0;                                                                     \
        TSTOP_EACH_REDUCING(i, count - count / 2, reduction(max : largest)) {                 \
            Bits a = x[i] & (magnitude_mask), b = x[count / 2 + i] & (magnitude_mask);        \
            Bits larger = a > b ? a : b;                                                      \
            largest = larger > largest ? larger : largest;                                    \
        }                                                                                     \
        memcpy(out, &largest, sizeof largest);                                                \
    }

DEFINE_MAX_ABS(max_abs_f32, int32_t, INT32_MAX)
DEFINE_MAX_ABS(max_abs_f64, int64_t, INT64_MAX)

double tstop_max_abs(tstop_dtype dtype, const void *data, size_t count) {
    float narrow = 0;
    double wide = 0;
    if (dtype == TSTOP_F32) max_abs_f32(&narrow, data, count);
    if (dtype == TSTOP_F64) max_abs_f64(&wide, data, count);
    return dtype == TSTOP_F32 ? narrow : wide;
}
