/* Where the characters of UTF-8 begin, so that text can be measured and cut between them. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the byte belongs to a character that began before it. */
static inline bool tstop_utf8_continues(int byte) {
    return (byte & 0xC0) == 0x80;
}

/* The characters in `length` bytes. */
static inline size_t tstop_utf8_count(const char *bytes, size_t length) {
    size_t count = 0;
    for (size_t i = 0; i < length; i++) count += !tstop_utf8_continues(bytes[i]);
    return count;
}

/* Writes up to 4 bytes, and returns how many. A number that is no character becomes U+FFFD. */
static inline size_t tstop_utf8_encode(uint32_t character, char *out) {
    static const uint8_t first_byte[] = {0, 0, 0xC0, 0xE0, 0xF0};
    if (character > 0x10FFFF || (character >= 0xD800 && character <= 0xDFFF)) character = 0xFFFD;
    size_t length = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, character >>= 6) out[i] = (char)(0x80 | (character & 0x3F));
    out[0] = (char)(first_byte[length] | character);
    return length;
}

#endif
