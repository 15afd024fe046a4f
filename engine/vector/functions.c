#include "engine/vector/functions.h"

#include <math.h>
#include <string.h>

#include "engine/vector/isa.h"

#if defined(__x86_64__)

/* <sleef.h> declares these only in a file that is compiled wholly for their instruction set. The last
 * elements go through the same function as the others, padded, so that their bits do not depend on the cut.
 */
#define DEFINE_VECTOR_LOOP(isa, name, T, bytes, sleef_function)             \
    typedef T name##_vector __attribute__((vector_size(bytes)));            \
    TSTOP_##isa name##_vector sleef_function(name##_vector x);              \
    TSTOP_##isa static void name(void *out, const void *in, size_t count) { \
        size_t size = count * sizeof(T), done = 0;                          \
        name##_vector vector;                                               \
        for (; done + sizeof vector <= size; done += sizeof vector) {       \
            memcpy(&vector, (const char *)in + done, sizeof vector);        \
            vector = sleef_function(vector);                                \
            memcpy((char *)out + done, &vector, sizeof vector);             \
        }                                                                   \
        if (done == size) return;                                           \
        name##_vector last = {0};                                           \
        memcpy(&last, (const char *)in + done, size - done);                \
        last = sleef_function(last);                                        \
        memcpy((char *)out + done, &last, size - done);                     \
    }

#define DEFINE_DISPATCH(name, T, avx2_function, avx512_function)      \
    DEFINE_VECTOR_LOOP(AVX2, name##_avx2, T, 32, avx2_function)       \
    DEFINE_VECTOR_LOOP(AVX512, name##_avx512, T, 64, avx512_function) \
    void tstop_##name(void *out, const void *in, size_t count) {      \
        switch (tstop_isa_current()) {                                \
        case TSTOP_ISA_AVX512: name##_avx512(out, in, count); break;  \
        case TSTOP_ISA_AVX2: name##_avx2(out, in, count); break;      \
        case TSTOP_ISA_PLAIN: name##_plain(out, in, count); break;    \
        }                                                             \
    }

#else

#define DEFINE_DISPATCH(name, T, avx2_function, avx512_function) \
    void tstop_##name(void *out, const void *in, size_t count) { \
        name##_plain(out, in, count);                            \
    }

#endif

#define DEFINE_FUNCTION(name, T, plain_function, avx2_function, avx512_function)               \
    static void name##_plain(void *out, const void *in, size_t count) {                        \
        for (size_t i = 0; i < count; i++) ((T *)out)[i] = plain_function(((const T *)in)[i]); \
    }                                                                                          \
    DEFINE_DISPATCH(name, T, avx2_function, avx512_function)

#define DEFINE_BOTH(name)                                                                               \
    DEFINE_FUNCTION(name##_f32, float, name##f, Sleef_##name##f8_u10avx2, Sleef_##name##f16_u10avx512f) \
    DEFINE_FUNCTION(name##_f64, double, name, Sleef_##name##d4_u10avx2, Sleef_##name##d8_u10avx512f)

DEFINE_BOTH(exp)
DEFINE_BOTH(log)
DEFINE_BOTH(tanh)
DEFINE_BOTH(sin)
DEFINE_BOTH(cos)
DEFINE_BOTH(tan)
DEFINE_BOTH(asin)
DEFINE_BOTH(acos)
DEFINE_BOTH(atan)
DEFINE_BOTH(sinh)
DEFINE_BOTH(cosh)
DEFINE_BOTH(erf)
DEFINE_BOTH(expm1)
DEFINE_BOTH(log1p)
DEFINE_FUNCTION(erfc_f64, double, erfc, Sleef_erfcd4_u15avx2, Sleef_erfcd8_u15avx512f)
