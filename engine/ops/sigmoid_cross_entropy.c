/* SigmoidCrossEntropy(logits, labels), as max(z, 0) - z y + log(1 + exp(-|z|)), which does not overflow. */
#include "engine/ops/activation.h"

TSTOP_STAGED(loss, 2, TSTOP_STAGE(t, exp, -fabs(first)) TSTOP_STAGE(t, log1p, t[i]),
             TSTOP_AT_LEAST(first, 0) - first * x + t[i])

static void loss_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                          tstop_value *dx) {
    tstop_value logits = node->inputs[0], labels = node->inputs[1];
    if (wanted[0]) dx[0] = tstop_mul(g, tstop_sub(g, tstop_sigmoid(g, logits), labels), dy[0]);
    if (wanted[1]) dx[1] = tstop_neg(g, tstop_mul(g, logits, dy[0]));
}

static tstop_reason loss_reason(const double *x) {
    if (isinf(x[0]))
        return (tstop_reason){"was given an infinite logit", "Mask the loss, and not the logits"};
    return (tstop_reason){"overflowed", "Keep the labels between 0 and 1"};
}

const tstop_op tstop_op_sigmoid_cross_entropy = {TSTOP_ELEMENTWISE("SigmoidCrossEntropy", 2),
                                                 .map = {TSTOP_FLOAT_MAPS(loss)}, .gradient = loss_gradient,
                                                 .reason = loss_reason};
