/* Element-wise functions whose results are floats. They compute in double precision, and round once. */
#include <math.h>

#include "engine/eval/library/library.h"

/* clang-format off */
#define EACH_OF_ONE(X)                                                                     \
    X(exp, exp) X(exp2, exp2) X(expm1, expm1)                                              \
    X(log, log) X(log2, log2) X(log10, log10) X(log1p, log1p)                              \
    X(sqrt, sqrt) X(cbrt, cbrt) X(fabs, fabs)                                              \
    X(sin, sin) X(cos, cos) X(tan, tan) X(arcsin, asin) X(arccos, acos) X(arctan, atan)    \
    X(sinh, sinh) X(cosh, cosh) X(tanh, tanh) X(arcsinh, asinh) X(arccosh, acosh) X(arctanh, atanh)
/* clang-format on */
#define EACH_OF_TWO(X) X(arctan2, atan2) X(hypot, hypot) X(logaddexp, log_add_exp)

static double log_add_exp(double x, double y) {
    if (x == y) return x + M_LN2; /* also of two infinities, whose difference is NaN */
    return (x > y ? x : y) + log1p(exp(-fabs(x - y)));
}

/* A call for each element gains nothing from a copy of the loop for each instruction set. */
#define DEFINE_OF_ONE(name, call)                                             \
    static void name##_real(void *out, const void *const *in, size_t count) { \
        const double *x = in[0];                                              \
        for (size_t i = 0; i < count; i++) ((double *)out)[i] = call(x[i]);   \
    }                                                                         \
    static const tstop_ufunc name##_ufunc = {#name, 1, TSTOP_UFUNC_FLOAT, .real = name##_real};
#define DEFINE_OF_TWO(name, call)                                                 \
    static void name##_real(void *out, const void *const *in, size_t count) {     \
        const double *x = in[0], *y = in[1];                                      \
        for (size_t i = 0; i < count; i++) ((double *)out)[i] = call(x[i], y[i]); \
    }                                                                             \
    static const tstop_ufunc name##_ufunc = {#name, 2, TSTOP_UFUNC_FLOAT, .real = name##_real};
EACH_OF_ONE(DEFINE_OF_ONE)
EACH_OF_TWO(DEFINE_OF_TWO)

#define ENTRY_OF_ONE(name, call) {#name, TSTOP_CALL_EITHER, 1, {"x"}, tstop_eval_call_ufunc, &name##_ufunc},
#define ENTRY_OF_TWO(name, call) \
    {#name, TSTOP_CALL_EITHER, 2, {"x1", "x2"}, tstop_eval_call_ufunc, &name##_ufunc},

const tstop_eval_function tstop_eval_math_functions[] = {EACH_OF_ONE(ENTRY_OF_ONE)
                                                             EACH_OF_TWO(ENTRY_OF_TWO){0}};
