/* What update ops share. Such an op is pure: its first inputs are variables of one type, and its outputs are
 * their next values. Then comes the gradient, and then scalars of any float type: the learning rate, the op's
 * own, and two that may be left out, which are the gradient's scale and the weight decay. An output may lie
 * on its variable. The kernel never fails, so that a commit cannot stop halfway. */
#ifndef ENGINE_OPS_UPDATE_H
#define ENGINE_OPS_UPDATE_H

#include <math.h>

#include "engine/ops/support.h"
#include "engine/vector/isa.h"

tstop_status tstop_update_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err);
/* For the ops that work out an update's scalars: one float64, from scalars. */
tstop_status tstop_scalars_shape(const tstop_call *call, tstop_type *out, tstop_error *err);

/* The first fields of such an op. */
#define TSTOP_UPDATE(op_name, variable_count, required_inputs)                               \
    .name = (op_name), .min_inputs = (required_inputs), .max_inputs = (required_inputs) + 2, \
    .outputs = (variable_count), .applies_gradient = true, .shape = tstop_update_shape,      \
    TSTOP_STRETCHES(tstop_default_stretch)

/* Defines the tile kernel `name`, from a macro LOOP(T, root) that updates a tile of T, whose square root is
 * `root`. */
#define TSTOP_UPDATE_KERNEL(name, LOOP)                                                             \
    TSTOP_VECTORIZED(name##_f32, (const tstop_call *call, tstop_tile tile), (call, tile)){          \
        LOOP(float, sqrtf)} TSTOP_VECTORIZED(name##_f64, (const tstop_call *call, tstop_tile tile), \
                                             (call, tile)) {                                        \
        LOOP(double, sqrt)                                                                          \
    }                                                                                               \
    static tstop_status name(const tstop_call *call, tstop_tile tile, tstop_error *err) {           \
        (void)err;                                                                                  \
        (call->inputs[0].type.dtype == TSTOP_F32 ? name##_f32 : name##_f64)(call, tile);            \
        return TSTOP_OK;                                                                            \
    }

/* For such a loop: the tile's part of an input or an output. */
#define TSTOP_UPDATE_PART(tensor) tstop_element(&(tensor), tile.first)

/* The stored mean of squares is negative only if someone has edited it. It then counts by its magnitude, so
 * that a bound on magnitudes rules out the root of a negative number. */
#define TSTOP_STORED_SQUARE(x) _Generic((x), float: fabsf, double: fabs)(x)

static inline double tstop_update_scalar(const tstop_call *call, size_t input) {
    return tstop_tensor_get(&call->inputs[input], 0);
}

/* An update works on `scale * gradient + decay * weights`, and starts from `keep * weights`. The attribute
 * "decoupled" moves the weight decay from the first to the second, as AdamW does. */
typedef struct {
    double rate, scale, decay, keep;
} tstop_update_terms;

tstop_update_terms tstop_update_terms_of(const tstop_call *call);

/* From the bounds of all inputs, one on the gradient that the update works on. Inf if it may overflow. */
double tstop_update_gradient_bound(const tstop_call *call, const double *inputs);
/* A bound that was worked out in exact arithmetic, widened for the kernel's rounding and flushing. */
double tstop_update_widen(double bound);
/* Whether the variable's dtype holds that magnitude, with room to spare. */
bool tstop_update_fits(const tstop_call *call, double magnitude);

/* For clipping: adds the squares of a float tensor to `*total`, and gives the scale for a joint norm. */
void tstop_add_squares(double *total, const tstop_tensor *x);
double tstop_clip_scale(double length, double limit);

/* Of an update that divides by the root of the gradient's mean square. */
tstop_reason tstop_adaptive_update_reason(const double *inputs);

static inline bool tstop_is_fraction(double x) {
    return x >= 0 && x <= 1;
}

#endif
