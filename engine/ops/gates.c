/* The activations that are built on a sigmoid, or on its straight-line likeness: Swish (SiLU), Softplus,
 * Mish, HardSigmoid and HardSwish. */
#include "engine/ops/activation.h"

tstop_reason tstop_gate_reason(const double *inputs) {
    if (isfinite(inputs[0])) return tstop_overflow_reason(inputs);
    return (tstop_reason){"multiplied an infinity by a gate of 0",
                          "Mask after the activation, or with a large finite number"};
}

/* Where exp(-x) overflows, the sigmoid is rightly 0. */
#define SIGMOID_STAGE TSTOP_STAGE(t, exp, -x) TSTOP_STAGE_LOOP(t, 1 / (1 + t[i]))

TSTOP_STAGED(silu, 1, TSTOP_STAGE(t, exp, -x), x / (1 + t[i]))
TSTOP_STAGED(silu_grad, 2, SIGMOID_STAGE, t[i] * (1 + x * (1 - t[i])) * first)
TSTOP_ACTIVATION_OPS(silu, "Swish", tstop_gate_reason)
TSTOP_UNARY_BUILDER(silu)

TSTOP_STAGED(softplus, 1, TSTOP_STAGE(t, exp, -fabs(x)) TSTOP_STAGE(t, log1p, t[i]),
             TSTOP_AT_LEAST(x, 0) + t[i])
TSTOP_STAGED(softplus_grad, 2, TSTOP_STAGE(t, exp, -x), first / (1 + t[i]))
TSTOP_ACTIVATION_OPS(softplus, "Softplus", NULL)
TSTOP_UNARY_BUILDER(softplus)

/* With t = exp(x) and u = t (t + 2), tanh(softplus(x)) is u / (u + 2), which is 1 from 20 on. */
#define MISH_STAGES TSTOP_STAGE(t, exp, TSTOP_AT_MOST(x, 20)) TSTOP_STAGE_LOOP(u, t[i] * (t[i] + 2))

TSTOP_STAGED(mish, 1, MISH_STAGES, u[i] / (u[i] + 2) * x)
TSTOP_STAGED(mish_grad, 2, MISH_STAGES,
             (u[i] + 4 * t[i] * (t[i] + 1) / (u[i] + 2) * TSTOP_AT_MOST(x, 20)) / (u[i] + 2) * first)
TSTOP_ACTIVATION_OPS(mish, "Mish", tstop_gate_reason)
TSTOP_UNARY_BUILDER(mish)

/* PyTorch's slope of 1/6, where ONNX's default is 0.2. */
TSTOP_FOR_FLOATS(TSTOP_UNARY, hard_sigmoid, TSTOP_BETWEEN(x + 3, 0, 6) / 6)
TSTOP_FOR_FLOATS(TSTOP_BINARY, hard_sigmoid_grad, fabs(b) >= 3 ? 0 : a / 6)
TSTOP_ACTIVATION_OPS(hard_sigmoid, "HardSigmoid", NULL)
TSTOP_UNARY_BUILDER(hard_sigmoid)

TSTOP_FOR_FLOATS(TSTOP_UNARY, hard_swish, TSTOP_BETWEEN(x + 3, 0, 6) / 6 * x)
TSTOP_FOR_FLOATS(TSTOP_BINARY, hard_swish_grad, b <= -3 ? 0 : b >= 3 ? a : (2 * b + 3) / 6 * a)
TSTOP_ACTIVATION_OPS(hard_swish, "HardSwish", tstop_gate_reason)
TSTOP_UNARY_BUILDER(hard_swish)
