/* Adam's update of one variable, in PyTorch's form, and the bias correction that all its updates share. */
#include <float.h>
#include <math.h>

#include "engine/ops/update.h"
#include "engine/vector/isa.h"

enum {
    WEIGHTS,
    MEAN,   /* the running mean of the gradient */
    SQUARE, /* and of its square, which is never negative while the weights are finite */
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
    double beta1, beta2, epsilon, step_size, root_scale;
} coefficients;

static coefficients coefficients_of(const tstop_call *call) {
    return (coefficients){
        .beta1 = tstop_update_scalar(call, BETA1),
        .beta2 = tstop_update_scalar(call, BETA2),
        .epsilon = tstop_update_scalar(call, EPSILON),
        .step_size = tstop_update_scalar(call, LEARNING_RATE) / tstop_update_scalar(call, CORRECTION1),
        .root_scale = 1 / sqrt(tstop_update_scalar(call, CORRECTION2)),
    };
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_ADAM(name, T, root)                                                                \
    TSTOP_VECTORIZED(name, (const tstop_call *call, tstop_tile tile), (call, tile)) {             \
        const coefficients c = coefficients_of(call);                                             \
        const T beta1 = (T)c.beta1, rest1 = (T)(1 - c.beta1);                                     \
        const T beta2 = (T)c.beta2, rest2 = (T)(1 - c.beta2);                                     \
        const T epsilon = (T)c.epsilon, step_size = (T)c.step_size, root_scale = (T)c.root_scale; \
        const T *weights = (const T *)call->inputs[WEIGHTS].data + tile.first;                    \
        const T *mean = (const T *)call->inputs[MEAN].data + tile.first;                          \
        const T *square = (const T *)call->inputs[SQUARE].data + tile.first;                      \
        const T *gradient = (const T *)call->inputs[GRADIENT].data + tile.first;                  \
        T *next_weights = (T *)call->outputs[WEIGHTS].data + tile.first;                          \
        T *next_mean = (T *)call->outputs[MEAN].data + tile.first;                                \
        T *next_square = (T *)call->outputs[SQUARE].data + tile.first;                            \
        TSTOP_EACH(i, tile.length) {                                                              \
            T m = beta1 * mean[i] + rest1 * gradient[i];                                          \
            T v = beta2 * square[i] + rest2 * gradient[i] * gradient[i];                          \
            next_weights[i] = weights[i] - step_size * (m / (root(v) * root_scale + epsilon));    \
            next_mean[i] = m;                                                                     \
            next_square[i] = v;                                                                   \
        }                                                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ADAM(adam_f32, float, sqrtf)
DEFINE_ADAM(adam_f64, double, sqrt)

static tstop_status adam(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    (call->inputs[WEIGHTS].type.dtype == TSTOP_F32 ? adam_f32 : adam_f64)(call, tile);
    return TSTOP_OK;
}

static bool is_fraction(double x) {
    return x >= 0 && x <= 1;
}

/* The divisor is at least epsilon. That is loose, but the range of a float has some 30 digits to spare. */
static bool adam_bound(const tstop_call *call, const double *in, double *out) {
    const coefficients c = coefficients_of(call);
    if (!is_fraction(c.beta1) || !is_fraction(c.beta2) || c.epsilon < FLT_MIN) return false;
    out[MEAN] = tstop_update_widen(c.beta1 * in[MEAN] + (1 - c.beta1) * in[GRADIENT]);
    out[SQUARE] = tstop_update_widen(c.beta2 * in[SQUARE] + (1 - c.beta2) * in[GRADIENT] * in[GRADIENT]);
    double direction = tstop_update_widen(out[MEAN] / c.epsilon);
    out[WEIGHTS] = tstop_update_widen(in[WEIGHTS] + fabs(c.step_size) * direction);
    return tstop_update_fits(call, fabs(c.step_size) + c.root_scale + direction) &&
           tstop_update_fits(call, out[WEIGHTS] + out[MEAN] + out[SQUARE]);
}

static tstop_reason adam_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"overflowed in the gradient's square or in the step, or divided 0 by 0",
                          "Clip the gradients or lower the learning rate, and keep epsilon above 0"};
}

const tstop_op tstop_op_apply_adam = {TSTOP_UPDATE("ApplyAdam", 3, INPUT_COUNT), .kernel = adam,
                                      .reason = adam_reason, .bound = adam_bound};

static tstop_status correction_shape(const tstop_call *call, tstop_type *out, tstop_error *err) {
    if (call->inputs[0].type.shape.rank != 0 || call->inputs[1].type.shape.rank != 0)
        return tstop_fail(err, TSTOP_INVALID, "takes two scalars");
    *out = (tstop_type){.dtype = TSTOP_F64};
    return TSTOP_OK;
}

/* 1 - beta ^ (steps + 1), from beta and the number of steps taken. */
static tstop_status correction(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)tile, (void)err;
    tstop_tensor_set(&call->outputs[0], 0,
                     1 - pow(tstop_update_scalar(call, 0), tstop_update_scalar(call, 1) + 1));
    return TSTOP_OK;
}

const tstop_op tstop_op_bias_correction = {TSTOP_SIGNATURE("BiasCorrection", 2), .shape = correction_shape,
                                           .kernel = correction};
