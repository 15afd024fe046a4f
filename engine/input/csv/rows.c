#include "engine/input/csv/rows.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/checked.h"
#include "base/utf8.h"
#include "engine/input/csv/cell.h"

enum { HEAD_BYTES = 4096, CHUNK_BYTES = 4096, TAIL_BYTES = 1 << 20 };

static bool starts_with(const uint8_t *head, size_t length, const char *mark) {
    return length >= strlen(mark) && memcmp(head, mark, strlen(mark)) == 0;
}

static bool is_utf16(const uint8_t *head, size_t length) {
    return starts_with(head, length, "\xFF\xFE") || starts_with(head, length, "\xFE\xFF");
}

bool tstop_csv_is_text(const uint8_t *head, size_t length) {
    size_t controls = 0;
    for (size_t i = 0; i < length; i++) controls += head[i] < '\t' || (head[i] > '\r' && head[i] < '\x1A');
    return is_utf16(head, length) || controls <= (length + 31) / 32;
}

tstop_status tstop_csv_rows_open(tstop_csv_rows *rows, const char *path, const char *encoding,
                                 tstop_error *err) {
    *rows =
        (tstop_csv_rows){.delimiter = ',', .next.line = 1, .encoding = encoding ? encoding : "windows-1252"};
    TSTOP_TRY(tstop_stream_open(path, &rows->stream, err));
    tstop_bytes shown;
    TSTOP_TRY(tstop_stream_peek(rows->stream, HEAD_BYTES, &shown, err));
    const uint8_t *head = shown.data;
    size_t length = tstop_size_min(shown.length, HEAD_BYTES);
    if (starts_with(head, length, "PK\3\4") || starts_with(head, length, "\xD0\xCF\x11\xE0"))
        return tstop_fail(err, TSTOP_INVALID,
                          "this is a workbook or an archive, not text. In the spreadsheet, save it as CSV");
    if (!tstop_csv_is_text(head, length))
        return tstop_fail(err, TSTOP_INVALID,
                          "this is not text, or is UTF-16 with no byte order mark. Save it as CSV in UTF-8");
    rows->is_wide = is_utf16(head, length);
    rows->is_big_endian = rows->is_wide && head[0] == 0xFE;
    if (rows->is_wide) rows->encoding = rows->is_big_endian ? "UTF-16BE" : "UTF-16LE";
    rows->next.offset = rows->is_wide ? 2 : starts_with(head, length, "\xEF\xBB\xBF") ? 3 : 0;
    tstop_stream_advance(rows->stream, rows->next.offset);

    rows->converter = iconv_open("UTF-8", rows->encoding);
    rows->has_converter = (intptr_t)rows->converter != -1;
    if (rows->has_converter) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "there is no encoding \"%s\". `iconv --list` names them all",
                      rows->encoding);
}

void tstop_csv_rows_release(tstop_csv_rows *rows) {
    tstop_stream_close(rows->stream);
    if (rows->has_converter) (void)iconv_close(rows->converter);
    free(rows->cells);
    free(rows->split);
    free(rows->converted);
    tstop_text_release(&rows->checked);
    *rows = (tstop_csv_rows){0};
}

tstop_status tstop_csv_rows_seek(tstop_csv_rows *rows, tstop_csv_place place, tstop_error *err) {
    rows->next = place;
    return tstop_stream_seek(rows->stream, place.offset, err);
}

/* Rows are split before they are converted, so that each has a true offset to seek to. */
static size_t unit_size(const tstop_csv_rows *rows) {
    return rows->is_wide ? 2 : 1;
}

static unsigned unit_at(const tstop_csv_rows *rows, const uint8_t *bytes) {
    return rows->is_wide ? (unsigned)bytes[!rows->is_big_endian] << 8 | bytes[rows->is_big_endian] : bytes[0];
}

typedef struct {
    enum { CELL_START, PLAIN, QUOTED, AFTER_QUOTE, AFTER_CELL, ROW_END } state;
    size_t length; /* of rows->split, where a NUL ends each cell */
    size_t count;
    int64_t breaks; /* inside quotes */
    unsigned previous, all_bits;
    bool cell_has_break, has_stray_quote;
} splitter;

static void put(const tstop_csv_rows *rows, splitter *s, unsigned unit) {
    if (rows->is_wide) {
        rows->split[s->length + !rows->is_big_endian] = (char)(unit >> 8);
        rows->split[s->length + rows->is_big_endian] = (char)unit;
    } else {
        rows->split[s->length] = (char)unit;
    }
    s->length += unit_size(rows);
    s->all_bits |= unit;
}

static void end_cell(const tstop_csv_rows *rows, splitter *s, bool ends_row) {
    put(rows, s, 0);
    s->count++;
    s->cell_has_break = false;
    s->state = ends_row ? ROW_END : CELL_START;
}

/* Returns false at text after the quote that closes a cell of several lines. That is how a stray quote shows,
 * which would otherwise swallow whole rows. */
static bool split_unit(const tstop_csv_rows *rows, splitter *s, unsigned unit) {
    bool is_break = unit == '\n' || unit == '\r';
    if (s->state == QUOTED && is_break) {
        if (unit == '\n' && s->previous == '\r') return true;
        put(rows, s, '\n');
        s->breaks++;
        s->cell_has_break = true;
    } else if (unit == '"' && !rows->quotes_are_text && (s->state == QUOTED || s->state == CELL_START)) {
        s->state = s->state == QUOTED ? AFTER_QUOTE : QUOTED;
    } else if (s->state == QUOTED || (unit == '"' && s->state == AFTER_QUOTE)) {
        if (unit) put(rows, s, unit);
        s->state = QUOTED;
    } else if (is_break || unit == (unsigned char)rows->delimiter) {
        end_cell(rows, s, is_break);
    } else if (unit <= ' ') {
        if (unit) put(rows, s, unit);
        if (s->state == AFTER_QUOTE) s->state = AFTER_CELL;
    } else {
        put(rows, s, unit);
        s->has_stray_quote |= s->state == AFTER_QUOTE || s->state == AFTER_CELL;
        s->state = PLAIN;
        return !s->cell_has_break;
    }
    return true;
}

static tstop_status split_row(tstop_csv_rows *rows, splitter *s, tstop_error *err) {
    size_t size = unit_size(rows);
    tstop_bytes shown;
    while (s->state != ROW_END) {
        TSTOP_TRY(tstop_stream_peek(rows->stream, size, &shown, err));
        size_t length = tstop_size_min(shown.length, CHUNK_BYTES), used = 0;
        TSTOP_TRY(tstop_reserve(rows->split, rows->split_capacity, s->length + length + size, err));
        if (s->state == QUOTED && (length < size || s->length > TSTOP_CSV_LONGEST_ROW))
            return tstop_fail(err, TSTOP_CORRUPT, "the quote that opens cell %zu is never closed",
                              s->count + 1);
        if (s->length > TSTOP_CSV_LONGEST_ROW || s->count > TSTOP_CSV_MOST_COLUMNS)
            return tstop_fail(err, TSTOP_LIMIT, "a row may have at most %d MiB and %d cells",
                              TSTOP_CSV_LONGEST_ROW >> 20, TSTOP_CSV_MOST_COLUMNS);
        if (length > 0 && length < size)
            return tstop_fail(err, TSTOP_CORRUPT, "the file is cut off in the middle of a character");
        if (length == 0) {
            if (s->length > 0) end_cell(rows, s, true);
            return TSTOP_OK;
        }
        for (; used + size <= length && s->state != ROW_END; used += size) {
            unsigned unit = unit_at(rows, (const uint8_t *)shown.data + used);
            if (!split_unit(rows, s, unit))
                return tstop_fail(err, TSTOP_CORRUPT,
                                  "the quote that opens cell %zu is not closed where a cell ends. To keep a "
                                  "quote as text, double it and put the whole cell in quotes",
                                  s->count + 1);
            s->previous = unit;
        }
        tstop_stream_advance(rows->stream, used);
    }
    if (s->previous != '\r') return TSTOP_OK;
    TSTOP_TRY(tstop_stream_peek(rows->stream, size, &shown, err));
    if (shown.length >= size && unit_at(rows, shown.data) == '\n') tstop_stream_advance(rows->stream, size);
    return TSTOP_OK;
}

static bool is_utf8(tstop_csv_rows *rows, const splitter *s) {
    for (const char *cell = rows->split; s->all_bits >= 0x80 && cell < rows->split + s->length;) {
        size_t length = strlen(cell);
        tstop_text_truncate(&rows->checked, 0);
        tstop_text_append_utf8(&rows->checked, cell, length);
        if (rows->checked.length != length) return false;
        cell += length + 1;
    }
    return true;
}

static tstop_status convert(tstop_csv_rows *rows, size_t length, tstop_error *err) {
    size_t room = 4 * length;
    TSTOP_TRY(tstop_reserve(rows->converted, rows->converted_capacity, room, err));
    char *in = rows->split, *out = rows->converted;
    if (iconv(rows->converter, &in, &length, &out, &room) == (size_t)-1)
        return tstop_fail(
            err, TSTOP_CORRUPT,
            "the text is neither UTF-8 nor %s. Save the file as UTF-8, or name its \"encoding\"",
            rows->encoding);
    /* An encoding that is no superset of ASCII would have lost the ends of the cells. */
    size_t ends = 0;
    for (const char *at = rows->converted; at < out; at++) ends += *at == '\0';
    if (ends != rows->count)
        return tstop_fail(err, TSTOP_INVALID, "this file is not in the encoding %s", rows->encoding);
    if (!rows->is_wide) rows->legacy = rows->encoding;
    return TSTOP_OK;
}

/* Returns the start of the text between `cell` and `end`, less the space around it. */
static const char *trim(char *cell, char *end) {
    for (size_t length; (length = tstop_space_length(cell));) cell += length;
    while (end > cell) {
        char *last = end - 1;
        while (last > cell && tstop_utf8_continues(*last)) last--;
        if (!tstop_space_length(last)) break;
        *(end = last) = '\0';
    }
    return cell;
}

tstop_status tstop_csv_rows_next(tstop_csv_rows *rows, tstop_error *err) {
    do {
        rows->place = rows->next;
        rows->count = rows->filled = 0;
        splitter s = {0};
        TSTOP_TRY(split_row(rows, &s, err));
        rows->next = (tstop_csv_place){tstop_stream_offset(rows->stream), rows->place.line + s.breaks + 1};
        if (s.count == 0) return TSTOP_OK;
        TSTOP_TRY(tstop_reserve(rows->cells, rows->cell_capacity, s.count, err));
        rows->count = s.count;
        rows->has_stray_quote = s.has_stray_quote;
        bool converts = rows->is_wide || !is_utf8(rows, &s);
        TSTOP_TRY(tstop_text_status(&rows->checked, err));
        if (converts) TSTOP_TRY(convert(rows, s.length, err));
        char *cell = converts ? rows->converted : rows->split;
        for (size_t i = 0; i < s.count; i++) {
            char *end = cell + strlen(cell);
            rows->cells[i] = trim(cell, end);
            rows->filled += *rows->cells[i] != '\0';
            cell = end + 1;
        }
    } while (rows->filled == 0);
    return TSTOP_OK;
}

tstop_status tstop_csv_rows_at_last(tstop_csv_rows *rows, bool *out, tstop_error *err) {
    *out = false;
    tstop_bytes shown;
    size_t size = unit_size(rows);
    for (size_t at = 0; at < TAIL_BYTES && !*out; at += size) {
        TSTOP_TRY(tstop_stream_peek(rows->stream, at + size, &shown, err));
        *out = shown.length < at + size;
        unsigned unit = *out ? 0 : unit_at(rows, (const uint8_t *)shown.data + at);
        if (unit > ' ' && unit != '"' && unit != (unsigned char)rows->delimiter) break;
    }
    return TSTOP_OK;
}

tstop_status tstop_csv_rows_take_hint(tstop_csv_rows *rows, char *out, tstop_error *err) {
    char line[sizeof "\"sep=;"] = {0};
    size_t size = unit_size(rows);
    tstop_bytes shown;
    TSTOP_TRY(tstop_stream_peek(rows->stream, sizeof line * size, &shown, err));
    for (size_t i = 0; i + 1 < sizeof line && (i + 1) * size <= shown.length; i++) {
        unsigned unit = unit_at(rows, (const uint8_t *)shown.data + i * size);
        if (unit < 0x80) line[i] = (char)unit;
    }
    const char *hint = line + (*line == '"');
    *out = '\0';
    if (strncasecmp(hint, "sep=", 4) != 0 || strchr("\r\n\"", hint[4])) return TSTOP_OK;
    *out = hint[4];
    return tstop_csv_rows_next(rows, err);
}
