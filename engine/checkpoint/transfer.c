#include "engine/checkpoint/transfer.h"

#include <stdlib.h>

#include "base/checked.h"
#include "engine/strided.h"
#include "engine/vector/convert.h"

/* A piece is a block of rows and columns, so that a transpose writes whole cache lines. */
enum { PIECE_ELEMENTS = 128 << 10, LEAST_ROWS = 16 };

tstop_status tstop_transfer_check(const tstop_stored_tensor *from, bool is_transposed, const tstop_type *to,
                                  tstop_error *err) {
    const tstop_type *type = &from->type;
    if (!type->dtype)
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "cannot take %s, which is %s or has more than %d axes. Convert it to float32",
                          from->name, from->format, TSTOP_MAX_RANK);
    if (type->dtype != to->dtype && !(tstop_dtype_is_float(type->dtype) && tstop_dtype_is_float(to->dtype)))
        return tstop_fail(err, TSTOP_INVALID, "is %s, but the file's %s is %s. Only floats are converted",
                          tstop_dtype_name(to->dtype), from->name, from->format);
    bool is_matrix = type->shape.rank == 2;
    if (is_transposed && !is_matrix)
        return tstop_fail(
            err, TSTOP_INVALID,
            "cannot take the transpose of %s, which is %s and no matrix. Give it a rule of its own",
            from->name, tstop_shape_format(&type->shape).text);
    bool fits = tstop_shape_equal(&type->shape, &to->shape);
    bool fits_transposed =
        is_matrix && tstop_shape_equal(&TSTOP_SHAPE(type->shape.dims[1], type->shape.dims[0]), &to->shape);
    if (is_transposed ? fits_transposed : fits) return TSTOP_OK;
    const char *advice = "Leave it out of the variables to warm-start";
    if (fits_transposed) advice = "Give it a rule in names with transpose";
    if (fits) advice = "Take transpose out of its rule";
    return tstop_fail(err, TSTOP_INVALID, "is %s, but the file's %s is %s%s. %s",
                      tstop_shape_format(&to->shape).text, from->name, tstop_shape_format(&type->shape).text,
                      is_transposed ? " before its transpose" : "", advice);
}

typedef struct {
    const tstop_safetensors *file;
    const tstop_stored_tensor *from;
    const tstop_tensor *to;
    char *stored, *converted; /* each has room for a piece */
} copying;

static tstop_status read_converted(const copying *c, size_t first, size_t count, void *out,
                                   tstop_error *err) {
    tstop_dtype from = c->from->type.dtype, to = c->to->type.dtype;
    TSTOP_TRY(tstop_safetensors_read(c->file, c->from, first, count, from == to ? out : c->stored, err));
    if (from != to) tstop_convert(to, out, from, c->stored, count);
    return TSTOP_OK;
}

static tstop_status copy_straight(const copying *c, tstop_error *err) {
    size_t total = tstop_shape_count(&c->to->type.shape), size = tstop_dtype_size(c->to->type.dtype);
    for (size_t first = 0; first < total; first += PIECE_ELEMENTS)
        TSTOP_TRY(read_converted(c, first, tstop_size_min(PIECE_ELEMENTS, total - first),
                                 (char *)c->to->data + first * size, err));
    return TSTOP_OK;
}

/* Of the stored matrix. */
typedef struct {
    size_t row, column, height, width;
} block;

static tstop_status transpose_block(const copying *c, block b, tstop_error *err) {
    size_t rows = (size_t)c->from->type.shape.dims[0], columns = (size_t)c->from->type.shape.dims[1];
    size_t size = tstop_dtype_size(c->to->type.dtype), rows_per_read = b.width == columns ? b.height : 1;
    for (size_t i = 0; i < b.height; i += rows_per_read)
        TSTOP_TRY(read_converted(c, (b.row + i) * columns + b.column, rows_per_read * b.width,
                                 c->converted + i * b.width * size, err));
    const tstop_tensor piece = {{c->to->type.dtype, TSTOP_SHAPE((int64_t)b.height, (int64_t)b.width)},
                                c->converted};
    for (size_t i = 0; i < b.width; i++) {
        tstop_strided column = {.start = (ptrdiff_t)i};
        tstop_strided_add_axis(&column, (int64_t)b.height, (ptrdiff_t)b.width);
        tstop_strided_copy(&column, &piece, 0, b.height,
                           (char *)c->to->data + ((b.column + i) * rows + b.row) * size);
    }
    return TSTOP_OK;
}

static tstop_status copy_transposed(const copying *c, tstop_error *err) {
    size_t rows = (size_t)c->from->type.shape.dims[0], columns = (size_t)c->from->type.shape.dims[1];
    if (columns == 0) return TSTOP_OK;
    size_t width = tstop_size_min(columns, PIECE_ELEMENTS / LEAST_ROWS), height = PIECE_ELEMENTS / width;
    for (size_t row = 0; row < rows; row += height)
        for (size_t column = 0; column < columns; column += width)
            TSTOP_TRY(transpose_block(c,
                                      (block){row, column, tstop_size_min(height, rows - row),
                                              tstop_size_min(width, columns - column)},
                                      err));
    return TSTOP_OK;
}

tstop_status tstop_transfer(const tstop_safetensors *file, const tstop_stored_tensor *from,
                            bool is_transposed, const tstop_tensor *to, tstop_error *err) {
    size_t piece_bytes = PIECE_ELEMENTS * sizeof(double);
    char *room = malloc(2 * piece_bytes);
    if (!room) return tstop_fail_no_memory(err);
    const copying c = {file, from, to, room, room + piece_bytes};
    tstop_status status = is_transposed ? copy_transposed(&c, err) : copy_straight(&c, err);
    free(room);
    return status;
}
