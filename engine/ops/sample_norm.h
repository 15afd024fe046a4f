/* What layer norm and group norm share: both take their statistics within one sample.
 *
 * Forward, (x, gamma, beta) gives y, the means, and 1 / deviation. Backward, (x, dy, mean, scale, gamma)
 * gives dx and parts of dgamma and dbeta, which later nodes add up. */
#ifndef ENGINE_OPS_SAMPLE_NORM_H
#define ENGINE_OPS_SAMPLE_NORM_H

#include "engine/ops/norm.h"

enum { X, GAMMA, BETA };
enum { Y, MEAN, SCALE };
enum { GRAD_DY = 1, GRAD_MEAN, GRAD_SCALE, GRAD_GAMMA, GRAD_INPUT_COUNT };
enum { DX, DGAMMA, DBETA };

void tstop_sample_norm_gradient(tstop_graph *g, const tstop_node *node, const tstop_value *dy,
                                const bool *wanted, tstop_value *dx);

/* The first fields of the two ops. */
#define TSTOP_SAMPLE_NORM(op_name)                                                           \
    .name = (op_name), .min_inputs = BETA + 1, .max_inputs = BETA + 1, .outputs = SCALE + 1, \
    .gradient = tstop_sample_norm_gradient, .reason = tstop_norm_reason
#define TSTOP_SAMPLE_NORM_GRAD(op_name)                                                                      \
    .name = (op_name), .min_inputs = GRAD_INPUT_COUNT, .max_inputs = GRAD_INPUT_COUNT, .outputs = DBETA + 1, \
    .reason = tstop_norm_gradient_reason

#endif
