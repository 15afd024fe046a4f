/* Packed records, back to back. A zeroed list is empty and ready.
 *
 * A row is a tstop_origin and then each feature's values, each part a multiple of 8 bytes. */
#ifndef ENGINE_INPUT_ROWS_H
#define ENGINE_INPUT_ROWS_H

#include <trainstop/dataset.h>

typedef struct {
    uint8_t *bytes;
    size_t length, capacity;
    size_t *ends;
    size_t count, ends_capacity;
} tstop_rows;

static inline size_t tstop_row_part_size(size_t bytes) {
    return (bytes + 7) & ~(size_t)7;
}

static inline const uint8_t *tstop_row(const tstop_rows *rows, size_t index) {
    return rows->bytes + (index ? rows->ends[index - 1] : 0);
}

/* Adds a part to the row that is being made. Returns its place, which the next change may move, or NULL. */
TSTOP_MUST_USE void *tstop_rows_extend(tstop_rows *rows, size_t bytes);
TSTOP_MUST_USE tstop_status tstop_rows_end_row(tstop_rows *rows, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_rows_copy(tstop_rows *rows, const tstop_rows *from, size_t index,
                                            tstop_error *err);
/* Keeps the memory. */
void tstop_rows_clear(tstop_rows *rows);
void tstop_rows_release(tstop_rows *rows);

#endif
