/* Writing PNG images. */
#ifndef ENGINE_PNG_H
#define ENGINE_PNG_H

#include <trainstop/tensor.h>

#include "base/text.h"

enum { TSTOP_PNG_MAX_CHANNELS = 4 };

/* Appends the file of a uint8 image of (height, width) or (height, width, channels). 1 to 4 channels are
 * grey, grey and alpha, RGB, and RGBA. */
TSTOP_MUST_USE tstop_status tstop_png_encode(const tstop_tensor *image, tstop_text *out, tstop_error *err);
/* The same for (height, width, 1 to 4 channels) of any dtype. All but uint8 are scaled to fit. */
TSTOP_MUST_USE tstop_status tstop_png_encode_scaled(const tstop_tensor *image, tstop_text *out,
                                                    tstop_error *err);

#endif
