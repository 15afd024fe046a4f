#include "engine/eval/library/library.h"

#include <string.h>

const tstop_eval_value *tstop_eval_keyword(const tstop_eval_function *function,
                                           const tstop_eval_value *arguments, const char *name) {
    int position = 0;
    while (strcmp(function->parameters[position], name) != 0) position++;
    return &arguments[position];
}

tstop_status tstop_eval_optional_flag(tstop_eval *eval, const tstop_eval_value *value, bool *out) {
    return tstop_eval_is_given(value) ? tstop_eval_truth(eval, value, out) : TSTOP_OK;
}

tstop_status tstop_eval_optional_integer(tstop_eval *eval, const tstop_eval_value *value, int64_t *out) {
    return tstop_eval_is_given(value) ? tstop_eval_as_integer(eval, value, out) : TSTOP_OK;
}

tstop_status tstop_eval_optional_real(tstop_eval *eval, const tstop_eval_value *value, double *out) {
    return tstop_eval_is_given(value) ? tstop_eval_as_real(eval, value, out) : TSTOP_OK;
}

tstop_status tstop_eval_optional_dtype(tstop_eval *eval, const tstop_eval_value *value, tstop_dtype *out) {
    return tstop_eval_is_given(value) ? tstop_eval_as_dtype(eval, value, out) : TSTOP_OK;
}

tstop_status tstop_eval_as_vector(tstop_eval *eval, const tstop_eval_value *value, tstop_dtype dtype,
                                  tstop_tensor *out) {
    TSTOP_TRY(tstop_eval_as_array(eval, value, out));
    out->type.shape = tstop_eval_row(tstop_shape_count(&out->type.shape));
    return dtype == TSTOP_NO_DTYPE ? TSTOP_OK : tstop_eval_cast(eval, out, dtype, out);
}

tstop_status tstop_eval_lanes_along(tstop_eval *eval, const tstop_eval_value *array,
                                    const tstop_eval_value *axis, tstop_eval_lanes *out) {
    tstop_tensor tensor;
    int chosen;
    if (axis->kind == TSTOP_EVAL_NONE)
        TSTOP_TRY(tstop_eval_as_vector(eval, array, TSTOP_NO_DTYPE, &tensor));
    else
        TSTOP_TRY(tstop_eval_as_array(eval, array, &tensor));
    tstop_eval_value last = TSTOP_EVAL_OF(INTEGER, .integer = -1);
    TSTOP_TRY(
        tstop_eval_as_axis(eval, tstop_eval_is_given(axis) ? axis : &last, tensor.type.shape.rank, &chosen));
    *out = tstop_eval_lanes_of(&tensor, 1U << chosen, false);
    return TSTOP_OK;
}

tstop_status tstop_eval_lanes_over(tstop_eval *eval, const tstop_eval_value *array,
                                   const tstop_eval_value *axes, const tstop_eval_value *keepdims,
                                   tstop_eval_lanes *out) {
    tstop_tensor tensor;
    unsigned chosen;
    bool keeps = false;
    TSTOP_TRY(tstop_eval_as_array(eval, array, &tensor));
    TSTOP_TRY(tstop_eval_as_axes(eval, axes, tensor.type.shape.rank, &chosen));
    TSTOP_TRY(tstop_eval_optional_flag(eval, keepdims, &keeps));
    *out = tstop_eval_lanes_of(&tensor, chosen, keeps);
    return TSTOP_OK;
}

tstop_status tstop_eval_new_lanes(tstop_eval *eval, const tstop_eval_lanes *like, tstop_dtype dtype,
                                  tstop_eval_lanes *out) {
    *out = *like;
    if (like->length == 0) out->count = 0; /* there may be billions, with nothing to write */
    return tstop_eval_new(eval, dtype, &like->array.type.shape, &out->array);
}

tstop_status tstop_eval_give(tstop_eval *eval, const tstop_tensor *array, tstop_dtype dtype,
                             tstop_eval_value *out) {
    tstop_tensor result;
    TSTOP_TRY(tstop_eval_cast(eval, array, dtype, &result));
    *out = tstop_eval_of_array(result);
    return TSTOP_OK;
}

tstop_status tstop_eval_give_zeros(tstop_eval *eval, tstop_dtype dtype, const tstop_shape *shape,
                                   tstop_eval_value *out) {
    tstop_tensor zeros;
    TSTOP_TRY(tstop_eval_new(eval, dtype, shape, &zeros));
    size_t count = tstop_shape_count(shape);
    if (count > 0) memset(zeros.data, 0, count * tstop_dtype_size(dtype));
    *out = tstop_eval_of_array(zeros);
    return tstop_eval_tick(eval, count);
}

tstop_status tstop_eval_give_all(tstop_eval *eval, const tstop_tensor *arrays, size_t count,
                                 tstop_eval_value *out) {
    tstop_eval_value items[TSTOP_MAX_RANK];
    for (size_t i = 0; i < count; i++) items[i] = tstop_eval_of_array(arrays[i]);
    return tstop_eval_tuple(eval, items, count, out);
}

double tstop_eval_rounded(double value, tstop_dtype dtype) {
    tstop_eval_number element;
    tstop_tensor scalar = {{.dtype = dtype}, &element};
    tstop_tensor_set(&scalar, 0, value);
    return tstop_tensor_get(&scalar, 0);
}

tstop_status tstop_eval_combine(tstop_eval *eval, tstop_eval_value a, tstop_operator op, tstop_eval_value b,
                                tstop_eval_value *out) {
    return tstop_eval_operate(eval, op, (const tstop_eval_value[]){a, b}, out);
}

tstop_status tstop_eval_call_ufunc(tstop_eval *eval, const tstop_eval_function *function,
                                   const tstop_eval_value *arguments, tstop_eval_value *out) {
    return tstop_ufunc_apply(eval, function->detail, arguments, out);
}
