/* One plain loop, compiled for each instruction set and chosen at run time.
 *
 *     TSTOP_VECTORIZED(scale, (float *y, const float *x, float by, size_t count), (y, x, by, count)) {
 *         TSTOP_EACH(i, count) y[i] = x[i] * by;
 *     }
 *
 * The compiler neither reorders nor fuses the arithmetic, so every instruction set gives the same bits,
 * wherever a stretch is cut (but for the sign and payload of a NaN). Any thread may call a kernel. */
#ifndef ENGINE_VECTOR_ISA_H
#define ENGINE_VECTOR_ISA_H

#include <stddef.h>

/* Each holds those before it. Plain is what the compiler targets anyway, such as SSE2 or NEON. */
typedef enum { TSTOP_ISA_PLAIN, TSTOP_ISA_AVX2, TSTOP_ISA_AVX512 } tstop_isa;

/* The one that kernels use: the widest that this machine has, up to the limit. */
tstop_isa tstop_isa_current(void);
/* Sets the limit for the whole process, so that one instruction set can be held against another. */
void tstop_isa_limit(tstop_isa limit);

/* A loop whose rounds do not depend on each other. */
#define TSTOP_EACH(index, count) _Pragma("omp simd") for (size_t index = 0; (index) < (count); (index)++)

/* The same, but for what OpenMP's reduction clauses name. The compiler reorders a sum of floats there, so its
 * last bits depend on the instruction set. */
#define TSTOP_EACH_REDUCING(index, count, ...) \
    TSTOP_PRAGMA(omp simd __VA_ARGS__) for (size_t index = 0; (index) < (count); (index)++)
#define TSTOP_PRAGMA(...) _Pragma(#__VA_ARGS__)

/* For what a kernel calls, which is vectorised only as a part of it. */
#define TSTOP_INLINE static inline __attribute__((always_inline))

#if defined(__x86_64__)

#define TSTOP_AVX2 __attribute__((target("avx2,fma")))
#define TSTOP_AVX512 __attribute__((target("avx2,fma,avx512f,avx512bw,avx512dq,avx512vl")))

/* Opens the definition of `static void name parameters`. */
#define TSTOP_VECTORIZED(name, parameters, arguments)          \
    TSTOP_INLINE void name##_body parameters;                  \
    TSTOP_AVX2 static void name##_avx2 parameters {            \
        name##_body arguments;                                 \
    }                                                          \
    TSTOP_AVX512 static void name##_avx512 parameters {        \
        name##_body arguments;                                 \
    }                                                          \
    static void name parameters {                              \
        switch (tstop_isa_current()) {                         \
        case TSTOP_ISA_AVX512: name##_avx512 arguments; break; \
        case TSTOP_ISA_AVX2: name##_avx2 arguments; break;     \
        case TSTOP_ISA_PLAIN: name##_body arguments; break;    \
        }                                                      \
    }                                                          \
    TSTOP_INLINE void name##_body parameters

#else

#define TSTOP_VECTORIZED(name, parameters, arguments) static void name parameters

#endif
#endif
