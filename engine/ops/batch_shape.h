/* For ops whose attribute "shape" may hold the batch size. Their last input is the tensor that has it. */
#ifndef ENGINE_OPS_BATCH_SHAPE_H
#define ENGINE_OPS_BATCH_SHAPE_H

#include "engine/ops/support.h"

/* Reads the attribute, and puts the batch size in the place of TSTOP_ANY. */
TSTOP_MUST_USE tstop_status tstop_batch_shape(const tstop_call *call, tstop_shape *out, tstop_error *err);
/* What to give as that input: `like`, or a scalar if that is no value. */
tstop_value tstop_batch_or_scalar(tstop_graph *g, tstop_source source, tstop_value like);

#endif
