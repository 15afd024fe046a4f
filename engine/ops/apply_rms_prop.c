/* RMSProp's update of one variable, in PyTorch's form, without momentum and with it. */
#include <float.h>

#include "engine/ops/update.h"

enum { WEIGHTS, SQUARE, VELOCITY };
/* The inputs that follow the variables. */
enum { GRADIENT, LEARNING_RATE, ALPHA, EPSILON, MOMENTUM };

static double setting(const tstop_call *call, size_t which) {
    return tstop_update_scalar(call, call->node->op->outputs + which);
}

static bool has_velocity(const tstop_call *call) {
    return call->node->op->outputs > VELOCITY;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define NORMALISE(T, root)                                       \
    T g = scale * gradient[i] + decay * weights[i];              \
    T v = alpha * TSTOP_STORED_SQUARE(square[i]) + rest * g * g; \
    T direction = g / (root(v) + epsilon);                       \
    next_square[i] = v;

#define RMS_PROP(T, root)                                                                    \
    const tstop_update_terms terms = tstop_update_terms_of(call);                            \
    const T rate = (T)terms.rate, scale = (T)terms.scale, decay = (T)terms.decay;            \
    const T alpha = (T)setting(call, ALPHA), rest = (T)(1 - setting(call, ALPHA));           \
    const T epsilon = (T)setting(call, EPSILON);                                             \
    const T *weights = TSTOP_UPDATE_PART(call->inputs[WEIGHTS]);                             \
    const T *square = TSTOP_UPDATE_PART(call->inputs[SQUARE]);                               \
    const T *gradient = TSTOP_UPDATE_PART(call->inputs[call->node->op->outputs + GRADIENT]); \
    T *next_weights = TSTOP_UPDATE_PART(call->outputs[WEIGHTS]);                             \
    T *next_square = TSTOP_UPDATE_PART(call->outputs[SQUARE]);                               \
    if (!has_velocity(call)) {                                                               \
        TSTOP_EACH(i, tile.length) {                                                         \
            NORMALISE(T, root)                                                               \
            next_weights[i] = weights[i] - rate * direction;                                 \
        }                                                                                    \
        return;                                                                              \
    }                                                                                        \
    const T momentum = (T)setting(call, MOMENTUM);                                           \
    const T *velocity = TSTOP_UPDATE_PART(call->inputs[VELOCITY]);                           \
    T *next_velocity = TSTOP_UPDATE_PART(call->outputs[VELOCITY]);                           \
    TSTOP_EACH(i, tile.length) {                                                             \
        NORMALISE(T, root)                                                                   \
        direction = momentum * velocity[i] + direction;                                      \
        next_weights[i] = weights[i] - rate * direction;                                     \
        next_velocity[i] = direction;                                                        \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TSTOP_UPDATE_KERNEL(rms_prop, RMS_PROP)

/* As for Adam, the divisor is at least epsilon. */
static bool rms_prop_bound(const tstop_call *call, const double *in, double *out) {
    double alpha = setting(call, ALPHA), epsilon = setting(call, EPSILON);
    if (!tstop_is_fraction(alpha) || epsilon < FLT_MIN) return false;
    double rate = fabs(setting(call, LEARNING_RATE)), gradient = tstop_update_gradient_bound(call, in);
    double direction = tstop_update_widen(gradient / epsilon);
    out[SQUARE] = tstop_update_widen(alpha * in[SQUARE] + (1 - alpha) * gradient * gradient);
    if (has_velocity(call)) {
        double momentum = fabs(setting(call, MOMENTUM));
        if (!tstop_update_fits(call, momentum)) return false;
        direction = out[VELOCITY] = tstop_update_widen(momentum * in[VELOCITY] + direction);
    }
    out[WEIGHTS] = tstop_update_widen(in[WEIGHTS] + rate * direction);
    return tstop_update_fits(call, rate + direction) && tstop_update_fits(call, out[WEIGHTS] + out[SQUARE]);
}

#define RMS_PROP_OP(name, variables, last_setting)                                        \
    {TSTOP_UPDATE(name, variables, (variables) + (last_setting) + 1), .kernel = rms_prop, \
     .reason = tstop_adaptive_update_reason, .bound = rms_prop_bound}

const tstop_op tstop_op_apply_rms_prop = RMS_PROP_OP("ApplyRMSProp", 2, EPSILON);
const tstop_op tstop_op_apply_rms_prop_momentum = RMS_PROP_OP("ApplyRMSPropMomentum", 3, MOMENTUM);
