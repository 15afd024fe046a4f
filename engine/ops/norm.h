/* What the normalising ops and Dropout share. The norms do their arithmetic in float64, so that a variance of
 * float32 values neither overflows nor cancels. */
#ifndef ENGINE_OPS_NORM_H
#define ENGINE_OPS_NORM_H

#include <trainstop/norm.h>

#include "engine/ops/support.h"
#include "engine/vector/isa.h"

/* Where `is_f32` is a constant, a loop over these is vectorised. */
TSTOP_INLINE double tstop_real_load(bool is_f32, const void *data, size_t position) {
    return is_f32 ? ((const float *)data)[position] : ((const double *)data)[position];
}

TSTOP_INLINE void tstop_real_store(bool is_f32, void *data, size_t position, double value) {
    if (is_f32)
        ((float *)data)[position] = (float)value;
    else
        ((double *)data)[position] = value;
}

/* Calls function(is_f32, ...) with a constant. */
#define TSTOP_FOR_DTYPE_OF(tensor, function, ...) \
    ((tensor)->type.dtype == TSTOP_F32 ? function(true, __VA_ARGS__) : function(false, __VA_ARGS__))

/* By the attribute `training`, a tstop_training, or `fallback` without it. */
bool tstop_call_trains(const tstop_call *call, tstop_training fallback);

/* 1 / sqrt(variance + the node's epsilon). */
double tstop_norm_scale(double variance, double epsilon);
double tstop_norm_epsilon(const tstop_node *node);

/* Checks that the inputs from `first` up to `end` have that dtype and shape, and the node's epsilon. */
TSTOP_MUST_USE tstop_status tstop_norm_require(const tstop_call *call, size_t first, size_t end,
                                               const tstop_type *type, tstop_error *err);
/* The type (channels,), for floats of the shape (batch, ..., channels). */
TSTOP_MUST_USE tstop_status tstop_norm_channel_type(const tstop_type *x, tstop_type *out, tstop_error *err);
/* Into how many parts of `part_rows` the axes before `axis` are cut, or TSTOP_ANY. */
int64_t tstop_norm_part_count(const tstop_shape *shape, int axis, size_t part_rows);

tstop_reason tstop_norm_reason(const double *inputs);
tstop_reason tstop_norm_gradient_reason(const double *inputs);
/* Adds a gradient op, which has the attributes of its forward node. */
const tstop_node *tstop_norm_add_gradient(tstop_graph *g, const tstop_node *forward, const tstop_op *op,
                                          const tstop_value *inputs);
/* Sums an output of `node` over its first axis. */
tstop_value tstop_norm_sum_parts(tstop_graph *g, const tstop_node *node, int output);

#endif
