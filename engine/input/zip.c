/* The offsets of fields are those of PKWARE's APPNOTE.TXT, section 4.3. */
#include "engine/input/zip.h"

#include <inttypes.h>
#include <string.h>

#include "base/bytes.h"

enum {
    END_SIZE = 22,
    MAX_COMMENT = 65535,
    LOCATOR_SIZE = 20,
    END64_SIZE = 56,
    ENTRY_SIZE = 46,
    LOCAL_SIZE = 30
};
enum { STORED = 0, DEFLATED = 8, ENCRYPTED_FLAG = 1, ZIP64_FIELD = 1 };

typedef struct {
    uint64_t count, offset;
} directory;

static tstop_status damaged(tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT, "the zip archive is damaged or cut off. Fetch it again");
}

static tstop_status read_part(tstop_stream *file, uint64_t offset, const char *signature, uint8_t *out,
                              size_t size, tstop_error *err) {
    if (offset > tstop_stream_stored_size(file)) return damaged(err);
    TSTOP_TRY(tstop_stream_seek(file, offset, err));
    TSTOP_TRY(tstop_stream_read(file, out, size, err));
    return memcmp(out, signature, 4) == 0 ? TSTOP_OK : damaged(err);
}

static tstop_status find_directory(tstop_stream *file, directory *out, tstop_error *err) {
    uint64_t size = tstop_stream_stored_size(file), reach = LOCATOR_SIZE + END_SIZE + MAX_COMMENT;
    tstop_bytes tail;
    TSTOP_TRY(tstop_stream_seek(file, size > reach ? size - reach : 0, err));
    TSTOP_TRY(tstop_stream_peek(file, reach, &tail, err));
    if (tail.length < END_SIZE) return damaged(err);
    const uint8_t *first = tail.data, *end = first + tail.length - END_SIZE;
    for (; memcmp(end, "PK\5\6", 4) != 0; end--)
        if (end == first) return damaged(err);
    *out = (directory){tstop_little_endian(end + 10, 2), tstop_little_endian(end + 16, 4)};
    if (end - first < LOCATOR_SIZE || memcmp(end - LOCATOR_SIZE, "PK\6\7", 4) != 0) return TSTOP_OK;
    uint8_t end64[END64_SIZE];
    TSTOP_TRY(
        read_part(file, tstop_little_endian(end - LOCATOR_SIZE + 8, 8), "PK\6\6", end64, sizeof end64, err));
    *out = (directory){tstop_little_endian(end64 + 32, 8), tstop_little_endian(end64 + 48, 8)};
    return TSTOP_OK;
}

/* Each of the size, the stored size and the offset that overflowed its field stands among the extra ones. */
static void widen(const uint8_t *extra, size_t length, uint64_t values[static 3]) {
    for (size_t at = 0, size; at + 4 <= length; at += 4 + size) {
        size = (size_t)tstop_little_endian(extra + at + 2, 2);
        if (tstop_little_endian(extra + at, 2) != ZIP64_FIELD || at + 4 + size > length) continue;
        for (size_t i = 0, used = 0; i < 3 && used + 8 <= size; i++) {
            if (values[i] != UINT32_MAX) continue;
            values[i] = tstop_little_endian(extra + at + 4 + used, 8);
            used += 8;
        }
    }
}

static tstop_status read_member(tstop_stream *file, uint64_t *offset, tstop_arena *arena,
                                tstop_zip_member *out, tstop_error *err) {
    uint8_t entry[ENTRY_SIZE], local[LOCAL_SIZE];
    TSTOP_TRY(read_part(file, *offset, "PK\1\2", entry, sizeof entry, err));
    size_t name = (size_t)tstop_little_endian(entry + 28, 2),
           extra = (size_t)tstop_little_endian(entry + 30, 2);
    *offset += ENTRY_SIZE + name + extra + tstop_little_endian(entry + 32, 2);
    tstop_bytes rest;
    TSTOP_TRY(tstop_stream_peek(file, name + extra, &rest, err));
    if (rest.length < name + extra) return damaged(err);
    out->name = tstop_arena_strndup(arena, rest.data, name);
    if (!out->name) return tstop_fail_no_memory(err);
    uint64_t method = tstop_little_endian(entry + 10, 2);
    if ((method != STORED && method != DEFLATED) || (entry[8] & ENCRYPTED_FLAG))
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "\"%s\" is encrypted, or compressed by other means than deflate. Pack it again",
                          out->name);
    uint64_t values[] = {tstop_little_endian(entry + 24, 4), tstop_little_endian(entry + 20, 4),
                         tstop_little_endian(entry + 42, 4)};
    widen((const uint8_t *)rest.data + name, extra, values);
    TSTOP_TRY(read_part(file, values[2], "PK\3\4", local, sizeof local, err));
    out->start =
        values[2] + LOCAL_SIZE + tstop_little_endian(local + 26, 2) + tstop_little_endian(local + 28, 2);
    out->stored_size = values[1];
    out->is_deflated = method == DEFLATED;
    out->crc = (uint32_t)tstop_little_endian(entry + 16, 4);
    return TSTOP_OK;
}

static tstop_status list(tstop_stream *file, tstop_arena *arena, tstop_zip_member **members, size_t *count,
                         tstop_error *err) {
    if (tstop_stream_is_compressed(file))
        return tstop_fail(err, TSTOP_UNSUPPORTED, "it is a zip archive inside gzip. Unpack it with gunzip");
    directory found = {0};
    TSTOP_TRY(find_directory(file, &found, err));
    if (found.count > TSTOP_MAX_ZIP_MEMBERS)
        return tstop_fail(err, TSTOP_LIMIT,
                          "it has %" PRIu64 " members, and the limit is %d. Stack the records in one array",
                          found.count, TSTOP_MAX_ZIP_MEMBERS);
    *members = tstop_arena_new(arena, tstop_zip_member, (size_t)found.count);
    if (!*members) return tstop_fail_no_memory(err);
    for (; *count < found.count; ++*count)
        TSTOP_TRY(read_member(file, &found.offset, arena, &(*members)[*count], err));
    return TSTOP_OK;
}

tstop_status tstop_zip_list(const char *path, tstop_arena *arena, tstop_zip_member **members, size_t *count,
                            tstop_error *err) {
    *count = 0;
    tstop_stream *file;
    TSTOP_TRY(tstop_stream_open(path, &file, err));
    tstop_status status = list(file, arena, members, count, err);
    tstop_stream_close(file);
    return status;
}
