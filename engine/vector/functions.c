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

DEFINE_FUNCTION(exp_f32, float, expf, Sleef_expf8_u10avx2, Sleef_expf16_u10avx512f)
DEFINE_FUNCTION(exp_f64, double, exp, Sleef_expd4_u10avx2, Sleef_expd8_u10avx512f)
DEFINE_FUNCTION(log_f32, float, logf, Sleef_logf8_u10avx2, Sleef_logf16_u10avx512f)
DEFINE_FUNCTION(log_f64, double, log, Sleef_logd4_u10avx2, Sleef_logd8_u10avx512f)
DEFINE_FUNCTION(tanh_f32, float, tanhf, Sleef_tanhf8_u10avx2, Sleef_tanhf16_u10avx512f)
DEFINE_FUNCTION(tanh_f64, double, tanh, Sleef_tanhd4_u10avx2, Sleef_tanhd8_u10avx512f)
