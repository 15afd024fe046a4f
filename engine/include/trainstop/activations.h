/* <trainstop/activations.h>: activations of floats, beyond the ReLU, tanh and sigmoid of <trainstop/ops.h>.
 *
 *     tstop_value gated = tstop_mul(g, tstop_silu(g, gate), x);
 *     tstop_value hidden = tstop_dense(g, x, .units = 3072, .activation = TSTOP_GELU);
 *
 * Their constants are PyTorch's. Each has a fused gradient, which has no gradient of its own. */
#ifndef TRAINSTOP_ACTIVATIONS_H
#define TRAINSTOP_ACTIVATIONS_H

#include <trainstop/ops.h>

/* x times the normal distribution function of x, as in BERT. */
#define tstop_gelu(g, x) tstop_gelu_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_gelu_at;
/* Its approximation by tanh, as in GPT-2. */
#define tstop_gelu_tanh(g, x) tstop_gelu_tanh_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_gelu_tanh_at;

/* x * sigmoid(x), also called swish. */
#define tstop_silu(g, x) tstop_silu_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_silu_at;
/* log(1 + exp(x)) */
#define tstop_softplus(g, x) tstop_softplus_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_softplus_at;
/* x * tanh(softplus(x)) */
#define tstop_mish(g, x) tstop_mish_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_mish_at;
/* clip(x / 6 + 1 / 2, 0, 1), and x times that. */
#define tstop_hard_sigmoid(g, x) tstop_hard_sigmoid_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_hard_sigmoid_at;
#define tstop_hard_swish(g, x) tstop_hard_swish_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_hard_swish_at;

/* Below 0, alpha * x. Alpha is 0.01 unless it is given. */
#define tstop_leaky_relu(g, x) tstop_leaky_relu_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_leaky_relu_at;
#define tstop_leaky_relu_with(g, x, alpha) tstop_leaky_relu_with_at((g), TSTOP_HERE, (x), (alpha))
tstop_value tstop_leaky_relu_with_at(tstop_graph *g, tstop_source source, tstop_value x, double alpha);

/* Below 0, alpha * (exp(x) - 1). Alpha is 1 unless it is given. */
#define tstop_elu(g, x) tstop_elu_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_elu_at;
#define tstop_elu_with(g, x, alpha) tstop_elu_with_at((g), TSTOP_HERE, (x), (alpha))
tstop_value tstop_elu_with_at(tstop_graph *g, tstop_source source, tstop_value x, double alpha);
/* ELU, scaled to keep a mean of 0 and a variance of 1. */
#define tstop_selu(g, x) tstop_selu_at((g), TSTOP_HERE, (x))
tstop_unary_builder tstop_selu_at;

#endif
