/* The passes of group norm and batch norm over whole rows of channels-last floats. Each reads or sets one
 * number for each channel. */
#ifndef ENGINE_OPS_CHANNELS_H
#define ENGINE_OPS_CHANNELS_H

#include "engine/ops/norm.h"

typedef struct {
    size_t count; /* of channels */
    size_t
        width; /* of the arrays, which repeat the channels so that loops are long even where rows are not */
    size_t first, length; /* the elements to work on, which the caller sets */
    double *mean, *sum, *product, *slope, *shift, *weight;
} tstop_channels;

static inline size_t tstop_channel_count(const tstop_tensor *x) {
    return (size_t)x->type.shape.dims[x->type.shape.rank - 1];
}

/* For an `x` with channels. The arrays are the kernel's scratch memory. */
TSTOP_MUST_USE tstop_status tstop_channels_begin(const tstop_tensor *x, tstop_channels *out,
                                                 tstop_error *err);
/* Sets `mean`, and `product` to the sum of (x - mean)^2. */
void tstop_channels_moments(const tstop_channels *channels, const tstop_tensor *x);
/* Sets `sum` to that of dy, and `product` to the sum of dy * (x - mean). */
void tstop_channels_sums(const tstop_channels *channels, const tstop_tensor *x, const tstop_tensor *dy);
/* out = (x - mean) * slope + shift, plus dy * weight unless `dy` is NULL. */
void tstop_channels_apply(const tstop_channels *channels, const tstop_tensor *x, const tstop_tensor *dy,
                          const tstop_tensor *out);

#endif
