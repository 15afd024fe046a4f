/* What surrounds a record in a TFRecord file: its length (8 bytes) and that length's checksum (4) before it,
 * and its own checksum (4) after it. All are little-endian. */
#ifndef ENGINE_INPUT_TFRECORD_FRAME_H
#define ENGINE_INPUT_TFRECORD_FRAME_H

#include <endian.h>
#include <string.h>

#include "base/crc32c.h"
#include "engine/input/stream.h"

enum { TSTOP_FRAME_LENGTH = 8, TSTOP_FRAME_HEADER = 12, TSTOP_FRAME_FOOTER = 4 };

/* In the file's byte order. */
static inline uint32_t tstop_frame_checksum(const void *bytes, size_t length) {
    return htole32(tstop_crc32c_mask(tstop_crc32c(0, bytes, length)));
}

/* Whether the bytes are followed by their checksum. */
static inline bool tstop_frame_is_sound(const uint8_t *bytes, size_t length) {
    uint32_t checksum = tstop_frame_checksum(bytes, length);
    return memcmp(bytes + length, &checksum, sizeof checksum) == 0;
}

static inline bool tstop_frame_header_is_sound(const uint8_t header[static TSTOP_FRAME_HEADER]) {
    return tstop_frame_is_sound(header, TSTOP_FRAME_LENGTH);
}

/* Reads and verifies the next record, which is borrowed as from a peek. At the end `out->data` is NULL. After
 * a failure the stream has not moved, and the caller says where that is. */
TSTOP_MUST_USE tstop_status tstop_frame_read(tstop_stream *stream, tstop_bytes *out, tstop_error *err);

#endif
