/* Batch norm sums over all the rows of (batch, ..., channels). So that threads can share that work, it cuts
 * the rows into parts, and an op gives the shape (parts, channels), with one tile for each part. */
#ifndef ENGINE_OPS_BATCH_MOMENTS_H
#define ENGINE_OPS_BATCH_MOMENTS_H

#include "engine/ops/channels.h"

/* Inputs and outputs of BatchMoments. */
enum { TSTOP_MOMENTS_MOVING_MEAN = 2, TSTOP_MOMENTS_MOVING_VARIANCE };
enum { TSTOP_MOMENTS_MEAN, TSTOP_MOMENTS_VARIANCE, TSTOP_MOMENTS_UNBIASED };

size_t tstop_batch_rows(const tstop_tensor *x);
size_t tstop_batch_part_rows(const tstop_tensor *x);
TSTOP_MUST_USE tstop_status tstop_batch_parts_type(const tstop_tensor *x, tstop_type *out, tstop_error *err);
/* For an op whose first input is x. */
size_t tstop_batch_part_stretch(const tstop_call *call);
/* As tstop_channels_begin, for the elements of the tile's part. */
TSTOP_MUST_USE tstop_status tstop_batch_part_begin(const tstop_tensor *x, tstop_tile tile,
                                                   tstop_channels *out, tstop_error *err);

#endif
