#include "engine/png.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include <trainstop/summary.h>

#include "base/checked.h"

enum { MAX_SIDE = 1 << 14 }; /* keeps libpng's 32-bit sizes from overflowing */

tstop_status tstop_png_encode(const tstop_tensor *image, tstop_text *out, tstop_error *err) {
    static const png_uint_32 formats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
    const tstop_shape *shape = &image->type.shape;
    int64_t height = shape->dims[0], width = shape->dims[1], channels = shape->rank == 3 ? shape->dims[2] : 1;
    if (image->type.dtype != TSTOP_U8 || shape->rank < 2 || shape->rank > 3 || channels < 1 ||
        channels > (int64_t)TSTOP_COUNT(formats))
        return tstop_fail(
            err, TSTOP_INVALID,
            "a PNG image is uint8 (height, width), or (height, width, 1 to 4 channels), not %s %s",
            tstop_dtype_name(image->type.dtype), tstop_shape_format(shape).text);
    if (height < 1 || width < 1 || height > MAX_SIDE || width > MAX_SIDE)
        return tstop_fail(err, TSTOP_LIMIT, "an image has 1 to %d pixels a side, but this one is %s",
                          MAX_SIDE, tstop_shape_format(shape).text);

    png_image png = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)width,
                     .height = (png_uint_32)height,
                     .format = formats[channels - 1]};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    void *bytes = malloc(size);
    if (!bytes) return tstop_fail_no_memory(err);
    bool is_written = png_image_write_to_memory(&png, bytes, &size, 0, image->data, 0, NULL) != 0;
    if (is_written) tstop_text_append_bytes(out, bytes, size);
    free(bytes);
    return is_written ? tstop_text_status(out, err)
                      : tstop_fail(err, TSTOP_IO, "cannot make a PNG image: %s", png.message);
}

/* As TensorFlow does: 0 is black, or grey if any element is negative, and the largest magnitude is the end of
 * the scale. A pixel that is not finite is red, or white in a grey image. */
static void scale_to_bytes(const tstop_tensor *image, size_t channels, uint8_t *out) {
    static const uint8_t bad_pixels[TSTOP_PNG_MAX_CHANNELS][TSTOP_PNG_MAX_CHANNELS] = {
        {255}, {255, 255}, {255, 0, 0}, {255, 0, 0, 255}};
    const tstop_summary summary = tstop_summarize(image);
    double largest = fmax(-summary.min, summary.max);
    double zero = summary.min < 0 ? 128 : 0, reach = UINT8_MAX - zero;
    for (size_t pixel = 0; pixel < summary.count; pixel += channels) {
        for (size_t i = pixel; i < pixel + channels; i++) {
            double x = tstop_tensor_get(image, i);
            if (!isfinite(x)) {
                memcpy(out + pixel, bad_pixels[channels - 1], channels);
                break;
            }
            out[i] = (uint8_t)lround(zero + (largest > 0 ? x / largest * reach : 0));
        }
    }
}

tstop_status tstop_png_encode_scaled(const tstop_tensor *image, tstop_text *out, tstop_error *err) {
    if (image->type.dtype == TSTOP_U8) return tstop_png_encode(image, out, err);
    tstop_tensor bytes;
    TSTOP_TRY(tstop_tensor_alloc(&(tstop_type){TSTOP_U8, image->type.shape}, &bytes, err));
    scale_to_bytes(image, (size_t)image->type.shape.dims[2], bytes.data);
    tstop_status status = tstop_png_encode(&bytes, out, err);
    tstop_tensor_release(&bytes);
    return status;
}
