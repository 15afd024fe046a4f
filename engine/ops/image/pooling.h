/* What MaxPool and AveragePool share. */
#ifndef ENGINE_OPS_IMAGE_POOLING_H
#define ENGINE_OPS_IMAGE_POOLING_H

#include "engine/ops/image/window.h"

TSTOP_MUST_USE tstop_status tstop_pooling_window(const tstop_node *node, const tstop_type *x,
                                                 tstop_window *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_pooling_shape(const tstop_call *call, tstop_type *outputs,
                                                tstop_error *err);
tstop_value tstop_add_pooling(tstop_graph *g, tstop_source source, const tstop_op *op, tstop_value x,
                              const tstop_pooling *how);

#endif
