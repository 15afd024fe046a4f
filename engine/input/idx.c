/* The idx format of MNIST: two zero bytes, a type, a rank, the dimensions, then the values. All is
 * big-endian. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/input/records.h"

enum { GREATEST_COMPRESSION = 1032 }; /* of deflate */

typedef struct {
    const char *path;
    gzFile stream; /* zlib reads a plain file too */
    size_t file_size, offset;
} reader;

static tstop_status stream_failure(const reader *r, tstop_error *err) {
    int cause = errno, code;
    const char *words = gzerror(r->stream, &code);
    if (code == Z_ERRNO) return tstop_fail_errno(err, cause, "cannot read %s", r->path);
    if (code == Z_MEM_ERROR) return tstop_fail_no_memory(err);
    if (code == Z_BUF_ERROR)
        return tstop_fail(err, TSTOP_CORRUPT, "%s is cut off before its checksum. Fetch it again", r->path);
    const char *after_name = strstr(words, ": ");
    return tstop_fail(err, TSTOP_CORRUPT, "%s is damaged after %zu bytes of data (%s). Fetch it again",
                      r->path, r->offset, after_name ? after_name + 2 : words);
}

static tstop_status read_exactly(reader *r, void *out, size_t length, tstop_error *err) {
    for (size_t done = 0; done < length;) {
        int got = gzread(r->stream, (char *)out + done, (unsigned)tstop_size_min(length - done, 1 << 20));
        if (got < 0) return stream_failure(r, err);
        if (got == 0)
            return tstop_fail(err, TSTOP_CORRUPT,
                              "%s is cut off: its data ends after %zu of %zu bytes. Fetch it again", r->path,
                              r->offset, r->offset + length - done);
        done += (size_t)got;
        r->offset += (size_t)got;
    }
    return TSTOP_OK;
}

/* Reading past the end is what makes zlib verify its checksum. */
static tstop_status read_end(reader *r, tstop_error *err) {
    char extra;
    int got = gzread(r->stream, &extra, 1), code;
    (void)gzerror(r->stream, &code);
    if (got < 0 || code != Z_OK) return stream_failure(r, err);
    if (got == 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT,
                      "%s goes on past the %zu bytes that its header describes. Fetch it again", r->path,
                      r->offset);
}

static tstop_status read_header(reader *r, tstop_type *type, tstop_error *err) {
    static const tstop_dtype dtypes[] = {
        [0x08] = TSTOP_U8, [0x0C] = TSTOP_I32, [0x0D] = TSTOP_F32, [0x0E] = TSTOP_F64};
    uint8_t bytes[4];
    TSTOP_TRY(read_exactly(r, bytes, sizeof bytes, err));
    if (bytes[0] != 0 || bytes[1] != 0 || bytes[3] == 0)
        return tstop_fail(
            err, TSTOP_CORRUPT,
            "%s is not an idx file: it starts with %02x %02x %02x %02x, not 00 00, a type and a rank",
            r->path, bytes[0], bytes[1], bytes[2], bytes[3]);
    if (bytes[2] >= TSTOP_COUNT(dtypes) || !dtypes[bytes[2]])
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "%s has the idx type %02x. Save it as uint8, int32, float32 or float64", r->path,
                          bytes[2]);
    if (bytes[3] > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "%s has %d dimensions, and the limit is %d", r->path, bytes[3],
                          TSTOP_MAX_RANK);
    *type = (tstop_type){dtypes[bytes[2]], {.rank = bytes[3]}};
    for (int i = 0; i < type->shape.rank; i++) {
        TSTOP_TRY(read_exactly(r, bytes, sizeof bytes, err));
        type->shape.dims[i] = (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    }
    return TSTOP_OK;
}

static void swap_bytes(uint8_t *bytes, size_t length, size_t size) {
    for (uint8_t *element = bytes; size > 1 && element < bytes + length; element += size) {
        for (size_t i = 0; i < size / 2; i++) {
            uint8_t first = element[i];
            element[i] = element[size - 1 - i];
            element[size - 1 - i] = first;
        }
    }
}

static tstop_status read_values(reader *r, tstop_tensor *out, tstop_error *err) {
    tstop_type type;
    size_t bytes;
    TSTOP_TRY(read_header(r, &type, err));
    TSTOP_TRY(tstop_context(err, tstop_type_bytes(&type, &bytes, err), "%s", r->path));
    if (bytes / GREATEST_COMPRESSION > r->file_size)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "%s is cut off: its %zu bytes cannot hold the shape %s. Fetch it again", r->path,
                          r->file_size, tstop_shape_format(&type.shape).text);
    TSTOP_TRY(tstop_context(err, tstop_tensor_alloc(&type, out, err), "%s", r->path));
    TSTOP_TRY(read_exactly(r, out->data, bytes, err));
    swap_bytes(out->data, bytes, tstop_dtype_size(type.dtype));
    return read_end(r, err);
}

/* The caller releases `*out`, which is empty after a failure. */
static tstop_status read_file(const char *path, tstop_tensor *out, tstop_error *err) {
    *out = (tstop_tensor){0};
    if (!path) return tstop_fail(err, TSTOP_INVALID, "an idx feature has no path");
    struct stat info;
    if (stat(path, &info) != 0) {
        tstop_error_set_errno(err, errno, "cannot open the data file %s", path);
        return tstop_file_suggest(path, err);
    }
    if (!S_ISREG(info.st_mode))
        return tstop_fail(err, TSTOP_INVALID, "%s is not a file. Name the idx file itself", path);
    reader r = {path, gzopen(path, "rbe"), (size_t)info.st_size, 0};
    if (!r.stream) return tstop_fail_errno(err, errno, "cannot open the data file %s", path);
    tstop_status status = read_values(&r, out, err);
    (void)gzclose(r.stream); /* read_end has seen all that it could report */
    if (status != TSTOP_OK) tstop_tensor_release(out);
    return status;
}

tstop_status tstop_dataset_idx(const tstop_idx_feature *features, size_t count,
                               const tstop_batching *batching, tstop_dataset **out, tstop_error *err) {
    tstop_status status = tstop_dataset_new(count, batching, out, err);
    for (size_t i = 0; i < count && status == TSTOP_OK; i++) {
        tstop_tensor values;
        status = read_file(features[i].path, &values, err);
        if (status == TSTOP_OK)
            status =
                tstop_dataset_add(*out, features[i].name, features[i].path, values, &features[i].as, err);
    }
    if (status != TSTOP_OK) {
        tstop_dataset_free(*out);
        *out = NULL;
    }
    return status;
}
