#include "engine/eval/ufunc.h"

#include "base/checked.h"
#include "engine/eval/interpreter.h"
#include "engine/vector/convert.h"

/* An operand, which gives the kernel a chunk at a time. */
typedef struct {
    tstop_tensor array;
    tstop_strided walk;
    uint64_t chunk[TSTOP_EVAL_CHUNK];
} source;

/* Each operand by itself decides how wide a float it needs, unless a Python number raised the dtype. */
static tstop_dtype smallest_float(const tstop_ufunc *ufunc, const tstop_eval_value *operands,
                                  tstop_dtype promoted) {
    tstop_dtype dtype = promoted == TSTOP_BF16 ? TSTOP_BF16 : TSTOP_F16;
    for (int i = 0; i < ufunc->inputs; i++) {
        bool is_array = operands[i].kind == TSTOP_EVAL_ARRAY;
        dtype = tstop_eval_promote(dtype, is_array ? operands[i].array.type.dtype : promoted);
    }
    return dtype;
}

/* A comparison is right even for a Python integer that the array's dtype does not hold. */
static tstop_dtype holding_integers(const tstop_ufunc *ufunc, const tstop_eval_value *operands,
                                    tstop_dtype promoted) {
    for (int i = 0; i < ufunc->inputs; i++)
        if (operands[i].kind == TSTOP_EVAL_INTEGER && !tstop_eval_fits(operands[i].integer, promoted))
            return tstop_eval_promote(promoted, TSTOP_I64);
    return promoted;
}

static tstop_status choose_dtype(tstop_eval *eval, const tstop_ufunc *ufunc, const tstop_eval_value *operands,
                                 tstop_dtype *dtype) {
    TSTOP_TRY(tstop_eval_result_type(eval, operands, (size_t)ufunc->inputs, dtype));
    if (tstop_dtype_is_float(*dtype)) return TSTOP_OK;
    if (ufunc->rule == TSTOP_UFUNC_NO_BOOL && *dtype == TSTOP_BOOL)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s does not take bools. Use astype(int), or ~ and ^",
                               ufunc->name);
    if (ufunc->rule == TSTOP_UFUNC_NUMBER && *dtype == TSTOP_BOOL) *dtype = TSTOP_I8;
    if (ufunc->rule == TSTOP_UFUNC_FLOAT) *dtype = smallest_float(ufunc, operands, *dtype);
    if (ufunc->rule == TSTOP_UFUNC_QUOTIENT) *dtype = TSTOP_F64;
    if (ufunc->rule == TSTOP_UFUNC_PREDICATE) *dtype = holding_integers(ufunc, operands, *dtype);
    return TSTOP_OK;
}

/* Also sets the dtype that the kernel takes. */
static tstop_ufunc_kernel *choose_kernel(const tstop_ufunc *ufunc, tstop_dtype dtype, tstop_dtype *wide) {
    *wide = dtype == TSTOP_F32 && ufunc->single ? TSTOP_F32 : tstop_eval_wide(dtype);
    if (*wide == TSTOP_F32) return ufunc->single;
    if (*wide == TSTOP_F64) return ufunc->real;
    return *wide == TSTOP_U64 && ufunc->natural ? ufunc->natural : ufunc->integer;
}

static const void *next_chunk(source *from, tstop_dtype wide, size_t first, size_t length, size_t total) {
    tstop_dtype stored = from->array.type.dtype;
    size_t count = tstop_shape_count(&from->array.type.shape);
    uint64_t gathered[TSTOP_EVAL_CHUNK];
    const void *in = gathered;
    if (count == 1 && first > 0) return from->chunk; /* the first chunk was the longest */
    if (count == total) {
        in = (const char *)from->array.data + first * tstop_dtype_size(stored);
        if (stored == wide) return in;
    } else {
        tstop_strided_copy(&from->walk, &from->array, first, length, gathered);
    }
    tstop_convert(wide, from->chunk, stored, in, length);
    return from->chunk;
}

tstop_status tstop_ufunc_apply(tstop_eval *eval, const tstop_ufunc *ufunc, const tstop_eval_value *operands,
                               tstop_eval_value *out) {
    tstop_dtype dtype = TSTOP_NO_DTYPE, wide = TSTOP_NO_DTYPE;
    TSTOP_TRY(choose_dtype(eval, ufunc, operands, &dtype));
    tstop_ufunc_kernel *kernel = choose_kernel(ufunc, dtype, &wide);
    if (!kernel)
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "%s does not take %s. Use astype, or put a comparison in parentheses",
                               ufunc->name, tstop_dtype_name(dtype));

    source sources[TSTOP_UFUNC_MAX_INPUTS];
    int inputs = ufunc->inputs;
    tstop_shape shape = {0};
    for (int i = 0; i < inputs; i++) {
        tstop_dtype wanted = tstop_eval_is_number(&operands[i]) ? dtype : TSTOP_NO_DTYPE;
        TSTOP_TRY(tstop_eval_as_array_of(eval, &operands[i], wanted, &sources[i].array));
        TSTOP_TRY(tstop_eval_broadcast(eval, &shape, &sources[i].array.type.shape));
    }
    bool is_predicate = ufunc->rule == TSTOP_UFUNC_PREDICATE, is_direct = is_predicate || wide == dtype;
    tstop_tensor result;
    TSTOP_TRY(tstop_eval_new(eval, is_predicate ? TSTOP_BOOL : dtype, &shape, &result));
    for (int i = 0; i < inputs; i++)
        sources[i].walk = tstop_strided_broadcast(&sources[i].array.type.shape, &shape);

    size_t total = tstop_shape_count(&shape), size = tstop_dtype_size(result.type.dtype);
    for (size_t done = 0; done < total; done += TSTOP_EVAL_CHUNK) {
        size_t length = tstop_size_min(TSTOP_EVAL_CHUNK, total - done);
        const void *in[TSTOP_UFUNC_MAX_INPUTS] = {0};
        uint64_t computed[TSTOP_EVAL_CHUNK];
        void *target = (char *)result.data + done * size;
        for (int i = 0; i < inputs; i++) in[i] = next_chunk(&sources[i], wide, done, length, total);
        kernel(is_direct ? target : computed, in, length);
        if (!is_direct) tstop_convert(dtype, target, wide, computed, length);
        TSTOP_TRY(tstop_eval_tick(eval, length));
    }
    *out = tstop_eval_of_array(result);
    return TSTOP_OK;
}
