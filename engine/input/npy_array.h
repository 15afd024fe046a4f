/* One array in NumPy's .npy format, read a row at a time in bounded memory. A row is what one index of the
 * first axis holds. Errors do not name the file. */
#ifndef ENGINE_INPUT_NPY_ARRAY_H
#define ENGINE_INPUT_NPY_ARRAY_H

#include "engine/input/source.h"
#include "engine/input/stream.h"

typedef struct {
    tstop_type type; /* of the whole array. Text has no dtype */
    char kind;       /* NumPy's letter */
    size_t item_bytes;
    bool is_big_endian, is_fortran;
} tstop_npy_layout;

typedef struct {
    tstop_stream *stream; /* owned */
    tstop_npy_layout layout;
    uint64_t data_start;
    size_t row_items, row_bytes;
    /* The rows from `block_start` of an array in Fortran's order, as they lie in the file. */
    char *block;
    int64_t block_start, block_rows;
} tstop_npy_array;

bool tstop_npy_has_magic(const void *head, size_t length);
/* Reads the header, and leaves the stream at the data. */
TSTOP_MUST_USE tstop_status tstop_npy_read_layout(tstop_stream *stream, tstop_npy_layout *out,
                                                  tstop_error *err);

/* Reads the header of `array->stream`. The caller releases the array, also after a failure. */
TSTOP_MUST_USE tstop_status tstop_npy_array_open(tstop_npy_array *array, tstop_error *err);
void tstop_npy_array_release(tstop_npy_array *array);
tstop_stored_feature tstop_npy_array_describe(const tstop_npy_array *array, const char *name);

/* Writes `row_bytes` in row-major order, in the file's byte order. */
TSTOP_MUST_USE tstop_status tstop_npy_array_read(tstop_npy_array *array, int64_t row, void *out,
                                                 tstop_error *err);
/* The memory, aligned for a pointer, that decoding a row needs. */
size_t tstop_npy_array_room(const tstop_npy_array *array);
/* The value points into `row` or `room`. */
tstop_stored_value tstop_npy_array_decode(const tstop_npy_array *array, const void *row, void *room);

#endif
