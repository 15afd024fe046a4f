/* Adam's update of one variable, in PyTorch's form, and the bias correction that all its updates share. With
 * corrections of 1 it is BERT's form. */
#include <float.h>

#include "engine/ops/update.h"

enum {
    WEIGHTS,
    MEAN,   /* the running mean of the gradient */
    SQUARE, /* and of its square */
    GRADIENT,
    LEARNING_RATE,
    BETA1,
    BETA2,
    EPSILON,
    CORRECTION1,
    CORRECTION2,
    INPUT_COUNT,
};

typedef struct {
    tstop_update_terms terms;
    double beta1, beta2, epsilon, step_size, root_scale;
} coefficients;

static coefficients coefficients_of(const tstop_call *call) {
    return (coefficients){
        .terms = tstop_update_terms_of(call),
        .beta1 = tstop_update_scalar(call, BETA1),
        .beta2 = tstop_update_scalar(call, BETA2),
        .epsilon = tstop_update_scalar(call, EPSILON),
        .step_size = tstop_update_scalar(call, LEARNING_RATE) / tstop_update_scalar(call, CORRECTION1),
        .root_scale = 1 / sqrt(tstop_update_scalar(call, CORRECTION2)),
    };
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define ADAM(T, root)                                                                             \
    const coefficients c = coefficients_of(call);                                                 \
    const T scale = (T)c.terms.scale, decay = (T)c.terms.decay, keep = (T)c.terms.keep;           \
    const T beta1 = (T)c.beta1, rest1 = (T)(1 - c.beta1);                                         \
    const T beta2 = (T)c.beta2, rest2 = (T)(1 - c.beta2);                                         \
    const T epsilon = (T)c.epsilon, step_size = (T)c.step_size, root_scale = (T)c.root_scale;     \
    const T *weights = TSTOP_UPDATE_PART(call->inputs[WEIGHTS]);                                  \
    const T *mean = TSTOP_UPDATE_PART(call->inputs[MEAN]);                                        \
    const T *square = TSTOP_UPDATE_PART(call->inputs[SQUARE]);                                    \
    const T *gradient = TSTOP_UPDATE_PART(call->inputs[GRADIENT]);                                \
    T *next_weights = TSTOP_UPDATE_PART(call->outputs[WEIGHTS]);                                  \
    T *next_mean = TSTOP_UPDATE_PART(call->outputs[MEAN]);                                        \
    T *next_square = TSTOP_UPDATE_PART(call->outputs[SQUARE]);                                    \
    TSTOP_EACH(i, tile.length) {                                                                  \
        T g = scale * gradient[i] + decay * weights[i];                                           \
        T m = beta1 * mean[i] + rest1 * g;                                                        \
        T v = beta2 * TSTOP_STORED_SQUARE(square[i]) + rest2 * g * g;                             \
        next_weights[i] = keep * weights[i] - step_size * (m / (root(v) * root_scale + epsilon)); \
        next_mean[i] = m;                                                                         \
        next_square[i] = v;                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TSTOP_UPDATE_KERNEL(adam, ADAM)

/* The divisor is at least epsilon. That is loose, but the range of a float has some 30 digits to spare. */
static bool adam_bound(const tstop_call *call, const double *in, double *out) {
    const coefficients c = coefficients_of(call);
    if (!tstop_is_fraction(c.beta1) || !tstop_is_fraction(c.beta2) || c.epsilon < FLT_MIN) return false;
    double gradient = tstop_update_gradient_bound(call, in), keep = fabs(c.terms.keep);
    out[MEAN] = tstop_update_widen(c.beta1 * in[MEAN] + (1 - c.beta1) * gradient);
    out[SQUARE] = tstop_update_widen(c.beta2 * in[SQUARE] + (1 - c.beta2) * gradient * gradient);
    double direction = tstop_update_widen(out[MEAN] / c.epsilon);
    out[WEIGHTS] = tstop_update_widen(keep * in[WEIGHTS] + fabs(c.step_size) * direction);
    return tstop_update_fits(call, keep + fabs(c.step_size) + c.root_scale + direction) &&
           tstop_update_fits(call, out[WEIGHTS] + out[MEAN] + out[SQUARE]);
}

const tstop_op tstop_op_apply_adam = {TSTOP_UPDATE("ApplyAdam", 3, INPUT_COUNT), .kernel = adam,
                                      .reason = tstop_adaptive_update_reason, .bound = adam_bound};

/* 1 - beta ^ (steps + 1), from beta and the number of steps taken. */
static tstop_status correction(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)tile, (void)err;
    tstop_tensor_set(&call->outputs[0], 0,
                     1 - pow(tstop_update_scalar(call, 0), tstop_update_scalar(call, 1) + 1));
    return TSTOP_OK;
}

const tstop_op tstop_op_bias_correction = {TSTOP_SIGNATURE("BiasCorrection", 2), .shape = tstop_scalars_shape,
                                           .kernel = correction};
