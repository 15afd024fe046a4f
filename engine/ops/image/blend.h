/* Average pooling and resizing are one computation: each pixel of y is a weighted sum of a rectangle of x,
 * and a weight is the product of its row's and its column's. Both functions write a tile of whole rows of
 * pixels. */
#ifndef ENGINE_OPS_IMAGE_BLEND_H
#define ENGINE_OPS_IMAGE_BLEND_H

#include "engine/ops/image/window.h"

/* What one row or column of y takes from those of x. */
typedef struct {
    tstop_span span;
    double first_weight, other_weights;
} tstop_mixture;

typedef struct {
    tstop_mixture (*mixture)(const void *state, int axis, size_t place);
    const void *state;
} tstop_blending;

/* From the first input, x, to the output, y. */
TSTOP_MUST_USE tstop_status tstop_blend(const tstop_call *call, tstop_blending how, tstop_tile tile,
                                        tstop_error *err);
/* The adjoint: from the first input, dy, to the output, dx. */
TSTOP_MUST_USE tstop_status tstop_blend_back(const tstop_call *call, tstop_blending how, tstop_tile tile,
                                             tstop_error *err);

#endif
