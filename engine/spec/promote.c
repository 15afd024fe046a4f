/* How numbers, lists and tensors of several dtypes become tensors of one. */
#include "engine/spec/functions.h"

static int width(tstop_dtype dtype) {
    enum { ABOVE_ANY_INTEGER = 16 };
    if (dtype == TSTOP_NO_DTYPE) return 0;
    if (dtype == TSTOP_BOOL) return 1;
    return 1 + (int)tstop_dtype_size(dtype) + (tstop_dtype_is_float(dtype) ? ABOVE_ANY_INTEGER : 0);
}

/* The widest kind of number in a plain operand. */
static tstop_operand_kind number_kind(const tstop_operand *operand) {
    tstop_operand_kind kind = tstop_operand_is_number(operand) ? operand->kind : TSTOP_OPERAND_NONE;
    for (size_t i = 0; i < operand->count; i++)
        if (operand->items[i].kind > kind) kind = operand->items[i].kind;
    return kind;
}

tstop_dtype tstop_common_dtype(const tstop_operand *const *operands, size_t count, tstop_parameter_kind kind,
                               tstop_dtype float_type) {
    tstop_dtype widest = TSTOP_NO_DTYPE;
    tstop_operand_kind plain = TSTOP_OPERAND_NONE;
    for (size_t i = 0; i < count; i++) {
        tstop_dtype dtype = tstop_value_type(operands[i]->tensor)->dtype;
        if (width(dtype) > width(widest)) widest = dtype;
        if (number_kind(operands[i]) > plain) plain = number_kind(operands[i]);
    }
    if (tstop_dtype_is_float(widest)) return widest;
    if (kind == TSTOP_TAKES_FLOATS || plain == TSTOP_OPERAND_FLOAT) return float_type;
    if (widest != TSTOP_NO_DTYPE && widest != TSTOP_BOOL) return widest;
    if (plain == TSTOP_OPERAND_INTEGER) return kind == TSTOP_TAKES_TENSOR ? TSTOP_I64 : float_type;
    return kind == TSTOP_TAKES_NUMBERS ? float_type : TSTOP_BOOL;
}

static tstop_status fill(const tstop_tensor *tensor, const tstop_operand *numbers, tstop_error *err) {
    tstop_dtype dtype = tensor->type.dtype;
    for (size_t i = 0, count = tstop_shape_count(&tensor->type.shape); i < count; i++) {
        tstop_tensor_set(tensor, i, numbers[i].number);
        if (!tstop_dtype_is_float(dtype) && tstop_tensor_get(tensor, i) != numbers[i].number)
            return tstop_fail(err, TSTOP_RANGE,
                              "%.15g does not fit in %s. Write it as a float, or use astype",
                              numbers[i].number, tstop_dtype_name(dtype));
    }
    return TSTOP_OK;
}

tstop_status tstop_operand_to_tensor(const tstop_call_site *site, const tstop_operand *operand,
                                     tstop_dtype dtype, tstop_value *out, tstop_error *err) {
    if (operand->kind == TSTOP_OPERAND_TENSOR) {
        bool fits = tstop_value_type(operand->tensor)->dtype == dtype;
        *out = fits ? operand->tensor : tstop_cast_at(site->g, site->source, operand->tensor, dtype);
        return TSTOP_OK;
    }
    bool is_list = operand->kind == TSTOP_OPERAND_LIST;
    tstop_type type = {dtype, is_list ? TSTOP_SHAPE((int64_t)operand->count) : TSTOP_SCALAR};
    tstop_tensor tensor;
    TSTOP_TRY(tstop_tensor_alloc(&type, &tensor, err));
    tstop_status status = fill(&tensor, is_list ? operand->items : operand, err);
    if (status == TSTOP_OK) *out = tstop_constant_at(site->g, site->source, &tensor);
    tstop_tensor_release(&tensor);
    return status;
}
