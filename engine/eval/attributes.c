/* x.shape and the like. np.finfo and np.iinfo give back their dtype, whose attributes hold its limits. */
#include <float.h>
#include <string.h>

#include "base/checked.h"
#include "engine/eval/interpreter.h"

typedef enum {
    SHAPE,
    SIZE,
    NDIM,
    DTYPE,
    NBYTES,
    TRANSPOSED,
    MATRIX_TRANSPOSED,
    ITEMSIZE,
    NAME,
    KIND,
    MAXIMUM,
    MINIMUM,
    EPSILON,
    TINY
} attribute;

static const char *const names[] = {
    [SHAPE] = "shape",
    [SIZE] = "size",
    [NDIM] = "ndim",
    [DTYPE] = "dtype",
    [NBYTES] = "nbytes",
    [TRANSPOSED] = "T",
    [MATRIX_TRANSPOSED] = "mT",
    [ITEMSIZE] = "itemsize",
    [NAME] = "name",
    [KIND] = "kind",
    [MAXIMUM] = "max",
    [MINIMUM] = "min",
    [EPSILON] = "eps",
    [TINY] = "tiny",
};

static tstop_status whole(size_t number, tstop_eval_value *out) {
    *out = TSTOP_EVAL_OF(INTEGER, .integer = (int64_t)number);
    return TSTOP_OK;
}

static tstop_status transposed(tstop_eval *eval, const tstop_eval_value *value, bool only_matrices,
                               tstop_eval_value *out) {
    int rank = value->array.type.shape.rank, order[TSTOP_MAX_RANK];
    if (only_matrices && rank < 2) return tstop_eval_fail(eval, TSTOP_INVALID, ".mT needs two axes or more");
    for (int i = 0; i < rank; i++) order[i] = i < rank - 2 ? i : 2 * rank - 3 - i;
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, value, &array));
    TSTOP_TRY(tstop_eval_transpose(eval, &array, only_matrices ? order : NULL, &array));
    *out = tstop_eval_of_array(array);
    return TSTOP_OK;
}

static tstop_status of_array(tstop_eval *eval, const tstop_eval_value *value, attribute which,
                             tstop_eval_value *out) {
    const tstop_type *type = &value->array.type;
    tstop_eval_value sizes[TSTOP_MAX_RANK];
    switch (which) {
    case SHAPE:
        for (int i = 0; i < type->shape.rank; i++)
            sizes[i] = TSTOP_EVAL_OF(INTEGER, .integer = type->shape.dims[i]);
        return tstop_eval_tuple(eval, sizes, (size_t)type->shape.rank, out);
    case SIZE: return whole(tstop_shape_count(&type->shape), out);
    case NDIM: return whole((size_t)type->shape.rank, out);
    case DTYPE: *out = TSTOP_EVAL_OF(DTYPE, .dtype = type->dtype); return TSTOP_OK;
    case NBYTES: return whole(tstop_shape_count(&type->shape) * tstop_dtype_size(type->dtype), out);
    case ITEMSIZE: return whole(tstop_dtype_size(type->dtype), out);
    default: return transposed(eval, value, which == MATRIX_TRANSPOSED, out);
    }
}

static tstop_status float_limit(tstop_eval *eval, tstop_dtype dtype, attribute which, tstop_eval_value *out) {
    static const double limits[][4] = {
        /* from MAXIMUM on */
        [TSTOP_F16] = {65504, -65504, 0x1p-10, 0x1p-14},
        [TSTOP_BF16] = {0x1.FEp127, -0x1.FEp127, 0x1p-7, FLT_MIN},
        [TSTOP_F32] = {FLT_MAX, -FLT_MAX, FLT_EPSILON, FLT_MIN},
        [TSTOP_F64] = {DBL_MAX, -DBL_MAX, DBL_EPSILON, DBL_MIN},
    };
    tstop_tensor limit;
    TSTOP_TRY(tstop_eval_as_array_of(eval, &TSTOP_EVAL_OF(FLOAT, .real = limits[dtype][which - MAXIMUM]),
                                     dtype, &limit));
    *out = tstop_eval_of_array(limit);
    return TSTOP_OK;
}

static tstop_status integer_limit(tstop_eval *eval, tstop_dtype dtype, attribute which,
                                  tstop_eval_value *out) {
    static const uint64_t most = UINT64_MAX;
    bool is_signed = tstop_dtype_kind(dtype) == 'i';
    if (dtype == TSTOP_BOOL || which > MINIMUM)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s has no .%s", tstop_dtype_name(dtype), names[which]);
    uint64_t maximum = most >> (64 - 8 * tstop_dtype_size(dtype) + is_signed);
    if (which == MINIMUM) return whole(is_signed ? ~maximum : 0, out);
    if (maximum < most) return whole(maximum, out);
    *out = tstop_eval_of_array(
        (tstop_tensor){{.dtype = TSTOP_U64}, (void *)&most}); /* no plain integer holds it */
    return TSTOP_OK;
}

static tstop_status of_dtype(tstop_eval *eval, tstop_dtype dtype, attribute which, tstop_eval_value *out) {
    static const char *const kinds[] = {['b'] = "b", ['u'] = "u", ['i'] = "i", ['f'] = "f"};
    switch (which) {
    case ITEMSIZE: return whole(tstop_dtype_size(dtype), out);
    case NAME: *out = TSTOP_EVAL_OF(STRING, .text = tstop_dtype_name(dtype)); return TSTOP_OK;
    case KIND:
        *out = TSTOP_EVAL_OF(STRING, .text = kinds[(unsigned char)tstop_dtype_kind(dtype)]);
        return TSTOP_OK;
    default: return (tstop_dtype_is_float(dtype) ? float_limit : integer_limit)(eval, dtype, which, out);
    }
}

tstop_status tstop_eval_attribute(tstop_eval *eval, const tstop_eval_value *value, const char *name,
                                  tstop_eval_value *out) {
    attribute which = SHAPE;
    while (which < TSTOP_COUNT(names) && strcmp(names[which], name) != 0) which++;
    bool is_known = which < TSTOP_COUNT(names);
    if (is_known && !value) return TSTOP_OK;
    if (is_known && value->kind == TSTOP_EVAL_ARRAY && which <= ITEMSIZE)
        return of_array(eval, value, which, out);
    if (is_known && value->kind == TSTOP_EVAL_DTYPE && which >= ITEMSIZE)
        return of_dtype(eval, value->dtype, which, out);

    if (tstop_eval_function_named(name, TSTOP_CALL_METHOD))
        return tstop_eval_fail(eval, TSTOP_INVALID, ".%s is a method. Call it: .%s()", name, name);
    if (is_known)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s has no .%s", tstop_eval_describe(value), name);
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < TSTOP_COUNT(names); i++) tstop_nearest_offer(&nearest, names[i]);
    tstop_eval_offer_functions(&nearest, TSTOP_CALL_METHOD);
    tstop_error_set(eval->err, TSTOP_NOT_FOUND, "unknown attribute \"%s\"", name);
    return tstop_nearest_suggest(&nearest, eval->err);
}
