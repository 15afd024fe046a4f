#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "base/utf8.h"

/* Lengthens the text by `length` bytes and returns where they start, or NULL. */
static char *extend(tstop_text *text, size_t length) {
    size_t needed;
    tstop_error ignored;
    if (text->failed || !tstop_size_add(text->length + 1, length, &needed) ||
        tstop_reserve(text->bytes, text->capacity, needed, &ignored) != TSTOP_OK) {
        text->failed = true;
        return NULL;
    }
    text->length += length;
    text->bytes[text->length] = '\0';
    return text->bytes + text->length - length;
}

void tstop_text_append(tstop_text *text, const char *string) {
    tstop_text_append_bytes(text, string, strlen(string));
}

void tstop_text_append_bytes(tstop_text *text, const void *bytes, size_t length) {
    char *place = extend(text, length);
    if (place && length > 0) memcpy(place, bytes, length);
}

void tstop_text_repeat(tstop_text *text, char character, size_t count) {
    char *place = extend(text, count);
    if (place) memset(place, character, count);
}

void tstop_text_format(tstop_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tstop_text_vformat(text, format, arguments);
    va_end(arguments);
}

void tstop_text_vformat(tstop_text *text, const char *format, va_list arguments) {
    va_list measuring;
    va_copy(measuring, arguments);
    int length = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    char *place = length < 0 ? NULL : extend(text, (size_t)length);
    if (!place || vsnprintf(place, (size_t)length + 1, format, arguments) != length) text->failed = true;
}

/* The length of the valid character at `bytes`, or 0. */
static size_t decode(const unsigned char *bytes, size_t available, unsigned *code) {
    static const unsigned smallest[] = {0, 1, 0x80, 0x800, 0x10000};
    size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xC0 ? 0 : bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    if (length == 0 || length > available || bytes[0] > 0xF4) return 0;
    *code = length == 1 ? bytes[0] : bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if (!tstop_utf8_continues(bytes[i])) return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool is_surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < smallest[length] || *code > 0x10FFFF || is_surrogate ? 0 : length;
}

static bool is_control(unsigned code) {
    return (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7F && code < 0xA0);
}

static void append_cleaned(tstop_text *text, const char *bytes, size_t length, bool keep_controls) {
    size_t clean_from = 0;
    for (size_t at = 0; at < length;) {
        unsigned code = 0;
        size_t size = decode((const unsigned char *)bytes + at, length - at, &code);
        size_t next = at + tstop_size_max(size, 1);
        if (size == 0 || (!keep_controls && is_control(code))) {
            tstop_text_append_bytes(text, bytes + clean_from, at - clean_from);
            tstop_text_append(text, "\xEF\xBF\xBD");
            clean_from = next;
        }
        at = next;
    }
    if (clean_from < length) tstop_text_append_bytes(text, bytes + clean_from, length - clean_from);
}

void tstop_text_append_utf8(tstop_text *text, const char *bytes, size_t length) {
    append_cleaned(text, bytes, length, true);
}

void tstop_text_append_printable(tstop_text *text, const char *bytes, size_t length) {
    append_cleaned(text, bytes, length, false);
}

const char *tstop_text_string(const tstop_text *text) {
    return text->bytes ? text->bytes : "";
}

tstop_status tstop_text_status(const tstop_text *text, tstop_error *err) {
    return text->failed ? tstop_fail_no_memory(err) : TSTOP_OK;
}

void tstop_text_truncate(tstop_text *text, size_t length) {
    if (length >= text->length) return;
    text->length = length;
    text->bytes[length] = '\0';
}

void tstop_text_release(tstop_text *text) {
    free(text->bytes);
    *text = (tstop_text){0};
}
