/* An element-wise op is a formula of `x`, or of `a` and `b`. These macros make a vector kernel of it for each
 * dtype, named NAME_f32 and so on, and the op's table of them:
 *
 *     TSTOP_FOR_FLOATS(TSTOP_BINARY, add, a + b)
 *     const tstop_op tstop_op_add = {TSTOP_ELEMENTWISE("Add", 2), .map = {TSTOP_FLOAT_MAPS(add)}}; */
#ifndef ENGINE_OPS_ELEMENTWISE_H
#define ENGINE_OPS_ELEMENTWISE_H

#include <math.h>

#include "engine/ops/support.h"
#include "engine/vector/isa.h"

/* Opens the definition of a tstop_map_kernel. */
#define TSTOP_MAP_KERNEL(name)                                                                            \
    TSTOP_VECTORIZED(                                                                                     \
        name,                                                                                             \
        (__attribute__((unused)) const tstop_node *node, void *out, const void *const *in, size_t count), \
        (node, out, in, count))

#define TSTOP_UNARY(name, T, formula)     \
    TSTOP_MAP_KERNEL(name) {              \
        const T *inputs = in[0];          \
        TSTOP_EACH(i, count) {            \
            const T x = inputs[i];        \
            ((T *)out)[i] = (T)(formula); \
        }                                 \
    }

#define TSTOP_BINARY_TO(Out, name, T, formula) \
    TSTOP_MAP_KERNEL(name) {                   \
        const T *left = in[0], *right = in[1]; \
        TSTOP_EACH(i, count) {                 \
            const T a = left[i], b = right[i]; \
            ((Out *)out)[i] = (Out)(formula);  \
        }                                      \
    }
#define TSTOP_BINARY(name, T, formula) TSTOP_BINARY_TO(T, name, T, formula)
#define TSTOP_PREDICATE(name, T, formula) TSTOP_BINARY_TO(uint8_t, name, T, formula)

/* The kernel that is a function of vector/functions.h. */
#define TSTOP_FUNCTION_KERNEL(name, function)                                                  \
    static void name(const tstop_node *node, void *out, const void *const *in, size_t count) { \
        (void)node;                                                                            \
        function(out, in[0], count);                                                           \
    }

#define TSTOP_FOR_FLOATS(define, name, formula) \
    define(name##_f32, float, formula) define(name##_f64, double, formula)
#define TSTOP_FOR_SIGNED(define, name, formula) \
    define(name##_i32, int32_t, formula) define(name##_i64, int64_t, formula)
#define TSTOP_FOR_INTEGERS(define, name, formula) \
    TSTOP_FOR_SIGNED(define, name, formula) define(name##_u8, uint8_t, formula)
#define TSTOP_FOR_NUMBERS(define, name, formula) \
    TSTOP_FOR_FLOATS(define, name, formula) TSTOP_FOR_INTEGERS(define, name, formula)

#define TSTOP_FLOAT_MAPS(name) [TSTOP_F32] = name##_f32, [TSTOP_F64] = name##_f64
#define TSTOP_NUMBER_MAPS(name) \
    TSTOP_FLOAT_MAPS(name), [TSTOP_I32] = name##_i32, [TSTOP_I64] = name##_i64, [TSTOP_U8] = name##_u8
#define TSTOP_ALL_MAPS(name) TSTOP_NUMBER_MAPS(name), [TSTOP_BOOL] = name##_u8

/* The inputs have one dtype, for which the op has a map, and broadcast together. */
TSTOP_MUST_USE tstop_status tstop_elementwise_shape(const tstop_call *call, tstop_type *outputs,
                                                    tstop_error *err);
#define TSTOP_ELEMENTWISE(op_name, input_count) \
    TSTOP_SIGNATURE(op_name, input_count), .shape = tstop_elementwise_shape

/* The reason of an op whose result was merely too large. */
tstop_reason tstop_overflow_reason(const double *inputs);

#endif
