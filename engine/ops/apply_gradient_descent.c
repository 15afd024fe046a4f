/* weights - learning_rate * gradient */
#include <math.h>

#include "engine/ops/update.h"
#include "engine/vector/isa.h"

enum { WEIGHTS, GRADIENT, LEARNING_RATE, INPUT_COUNT };

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_DESCEND(name, T)                                                       \
    TSTOP_VECTORIZED(name, (const tstop_call *call, tstop_tile tile), (call, tile)) { \
        const T *weights = (const T *)call->inputs[WEIGHTS].data + tile.first;        \
        const T *gradient = (const T *)call->inputs[GRADIENT].data + tile.first;      \
        T *next = (T *)call->outputs[WEIGHTS].data + tile.first;                      \
        const T rate = (T)tstop_update_scalar(call, LEARNING_RATE);                   \
        TSTOP_EACH(i, tile.length) next[i] = weights[i] - rate * gradient[i];         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_DESCEND(descend_f32, float)
DEFINE_DESCEND(descend_f64, double)

static tstop_status descend(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    (call->inputs[WEIGHTS].type.dtype == TSTOP_F32 ? descend_f32 : descend_f64)(call, tile);
    return TSTOP_OK;
}

static bool descend_bound(const tstop_call *call, const double *in, double *out) {
    double rate = fabs(tstop_update_scalar(call, LEARNING_RATE));
    out[WEIGHTS] = tstop_update_widen(in[WEIGHTS] + rate * in[GRADIENT]);
    return tstop_update_fits(call, rate) && tstop_update_fits(call, out[WEIGHTS]);
}

static tstop_reason descend_reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"took a step too large for the weights to hold",
                          "Lower the learning rate, or clip the gradients"};
}

const tstop_op tstop_op_apply_gradient_descent = {TSTOP_UPDATE("ApplyGradientDescent", 1, INPUT_COUNT),
                                                  .kernel = descend, .reason = descend_reason,
                                                  .bound = descend_bound};
