#include <setjmp.h>
#include <string.h>

#include "engine/input/picture.h"

/* These need stdio.h before them, and the second needs the first. */
#include <jpeglib.h>

#include <jerror.h>

enum { EXIF_MARKER = JPEG_APP0 + 1, ORIENTATION_TAG = 0x0112, MOST_SCANS = 500 };

typedef struct {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf way_out;
    tstop_error *err;
} decoder;

static void on_error(j_common_ptr jpeg) {
    decoder *d = jpeg->client_data;
    char words[JMSG_LENGTH_MAX];
    d->errors.format_message(jpeg, words);
    if (d->errors.msg_code == JERR_OUT_OF_MEMORY)
        (void)tstop_fail_no_memory(d->err);
    else
        tstop_error_set(d->err, TSTOP_CORRUPT,
                        "the JPEG is %s (%s). Replace it, or move it out of the folder",
                        d->errors.msg_code == JWRN_JPEG_EOF ? "cut off" : "damaged", words);
    longjmp(d->way_out, 1);
}

/* After these warnings libjpeg makes pixels up. The others, such as for stray bytes, cost none. */
static void on_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
                      code == JWRN_MUST_RESYNC))
        on_error(jpeg);
}

/* Each scan of a progressive file may take a few bytes, and costs a pass over the picture. */
static void on_progress(j_common_ptr jpeg) {
    decoder *d = jpeg->client_data;
    if (d->jpeg.input_scan_number <= MOST_SCANS) return;
    tstop_error_set(d->err, TSTOP_LIMIT, "the JPEG has more than the limit of %d scans. Save it again",
                    MOST_SCANS);
    longjmp(d->way_out, 1);
}

static size_t exif_number(const uint8_t *tiff, size_t at, size_t size) {
    size_t value = 0;
    for (size_t i = 0; i < size; i++) value = value << 8 | tiff[at + (tiff[0] == 'M' ? i : size - 1 - i)];
    return value;
}

/* EXIF is a small TIFF file: a byte order, the offset of a table, and there entries of 12 bytes. */
static int orientation_of(const struct jpeg_decompress_struct *jpeg) {
    static const char title[] = "Exif\0";
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
        if (marker->data_length < sizeof title + 8 || memcmp(marker->data, title, sizeof title) != 0)
            continue;
        const uint8_t *tiff = marker->data + sizeof title;
        size_t length = marker->data_length - sizeof title, table = exif_number(tiff, 4, 4);
        size_t left = table <= length - 2 ? exif_number(tiff, table, 2) : 0;
        for (size_t entry = table + 2; left > 0 && entry + 12 <= length; entry += 12, left--) {
            size_t value = exif_number(tiff, entry + 8, 2);
            if (exif_number(tiff, entry, 2) == ORIENTATION_TAG && value <= 8) return (int)value;
        }
    }
    return 0;
}

/* libjpeg shrinks by 2, 4 or 8 for less than it takes to decode. The last halving or more is left to our
 * filter. */
static unsigned shrinking(const tstop_stored_picture *stored, const tstop_picture *goal) {
    bool is_sideways = tstop_orientation_is_sideways(stored->orientation);
    size_t height = is_sideways ? goal->width : goal->height,
           width = is_sideways ? goal->height : goal->width;
    unsigned by = 8;
    while (by > 1 && (stored->picture.height / by < 2 * height || stored->picture.width / by < 2 * width))
        by /= 2;
    return by;
}

/* Adobe's programs, which write nearly all such files, store the inks inverted. */
static void inks_to_colours(tstop_picture *picture) {
    for (size_t i = 0; i < picture->height * picture->width; i++) {
        uint8_t inks[4];
        memcpy(inks, picture->pixels + 4 * i, sizeof inks);
        for (size_t c = 0; c < 3; c++)
            picture->pixels[3 * i + c] = (uint8_t)((inks[c] * inks[3] + 127) / 255);
    }
    picture->channels = 3;
}

static tstop_status read_pixels(decoder *d, FILE *file, const tstop_picture *goal,
                                tstop_stored_picture *out) {
    struct jpeg_decompress_struct *jpeg = &d->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &d->progress;
    jpeg_stdio_src(jpeg, file);
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    (void)jpeg_read_header(jpeg, TRUE); /* with a file, and a picture required, it succeeds or leaves */
    tstop_picture *picture = &out->picture;
    *picture = (tstop_picture){jpeg->image_height, jpeg->image_width, (size_t)jpeg->num_components, NULL};
    out->orientation = orientation_of(jpeg);
    if (jpeg->out_color_space == JCS_UNKNOWN)
        return tstop_fail(d->err, TSTOP_UNSUPPORTED, "the JPEG has %d channels. Save it as grey, RGB or CMYK",
                          jpeg->num_components);
    TSTOP_TRY(tstop_picture_check_size(picture, d->err));
    if (!goal) return TSTOP_OK;

    jpeg->scale_num = 1;
    jpeg->scale_denom = shrinking(out, goal);
    (void)jpeg_start_decompress(jpeg);
    *picture =
        (tstop_picture){jpeg->output_height, jpeg->output_width, (size_t)jpeg->output_components, NULL};
    TSTOP_TRY(tstop_picture_alloc(picture, d->err));
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = picture->pixels + jpeg->output_scanline * picture->width * picture->channels;
        (void)jpeg_read_scanlines(jpeg, &row, 1);
    }
    if (jpeg->out_color_space == JCS_CMYK) inks_to_colours(picture);
    return TSTOP_OK;
}

/* Apart, so that no local changes between setjmp and longjmp. */
static tstop_status read_guarded(decoder *d, FILE *file, const tstop_picture *goal,
                                 tstop_stored_picture *out) {
    if (setjmp(d->way_out)) return tstop_error_status(d->err);
    return read_pixels(d, file, goal, out);
}

tstop_status tstop_picture_read_jpeg(FILE *file, const tstop_picture *goal, tstop_stored_picture *out,
                                     tstop_error *err) {
    decoder d = {.progress.progress_monitor = on_progress, .err = err};
    d.jpeg.client_data = &d;
    d.jpeg.err = jpeg_std_error(&d.errors);
    d.errors.error_exit = on_error;
    d.errors.emit_message = on_message;
    tstop_status status = read_guarded(&d, file, goal, out);
    jpeg_destroy_decompress(&d.jpeg);
    return status;
}
