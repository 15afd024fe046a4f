/* Element-wise kernels that need a function of vector/functions.h midway. They work on a block at a time,
 * so that the stages stay in the first cache:
 *
 *     TSTOP_STAGED(silu, 1, TSTOP_STAGE(t, exp, -x), x / (1 + t[i]))
 *
 * makes silu_f32 and silu_f64. A formula sees the last input as `x` and the first as `first`, of the type
 * `real`, and what earlier stages left in `t[i]` and `u[i]`. */
#ifndef ENGINE_OPS_STAGED_H
#define ENGINE_OPS_STAGED_H

#include <tgmath.h>
#undef I /* <complex.h>'s */

#include "engine/ops/elementwise.h"
#include "engine/vector/functions.h"

enum { TSTOP_STAGE_LENGTH = 256 };

#define TSTOP_STAGE_LOOP(target, formula)                     \
    TSTOP_EACH(i, length) {                                   \
        __attribute__((unused)) const real first = firsts[i]; \
        __attribute__((unused)) const real x = xs[i];         \
        (target)[i] = (real)(formula);                        \
    }

/* target = function(formula) */
#define TSTOP_STAGE(target, function, formula) \
    TSTOP_STAGE_LOOP(target, formula)          \
    (sizeof(real) == sizeof(float) ? tstop_##function##_f32 : tstop_##function##_f64)(target, target, length);

#define TSTOP_STAGED_FOR(name, T, input_count, stages, formula)                                 \
    TSTOP_MAP_KERNEL(name) {                                                                    \
        typedef T real;                                                                         \
        __attribute__((unused, aligned(64))) real t[TSTOP_STAGE_LENGTH], u[TSTOP_STAGE_LENGTH]; \
        for (size_t done = 0; done < count; done += TSTOP_STAGE_LENGTH) {                       \
            size_t length = tstop_size_min(TSTOP_STAGE_LENGTH, count - done);                   \
            const real *firsts = (const real *)in[0] + done,                                    \
                       *xs = (const real *)in[(input_count) - 1] + done;                        \
            stages TSTOP_STAGE_LOOP((real *)out + done, formula)                                \
        }                                                                                       \
    }

#define TSTOP_STAGED(name, input_count, stages, formula)              \
    TSTOP_STAGED_FOR(name##_f32, float, input_count, stages, formula) \
    TSTOP_STAGED_FOR(name##_f64, double, input_count, stages, formula)

#endif
