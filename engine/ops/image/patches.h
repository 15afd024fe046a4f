/* The arithmetic of convolutions. A tile pads only the band of the image that it needs, in scratch memory,
 * and multiplies the patches where they lie in it. */
#ifndef ENGINE_OPS_IMAGE_PATCHES_H
#define ENGINE_OPS_IMAGE_PATCHES_H

#include "engine/ops/image/window.h"

typedef struct {
    tstop_window window;
    size_t groups;
    /* A transposed convolution goes from the window's places to the image that it slides over. */
    bool is_transposed;
} tstop_patches;

/* The length of a tile of y, which holds whole pixels. */
size_t tstop_patches_stretch(const tstop_patches *how, const tstop_shape *x, const tstop_shape *y);
/* Writes one such tile. The kernel is (height, width, in / groups, out), or if the convolution is transposed
 * (height, width, in, out / groups). */
TSTOP_MUST_USE tstop_status tstop_patches_multiply(const tstop_patches *how, const tstop_tensor *x,
                                                   const tstop_tensor *kernel, const tstop_tensor *y,
                                                   tstop_tile tile, tstop_error *err);

/* For one that is not transposed: writes whole rows of one share of its kernel's gradient, `shares`, which is
 * (share, height, width, in / groups, out). Each share sums over its own stretch of the batch. */
TSTOP_MUST_USE tstop_status tstop_patches_correlate(const tstop_patches *how, const tstop_tensor *x,
                                                    const tstop_tensor *dy, const tstop_tensor *shares,
                                                    tstop_tile tile, tstop_error *err);

#endif
