#include <png.h>

#include "engine/input/picture.h"

static void on_error(png_structp png, const char *words) {
    tstop_error_set(png_get_error_ptr(png), TSTOP_CORRUPT,
                    "the PNG is %s (%s). Replace it, or move it out of the folder",
                    feof(png_get_io_ptr(png)) ? "cut off" : "damaged", words);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that hold no pixels, such as colour profiles. */
static void on_warning(png_structp png, const char *words) {
    (void)png;
    (void)words;
}

/* The samples are taken as they are stored, with no gamma, as training code everywhere takes them. */
static tstop_status read_pixels(png_structp png, png_infop info, const tstop_picture *goal,
                                tstop_picture *out, tstop_error *err) {
    png_read_info(png, info);
    *out = (tstop_picture){png_get_image_height(png, info), png_get_image_width(png, info),
                           png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR ? 3 : 1, NULL};
    TSTOP_TRY(tstop_picture_check_size(out, err));
    if (!goal) return TSTOP_OK;
    png_set_expand(png);
    png_set_scale_16(png);
    if (goal->channels == 4)
        png_set_gray_to_rgb(png);
    else
        png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    out->channels = png_get_channels(png, info);
    TSTOP_TRY(tstop_picture_alloc(out, err));
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < out->height; y++)
            png_read_row(png, out->pixels + y * out->width * out->channels, NULL);
    return TSTOP_OK;
}

/* Apart, so that no local changes between setjmp and longjmp. */
static tstop_status read_guarded(png_structp png, png_infop info, const tstop_picture *goal,
                                 tstop_picture *out, tstop_error *err) {
    if (setjmp(png_jmpbuf(png))) return TSTOP_CORRUPT;
    return read_pixels(png, info, goal, out, err);
}

tstop_status tstop_picture_read_png(FILE *file, const tstop_picture *goal, tstop_stored_picture *out,
                                    tstop_error *err) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (info) {
        png_init_io(png, file);
        png_set_error_fn(png, err, on_error, on_warning);
    }
    tstop_status status =
        info ? read_guarded(png, info, goal, &out->picture, err) : tstop_fail_no_memory(err);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}
