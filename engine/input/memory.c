/* A tensor in memory, read as if it were a file whose records lie along the first dimension. */
#include <stdlib.h>
#include <string.h>

#include "base/crc32c.h"
#include "engine/input/file_set.h"

typedef struct {
    const tstop_tensor *values;
    tstop_stored_feature feature;
    size_t record_bytes;
    int64_t next;
} memory_reader;

static tstop_status open_memory(const tstop_source_request *request, void **handle,
                                tstop_source_layout *layout, tstop_error *err) {
    const tstop_type *type = &request->values->type;
    size_t bytes;
    TSTOP_TRY(tstop_type_bytes(type, &bytes, err));
    if (type->shape.rank == 0 || type->shape.dims[0] == 0)
        return tstop_fail(err, TSTOP_INVALID, "it holds no records");
    if (!request->values->data) return tstop_fail(err, TSTOP_INVALID, "its values have no data");
    memory_reader *reader = *handle = malloc(sizeof *reader);
    if (!reader) return tstop_fail_no_memory(err);
    tstop_type record = {type->dtype, {.rank = type->shape.rank - 1}};
    memcpy(record.shape.dims, type->shape.dims + 1, (size_t)record.shape.rank * sizeof *record.shape.dims);
    *reader = (memory_reader){
        request->values, {.name = "values", .type = record}, bytes / (size_t)type->shape.dims[0], 0};
    *layout = (tstop_source_layout){
        .features = &reader->feature, .feature_count = 1, .record_count = type->shape.dims[0]};
    layout->fingerprint = tstop_crc32c(0, request->values->data, bytes);
    return TSTOP_OK;
}

static tstop_status read_memory(void *handle, tstop_raw_record *record, tstop_error *err) {
    (void)err;
    memory_reader *reader = handle;
    record->is_end = reader->next >= reader->values->type.shape.dims[0];
    if (record->is_end) return TSTOP_OK;
    record->bytes = (const char *)reader->values->data + (size_t)reader->next++ * reader->record_bytes;
    record->length = reader->record_bytes;
    return TSTOP_OK;
}

static tstop_status seek_memory(void *handle, const tstop_origin *origin, tstop_error *err) {
    (void)err;
    ((memory_reader *)handle)->next = origin->record;
    return TSTOP_OK;
}

static tstop_status decode_memory(const void *handle, const tstop_raw_record *record,
                                  tstop_stored_value *values, tstop_text *scratch, tstop_error *err) {
    (void)scratch;
    (void)err;
    tstop_dtype dtype = ((const memory_reader *)handle)->values->type.dtype;
    values[0] = (tstop_stored_value){
        .dtype = dtype, .count = record->length / tstop_dtype_size(dtype), .data = record->bytes};
    return TSTOP_OK;
}

const tstop_data_format tstop_format_memory = {.name = "memory",
                                               .is_counted = true,
                                               .open = open_memory,
                                               .read = read_memory,
                                               .seek = seek_memory,
                                               .decode = decode_memory,
                                               .close = free};
