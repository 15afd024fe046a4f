#include <inttypes.h>
#include <stdlib.h>

#include "engine/input/tfrecord_frame.h"

struct tstop_tfrecord_reader {
    tstop_stream *stream;
    char *path;
    uint64_t number; /* of the next record */
};

static tstop_status cut_off(size_t have, uint64_t need, const char *part, tstop_error *err) {
    return tstop_fail(err, TSTOP_CORRUPT,
                      "the file is cut off after %zu of the %" PRIu64
                      " bytes of %s. Fetch it again, or let its writer finish",
                      have, need, part);
}

static tstop_status read_length(tstop_stream *stream, tstop_bytes next, uint64_t *length, tstop_error *err) {
    if (next.length < TSTOP_FRAME_HEADER)
        return cut_off(next.length, TSTOP_FRAME_HEADER, "this record's header", err);
    if (!tstop_frame_header_is_sound(next.data))
        return tstop_fail(err, TSTOP_CORRUPT, "the record's length does not match its checksum. %s",
                          tstop_stream_offset(stream) == 0
                              ? "This is not a TFRecord file, or its start is damaged"
                              : "The file is damaged: fetch or write it again");
    memcpy(length, next.data, sizeof *length);
    *length = le64toh(*length);
    if (*length > TSTOP_MAX_RECORD_BYTES)
        return tstop_fail(err, TSTOP_LIMIT,
                          "the record has %" PRIu64 " bytes, and the limit is %d. Write smaller records",
                          *length, TSTOP_MAX_RECORD_BYTES);
    return TSTOP_OK;
}

tstop_status tstop_frame_read(tstop_stream *stream, tstop_bytes *out, tstop_error *err) {
    *out = (tstop_bytes){0};
    tstop_bytes next;
    uint64_t length;
    TSTOP_TRY(tstop_stream_peek(stream, TSTOP_FRAME_HEADER, &next, err));
    if (next.length == 0) return TSTOP_OK;
    TSTOP_TRY(read_length(stream, next, &length, err));
    size_t framed = TSTOP_FRAME_HEADER + (size_t)length + TSTOP_FRAME_FOOTER;
    if (next.length < framed) TSTOP_TRY(tstop_stream_peek(stream, framed, &next, err));
    if (next.length < framed) return cut_off(next.length, framed, "this record", err);
    const uint8_t *data = (const uint8_t *)next.data + TSTOP_FRAME_HEADER;
    if (!tstop_frame_is_sound(data, (size_t)length))
        return tstop_fail(
            err, TSTOP_CORRUPT,
            "the record's data does not match its checksum. The file is damaged: fetch or write it again");
    tstop_stream_advance(stream, framed);
    *out = (tstop_bytes){data, (size_t)length};
    return TSTOP_OK;
}

tstop_status tstop_tfrecord_open(const char *path, tstop_tfrecord_reader **out, tstop_error *err) {
    *out = NULL;
    tstop_tfrecord_reader *reader = calloc(1, sizeof *reader);
    if (!reader) return tstop_fail_no_memory(err);
    reader->path = strdup(path);
    tstop_status status =
        reader->path ? tstop_stream_open(path, &reader->stream, err) : tstop_fail_no_memory(err);
    if (status == TSTOP_OK)
        *out = reader;
    else
        tstop_tfrecord_reader_free(reader);
    return status;
}

tstop_status tstop_tfrecord_read(tstop_tfrecord_reader *reader, tstop_bytes *out, tstop_error *err) {
    TSTOP_TRY(tstop_context(err, tstop_frame_read(reader->stream, out, err),
                            "%s: record %" PRIu64 " at byte %" PRIu64, reader->path, reader->number,
                            tstop_stream_offset(reader->stream)));
    reader->number += out->data != NULL;
    return TSTOP_OK;
}

void tstop_tfrecord_reader_free(tstop_tfrecord_reader *reader) {
    if (!reader) return;
    tstop_stream_close(reader->stream);
    free(reader->path);
    free(reader);
}
