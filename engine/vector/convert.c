#include "engine/vector/convert.h"

#include <math.h>

#include "engine/vector/half.h"
#include "engine/vector/isa.h"

/* C leaves a float that does not fit an integer undefined. */
#define SATURATE(To, x, min, max) \
    (isnan(x) ? 0 : (double)(x) <= (double)(min) ? (min) : (double)(x) >= (double)(max) ? (max) : (To)(x))
#define WRAP(To, x, min, max) (x)
#define AS_STORED(x) (x)

#define CONVERT_TO(dtype, To, formula) \
    if (to == (dtype)) TSTOP_EACH(i, count)((To *)out)[i] = (To)(formula)

#define CONVERT(From, load, fit)                                                    \
    const From *x = in;                                                             \
    CONVERT_TO(TSTOP_F16, uint16_t, tstop_half_from_double((double)load(x[i])));    \
    CONVERT_TO(TSTOP_BF16, uint16_t, tstop_bfloat_from_double((double)load(x[i]))); \
    CONVERT_TO(TSTOP_F32, float, load(x[i]));                                       \
    CONVERT_TO(TSTOP_F64, double, load(x[i]));                                      \
    CONVERT_TO(TSTOP_I8, int8_t, fit(int8_t, load(x[i]), INT8_MIN, INT8_MAX));      \
    CONVERT_TO(TSTOP_I16, int16_t, fit(int16_t, load(x[i]), INT16_MIN, INT16_MAX)); \
    CONVERT_TO(TSTOP_I32, int32_t, fit(int32_t, load(x[i]), INT32_MIN, INT32_MAX)); \
    CONVERT_TO(TSTOP_I64, int64_t, fit(int64_t, load(x[i]), INT64_MIN, INT64_MAX)); \
    CONVERT_TO(TSTOP_U8, uint8_t, fit(uint8_t, load(x[i]), 0, UINT8_MAX));          \
    CONVERT_TO(TSTOP_U16, uint16_t, fit(uint16_t, load(x[i]), 0, UINT16_MAX));      \
    CONVERT_TO(TSTOP_U32, uint32_t, fit(uint32_t, load(x[i]), 0, UINT32_MAX));      \
    CONVERT_TO(TSTOP_U64, uint64_t, fit(uint64_t, load(x[i]), 0, UINT64_MAX));      \
    CONVERT_TO(TSTOP_BOOL, uint8_t, load(x[i]) != 0)

#define PARAMETERS (tstop_dtype to, void *out, const void *in, size_t count)

/* Only the dtypes that graphs compute in are worth a version for each instruction set. */
#define DEFINE_VECTORIZED(name, From, fit)                     \
    TSTOP_VECTORIZED(name, PARAMETERS, (to, out, in, count)) { \
        CONVERT(From, AS_STORED, fit);                         \
    }
#define DEFINE_PLAIN(name, From, load, fit) \
    static void name PARAMETERS {           \
        CONVERT(From, load, fit);           \
    }

DEFINE_VECTORIZED(from_f32, float, SATURATE)
DEFINE_VECTORIZED(from_f64, double, SATURATE)
DEFINE_VECTORIZED(from_i32, int32_t, WRAP)
DEFINE_VECTORIZED(from_i64, int64_t, WRAP)
DEFINE_VECTORIZED(from_u8, uint8_t, WRAP)
DEFINE_PLAIN(from_f16, uint16_t, tstop_half_to_double, SATURATE)
DEFINE_PLAIN(from_bf16, uint16_t, tstop_bfloat_to_double, SATURATE)
DEFINE_PLAIN(from_i8, int8_t, (int64_t), WRAP)
DEFINE_PLAIN(from_i16, int16_t, AS_STORED, WRAP)
DEFINE_PLAIN(from_u16, uint16_t, AS_STORED, WRAP)
DEFINE_PLAIN(from_u32, uint32_t, AS_STORED, WRAP)
DEFINE_PLAIN(from_u64, uint64_t, AS_STORED, WRAP)

void tstop_convert(tstop_dtype to, void *out, tstop_dtype from, const void *in, size_t count) {
    static void(*const converters[TSTOP_DTYPE_LIMIT]) PARAMETERS = {
        [TSTOP_F16] = from_f16,   [TSTOP_F32] = from_f32, [TSTOP_F64] = from_f64, [TSTOP_I8] = from_i8,
        [TSTOP_I16] = from_i16,   [TSTOP_I32] = from_i32, [TSTOP_I64] = from_i64, [TSTOP_U8] = from_u8,
        [TSTOP_U16] = from_u16,   [TSTOP_U32] = from_u32, [TSTOP_U64] = from_u64, [TSTOP_BOOL] = from_u8,
        [TSTOP_BF16] = from_bf16,
    };
    if (tstop_dtype_size(from)) converters[from](to, out, in, count);
}

double tstop_round_to(tstop_dtype dtype, double value) {
    switch (dtype) {
    case TSTOP_F16: return tstop_half_to_double(tstop_half_from_double(value));
    case TSTOP_BF16: return tstop_bfloat_to_double(tstop_bfloat_from_double(value));
    case TSTOP_F32: return (float)value;
    default: return value;
    }
}
