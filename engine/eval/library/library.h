/* What the files of NumPy's functions share. Each file is one group of functions.def. */
#ifndef ENGINE_EVAL_LIBRARY_LIBRARY_H
#define ENGINE_EVAL_LIBRARY_LIBRARY_H

#include "base/checked.h"
#include "engine/eval/function.h"
#include "engine/eval/ufunc.h"

enum { TSTOP_CALL_EITHER = TSTOP_CALL_NUMPY | TSTOP_CALL_METHOD };

/* Opens the definition of a tstop_eval_body. */
#define TSTOP_EVAL_BODY(name)                                                                               \
    static tstop_status name(tstop_eval *eval, __attribute__((unused)) const tstop_eval_function *function, \
                             const tstop_eval_value *arguments, tstop_eval_value *out)

/* One element of the dtype that tstop_eval_wide gives. */
typedef union {
    double real;
    int64_t integer;
    uint64_t natural;
} tstop_eval_number;

/* The argument of a parameter that the function has. For those that follow a "*". */
const tstop_eval_value *tstop_eval_keyword(const tstop_eval_function *function,
                                           const tstop_eval_value *arguments, const char *name);

/* Each reads an optional argument, and leaves `*out`, its default, if it is absent or None. */
TSTOP_MUST_USE tstop_status tstop_eval_optional_flag(tstop_eval *eval, const tstop_eval_value *value,
                                                     bool *out);
TSTOP_MUST_USE tstop_status tstop_eval_optional_integer(tstop_eval *eval, const tstop_eval_value *value,
                                                        int64_t *out);
TSTOP_MUST_USE tstop_status tstop_eval_optional_real(tstop_eval *eval, const tstop_eval_value *value,
                                                     double *out);
TSTOP_MUST_USE tstop_status tstop_eval_optional_dtype(tstop_eval *eval, const tstop_eval_value *value,
                                                      tstop_dtype *out);

/* np.asarray(value).astype(dtype).ravel(). TSTOP_NO_DTYPE keeps the dtype. */
TSTOP_MUST_USE tstop_status tstop_eval_as_vector(tstop_eval *eval, const tstop_eval_value *value,
                                                 tstop_dtype dtype, tstop_tensor *out);
/* The lanes of an array along one axis: the last if `axis` is absent, or of its elements in a row if it is
 * None. */
TSTOP_MUST_USE tstop_status tstop_eval_lanes_along(tstop_eval *eval, const tstop_eval_value *array,
                                                   const tstop_eval_value *axis, tstop_eval_lanes *out);
/* The lanes of an array, by the arguments of a reduction. */
TSTOP_MUST_USE tstop_status tstop_eval_lanes_over(tstop_eval *eval, const tstop_eval_value *array,
                                                  const tstop_eval_value *axes,
                                                  const tstop_eval_value *keepdims, tstop_eval_lanes *out);
/* The same lanes of a new array of `dtype`, to write to. */
TSTOP_MUST_USE tstop_status tstop_eval_new_lanes(tstop_eval *eval, const tstop_eval_lanes *like,
                                                 tstop_dtype dtype, tstop_eval_lanes *out);

/* Each makes a function's result. */
TSTOP_MUST_USE tstop_status tstop_eval_give(tstop_eval *eval, const tstop_tensor *array, tstop_dtype dtype,
                                            tstop_eval_value *out);
TSTOP_MUST_USE tstop_status tstop_eval_give_zeros(tstop_eval *eval, tstop_dtype dtype,
                                                  const tstop_shape *shape, tstop_eval_value *out);
/* A tuple of the arrays, of which there are at most TSTOP_MAX_RANK. */
TSTOP_MUST_USE tstop_status tstop_eval_give_all(tstop_eval *eval, const tstop_tensor *arrays, size_t count,
                                                tstop_eval_value *out);

/* The nearest number of the float `dtype`. */
double tstop_eval_rounded(double value, tstop_dtype dtype);

/* Functions that others are made of. */

TSTOP_MUST_USE tstop_status tstop_eval_combine(tstop_eval *eval, tstop_eval_value a, tstop_operator op,
                                               tstop_eval_value b, tstop_eval_value *out);
TSTOP_MUST_USE tstop_status tstop_eval_where(tstop_eval *eval, const tstop_eval_value *condition,
                                             const tstop_eval_value *yes, const tstop_eval_value *no,
                                             tstop_eval_value *out);
TSTOP_MUST_USE tstop_status tstop_eval_broadcast_to(tstop_eval *eval, const tstop_tensor *array,
                                                    const tstop_shape *shape, tstop_tensor *out);
TSTOP_MUST_USE tstop_status tstop_eval_round(tstop_eval *eval, const tstop_eval_value *value,
                                             const tstop_eval_value *digits, tstop_eval_value *out);
/* Adds axes of size 1, at the places in the result that `axes` names. */
TSTOP_MUST_USE tstop_status tstop_eval_expand(tstop_eval *eval, const tstop_eval_value *axes,
                                              tstop_shape *shape);
/* np.linspace, with each operation rounded to the float `dtype`. */
TSTOP_MUST_USE tstop_status tstop_eval_linspace(tstop_eval *eval, double start, double stop, int64_t count,
                                                bool has_endpoint, tstop_dtype dtype, tstop_tensor *out);
/* The diagonal of the first two axes, as the last axis. */
TSTOP_MUST_USE tstop_status tstop_eval_diagonal(tstop_eval *eval, const tstop_tensor *array, int64_t offset,
                                                tstop_tensor *out);

extern const tstop_ufunc tstop_eval_absolute, tstop_eval_maximum, tstop_eval_minimum, tstop_eval_fmax,
    tstop_eval_fmin, tstop_eval_isnan, tstop_eval_isfinite;

/* The body of an entry whose detail is a tstop_ufunc. */
tstop_eval_body tstop_eval_call_ufunc;

static inline tstop_shape tstop_eval_row(size_t count) {
    return TSTOP_SHAPE((int64_t)count);
}
/* What a mean of `dtype` is. */
static inline tstop_dtype tstop_eval_inexact(tstop_dtype dtype) {
    return tstop_dtype_is_float(dtype) ? dtype : TSTOP_F64;
}

#endif
