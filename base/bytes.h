/* Sizes in bytes, as people read and type them. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdbool.h>
#include <stdint.h>

#include <trainstop/error.h>

typedef struct {
    char text[16];
} tstop_bytes_text;

/* "512 B", "1.5 MiB". */
tstop_bytes_text tstop_bytes_format(uint64_t bytes);
/* Takes "4096", "500M", "1.5 GiB" or "2gb", in which every unit is a power of 1024. Returns false for
 * anything else, and from 2^63 bytes on. */
TSTOP_MUST_USE bool tstop_bytes_parse(const char *text, uint64_t *bytes);

#endif
