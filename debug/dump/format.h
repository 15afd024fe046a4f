/* The layout of a dump file, for its reader and its writer. docs/dumps.md describes it. Integers are
 * little-endian.
 *
 *     header
 *     records    Hello, Stop, Graph, any number of Summaries, and an empty one
 *     table      an entry for each tensor
 *     values     in any order
 *
 * The header's state and each entry are filled in once their values are in the file, so a dump can be read
 * while it is written, and after its writer was killed.
 *
 * A bundle has its own magic and version, and between the table and the values:
 *
 *     seal       written last
 *     annex      records of the job's history, and an empty one */
#ifndef DEBUG_DUMP_FORMAT_H
#define DEBUG_DUMP_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the structs and the values are written as they are");

#define TSTOP_DUMP_MAGIC "\x89TSDUMP\n"
#define TSTOP_BUNDLE_MAGIC "\x89TSBNDL\n"
enum { TSTOP_DUMP_VERSION = 1, TSTOP_BUNDLE_VERSION = 1 };
enum { TSTOP_MAX_ANNEX_BYTES = 64 << 20 };

/* The values of both enums are pinned. */
typedef enum { TSTOP_DUMP_UNFINISHED = 0, TSTOP_DUMP_COMPLETE = 1, TSTOP_DUMP_PARTIAL = 2 } tstop_dump_state;

/* What became of a tensor's values. */
typedef enum {
    TSTOP_VALUES_PENDING = 0,
    TSTOP_VALUES_KEPT = 1,
    TSTOP_VALUES_FILTERED = 2,
    TSTOP_VALUES_OVER_QUOTA = 3,
    TSTOP_VALUES_NO_DISK = 4,
    TSTOP_VALUES_GONE = 5, /* the job had moved on */
} tstop_values_fate;

typedef struct {
    char magic[8];
    uint32_t version, state;
} tstop_dump_header;

/* A ProbeMessage of `length` bytes follows. */
typedef struct {
    uint32_t length, checksum;
} tstop_dump_record;

/* All zeros while it is pending. */
typedef struct {
    uint64_t offset;
    uint32_t fate, checksum; /* of the two fields before it */
} tstop_dump_entry;

/* The values lie from `start` to `end`, where the file ends. */
typedef struct {
    uint64_t start, end;
    uint32_t values_checksum, checksum; /* the second is of the fields before it */
} tstop_bundle_seal;

static inline uint32_t tstop_dump_checksum(const void *bytes, size_t length) {
    return (uint32_t)crc32_z(0, bytes, length);
}

#endif
