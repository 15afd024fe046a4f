#include "predictions/sheet.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "engine/png.h"

enum { COUNT, HEIGHT, WIDTH, CHANNELS };
enum { GAP = 2, MAX_SIDE = 8192 }; /* pixels */

static bool is_picture(const tstop_shape *batch) {
    bool has_channels =
        batch->rank == 4 && batch->dims[CHANNELS] >= 1 && batch->dims[CHANNELS] <= TSTOP_PNG_MAX_CHANNELS;
    return (batch->rank == 3 || has_channels) && batch->dims[HEIGHT] > 0 && batch->dims[WIDTH] > 0;
}

static tstop_status find_pictures(const cli_columns *columns, const tstop_tensor **out, tstop_error *err) {
    const cli_column *found = NULL;
    for (size_t i = columns->origin_count; i < columns->count; i++) {
        const cli_column *column = &columns->items[i];
        if (!is_picture(&column->values.type.shape)) continue;
        if (found)
            return tstop_fail(
                err, TSTOP_INVALID,
                "the predictions \"%s\" and \"%s\" could both be pictures. Choose one with --keys",
                found->name, column->name);
        found = column;
    }
    if (!found)
        return tstop_fail(err, TSTOP_INVALID,
                          "a .png file needs a prediction of the shape (batch, height, width) or (batch, "
                          "height, width, 1 to 4 channels), and there is none. Reshape one, or write a .csv");
    *out = &found->values;
    return TSTOP_OK;
}

static int64_t pictures_in_a_row(const cli_sheet *sheet) {
    return (int64_t)ceil(sqrt((double)sheet->type.shape.dims[COUNT]));
}

static tstop_shape sheet_shape(const cli_sheet *sheet) {
    const int64_t *dims = sheet->type.shape.dims;
    int64_t across = pictures_in_a_row(sheet), down = (dims[COUNT] + across - 1) / across;
    return TSTOP_SHAPE(down * (dims[HEIGHT] + GAP) - GAP, across * (dims[WIDTH] + GAP) - GAP, dims[CHANNELS]);
}

tstop_status cli_sheet_add(cli_sheet *sheet, const cli_columns *columns, tstop_error *err) {
    const tstop_tensor *batch = NULL;
    TSTOP_TRY(cli_columns_check_shapes(columns, err));
    TSTOP_TRY(find_pictures(columns, &batch, err));
    const int64_t *dims = batch->type.shape.dims;
    int64_t count = sheet->type.shape.dims[COUNT] + dims[COUNT];
    sheet->type =
        (tstop_type){batch->type.dtype, TSTOP_SHAPE(count, dims[HEIGHT], dims[WIDTH],
                                                    batch->type.shape.rank == 4 ? dims[CHANNELS] : 1)};
    tstop_shape whole = sheet_shape(sheet);
    if (whole.dims[0] > MAX_SIDE || whole.dims[1] > MAX_SIDE)
        return tstop_fail(err, TSTOP_LIMIT,
                          "%" PRId64 " pictures of %" PRId64 " by %" PRId64
                          " make a sheet of more than %d pixels a side. Lower --limit, or give --output-dir",
                          count, dims[HEIGHT], dims[WIDTH], MAX_SIDE);
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(&batch->type, &bytes, err));
    tstop_text_append_bytes(&sheet->pixels, batch->data, bytes);
    return tstop_text_status(&sheet->pixels, err);
}

static void lay_out(const cli_sheet *sheet, const tstop_tensor *whole) {
    const int64_t *dims = sheet->type.shape.dims;
    const size_t pixel = (size_t)dims[CHANNELS] * tstop_dtype_size(sheet->type.dtype);
    const size_t line = (size_t)dims[WIDTH] * pixel;
    const int64_t across = pictures_in_a_row(sheet), width = whole->type.shape.dims[1];
    memset(whole->data, 0, (size_t)(whole->type.shape.dims[0] * width) * pixel);
    const char *from = sheet->pixels.bytes;
    for (int64_t i = 0; i < dims[COUNT]; i++) {
        int64_t top = i / across * (dims[HEIGHT] + GAP), left = i % across * (dims[WIDTH] + GAP);
        for (int64_t y = top; y < top + dims[HEIGHT]; y++, from += line)
            memcpy((char *)whole->data + (size_t)(y * width + left) * pixel, from, line);
    }
}

tstop_status cli_sheet_write(const cli_sheet *sheet, cli_outfile *file, tstop_error *err) {
    if (sheet->type.shape.dims[COUNT] == 0)
        return tstop_fail(err, TSTOP_INVALID, "the input has no rows, so there is no picture to write");
    tstop_tensor whole;
    TSTOP_TRY(tstop_tensor_alloc(&(tstop_type){sheet->type.dtype, sheet_shape(sheet)}, &whole, err));
    lay_out(sheet, &whole);
    tstop_text png = {0};
    tstop_status status = tstop_png_encode_scaled(&whole, &png, err);
    if (status == TSTOP_OK) status = cli_outfile_write(file, png.bytes, png.length, err);
    tstop_text_release(&png);
    tstop_tensor_release(&whole);
    return status;
}

void cli_sheet_release(cli_sheet *sheet) {
    tstop_text_release(&sheet->pixels);
}
