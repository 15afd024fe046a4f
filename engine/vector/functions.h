/* exp, log and tanh of a stretch of floats. `out` may be `in`. Any thread may call them.
 *
 * The vector versions are SLEEF's, within 1 ULP, and the plain ones libm's. Unlike other kernels, the two may
 * differ in their last bits. glibc's libmvec is faster on easy input, but errs by over 3 ULP and is five
 * times slower than SLEEF where exp underflows, as it does in a confident softmax. */
#ifndef ENGINE_VECTOR_FUNCTIONS_H
#define ENGINE_VECTOR_FUNCTIONS_H

#include <stddef.h>

typedef void tstop_vector_function(void *out, const void *in, size_t count);

tstop_vector_function tstop_exp_f32, tstop_exp_f64;
tstop_vector_function tstop_log_f32, tstop_log_f64;
tstop_vector_function tstop_tanh_f32, tstop_tanh_f64;

#endif
