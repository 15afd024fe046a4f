/* Element-wise functions, with broadcasting and promotion.
 *
 *     TSTOP_EVAL_KERNEL1(sqrt_real, double, double, sqrt(x))
 *     static const tstop_ufunc square_root = {"sqrt", 1, TSTOP_UFUNC_FLOAT, .real = sqrt_real};
 *
 * Operands are promoted to one dtype, widened a chunk at a time for the kernel, and its results narrowed. */
#ifndef ENGINE_EVAL_UFUNC_H
#define ENGINE_EVAL_UFUNC_H

#include "engine/eval/array.h"
#include "engine/vector/isa.h"

enum { TSTOP_UFUNC_MAX_INPUTS = 3 };

typedef enum {
    TSTOP_UFUNC_SAME,      /* the result has the promoted dtype; for bool, any result but 0 is True */
    TSTOP_UFUNC_NO_BOOL,   /* the same, but bool is refused */
    TSTOP_UFUNC_NUMBER,    /* the same, but bool becomes int8 */
    TSTOP_UFUNC_FLOAT,     /* an integer becomes the smallest float that holds it */
    TSTOP_UFUNC_QUOTIENT,  /* an integer becomes float64 */
    TSTOP_UFUNC_PREDICATE, /* the result is bool, which kernels write as uint8_t */
} tstop_ufunc_rule;

/* `out` overlaps no input. */
typedef void tstop_ufunc_kernel(void *out, const void *const *in, size_t count);

typedef struct {
    const char *name;
    int inputs;
    tstop_ufunc_rule rule;
    tstop_ufunc_kernel *real;    /* on double; without it, floats are refused */
    tstop_ufunc_kernel *single;  /* on float; optional, and spares float32 the widening */
    tstop_ufunc_kernel *integer; /* on int64_t */
    tstop_ufunc_kernel *natural; /* on uint64_t; optional where `integer` gives the same bits */
} tstop_ufunc;

TSTOP_MUST_USE tstop_status tstop_ufunc_apply(tstop_eval *eval, const tstop_ufunc *ufunc,
                                              const tstop_eval_value *operands, tstop_eval_value *out);

/* Each defines a kernel from a formula in x, or in x and y. */
#define TSTOP_EVAL_KERNEL1(name, In, Out, formula)                                               \
    TSTOP_VECTORIZED(name, (void *out, const void *const *in, size_t count), (out, in, count)) { \
        const In *xs = in[0];                                                                    \
        TSTOP_EACH(i, count) {                                                                   \
            In x = xs[i];                                                                        \
            ((Out *)out)[i] = (Out)(formula);                                                    \
        }                                                                                        \
    }
#define TSTOP_EVAL_KERNEL2(name, In, Out, formula)                                               \
    TSTOP_VECTORIZED(name, (void *out, const void *const *in, size_t count), (out, in, count)) { \
        const In *xs = in[0], *ys = in[1];                                                       \
        TSTOP_EACH(i, count) {                                                                   \
            In x = xs[i], y = ys[i];                                                             \
            ((Out *)out)[i] = (Out)(formula);                                                    \
        }                                                                                        \
    }

#endif
