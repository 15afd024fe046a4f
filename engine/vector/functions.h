/* Elementary functions of a stretch of floats. `out` may be `in`. Any thread may call them.
 *
 * The vector versions are SLEEF's, within 1 ULP (erfc: 1.5), and the plain ones libm's. Unlike other kernels,
 * the two may differ in their last bits. glibc's libmvec is faster on easy input, but errs by over 3 ULP and
 * is five times slower than SLEEF where exp underflows, as it does in a confident softmax. */
#ifndef ENGINE_VECTOR_FUNCTIONS_H
#define ENGINE_VECTOR_FUNCTIONS_H

#include <stddef.h>

typedef void tstop_vector_function(void *out, const void *in, size_t count);

tstop_vector_function tstop_exp_f32, tstop_exp_f64;
tstop_vector_function tstop_log_f32, tstop_log_f64;
tstop_vector_function tstop_tanh_f32, tstop_tanh_f64;
tstop_vector_function tstop_sin_f32, tstop_sin_f64;
tstop_vector_function tstop_cos_f32, tstop_cos_f64;
tstop_vector_function tstop_tan_f32, tstop_tan_f64;
tstop_vector_function tstop_asin_f32, tstop_asin_f64;
tstop_vector_function tstop_acos_f32, tstop_acos_f64;
tstop_vector_function tstop_atan_f32, tstop_atan_f64;
tstop_vector_function tstop_sinh_f32, tstop_sinh_f64;
tstop_vector_function tstop_cosh_f32, tstop_cosh_f64;
tstop_vector_function tstop_erf_f32, tstop_erf_f64;
tstop_vector_function tstop_expm1_f32, tstop_expm1_f64;
tstop_vector_function tstop_log1p_f32, tstop_log1p_f64;
tstop_vector_function tstop_erfc_f64;

#endif
