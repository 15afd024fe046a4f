/* Where the characters of UTF-8 begin, so that text can be measured and cut between them. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>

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

#endif
