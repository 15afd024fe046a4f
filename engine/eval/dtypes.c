/* NumPy 2's promotion and casts. */
#include <math.h>

#include "base/checked.h"
#include "engine/eval/interpreter.h"
#include "engine/vector/convert.h"

static bool casts_safely(tstop_dtype from, tstop_dtype to) {
    char from_kind = tstop_dtype_kind(from), to_kind = tstop_dtype_kind(to);
    if (from == TSTOP_BOOL || to == TSTOP_F64) return true;
    if (from_kind == to_kind) return from == to || tstop_dtype_size(from) < tstop_dtype_size(to);
    bool is_wider_kind = to_kind == 'f' || (to_kind == 'i' && from_kind == 'u');
    return is_wider_kind && tstop_dtype_size(from) < tstop_dtype_size(to);
}

tstop_dtype tstop_eval_promote(tstop_dtype a, tstop_dtype b) {
    static const tstop_dtype ascending[] = {TSTOP_I8,  TSTOP_U8,  TSTOP_I16, TSTOP_U16,  TSTOP_I32, TSTOP_U32,
                                            TSTOP_I64, TSTOP_U64, TSTOP_F16, TSTOP_BF16, TSTOP_F32};
    if (a == TSTOP_NO_DTYPE || a == b) return b;
    if (b == TSTOP_NO_DTYPE) return a;
    for (size_t i = 0; i < TSTOP_COUNT(ascending); i++)
        if (casts_safely(a, ascending[i]) && casts_safely(b, ascending[i])) return ascending[i];
    return TSTOP_F64;
}

tstop_dtype tstop_eval_default_dtype(const tstop_eval_value *number) {
    if (number->kind == TSTOP_EVAL_BOOL) return TSTOP_BOOL;
    return number->kind == TSTOP_EVAL_INTEGER ? TSTOP_I64 : TSTOP_F64;
}

/* Bools, then integers, then floats. */
static int category(tstop_dtype dtype) {
    if (dtype == TSTOP_NO_DTYPE) return 0;
    return dtype == TSTOP_BOOL ? 1 : tstop_dtype_is_float(dtype) ? 3 : 2;
}

tstop_status tstop_eval_result_type(tstop_eval *eval, const tstop_eval_value *values, size_t count,
                                    tstop_dtype *out) {
    tstop_dtype strong = TSTOP_NO_DTYPE, weak = TSTOP_NO_DTYPE;
    for (const tstop_eval_value *value = values; value < values + count; value++) {
        tstop_type type;
        if (tstop_eval_is_number(value)) {
            weak = tstop_eval_promote(weak, tstop_eval_default_dtype(value));
            continue;
        }
        TSTOP_TRY(tstop_eval_type_of(eval, value, &type));
        strong = tstop_eval_promote(strong, type.dtype);
    }
    *out = category(weak) > category(strong) ? weak : strong;
    return TSTOP_OK;
}

tstop_dtype tstop_eval_wide(tstop_dtype dtype) {
    return tstop_dtype_is_float(dtype) ? TSTOP_F64 : dtype == TSTOP_U64 ? TSTOP_U64 : TSTOP_I64;
}

bool tstop_eval_fits(int64_t number, tstop_dtype dtype) {
    size_t bits = 8 * tstop_dtype_size(dtype);
    if (tstop_dtype_kind(dtype) == 'u') return number >= 0 && (bits == 64 || number >> bits == 0);
    return number >> (bits - 1) == 0 || number >> (bits - 1) == -1;
}

/* The processor converts to 32 or 64 signed bits, and gives the least of those for what does not fit. */
static uint64_t truncated(double x, tstop_dtype to) {
    if (to == TSTOP_U64 && x >= 0x1p63) return x < 0x1p64 ? (uint64_t)x : 0;
    double bound = tstop_dtype_size(to) == 8 || to == TSTOP_U32 ? 0x1p63 : 0x1p31;
    return (uint64_t)(int64_t)(fabs(x) < bound ? x : -bound);
}

void tstop_eval_convert(tstop_dtype to, void *out, tstop_dtype from, const void *in, size_t count) {
    if (!tstop_dtype_is_float(from) || category(to) != category(TSTOP_I64)) {
        tstop_convert(to, out, from, in, count);
        return;
    }
    for (size_t done = 0; done < count; done += TSTOP_EVAL_CHUNK) {
        size_t length = tstop_size_min(TSTOP_EVAL_CHUNK, count - done);
        double reals[TSTOP_EVAL_CHUNK];
        uint64_t integers[TSTOP_EVAL_CHUNK];
        tstop_convert(TSTOP_F64, reals, from, (const char *)in + done * tstop_dtype_size(from), length);
        for (size_t i = 0; i < length; i++) integers[i] = truncated(reals[i], to);
        tstop_convert(to, (char *)out + done * tstop_dtype_size(to), TSTOP_U64, integers, length);
    }
}

tstop_status tstop_eval_cast(tstop_eval *eval, const tstop_tensor *array, tstop_dtype dtype,
                             tstop_tensor *out) {
    tstop_eval_lanes whole = tstop_eval_lanes_of(array, ~0U, false);
    *out = *array;
    if (dtype == whole.array.type.dtype) return TSTOP_OK;
    TSTOP_TRY(tstop_eval_new(eval, dtype, &whole.array.type.shape, out));
    return tstop_eval_lane_read(eval, &whole, 0, 0, whole.length, dtype, out->data);
}
