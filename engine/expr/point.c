#include "engine/expr/expr.h"

#include <string.h>

#include "base/checked.h"
#include "base/text.h"
#include "base/utf8.h"

enum { BYTES_BEFORE = 70, BYTES_AFTER = 30 };

/* Appends the bytes so that each character takes one column of one line. */
static void append_flat(tstop_text *line, const char *bytes, size_t length) {
    size_t start = line->length;
    tstop_text_append_printable(line, bytes, length);
    for (size_t i = start; i < line->length; i++)
        if (line->bytes[i] == '\n' || line->bytes[i] == '\t') line->bytes[i] = ' ';
}

tstop_status tstop_expr_point(const char *text, size_t offset, tstop_error *err) {
    size_t length = strlen(text);
    offset = tstop_size_min(offset, length);
    size_t first = offset - tstop_size_min(offset, BYTES_BEFORE);
    size_t last = tstop_size_min(length, tstop_size_max(offset, BYTES_BEFORE) + BYTES_AFTER);
    while (first < offset && tstop_utf8_continues(text[first])) first++;
    while (last > offset && tstop_utf8_continues(text[last])) last--;

    tstop_text line = {0};
    if (first > 0) tstop_text_append(&line, "...");
    append_flat(&line, text + first, offset - first);
    int column = 0;
    for (size_t i = 0; i < line.length; i++) column += !tstop_utf8_continues(line.bytes[i]);
    append_flat(&line, text + offset, last - offset);
    if (last < length) tstop_text_append(&line, "...");
    if (!line.failed) tstop_error_append(err, "\n  %s\n  %*s^", tstop_text_string(&line), column, "");
    tstop_text_release(&line);
    return tstop_error_status(err);
}
