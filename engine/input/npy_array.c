#include "engine/input/npy_array.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/checked.h"
#include "base/utf8.h"
#include "engine/strided.h"

enum {
    MAX_ROW_BYTES = 1 << 30,
    FORTRAN_BLOCK_BYTES = 32 << 20,
    /* Each block takes a pass through a compressed file. */
    MAX_COMPRESSED_FORTRAN_BLOCKS = 16,
};

static tstop_status check_sizes(tstop_npy_array *array, tstop_error *err) {
    const tstop_shape *shape = &array->layout.type.shape;
    size_t total;
    bool fits = true;
    array->row_items = 1;
    for (int i = 1; i < shape->rank; i++)
        fits &= tstop_size_multiply(array->row_items, (size_t)shape->dims[i], &array->row_items);
    if (!fits || !tstop_size_multiply(array->row_items, array->layout.item_bytes, &array->row_bytes) ||
        array->row_bytes > MAX_ROW_BYTES)
        return tstop_fail(err, TSTOP_LIMIT, "a row of its shape %s is above the limit of 1 GiB",
                          tstop_shape_format(shape).text);
    if (array->row_bytes == 0)
        return tstop_fail(err, TSTOP_INVALID, "the rows of its shape %s are empty",
                          tstop_shape_format(shape).text);
    if (!tstop_size_multiply(array->row_bytes, (size_t)shape->dims[0], &total) ||
        total > tstop_stream_size_bound(array->stream) - array->data_start)
        return tstop_fail(
            err, TSTOP_CORRUPT, "it is cut off: its %s cannot hold the shape %s. Fetch it again",
            tstop_bytes_format(tstop_stream_stored_size(array->stream)).text, tstop_shape_format(shape).text);
    if (array->layout.is_fortran && tstop_stream_is_compressed(array->stream) &&
        total / FORTRAN_BLOCK_BYTES >= MAX_COMPRESSED_FORTRAN_BLOCKS)
        return tstop_fail(
            err, TSTOP_LIMIT,
            "it is compressed and stored column by column, which is read only up to 512 MiB. Save "
            "np.ascontiguousarray(array)");
    return TSTOP_OK;
}

tstop_status tstop_npy_array_open(tstop_npy_array *array, tstop_error *err) {
    TSTOP_TRY(tstop_npy_read_layout(array->stream, &array->layout, err));
    if (array->layout.type.shape.rank == 0)
        return tstop_fail(err, TSTOP_INVALID, "it is a single value. The first axis must count the records");
    array->data_start = tstop_stream_offset(array->stream);
    return check_sizes(array, err);
}

void tstop_npy_array_release(tstop_npy_array *array) {
    tstop_stream_close(array->stream);
    free(array->block);
    *array = (tstop_npy_array){0};
}

tstop_stored_feature tstop_npy_array_describe(const tstop_npy_array *array, const char *name) {
    tstop_type type = array->layout.type;
    type.shape.rank--;
    memmove(type.shape.dims, type.shape.dims + 1, (size_t)type.shape.rank * sizeof *type.shape.dims);
    return (tstop_stored_feature){.name = name, .type = type, .is_text = !type.dtype};
}

static tstop_status load_block(tstop_npy_array *array, int64_t row, tstop_error *err) {
    size_t rows = (size_t)array->layout.type.shape.dims[0], item = array->layout.item_bytes;
    size_t capacity = tstop_size_max(tstop_size_min(rows, FORTRAN_BLOCK_BYTES / array->row_bytes), 1);
    if (!array->block) array->block = malloc(capacity * array->row_bytes);
    if (!array->block) return tstop_fail_no_memory(err);
    size_t first = (size_t)row / capacity * capacity, count = tstop_size_min(capacity, rows - first);
    array->block_rows = 0;
    for (size_t column = 0; column < array->row_items; column++) {
        TSTOP_TRY(tstop_stream_seek(array->stream, array->data_start + (column * rows + first) * item, err));
        TSTOP_TRY(tstop_stream_read(array->stream, array->block + column * count * item, count * item, err));
    }
    array->block_start = (int64_t)first;
    array->block_rows = (int64_t)count;
    return TSTOP_OK;
}

static tstop_status read_fortran_row(tstop_npy_array *array, int64_t row, char *out, tstop_error *err) {
    if (row < array->block_start || row >= array->block_start + array->block_rows)
        TSTOP_TRY(load_block(array, row, err));
    const tstop_shape *shape = &array->layout.type.shape;
    tstop_strided walk = {.start = row - array->block_start};
    ptrdiff_t stride = array->block_rows;
    for (int axis = 1; axis < shape->rank; stride *= shape->dims[axis++])
        tstop_strided_add_axis(&walk, shape->dims[axis], stride);
    size_t item = array->layout.item_bytes;
    for (size_t i = 0; i < array->row_items; i++)
        memcpy(out + i * item, array->block + tstop_strided_offset(&walk, i) * item, item);
    return TSTOP_OK;
}

tstop_status tstop_npy_array_read(tstop_npy_array *array, int64_t row, void *out, tstop_error *err) {
    if (array->layout.is_fortran) return read_fortran_row(array, row, out, err);
    TSTOP_TRY(tstop_stream_seek(array->stream, array->data_start + (uint64_t)row * array->row_bytes, err));
    return tstop_stream_read(array->stream, out, array->row_bytes, err);
}

static bool is_swapped(const tstop_npy_array *array) {
    return array->layout.is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

size_t tstop_npy_array_room(const tstop_npy_array *array) {
    size_t bytes = (array->row_bytes + sizeof(void *) - 1) / sizeof(void *) * sizeof(void *);
    if (array->layout.type.dtype) return is_swapped(array) ? bytes : 0;
    return array->row_items * sizeof(tstop_byte_string) + bytes;
}

/* UTF-8 is never longer than UTF-32. Returns its length. */
static size_t narrow_text(const tstop_npy_array *array, const char *item, char *out) {
    size_t length = 0;
    for (size_t i = 0; i < array->layout.item_bytes; i += sizeof(uint32_t)) {
        uint32_t character;
        memcpy(&character, item + i, sizeof character);
        length +=
            tstop_utf8_encode(is_swapped(array) ? __builtin_bswap32(character) : character, out + length);
    }
    return length;
}

static tstop_stored_value decode_text(const tstop_npy_array *array, const char *row,
                                      tstop_byte_string *words) {
    char *narrowed = (char *)(words + array->row_items);
    for (size_t i = 0, size = array->layout.item_bytes; i < array->row_items; i++) {
        tstop_byte_string word = {row + i * size, size};
        if (array->layout.kind == 'U')
            word =
                (tstop_byte_string){narrowed + i * size, narrow_text(array, word.bytes, narrowed + i * size)};
        while (word.length > 0 && word.bytes[word.length - 1] == '\0') word.length--;
        words[i] = word;
    }
    return (tstop_stored_value){.is_text = true, .count = array->row_items, .data = words};
}

tstop_stored_value tstop_npy_array_decode(const tstop_npy_array *array, const void *row, void *room) {
    if (!array->layout.type.dtype) return decode_text(array, row, room);
    size_t last = array->layout.item_bytes - 1; /* the size is a power of two */
    for (size_t i = 0; is_swapped(array) && i < array->row_bytes; i++)
        ((char *)room)[i] = ((const char *)row)[i ^ last];
    return (tstop_stored_value){
        .dtype = array->layout.type.dtype, .count = array->row_items, .data = is_swapped(array) ? room : row};
}
