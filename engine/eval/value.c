/* From a value to what a function wants of it. */
#include <inttypes.h>
#include <string.h>

#include "engine/eval/interpreter.h"
#include "engine/vector/convert.h"

const char *tstop_eval_describe(const tstop_eval_value *value) {
    static const char *const names[] = {
        [TSTOP_EVAL_ABSENT] = "nothing",     [TSTOP_EVAL_NONE] = "None",     [TSTOP_EVAL_BOOL] = "a bool",
        [TSTOP_EVAL_INTEGER] = "an integer", [TSTOP_EVAL_FLOAT] = "a float", [TSTOP_EVAL_STRING] = "a string",
        [TSTOP_EVAL_TUPLE] = "a tuple",      [TSTOP_EVAL_LIST] = "a list",   [TSTOP_EVAL_DTYPE] = "a dtype",
        [TSTOP_EVAL_ARRAY] = "an array",     [TSTOP_EVAL_ELLIPSIS] = "...",  [TSTOP_EVAL_SLICE] = "a slice",
    };
    return names[value->kind];
}

tstop_status tstop_eval_tuple(tstop_eval *eval, const tstop_eval_value *items, size_t count,
                              tstop_eval_value *out) {
    tstop_eval_value *copies = tstop_eval_alloc(eval, count, sizeof *copies);
    if (!copies) return tstop_error_status(eval->err);
    if (count > 0) memcpy(copies, items, count * sizeof *copies);
    *out = TSTOP_EVAL_OF(TUPLE, .count = count, .items = copies);
    return TSTOP_OK;
}

tstop_status tstop_eval_item(tstop_eval *eval, const tstop_tensor *array, size_t position,
                             tstop_eval_value *out) {
    tstop_dtype dtype = array->type.dtype;
    if (tstop_dtype_is_float(dtype)) {
        *out = TSTOP_EVAL_OF(FLOAT, .real = tstop_tensor_get(array, position));
        return TSTOP_OK;
    }
    int64_t integer = 0;
    tstop_convert(TSTOP_I64, &integer, dtype, (const char *)array->data + position * tstop_dtype_size(dtype),
                  1);
    if (dtype == TSTOP_U64 && integer < 0)
        return tstop_eval_fail(eval, TSTOP_RANGE,
                               "%" PRIu64 " is too large for a plain integer. Keep it a uint64",
                               (uint64_t)integer);
    *out = (tstop_eval_value){dtype == TSTOP_BOOL ? TSTOP_EVAL_BOOL : TSTOP_EVAL_INTEGER, .integer = integer};
    return TSTOP_OK;
}

static tstop_status as_number(tstop_eval *eval, const tstop_eval_value *value, const char *wanted,
                              tstop_eval_value *out) {
    *out = *value;
    if (tstop_eval_is_number(value)) return TSTOP_OK;
    if (value->kind != TSTOP_EVAL_ARRAY)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s is needed, not %s", wanted,
                               tstop_eval_describe(value));
    if (value->array.type.shape.rank > 0)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s is needed, not an array of shape %s", wanted,
                               tstop_shape_format(&value->array.type.shape).text);
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, value, &array));
    return tstop_eval_item(eval, &array, 0, out);
}

tstop_status tstop_eval_as_integer(tstop_eval *eval, const tstop_eval_value *value, int64_t *out) {
    tstop_eval_value number;
    TSTOP_TRY(as_number(eval, value, "a whole number", &number));
    if (number.kind == TSTOP_EVAL_FLOAT)
        return tstop_eval_fail(eval, TSTOP_INVALID, "a whole number is needed, not a float. Use int() or //");
    *out = number.integer;
    return TSTOP_OK;
}

tstop_status tstop_eval_as_real(tstop_eval *eval, const tstop_eval_value *value, double *out) {
    tstop_eval_value number;
    TSTOP_TRY(as_number(eval, value, "a number", &number));
    *out = number.kind == TSTOP_EVAL_FLOAT ? number.real : (double)number.integer;
    return TSTOP_OK;
}

tstop_status tstop_eval_as_dtype(tstop_eval *eval, const tstop_eval_value *value, tstop_dtype *out) {
    if (value->kind == TSTOP_EVAL_DTYPE) {
        *out = value->dtype;
        return TSTOP_OK;
    }
    if (value->kind != TSTOP_EVAL_STRING)
        return tstop_eval_fail(eval, TSTOP_INVALID, "a dtype is needed, such as np.float32, not %s",
                               tstop_eval_describe(value));
    *out = tstop_eval_dtype_named(value->text);
    return *out ? TSTOP_OK : tstop_dtype_parse(value->text, out, eval->err);
}

/* A sequence's items, or else the value itself. */
static tstop_eval_value as_sequence(const tstop_eval_value *value) {
    return tstop_eval_is_sequence(value) ? *value : TSTOP_EVAL_OF(TUPLE, .count = 1, .items = value);
}

tstop_status tstop_eval_as_shape(tstop_eval *eval, const tstop_eval_value *value, tstop_shape *out) {
    tstop_eval_value sizes = as_sequence(value);
    if (sizes.count > TSTOP_MAX_RANK) return tstop_eval_too_many_axes(eval);
    *out = (tstop_shape){.rank = (int)sizes.count};
    for (size_t i = 0; i < sizes.count; i++)
        TSTOP_TRY(tstop_eval_as_integer(eval, &sizes.items[i], &out->dims[i]));
    return TSTOP_OK;
}

tstop_status tstop_eval_as_axis(tstop_eval *eval, const tstop_eval_value *value, int rank, int *out) {
    int64_t axis = 0;
    if (value->kind == TSTOP_EVAL_BOOL)
        return tstop_eval_fail(eval, TSTOP_INVALID, "an axis is a whole number, not a bool");
    TSTOP_TRY(tstop_eval_as_integer(eval, value, &axis));
    if (axis < -rank || axis >= rank)
        return tstop_eval_fail(eval, TSTOP_RANGE, "there is no axis %" PRId64 " in an array of %d %s", axis,
                               rank, rank == 1 ? "axis" : "axes");
    *out = (int)(axis < 0 ? axis + rank : axis);
    return TSTOP_OK;
}

tstop_status tstop_eval_as_axes(tstop_eval *eval, const tstop_eval_value *value, int rank, unsigned *out) {
    *out = (1U << rank) - 1;
    if (!tstop_eval_is_given(value)) return TSTOP_OK;
    tstop_eval_value axes = as_sequence(value);
    *out = 0;
    for (size_t i = 0; i < axes.count; i++) {
        int axis = 0;
        TSTOP_TRY(tstop_eval_as_axis(eval, &axes.items[i], rank, &axis));
        if (*out >> axis & 1) return tstop_eval_fail(eval, TSTOP_INVALID, "axis %d is given twice", axis);
        *out |= 1U << axis;
    }
    return TSTOP_OK;
}

static tstop_status truth_of_array(tstop_eval *eval, const tstop_eval_value *value, bool *out) {
    const tstop_shape *shape = &value->array.type.shape;
    if (tstop_shape_count(shape) != 1)
        return tstop_eval_fail(eval, TSTOP_INVALID,
                               "an array of shape %s is neither true nor false. Use .any() or .all(), and "
                               "& | ~ in place of and, or, not",
                               tstop_shape_format(shape).text);
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, value, &array));
    *out = tstop_tensor_get(&array, 0) != 0;
    return TSTOP_OK;
}

tstop_status tstop_eval_truth(tstop_eval *eval, const tstop_eval_value *value, bool *out) {
    switch (value->kind) {
    case TSTOP_EVAL_ARRAY: return truth_of_array(eval, value, out);
    case TSTOP_EVAL_BOOL:
    case TSTOP_EVAL_INTEGER: *out = value->integer != 0; break;
    case TSTOP_EVAL_FLOAT: *out = value->real != 0; break;
    case TSTOP_EVAL_STRING: *out = value->text[0] != '\0'; break;
    case TSTOP_EVAL_TUPLE:
    case TSTOP_EVAL_LIST: *out = value->count > 0; break;
    default: *out = tstop_eval_is_given(value);
    }
    return TSTOP_OK;
}
