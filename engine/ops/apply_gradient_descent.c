/* Gradient descent, plain and with momentum, in PyTorch's form: the velocity sums gradients, not steps. */
#include "engine/ops/update.h"

enum { WEIGHTS, VELOCITY };
enum { PLAIN_GRADIENT = 1, PLAIN_INPUT_COUNT = 3 };
enum { GRADIENT = 2, MOMENTUM = 4, INPUT_COUNT = 5 };

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DESCEND(T, root)                                                          \
    const tstop_update_terms terms = tstop_update_terms_of(call);                 \
    const T rate = (T)terms.rate, scale = (T)terms.scale, decay = (T)terms.decay; \
    const T *weights = TSTOP_UPDATE_PART(call->inputs[WEIGHTS]);                  \
    const T *gradient = TSTOP_UPDATE_PART(call->inputs[PLAIN_GRADIENT]);          \
    T *next = TSTOP_UPDATE_PART(call->outputs[WEIGHTS]);                          \
    TSTOP_EACH(i, tile.length) next[i] = weights[i] - rate * (scale * gradient[i] + decay * weights[i]);

#define COAST(T, root)                                                                   \
    const tstop_update_terms terms = tstop_update_terms_of(call);                        \
    const T rate = (T)terms.rate, scale = (T)terms.scale, decay = (T)terms.decay;        \
    const T momentum = (T)tstop_update_scalar(call, MOMENTUM);                           \
    const bool looks_ahead = is_nesterov(call);                                          \
    const T *weights = TSTOP_UPDATE_PART(call->inputs[WEIGHTS]);                         \
    const T *velocity = TSTOP_UPDATE_PART(call->inputs[VELOCITY]);                       \
    const T *gradient = TSTOP_UPDATE_PART(call->inputs[GRADIENT]);                       \
    T *next_weights = TSTOP_UPDATE_PART(call->outputs[WEIGHTS]);                         \
    T *next_velocity = TSTOP_UPDATE_PART(call->outputs[VELOCITY]);                       \
    const T of_gradient = looks_ahead ? 1 : 0, of_velocity = looks_ahead ? momentum : 1; \
    TSTOP_EACH(i, tile.length) {                                                         \
        T g = scale * gradient[i] + decay * weights[i];                                  \
        T v = momentum * velocity[i] + g;                                                \
        next_weights[i] = weights[i] - rate * (of_gradient * g + of_velocity * v);       \
        next_velocity[i] = v;                                                            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static bool is_nesterov(const tstop_call *call) {
    return tstop_node_int(call->node, "nesterov", 0) != 0;
}

TSTOP_UPDATE_KERNEL(descend, DESCEND)
TSTOP_UPDATE_KERNEL(coast, COAST)

static bool bound_step(const tstop_call *call, const double *in, double direction, double *out) {
    double rate = fabs(tstop_update_terms_of(call).rate);
    out[WEIGHTS] = tstop_update_widen(in[WEIGHTS] + rate * direction);
    return tstop_update_fits(call, rate + direction) && tstop_update_fits(call, out[WEIGHTS]);
}

static bool descend_bound(const tstop_call *call, const double *in, double *out) {
    return bound_step(call, in, tstop_update_gradient_bound(call, in), out);
}

static bool coast_bound(const tstop_call *call, const double *in, double *out) {
    double momentum = fabs(tstop_update_scalar(call, MOMENTUM));
    double gradient = tstop_update_gradient_bound(call, in);
    out[VELOCITY] = tstop_update_widen(momentum * in[VELOCITY] + gradient);
    double ahead = tstop_update_widen(gradient + momentum * out[VELOCITY]);
    return tstop_update_fits(call, momentum + out[VELOCITY]) &&
           bound_step(call, in, is_nesterov(call) ? ahead : out[VELOCITY], out);
}

static tstop_reason descend_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"took a step too large for the weights to hold",
                          "Lower the learning rate, or clip the gradients"};
}

static tstop_reason coast_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"overflowed in the velocity or in the step",
                          "Lower the learning rate or the momentum, or clip the gradients"};
}

const tstop_op tstop_op_apply_gradient_descent = {TSTOP_UPDATE("ApplyGradientDescent", 1, PLAIN_INPUT_COUNT),
                                                  .kernel = descend, .reason = descend_reason,
                                                  .bound = descend_bound};
const tstop_op tstop_op_apply_momentum = {TSTOP_UPDATE("ApplyMomentum", 2, INPUT_COUNT), .kernel = coast,
                                          .reason = coast_reason, .bound = coast_bound};
