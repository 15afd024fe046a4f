/* Sizes in bytes as people read them, and numbers as files hold them. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    char text[16];
} tstop_bytes_text;

/* "512 B", "1.5 MiB". */
tstop_bytes_text tstop_bytes_format(uint64_t bytes);

/* The unsigned number in up to 8 bytes, the least significant first. */
static inline uint64_t tstop_little_endian(const uint8_t *bytes, size_t count) {
    uint64_t number = 0;
    while (count-- > 0) number = number << 8 | bytes[count];
    return number;
}

#endif
