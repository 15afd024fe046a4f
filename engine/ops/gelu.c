/* Gelu, which is x times the normal distribution function of x, and GeluTanh, its approximation by tanh. */
#include "engine/ops/activation.h"

#define DENSITY_AT_0 0.3989422804014327

/* The normal distribution function, given exp(-x² / 2). The gradient needs that exponential anyway, and erf
 * would cost several times as much. The polynomial is a minimax fit, in 1 / (1 + |x| / 4), of the tail over
 * the exponential. Its relative error is below 3e-7 as far out as float32 holds the tail. */
TSTOP_INLINE float distribution(float x, float bell) {
    float r = 1 / (1 + 0.25F * fabsf(x)), sum = 0.0257264525F;
    sum = sum * r - 0.152823195F;
    sum = sum * r + 0.296149522F;
    sum = sum * r - 0.205814034F;
    sum = sum * r + 0.201779142F;
    sum = sum * r + 0.0329191126F;
    sum = sum * r + 0.103748932F;
    sum = sum * r + 0.0985165238F;
    sum = sum * r + 0.0997975022F;
    float tail = sum * r * bell;
    return x < 0 ? tail : 1 - tail;
}

#define BELL(target) TSTOP_STAGE(target, exp, x *x / -2)
#define TWICE_THE_DISTRIBUTION TSTOP_STAGE_LOOP(t, x * -M_SQRT1_2) tstop_erfc_f64(t, t, length);

TSTOP_STAGED_FOR(gelu_f32, float, 1, BELL(t), distribution(x, t[i]) * x)
TSTOP_STAGED_FOR(gelu_f64, double, 1, TWICE_THE_DISTRIBUTION, t[i] / 2 * x)
TSTOP_STAGED_FOR(gelu_grad_f32, float, 2, BELL(t),
                 (distribution(x, t[i]) + x * t[i] * (real)DENSITY_AT_0) * first)
TSTOP_STAGED_FOR(gelu_grad_f64, double, 2, TWICE_THE_DISTRIBUTION BELL(u),
                 (t[i] / 2 + x * u[i] * DENSITY_AT_0) * first)
TSTOP_ACTIVATION_OPS(gelu, "Gelu", tstop_gate_reason)
TSTOP_UNARY_BUILDER(gelu)

/* (1 + tanh(z)) / 2 is sigmoid(2z), which is cheaper, and keeps its digits for negative z. The gate is
 * exactly 0 or 1 beyond 30, so the cube need not overflow. */
#define NEAR TSTOP_BETWEEN(x, -30, 30)
#define LINEAR (4 * DENSITY_AT_0)
#define CUBIC (0.044715 * LINEAR)
#define GATE_STAGE \
    TSTOP_STAGE_LOOP(u, NEAR) TSTOP_STAGE(t, exp, -u[i] * ((real)LINEAR + (real)CUBIC * u[i] * u[i]))

TSTOP_STAGED(gelu_tanh, 1, GATE_STAGE, x / (1 + t[i]))
TSTOP_STAGED(gelu_tanh_grad, 2, GATE_STAGE TSTOP_STAGE_LOOP(t, 1 / (1 + t[i])),
             t[i] * (1 + (1 - t[i]) * u[i] * ((real)LINEAR + (real)(3 * CUBIC) * u[i] * u[i])) * first)
TSTOP_ACTIVATION_OPS(gelu_tanh, "GeluTanh", tstop_gate_reason)
TSTOP_UNARY_BUILDER(gelu_tanh)
