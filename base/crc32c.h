/* CRC-32C (Castagnoli), the checksum of TFRecord files. Any thread may call these. */
#ifndef BASE_CRC32C_H
#define BASE_CRC32C_H

#include <stddef.h>
#include <stdint.h>

/* Extends `crc`, which is 0 at the start, over more bytes. It uses the CPU's instruction where there is one.
 */
uint32_t tstop_crc32c(uint32_t crc, const void *bytes, size_t length);
/* The same from tables, as on a CPU without it. */
uint32_t tstop_crc32c_portable(uint32_t crc, const void *bytes, size_t length);

/* The form that TensorFlow stores, so that a checksum of bytes that hold checksums stays strong. */
static inline uint32_t tstop_crc32c_mask(uint32_t crc) {
    return (crc >> 15 | crc << 17) + 0xA282EAD8U;
}

#endif
