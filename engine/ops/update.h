/* What update ops share. Such an op is pure: its first inputs are variables of one type, and its outputs are
 * their next values. Then comes the gradient, and then scalars of any float type. An output may lie on its
 * variable. The kernel never fails, so that a commit cannot stop halfway. */
#ifndef ENGINE_OPS_UPDATE_H
#define ENGINE_OPS_UPDATE_H

#include "engine/ops/support.h"

tstop_status tstop_update_shape(const tstop_call *call, tstop_type *outputs, tstop_error *err);

/* The first fields of such an op. */
#define TSTOP_UPDATE(op_name, variable_count, input_count)                       \
    .name = (op_name), .min_inputs = (input_count), .max_inputs = (input_count), \
    .outputs = (variable_count), .shape = tstop_update_shape, TSTOP_STRETCHES(tstop_default_stretch)

static inline double tstop_update_scalar(const tstop_call *call, size_t input) {
    return tstop_tensor_get(&call->inputs[input], 0);
}

/* A bound that was worked out in exact arithmetic, widened for the kernel's rounding and flushing. */
double tstop_update_widen(double bound);
/* Whether the variable's dtype holds that magnitude, with room to spare. */
bool tstop_update_fits(const tstop_call *call, double magnitude);

#endif
