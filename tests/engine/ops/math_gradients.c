#include <trainstop/activations.h>
#include <trainstop/math.h>

#include "gradient_cases.h"

/* These reach past the bends at -3 and 3, and stay inside (-1, 1). */
#define WIDE(name) CASE(name, tstop_##name(g, tstop_mul(g, a, tstop_scalar(g, TSTOP_F64, 3))))
#define NARROW(name) CASE(narrow_##name, tstop_##name(g, tstop_mul(g, a, tstop_scalar(g, TSTOP_F64, 0.45))))

WIDE(gelu)
WIDE(gelu_tanh)
WIDE(silu)
WIDE(softplus)
WIDE(mish)
WIDE(hard_sigmoid)
WIDE(hard_swish)
WIDE(leaky_relu)
WIDE(elu)
WIDE(selu)
NARROW(tan)
NARROW(asin)
NARROW(acos)
CASE(steep_leak, tstop_leaky_relu_with(g, a, 0.3))
CASE(deep_elu, tstop_elu_with(g, a, 2))
CASE(cube, tstop_pow(g, a, tstop_scalar(g, TSTOP_F64, 3)))
CASE(inverse_root, tstop_pow(g, a, tstop_scalar(g, TSTOP_F64, -0.5)))

static const gradient_case cases[] = {
    OF_STACK(gelu),
    OF_STACK(gelu_tanh),
    OF_STACK(silu),
    OF_STACK(softplus),
    OF_STACK(mish),
    OF_STACK(hard_sigmoid),
    OF_STACK(hard_swish),
    OF_STACK(leaky_relu),
    OF_STACK(elu),
    OF_STACK(selu),
    OF_STACK(narrow_tan),
    OF_STACK(narrow_asin),
    OF_STACK(narrow_acos),
    OF_STACK(steep_leak),
    OF_STACK(deep_elu),
    OF_STACK(cube),
    UNARY(tstop_sin_at, -2),
    UNARY(tstop_cos_at, -2),
    UNARY(tstop_atan_at, -2),
    UNARY(tstop_sinh_at, -2),
    UNARY(tstop_cosh_at, -2),
    UNARY(tstop_erf_at, -2),
    UNARY(tstop_expm1_at, -2),
    UNARY(tstop_log1p_at, -0.5),
    UNARY(tstop_reciprocal_at, 0.5),
    {.build = inverse_root, .a = STACK, .low = 0.5},
    BROADCASTING(tstop_atan2_at, -2),
};
GRADIENT_FAMILY(math, cases);
