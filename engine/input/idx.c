/* The idx format of MNIST: two zero bytes, a type, a rank, the dimensions, then the values. All is
 * big-endian. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/checked.h"
#include "engine/input/source.h"
#include "engine/input/stream.h"

typedef struct {
    tstop_stream *stream;
    tstop_stored_feature feature;
    size_t wanted_count, header_bytes, record_bytes;
    int64_t record_count;
} idx_reader;

static tstop_dtype dtype_of(uint8_t code) {
    static const tstop_dtype dtypes[] = {[0x08] = TSTOP_U8,  [0x09] = TSTOP_I8,  [0x0B] = TSTOP_I16,
                                         [0x0C] = TSTOP_I32, [0x0D] = TSTOP_F32, [0x0E] = TSTOP_F64};
    return code < TSTOP_COUNT(dtypes) ? dtypes[code] : TSTOP_NO_DTYPE;
}

static bool recognises_idx(const char *path, const uint8_t *head, size_t length) {
    (void)path;
    return length >= 8 && head[0] == 0 && head[1] == 0 && dtype_of(head[2]) && head[3] > 0 &&
           head[3] <= TSTOP_MAX_RANK;
}

static tstop_status read_header(tstop_stream *stream, tstop_type *type, tstop_error *err) {
    uint8_t bytes[4];
    TSTOP_TRY(tstop_stream_read(stream, bytes, sizeof bytes, err));
    if (bytes[0] != 0 || bytes[1] != 0 || bytes[3] == 0)
        return tstop_fail(
            err, TSTOP_CORRUPT,
            "it is not an idx file: it starts with %02x %02x %02x %02x, not 00 00, a type and a rank",
            bytes[0], bytes[1], bytes[2], bytes[3]);
    if (!dtype_of(bytes[2]))
        return tstop_fail(err, TSTOP_UNSUPPORTED,
                          "it has the idx type %02x. Save it as uint8, int32, float32 or float64", bytes[2]);
    if (bytes[3] > TSTOP_MAX_RANK)
        return tstop_fail(err, TSTOP_LIMIT, "it has %d dimensions, and the limit is %d", bytes[3],
                          TSTOP_MAX_RANK);
    *type = (tstop_type){dtype_of(bytes[2]), {.rank = bytes[3]}};
    for (int i = 0; i < type->shape.rank; i++) {
        TSTOP_TRY(tstop_stream_read(stream, bytes, sizeof bytes, err));
        type->shape.dims[i] = (int64_t)bytes[0] << 24 | bytes[1] << 16 | bytes[2] << 8 | bytes[3];
    }
    return TSTOP_OK;
}

static tstop_status open_idx(const tstop_source_request *request, void **handle, tstop_source_layout *layout,
                             tstop_error *err) {
    idx_reader *reader = *handle = calloc(1, sizeof *reader);
    if (!reader) return tstop_fail_no_memory(err);
    tstop_type type;
    size_t bytes;
    TSTOP_TRY(tstop_stream_open(request->path, &reader->stream, err));
    tstop_stream_use_landmarks(reader->stream, request->landmarks);
    TSTOP_TRY(read_header(reader->stream, &type, err));
    TSTOP_TRY(tstop_type_bytes(&type, &bytes, err));
    reader->header_bytes = tstop_stream_offset(reader->stream);
    if (bytes > tstop_stream_size_bound(reader->stream) - reader->header_bytes)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "it is cut off: its %" PRIu64 " bytes cannot hold the shape %s. Fetch it again",
                          tstop_stream_stored_size(reader->stream), tstop_shape_format(&type.shape).text);

    tstop_type record = {type.dtype, {.rank = type.shape.rank - 1}};
    for (int i = 0; i < record.shape.rank; i++) record.shape.dims[i] = type.shape.dims[i + 1];
    TSTOP_TRY(tstop_type_bytes(&record, &reader->record_bytes, err));
    reader->feature = (tstop_stored_feature){.name = "values", .type = record};
    reader->record_count = type.shape.dims[0];
    reader->wanted_count = request->wanted_count;
    *layout = (tstop_source_layout){.features = &reader->feature,
                                    .feature_count = 1,
                                    .record_count = reader->record_count,
                                    .is_compressed = tstop_stream_is_compressed(reader->stream)};
    return TSTOP_OK;
}

static tstop_status read_idx(void *handle, tstop_raw_record *record, tstop_error *err) {
    idx_reader *reader = handle;
    record->is_end = record->origin.record >= reader->record_count;
    if (record->is_end) return TSTOP_OK;
    uint64_t offset = tstop_stream_offset(reader->stream);
    record->origin.offset = (int64_t)offset;
    /* Looking past the end is what verifies the checksum of a compressed file. */
    bool is_last = record->origin.record == reader->record_count - 1;
    tstop_bytes next;
    TSTOP_TRY(tstop_stream_peek(reader->stream, reader->record_bytes + is_last, &next, err));
    if (next.length < reader->record_bytes)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "the file is cut off, though its header promises %" PRId64
                          " records. Fetch it again",
                          reader->record_count);
    if (is_last && next.length > reader->record_bytes)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "the file goes on past the %" PRIu64
                          " bytes that its header describes. Fetch it again",
                          offset + reader->record_bytes);
    record->bytes = next.data;
    record->length = reader->record_bytes;
    tstop_stream_advance(reader->stream, reader->record_bytes);
    return TSTOP_OK;
}

static tstop_status seek_idx(void *handle, const tstop_origin *origin, tstop_error *err) {
    idx_reader *reader = handle;
    return tstop_stream_seek(reader->stream,
                             reader->header_bytes + (uint64_t)origin->record * reader->record_bytes, err);
}

static tstop_status decode_idx(const void *handle, const tstop_raw_record *record, tstop_stored_value *values,
                               tstop_text *scratch, tstop_error *err) {
    const idx_reader *reader = handle;
    size_t size = tstop_dtype_size(reader->feature.type.dtype);
    tstop_stored_value value = {
        .dtype = reader->feature.type.dtype, .count = record->length / size, .data = record->bytes};
    if (size > 1) {
        uint8_t *swapped = tstop_scratch_room(scratch, record->length);
        if (!swapped) return tstop_fail_no_memory(err);
        for (size_t i = 0; i < record->length; i++)
            swapped[i] = ((const uint8_t *)record->bytes)[i ^ (size - 1)];
        value.data = swapped;
    }
    for (size_t i = 0; i < reader->wanted_count; i++) values[i] = value;
    return TSTOP_OK;
}

static void close_idx(void *handle) {
    tstop_stream_close(((idx_reader *)handle)->stream);
    free(handle);
}

const tstop_data_format tstop_format_idx = {.name = "idx",
                                            .is_counted = true,
                                            .recognises = recognises_idx,
                                            .open = open_idx,
                                            .read = read_idx,
                                            .seek = seek_idx,
                                            .decode = decode_idx,
                                            .close = close_idx};
