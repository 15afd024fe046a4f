#include "engine/vector/convert.h"

#include <math.h>

#include "engine/vector/isa.h"

/* C leaves a float that does not fit an integer undefined. */
TSTOP_INLINE int64_t saturate(double x, int64_t min, int64_t max) {
    return isnan(x) ? 0 : x <= (double)min ? min : x >= (double)max ? max : (int64_t)x;
}

TSTOP_INLINE int64_t wrap(int64_t x, int64_t min, int64_t max) {
    (void)min, (void)max;
    return x;
}

#define DEFINE_CONVERT(name, From, fit)                                                                 \
    TSTOP_VECTORIZED(name, (tstop_dtype to, void *out, const void *in, size_t count),                   \
                     (to, out, in, count)) {                                                            \
        const From *x = in;                                                                             \
        if (to == TSTOP_F32) TSTOP_EACH(i, count)((float *)out)[i] = (float)x[i];                       \
        if (to == TSTOP_F64) TSTOP_EACH(i, count)((double *)out)[i] = (double)x[i];                     \
        if (to == TSTOP_I32)                                                                            \
            TSTOP_EACH(i, count)((int32_t *)out)[i] = (int32_t)fit(x[i], INT32_MIN, INT32_MAX);         \
        if (to == TSTOP_I64) TSTOP_EACH(i, count)((int64_t *)out)[i] = fit(x[i], INT64_MIN, INT64_MAX); \
        if (to == TSTOP_U8) TSTOP_EACH(i, count)((uint8_t *)out)[i] = (uint8_t)fit(x[i], 0, UINT8_MAX); \
        if (to == TSTOP_BOOL) TSTOP_EACH(i, count)((uint8_t *)out)[i] = x[i] != 0;                      \
    }

DEFINE_CONVERT(from_f32, float, saturate)
DEFINE_CONVERT(from_f64, double, saturate)
DEFINE_CONVERT(from_i32, int32_t, wrap)
DEFINE_CONVERT(from_i64, int64_t, wrap)
DEFINE_CONVERT(from_u8, uint8_t, wrap)

void tstop_convert(tstop_dtype to, void *out, tstop_dtype from, const void *in, size_t count) {
    switch (from) {
    case TSTOP_F32: from_f32(to, out, in, count); break;
    case TSTOP_F64: from_f64(to, out, in, count); break;
    case TSTOP_I32: from_i32(to, out, in, count); break;
    case TSTOP_I64: from_i64(to, out, in, count); break;
    case TSTOP_U8:
    case TSTOP_BOOL: from_u8(to, out, in, count); break;
    default: break;
    }
}
