/* np.asarray: numbers, nested sequences and unread tensors become arrays. */
#include <inttypes.h>
#include <math.h>

#include "engine/eval/interpreter.h"

/* Leaves the dtype of a sequence with no numbers as TSTOP_NO_DTYPE. */
static tstop_status infer(tstop_eval *eval, const tstop_eval_value *value, tstop_type *out) {
    *out = (tstop_type){0};
    TSTOP_TRY(tstop_eval_tick(eval, TSTOP_MAX_RANK));
    if (value->kind == TSTOP_EVAL_ARRAY) *out = value->array.type;
    if (tstop_eval_is_number(value)) out->dtype = tstop_eval_default_dtype(value);
    if (out->dtype) return TSTOP_OK;
    if (!tstop_eval_is_sequence(value))
        return tstop_eval_fail(eval, TSTOP_INVALID, "an array or a number is needed, not %s",
                               tstop_eval_describe(value));
    tstop_shape inner = {0};
    for (size_t i = 0; i < value->count; i++) {
        tstop_type item;
        TSTOP_TRY(infer(eval, &value->items[i], &item));
        if (i > 0 && !tstop_shape_equal(&inner, &item.shape))
            return tstop_eval_fail(eval, TSTOP_INVALID, "items of the shapes %s and %s do not make one array",
                                   tstop_shape_format(&inner).text, tstop_shape_format(&item.shape).text);
        inner = item.shape;
        out->dtype = tstop_eval_promote(out->dtype, item.dtype);
    }
    TSTOP_TRY(tstop_eval_add_axis(eval, &out->shape, (int64_t)value->count));
    for (int i = 0; i < inner.rank; i++) TSTOP_TRY(tstop_eval_add_axis(eval, &out->shape, inner.dims[i]));
    return TSTOP_OK;
}

tstop_status tstop_eval_type_of(tstop_eval *eval, const tstop_eval_value *value, tstop_type *out) {
    TSTOP_TRY(infer(eval, value, out));
    if (!out->dtype) out->dtype = TSTOP_F64;
    return TSTOP_OK;
}

static tstop_status store_number(tstop_eval *eval, const tstop_eval_value *number, tstop_dtype dtype,
                                 void *out) {
    bool is_whole = dtype != TSTOP_BOOL && !tstop_dtype_is_float(dtype);
    if (number->kind == TSTOP_EVAL_FLOAT) {
        double real = number->real;
        if (is_whole && !(fabs(real) < 0x1p63 && tstop_eval_fits((int64_t)real, dtype)))
            return tstop_eval_fail(eval, TSTOP_RANGE, "%g does not fit in %s", real, tstop_dtype_name(dtype));
        tstop_eval_convert(dtype, out, TSTOP_F64, &real, 1);
        return TSTOP_OK;
    }
    if (is_whole && !tstop_eval_fits(number->integer, dtype))
        return tstop_eval_fail(eval, TSTOP_RANGE,
                               "%" PRId64 " does not fit in %s. Use astype for a wider dtype",
                               number->integer, tstop_dtype_name(dtype));
    tstop_eval_convert(dtype, out, TSTOP_I64, &number->integer, 1);
    return TSTOP_OK;
}

static tstop_status read_whole(tstop_eval *eval, const tstop_eval_value *value, tstop_tensor *out) {
    if (!value->unread) {
        *out = value->array;
        return TSTOP_OK;
    }
    tstop_shape shape = value->array.type.shape;
    tstop_slice all = tstop_slice_all(&shape);
    return tstop_eval_cut(eval, value, &all, &shape, out);
}

/* Writes the elements at `*cursor`, and moves it past them. */
static tstop_status store(tstop_eval *eval, const tstop_eval_value *value, tstop_dtype dtype, char **cursor) {
    TSTOP_TRY(tstop_eval_tick(eval, TSTOP_MAX_RANK));
    if (tstop_eval_is_sequence(value)) {
        for (size_t i = 0; i < value->count; i++) TSTOP_TRY(store(eval, &value->items[i], dtype, cursor));
        return TSTOP_OK;
    }
    char *out = *cursor;
    if (tstop_eval_is_number(value)) {
        *cursor += tstop_dtype_size(dtype);
        return store_number(eval, value, dtype, out);
    }
    tstop_tensor array;
    TSTOP_TRY(read_whole(eval, value, &array));
    tstop_eval_lanes whole = tstop_eval_lanes_of(&array, ~0U, false);
    *cursor += whole.length * tstop_dtype_size(dtype);
    return tstop_eval_lane_read(eval, &whole, 0, 0, whole.length, dtype, out);
}

tstop_status tstop_eval_as_array_of(tstop_eval *eval, const tstop_eval_value *value, tstop_dtype dtype,
                                    tstop_tensor *out) {
    if (value->kind == TSTOP_EVAL_ARRAY) {
        TSTOP_TRY(read_whole(eval, value, out));
        return dtype ? tstop_eval_cast(eval, out, dtype, out) : TSTOP_OK;
    }
    tstop_type type;
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_type_of(eval, value, &type));
    TSTOP_TRY(tstop_eval_new(eval, dtype ? dtype : type.dtype, &type.shape, &array));
    char *cursor = array.data;
    TSTOP_TRY(store(eval, value, array.type.dtype, &cursor));
    *out = array;
    return TSTOP_OK;
}

tstop_status tstop_eval_as_array(tstop_eval *eval, const tstop_eval_value *value, tstop_tensor *out) {
    return tstop_eval_as_array_of(eval, value, TSTOP_NO_DTYPE, out);
}
