/* PNG and JPEG files as pixels of a wanted size. Any thread may call these. */
#ifndef ENGINE_INPUT_PICTURE_H
#define ENGINE_INPUT_PICTURE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <trainstop/error.h>

enum { TSTOP_MAX_PICTURE_PIXELS = 1 << 27 };

/* Rows from the top, a byte for each channel: grey; red, green and blue; or those and alpha. */
typedef struct {
    size_t height, width, channels;
    uint8_t *pixels;
} tstop_picture;

/* Whether these first bytes are those of a PNG or a JPEG. */
bool tstop_picture_is_recognised(const uint8_t *head, size_t length);
/* The upright size, and 1 or 3 channels, with no pixels. Errors leave the path to the caller. */
TSTOP_MUST_USE tstop_status tstop_picture_measure(const char *path, tstop_picture *out, tstop_error *err);
/* Fills the pixels of `out`, whose size and channels the caller has set. */
TSTOP_MUST_USE tstop_status tstop_picture_load(const char *path, const tstop_picture *out, tstop_error *err);

/* ---- The parts of those. */

/* The caller frees the pixels, even after a failure. */
typedef struct {
    tstop_picture picture; /* as it is stored */
    int orientation;       /* EXIF's number for how to show it; 0 or 1 if it is upright */
} tstop_stored_picture;

static inline bool tstop_orientation_is_sideways(int orientation) {
    return orientation >= 5;
}

/* With no `goal` these read only the size. With one, they may give fewer pixels than the file has, if the
 * goal needs no more. */
TSTOP_MUST_USE tstop_status tstop_picture_read_png(FILE *file, const tstop_picture *goal,
                                                   tstop_stored_picture *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_picture_read_jpeg(FILE *file, const tstop_picture *goal,
                                                    tstop_stored_picture *out, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_picture_check_size(const tstop_picture *picture, tstop_error *err);
/* Makes room for the pixels of a size that has been checked. */
TSTOP_MUST_USE tstop_status tstop_picture_alloc(tstop_picture *picture, tstop_error *err);
/* Bilinear, and averaged when it shrinks. Both have the same channels. */
TSTOP_MUST_USE tstop_status tstop_picture_resize(const tstop_picture *from, const tstop_picture *to,
                                                 tstop_error *err);

#endif
