/* Sizes in bytes, as people read them. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdint.h>

typedef struct {
    char text[16];
} tstop_bytes_text;

/* "512 B", "1.5 MiB". */
tstop_bytes_text tstop_bytes_format(uint64_t bytes);

#endif
