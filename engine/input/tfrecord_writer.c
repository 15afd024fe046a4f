#define ZLIB_CONST
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/checked.h"
#include "base/file.h"
#include "engine/input/tfrecord_frame.h"

enum { GZIP_WRAPPER = 16, MEMORY_LEVEL = 8 }; /* for deflateInit2 */

struct tstop_tfrecord_writer {
    char *path;
    int fd;
    bool is_compressed;
    z_stream deflater;
    tstop_error failure; /* a record may be half written, so no other can follow it */
    size_t used;
    uint8_t buffer[64 * 1024];
};

static tstop_status drain(tstop_tfrecord_writer *w) {
    size_t used = w->used;
    w->used = 0;
    return tstop_file_write_all(w->fd, w->buffer, used, w->path, &w->failure);
}

static tstop_status put_plain(tstop_tfrecord_writer *w, const uint8_t *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        if (w->used == sizeof w->buffer) TSTOP_TRY(drain(w));
        size_t part = tstop_size_min(length - done, sizeof w->buffer - w->used);
        memcpy(w->buffer + w->used, bytes + done, part);
        w->used += part;
        done += part;
    }
    return TSTOP_OK;
}

static tstop_status put_deflated(tstop_tfrecord_writer *w, const void *bytes, size_t length, int flush) {
    z_stream *z = &w->deflater;
    z->next_in = bytes;
    z->avail_in = (uInt)length;
    for (;;) {
        z->next_out = w->buffer + w->used;
        z->avail_out = (uInt)(sizeof w->buffer - w->used);
        (void)deflate(z, flush); /* given a sound stream, it can only say that it had nothing to do */
        w->used = sizeof w->buffer - z->avail_out;
        if (z->avail_out > 0) return TSTOP_OK;
        TSTOP_TRY(drain(w));
    }
}

/* Does nothing after a failure. */
static void put(tstop_tfrecord_writer *w, const void *bytes, size_t length) {
    if (w->failure.status != TSTOP_OK) return;
    w->failure.status =
        w->is_compressed ? put_deflated(w, bytes, length, Z_NO_FLUSH) : put_plain(w, bytes, length);
}

static void push_out(tstop_tfrecord_writer *w, int flush) {
    if (w->failure.status == TSTOP_OK && w->is_compressed)
        w->failure.status = put_deflated(w, NULL, 0, flush);
    if (w->failure.status == TSTOP_OK) w->failure.status = drain(w);
}

static tstop_status report(const tstop_tfrecord_writer *w, tstop_error *err) {
    if (w->failure.status != TSTOP_OK) *err = w->failure;
    return w->failure.status;
}

static tstop_status start(tstop_tfrecord_writer *w, const char *path, tstop_compression compression,
                          tstop_error *err) {
    if (!(w->path = strdup(path))) return tstop_fail_no_memory(err);
    if (compression == TSTOP_GZIP || compression == TSTOP_ZLIB) {
        int window = MAX_WBITS + (compression == TSTOP_GZIP ? GZIP_WRAPPER : 0);
        if (deflateInit2(&w->deflater, Z_DEFAULT_COMPRESSION, Z_DEFLATED, window, MEMORY_LEVEL,
                         Z_DEFAULT_STRATEGY) != Z_OK)
            return tstop_fail_no_memory(err);
        w->is_compressed = true;
    } else if (compression != TSTOP_UNCOMPRESSED) {
        return tstop_fail(err, TSTOP_INVALID,
                          "%s: the compression must be TSTOP_UNCOMPRESSED, TSTOP_GZIP or TSTOP_ZLIB", path);
    }
    w->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return w->fd >= 0 ? TSTOP_OK : tstop_fail_errno(err, errno, "cannot write %s", path);
}

tstop_status tstop_tfrecord_create(const char *path, tstop_compression compression,
                                   tstop_tfrecord_writer **out, tstop_error *err) {
    *out = NULL;
    tstop_tfrecord_writer *writer = calloc(1, sizeof *writer);
    if (!writer) return tstop_fail_no_memory(err);
    writer->fd = -1;
    tstop_status status = start(writer, path, compression, err);
    if (status == TSTOP_OK)
        *out = writer;
    else
        tstop_tfrecord_writer_free(writer);
    return status;
}

tstop_status tstop_tfrecord_write(tstop_tfrecord_writer *writer, const void *bytes, size_t length,
                                  tstop_error *err) {
    if (length > TSTOP_MAX_RECORD_BYTES)
        return tstop_fail(err, TSTOP_LIMIT,
                          "%s: a record of %zu bytes is past the limit of %d. Write smaller records",
                          writer->path, length, TSTOP_MAX_RECORD_BYTES);
    uint64_t stored_length = htole64(length);
    uint32_t length_checksum = tstop_frame_checksum(&stored_length, sizeof stored_length);
    uint32_t checksum = tstop_frame_checksum(bytes, length);
    put(writer, &stored_length, sizeof stored_length);
    put(writer, &length_checksum, sizeof length_checksum);
    put(writer, bytes, length);
    put(writer, &checksum, sizeof checksum);
    return report(writer, err);
}

tstop_status tstop_tfrecord_write_example(tstop_tfrecord_writer *writer, tstop_example *example,
                                          tstop_error *err) {
    tstop_bytes record;
    TSTOP_TRY(tstop_context(err, tstop_example_encode(example, &record, err), "%s", writer->path));
    return tstop_tfrecord_write(writer, record.data, record.length, err);
}

tstop_status tstop_tfrecord_flush(tstop_tfrecord_writer *writer, tstop_error *err) {
    push_out(writer, Z_SYNC_FLUSH);
    return report(writer, err);
}

tstop_status tstop_tfrecord_finish(tstop_tfrecord_writer *writer, tstop_error *err) {
    push_out(writer, Z_FINISH);
    TSTOP_TRY(report(writer, err));
    int cause = close(writer->fd) == 0 ? 0 : errno;
    writer->fd = -1;
    tstop_error_set(&writer->failure, TSTOP_STATE, "%s has been finished. Create another file", writer->path);
    return cause ? tstop_fail_errno(err, cause, "cannot write %s", writer->path) : TSTOP_OK;
}

void tstop_tfrecord_writer_free(tstop_tfrecord_writer *writer) {
    if (!writer) return;
    if (writer->fd >= 0) (void)close(writer->fd); /* the caller has given up on the file */
    if (writer->is_compressed) (void)deflateEnd(&writer->deflater);
    free(writer->path);
    free(writer);
}
