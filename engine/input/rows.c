#include "engine/input/rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/checked.h"

void *tstop_rows_extend(tstop_rows *rows, size_t bytes) {
    size_t start = rows->length, end;
    tstop_error ignored;
    if (bytes > SIZE_MAX / 2 || !tstop_size_add(start, tstop_row_part_size(bytes), &end)) return NULL;
    if (end > rows->capacity && tstop_reserve(rows->bytes, rows->capacity, end, &ignored) != TSTOP_OK)
        return NULL;
    rows->length = end;
    return rows->bytes + start;
}

tstop_status tstop_rows_end_row(tstop_rows *rows, tstop_error *err) {
    TSTOP_TRY(tstop_reserve(rows->ends, rows->ends_capacity, rows->count + 1, err));
    rows->ends[rows->count++] = rows->length;
    return TSTOP_OK;
}

tstop_status tstop_rows_copy(tstop_rows *rows, const tstop_rows *from, size_t index, tstop_error *err) {
    const uint8_t *row = tstop_row(from, index);
    size_t bytes = (size_t)(from->bytes + from->ends[index] - row);
    void *place = tstop_rows_extend(rows, bytes);
    if (!place) return tstop_fail_no_memory(err);
    memcpy(place, row, bytes);
    return tstop_rows_end_row(rows, err);
}

void tstop_rows_clear(tstop_rows *rows) {
    rows->length = rows->count = 0;
}

void tstop_rows_release(tstop_rows *rows) {
    free(rows->bytes);
    free(rows->ends);
    *rows = (tstop_rows){0};
}
