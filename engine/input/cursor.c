/* A cursor as text, for checkpoints. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <trainstop/dataset.h>

#include "base/checked.h"

enum { VERSION = 1 };

tstop_cursor_text tstop_cursor_format(const tstop_cursor *cursor) {
    const tstop_origin *at = &cursor->previous;
    const uint64_t fields[] = {cursor->epoch,        cursor->row,
                               cursor->identity,     cursor->window,
                               cursor->window_row,   (uint64_t)at->number,
                               (uint64_t)at->record, (uint64_t)at->offset,
                               (uint64_t)at->line,   at->file};
    tstop_cursor_text out;
    int length = snprintf(out.text, sizeof out.text, "%d", VERSION);
    for (size_t i = 0; i < TSTOP_COUNT(fields); i++)
        length += snprintf(out.text + length, sizeof out.text - (size_t)length, " %" PRIu64, fields[i]);
    return out;
}

static bool take_number(const char **text, uint64_t *out) {
    if (**text < '0' || **text > '9') return false;
    char *end;
    errno = 0;
    *out = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

static bool take_field(const char **text, uint64_t *out) {
    if (**text != ' ') return false;
    ++*text;
    return take_number(text, out);
}

tstop_status tstop_cursor_parse(const char *text, tstop_cursor *out, tstop_error *err) {
    uint64_t version = 0, f[10];
    bool is_sound = take_number(&text, &version) && version > 0;
    if (is_sound && version > VERSION)
        return tstop_fail(err, TSTOP_VERSION,
                          "the input cursor has version %" PRIu64
                          ", and this release reads %d. Use a later one",
                          version, VERSION);
    for (size_t i = 0; i < TSTOP_COUNT(f) && is_sound; i++) is_sound = take_field(&text, &f[i]);
    if (!is_sound || *text) return tstop_fail(err, TSTOP_CORRUPT, "the input cursor is damaged");
    *out = (tstop_cursor){f[0], f[1], f[2],
                          f[3], f[4], {(int64_t)f[5], (int64_t)f[6], (int64_t)f[7], (int64_t)f[8], f[9]}};
    return TSTOP_OK;
}
