/* The table of contents of a zip archive, zip64 included. engine/input/stream.h reads the members. */
#ifndef ENGINE_INPUT_ZIP_H
#define ENGINE_INPUT_ZIP_H

#include "base/arena.h"
#include "engine/input/stream.h"

enum { TSTOP_MAX_ZIP_MEMBERS = 4096 };

typedef struct {
    const char *name;
    uint64_t start, stored_size; /* of its data in the file */
    bool is_deflated;
    uint32_t crc; /* zlib's CRC-32 of its content */
} tstop_zip_member;

/* The list lies in `arena`. */
TSTOP_MUST_USE tstop_status tstop_zip_list(const char *path, tstop_arena *arena, tstop_zip_member **members,
                                           size_t *count, tstop_error *err);

#endif
