/* Splits a text file into rows of cells, in UTF-8. It knows nothing of headers or numbers. */
#ifndef ENGINE_INPUT_CSV_ROWS_H
#define ENGINE_INPUT_CSV_ROWS_H

#include <iconv.h>
#include <stdint.h>

#include "base/text.h"
#include "engine/input/stream.h"

enum { TSTOP_CSV_LONGEST_ROW = 16 << 20, TSTOP_CSV_MOST_COLUMNS = 1 << 20 };

typedef struct {
    uint64_t offset;
    int64_t line; /* from 1 */
} tstop_csv_place;

typedef struct {
    /* The latest row, which is borrowed until the next. Its cells have no quotes or space around them. */
    tstop_csv_place place;
    const char **cells;
    size_t count;  /* 0 at the end of the file */
    size_t filled; /* the cells that are not empty */

    char delimiter;       /* the caller's to set */
    bool quotes_are_text; /* likewise */
    bool has_stray_quote; /* the latest row has a cell that goes on after its closing quote */
    const char *legacy;   /* the encoding that a row was taken to be in, because it was not UTF-8; or NULL */

    tstop_stream *stream;
    tstop_csv_place next;
    const char *encoding;
    iconv_t converter;
    bool has_converter, is_wide, is_big_endian;
    char *split, *converted;
    size_t split_capacity, converted_capacity, cell_capacity;
    tstop_text checked;
} tstop_csv_rows;

/* `encoding` is that of text which is neither UTF-8 nor UTF-16, or NULL for Windows-1252. It is borrowed. The
 * caller releases `*rows`, even after a failure. */
TSTOP_MUST_USE tstop_status tstop_csv_rows_open(tstop_csv_rows *rows, const char *path, const char *encoding,
                                                tstop_error *err);
void tstop_csv_rows_release(tstop_csv_rows *rows);

/* Moves to the next row that is not empty. `place` is set even after a failure. */
TSTOP_MUST_USE tstop_status tstop_csv_rows_next(tstop_csv_rows *rows, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_csv_rows_seek(tstop_csv_rows *rows, tstop_csv_place place,
                                                tstop_error *err);
/* Whether only empty rows follow the latest one. */
TSTOP_MUST_USE tstop_status tstop_csv_rows_at_last(tstop_csv_rows *rows, bool *out, tstop_error *err);
/* If the next line is Excel's "sep=;", moves past it and gives that character. Otherwise it gives 0. */
TSTOP_MUST_USE tstop_status tstop_csv_rows_take_hint(tstop_csv_rows *rows, char *out, tstop_error *err);

/* Whether a file that starts so may be text. */
bool tstop_csv_is_text(const uint8_t *head, size_t length);

#endif
