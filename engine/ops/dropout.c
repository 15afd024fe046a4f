/* Dropout(x, rate) gives y and the mask of what it kept, and DropoutGrad(dy, rate, mask) applies that mask.
 * Both multiply, so that dropping an element does not hide that it was not finite. */
#include <math.h>
#include <string.h>

#include "engine/ops/norm.h"
#include "engine/random.h"

enum { X, RATE, MASK };

/* So many elements draw from one key. Masks depend on it, so stored seeds do. */
enum { BLOCK = 16384 };

static size_t stretch(const tstop_call *call) {
    (void)call;
    return BLOCK;
}

static tstop_status grad_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    const tstop_type *rate = &call->inputs[RATE].type;
    outputs[0] = call->inputs[X].type;
    TSTOP_TRY(tstop_require_float(outputs[0].dtype, err));
    if (!tstop_dtype_is_float(rate->dtype) || rate->shape.rank != 0)
        return tstop_fail(err, TSTOP_INVALID, "needs a float scalar as its rate, not %s %s",
                          tstop_dtype_name(rate->dtype), tstop_shape_format(&rate->shape).text);
    const tstop_type mask = {TSTOP_BOOL, outputs[0].shape};
    return tstop_norm_require(call, MASK, call->node->input_count, &mask, err);
}

static tstop_status shape(const tstop_call *call, tstop_type *outputs, tstop_error *err) {
    outputs[1] = (tstop_type){TSTOP_BOOL, call->inputs[X].type.shape};
    return grad_shape(call, outputs, err);
}

/* MurmurHash3's finaliser. Unlike the 64-bit one of random.c, every vector unit can multiply for it. */
TSTOP_INLINE uint32_t mix(uint32_t x) {
    x = (x ^ x >> 16) * 0x85EBCA6BU;
    x = (x ^ x >> 13) * 0xC2B2AE35U;
    return x ^ x >> 16;
}

/* Keeps an element if its 31 random bits reach the threshold. */
TSTOP_VECTORIZED(draw, (uint8_t *mask, size_t count, uint64_t key, uint32_t threshold),
                 (mask, count, key, threshold)) {
    TSTOP_EACH(i, count)
    mask[i] = mix(mix((uint32_t)i + (uint32_t)key) ^ (uint32_t)(key >> 32)) >> 1 >= threshold;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */
#define DEFINE_APPLY(name, T)                                                               \
    TSTOP_VECTORIZED(name, (T * y, const T *x, const uint8_t *mask, size_t count, T scale), \
                     (y, x, mask, count, scale)) {                                          \
        TSTOP_EACH(i, count) y[i] = x[i] * (mask[i] ? scale : 0);                           \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_APPLY(apply_f32, float)
DEFINE_APPLY(apply_f64, double)

static double rate_in_force(const tstop_call *call) {
    return tstop_call_trains(call, TSTOP_TRAINING_NEVER) ? tstop_tensor_get(&call->inputs[RATE], 0) : 0;
}

static void apply(const tstop_call *call, tstop_tile tile, const uint8_t *mask) {
    double rate = rate_in_force(call), scale = rate < 1 ? 1 / (1 - rate) : 0;
    const void *x = tstop_element(&call->inputs[X], tile.first);
    void *y = tstop_element(&call->outputs[0], tile.first);
    if (call->inputs[X].type.dtype == TSTOP_F32)
        apply_f32(y, x, mask, tile.length, (float)scale);
    else
        apply_f64(y, x, mask, tile.length, scale);
}

static tstop_status kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    double rate = rate_in_force(call);
    if (!(rate >= 0 && rate <= 1))
        return tstop_fail(err, TSTOP_RANGE, "needs a rate from 0 to 1, not %g", rate);
    uint8_t *mask = tstop_element(&call->outputs[1], tile.first);
    if (rate == 0)
        memset(mask, 1, tile.length);
    else
        draw(mask, tile.length, tstop_random_bits(call->random_key, tile.first), (uint32_t)ldexp(rate, 31));
    apply(call, tile, mask);
    return TSTOP_OK;
}

static tstop_status grad_kernel(const tstop_call *call, tstop_tile tile, tstop_error *err) {
    (void)err;
    apply(call, tile, tstop_element(&call->inputs[MASK], tile.first));
    return TSTOP_OK;
}

/* Serves both ops. */
static void gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy, const bool *wanted,
                     tstop_value *dx) {
    tstop_value mask = node->input_count > MASK ? node->inputs[MASK] : (tstop_value){node, 1};
    const tstop_value inputs[] = {dy[0], node->inputs[RATE], mask};
    if (wanted[X]) dx[X].node = tstop_norm_add_gradient(g, node, &tstop_op_dropout_grad, inputs);
}

static tstop_reason reason(const double *inputs) {
    (void)inputs;
    return (tstop_reason){"overflowed when it scaled up the values that it kept",
                          "Keep the values in scale, and mask after dropout, not before"};
}

const tstop_op tstop_op_dropout = {.name = "Dropout",
                                   .min_inputs = 2,
                                   .max_inputs = 2,
                                   .outputs = 2,
                                   .is_random = true,
                                   .shape = shape,
                                   .kernel = kernel,
                                   TSTOP_STRETCHES(stretch),
                                   .gradient = gradient,
                                   .reason = reason};

const tstop_op tstop_op_dropout_grad = {
    TSTOP_SIGNATURE("DropoutGrad", 3), .shape = grad_shape,  .kernel = grad_kernel,
    TSTOP_STRETCHES(stretch),          .gradient = gradient, .reason = reason};
