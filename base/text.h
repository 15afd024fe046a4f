/* Text or bytes that grow. A zeroed one is empty and ready. Running out of memory sticks to it: later
 * appends do nothing, so one tstop_text_status at the end checks them all. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include <trainstop/error.h>

typedef struct {
    char *bytes; /* ends in a NUL; NULL until the first append */
    size_t length, capacity;
    bool failed;
} tstop_text;

void tstop_text_append(tstop_text *text, const char *string);
void tstop_text_append_bytes(tstop_text *text, const void *bytes, size_t length);
void tstop_text_repeat(tstop_text *text, char character, size_t count);
TSTOP_PRINTF(2, 3) void tstop_text_format(tstop_text *text, const char *format, ...);
TSTOP_PRINTF(2, 0) void tstop_text_vformat(tstop_text *text, const char *format, va_list arguments);
/* Appends outside bytes as valid UTF-8: each NUL and each invalid byte becomes U+FFFD. */
void tstop_text_append_utf8(tstop_text *text, const char *bytes, size_t length);
/* The same, and so do control characters other than newline and tab, which could steer a terminal. */
void tstop_text_append_printable(tstop_text *text, const char *bytes, size_t length);

/* Never NULL. Borrowed until the next change. */
const char *tstop_text_string(const tstop_text *text);
TSTOP_MUST_USE tstop_status tstop_text_status(const tstop_text *text, tstop_error *err);
/* Keeps the first `length` bytes, and the memory. */
void tstop_text_truncate(tstop_text *text, size_t length);
void tstop_text_release(tstop_text *text);

#endif
