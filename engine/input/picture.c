#include "engine/input/picture.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { SIGNATURE = 8 };

static bool is_png(const uint8_t *head, size_t length) {
    return length >= SIGNATURE && memcmp(head, "\x89PNG\r\n\x1A\n", SIGNATURE) == 0;
}

bool tstop_picture_is_recognised(const uint8_t *head, size_t length) {
    return is_png(head, length) || (length >= 3 && memcmp(head, "\xFF\xD8\xFF", 3) == 0);
}

tstop_status tstop_picture_check_size(const tstop_picture *picture, tstop_error *err) {
    if (picture->height <= TSTOP_MAX_PICTURE_PIXELS / picture->width) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "%zu by %zu pixels are more than the limit of %d. Use a smaller size",
                      picture->width, picture->height, TSTOP_MAX_PICTURE_PIXELS);
}

tstop_status tstop_picture_alloc(tstop_picture *picture, tstop_error *err) {
    picture->pixels = malloc(picture->height * picture->width * picture->channels);
    return picture->pixels ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status read_file(const char *path, const tstop_picture *goal, tstop_stored_picture *out,
                              tstop_error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file) return tstop_fail_errno(err, errno, "cannot open the picture");
    uint8_t head[SIGNATURE];
    size_t length = fread(head, 1, sizeof head, file);
    tstop_status status;
    if (ferror(file) || fseek(file, 0, SEEK_SET) != 0)
        status = tstop_fail_errno(err, errno, "cannot read the picture");
    else if (!tstop_picture_is_recognised(head, length))
        status = tstop_fail(err, TSTOP_CORRUPT, "the file is %s. Replace it, or move it out of the folder",
                            length == 0 ? "empty" : "neither PNG nor JPEG, whatever its name says");
    else
        status =
            (is_png(head, length) ? tstop_picture_read_png : tstop_picture_read_jpeg)(file, goal, out, err);
    (void)fclose(file); /* nothing was written, so nothing can be lost */
    return status;
}

static tstop_picture upright_size(const tstop_stored_picture *stored) {
    const tstop_picture *p = &stored->picture;
    if (tstop_orientation_is_sideways(stored->orientation))
        return (tstop_picture){p->width, p->height, p->channels, NULL};
    return (tstop_picture){p->height, p->width, p->channels, NULL};
}

tstop_status tstop_picture_measure(const char *path, tstop_picture *out, tstop_error *err) {
    tstop_stored_picture stored = {0};
    TSTOP_TRY(read_file(path, NULL, &stored, err));
    *out = upright_size(&stored);
    if (out->channels > 3) out->channels = 3;
    return TSTOP_OK;
}

static inline void convert_pixel(const uint8_t *from, size_t from_channels, uint8_t *to, size_t to_channels) {
    bool is_grey = from_channels == 1;
    unsigned red = from[0], green = from[is_grey ? 0 : 1], blue = from[is_grey ? 0 : 2];
    if (to_channels == 1) {
        to[0] = (uint8_t)((19595 * red + 38470 * green + 7471 * blue + 32768) >> 16); /* ITU-R BT.601 */
        return;
    }
    to[0] = (uint8_t)red;
    to[1] = (uint8_t)green;
    to[2] = (uint8_t)blue;
    if (to_channels == 4) to[3] = from_channels == 4 ? from[3] : UINT8_MAX;
}

/* Turns the picture upright, and gives it so many channels. */
static tstop_status arrange(tstop_stored_picture *stored, size_t channels, tstop_error *err) {
    const tstop_picture *from = &stored->picture;
    int turn = stored->orientation;
    if (turn <= 1 && from->channels == channels) return TSTOP_OK;
    tstop_picture to = upright_size(stored);
    to.channels = channels;
    TSTOP_TRY(tstop_picture_alloc(&to, err));
    bool is_sideways = tstop_orientation_is_sideways(turn);
    bool from_bottom = turn == 3 || turn == 4 || turn == 6 || turn == 7;
    bool from_right = turn == 2 || turn == 3 || turn == 7 || turn == 8;
    for (size_t y = 0; y < to.height; y++) {
        for (size_t x = 0; x < to.width; x++) {
            size_t row = is_sideways ? x : y, column = is_sideways ? y : x;
            if (from_bottom) row = from->height - 1 - row;
            if (from_right) column = from->width - 1 - column;
            convert_pixel(from->pixels + (row * from->width + column) * from->channels, from->channels,
                          to.pixels + (y * to.width + x) * channels, channels);
        }
    }
    free(from->pixels);
    *stored = (tstop_stored_picture){.picture = to};
    return TSTOP_OK;
}

tstop_status tstop_picture_load(const char *path, const tstop_picture *out, tstop_error *err) {
    tstop_stored_picture stored = {0};
    tstop_status status = read_file(path, out, &stored, err);
    if (status == TSTOP_OK) status = arrange(&stored, out->channels, err);
    if (status == TSTOP_OK) status = tstop_picture_resize(&stored.picture, out, err);
    free(stored.picture.pixels);
    return status;
}
