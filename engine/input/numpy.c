/* NumPy's files: a .npy file is one feature, and a .npz archive has one for each array. A raw record is the
 * rows of the wanted arrays, one after the other. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/checked.h"
#include "engine/input/npy_array.h"
#include "engine/input/zip.h"

typedef struct {
    const char *name;
    tstop_npy_array array; /* it has no stream unless it is wanted */
    size_t place;          /* of its row in a raw record */
    /* Of a member of an archive. The sum is kept as long as the rows are read in order from the first. */
    const tstop_zip_member *member;
    int64_t summed_rows;
    uLong crc;
} column;

typedef struct {
    tstop_arena arena; /* owns all but the arrays */
    const tstop_source_request *request;
    column *columns;
    size_t column_count;
    const column **wanted; /* NULL where the file has none of that name */
    int64_t row, row_count;
    size_t record_bytes, room_bytes;
    char *record;
} numpy_reader;

static tstop_status new_reader(const tstop_source_request *request, void **out, tstop_error *err) {
    numpy_reader *reader = *out = calloc(1, sizeof *reader);
    if (!reader) return tstop_fail_no_memory(err);
    reader->request = request;
    reader->wanted = tstop_arena_new(&reader->arena, const column *, request->wanted_count);
    return reader->wanted ? TSTOP_OK : tstop_fail_no_memory(err);
}

static void numpy_close(void *state) {
    numpy_reader *reader = state;
    for (size_t i = 0; i < reader->column_count; i++) tstop_npy_array_release(&reader->columns[i].array);
    tstop_arena_release(&reader->arena);
    free(reader);
}

/* The wanted arrays must be of one length. With none wanted, the first array's is the count. */
static tstop_status lay_out(numpy_reader *reader, tstop_source_layout *layout, tstop_error *err) {
    tstop_stored_feature *features =
        tstop_arena_new(&reader->arena, tstop_stored_feature, reader->column_count);
    if (!features) return tstop_fail_no_memory(err);
    *layout = (tstop_source_layout){.features = features, .feature_count = reader->column_count};
    const column *first = NULL;
    for (size_t i = 0; i < reader->column_count; i++) {
        column *c = &reader->columns[i];
        features[i] = tstop_npy_array_describe(&c->array, c->name);
        if (!c->array.stream) continue;
        if (!first) first = c;
        int64_t rows = c->array.layout.type.shape.dims[0], expected = first->array.layout.type.shape.dims[0];
        if (rows != expected)
            return tstop_fail(err, TSTOP_INVALID,
                              "\"%s\" has %" PRId64 " rows, but \"%s\" has %" PRId64
                              ". Choose arrays of one length as the features",
                              c->name, rows, first->name, expected);
        c->place = reader->record_bytes;
        reader->record_bytes += c->array.row_bytes;
        layout->is_compressed |= tstop_stream_is_compressed(c->array.stream);
    }
    for (size_t i = 0; i < reader->request->wanted_count; i++)
        if (reader->wanted[i]) reader->room_bytes += tstop_npy_array_room(&reader->wanted[i]->array);
    layout->record_count = reader->row_count =
        (first ? first : reader->columns)->array.layout.type.shape.dims[0];
    reader->record = tstop_arena_new(&reader->arena, char, reader->record_bytes);
    return reader->record ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status npy_open(const tstop_source_request *request, void **out, tstop_source_layout *layout,
                             tstop_error *err) {
    TSTOP_TRY(new_reader(request, out, err));
    numpy_reader *reader = *out;
    column *only = reader->columns = tstop_arena_new(&reader->arena, column, 1);
    if (!only) return tstop_fail_no_memory(err);
    reader->column_count = 1;
    only->name = "values";
    for (size_t i = 0; i < request->wanted_count; i++) reader->wanted[i] = only;
    TSTOP_TRY(tstop_stream_open(request->path, &only->array.stream, err));
    tstop_stream_use_landmarks(only->array.stream, request->landmarks);
    TSTOP_TRY(tstop_npy_array_open(&only->array, err));
    return lay_out(reader, layout, err);
}

static tstop_status sum_header(column *c, tstop_error *err) {
    tstop_bytes header;
    TSTOP_TRY(tstop_stream_seek(c->array.stream, 0, err));
    TSTOP_TRY(tstop_stream_peek(c->array.stream, (size_t)c->array.data_start, &header, err));
    c->crc = crc32_z(0, header.data, tstop_size_min(header.length, (size_t)c->array.data_start));
    return TSTOP_OK;
}

/* What is no array of rows, such as a single number or a pickle, is an error only if it is wanted. */
static tstop_status open_member(numpy_reader *reader, const tstop_zip_member *member, tstop_error *err) {
    size_t length = strlen(member->name), ending = strlen(".npy");
    if (length <= ending || strcmp(member->name + length - ending, ".npy") != 0) return TSTOP_OK;
    column *c = &reader->columns[reader->column_count];
    *c = (column){.name = tstop_arena_strndup(&reader->arena, member->name, length - ending),
                  .member = member};
    if (!c->name) return tstop_fail_no_memory(err);
    const tstop_source_request *request = reader->request;
    bool is_wanted = false;
    for (size_t i = 0; i < request->wanted_count; i++) {
        if (strcmp(request->wanted[i].key, c->name) != 0) continue;
        reader->wanted[i] = c;
        is_wanted = true;
    }
    TSTOP_TRY(tstop_stream_open_part(request->path, member->start, member->stored_size, member->is_deflated,
                                     &c->array.stream, err));
    tstop_stream_use_landmarks(c->array.stream, request->landmarks);
    tstop_status status = tstop_npy_array_open(&c->array, err);
    if (status == TSTOP_OK && is_wanted) status = sum_header(c, err);
    if (status != TSTOP_OK || !is_wanted) {
        tstop_stream_close(c->array.stream);
        c->array.stream = NULL;
    }
    reader->column_count += status == TSTOP_OK;
    if (!is_wanted && (status == TSTOP_INVALID || status == TSTOP_UNSUPPORTED)) return TSTOP_OK;
    return tstop_context(err, status, "array \"%s\"", c->name);
}

static tstop_status npz_open(const tstop_source_request *request, void **out, tstop_source_layout *layout,
                             tstop_error *err) {
    TSTOP_TRY(new_reader(request, out, err));
    numpy_reader *reader = *out;
    tstop_zip_member *members;
    size_t count;
    TSTOP_TRY(tstop_zip_list(request->path, &reader->arena, &members, &count, err));
    reader->columns = tstop_arena_new(&reader->arena, column, count);
    if (!reader->columns) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) TSTOP_TRY(open_member(reader, &members[i], err));
    if (reader->column_count > 0) return lay_out(reader, layout, err);
    return tstop_fail(err, TSTOP_INVALID,
                      "it is a zip archive with no arrays of numbers or text. Unpack it, or if it is a "
                      "spreadsheet, save it as CSV");
}

static tstop_status check_sum(const column *c, uLong crc, tstop_error *err) {
    if (crc == c->member->crc) return TSTOP_OK;
    return tstop_fail(err, TSTOP_CORRUPT,
                      "the checksum is wrong, so this row or one before it is damaged. Fetch the file again");
}

static tstop_status sum_row(const numpy_reader *reader, column *c, tstop_error *err) {
    if (c->summed_rows != reader->row) return TSTOP_OK;
    uLong crc = crc32_z(c->crc, (const Bytef *)reader->record + c->place, c->array.row_bytes);
    if (reader->row + 1 == reader->row_count) TSTOP_TRY(check_sum(c, crc, err));
    c->crc = crc;
    c->summed_rows++;
    return TSTOP_OK;
}

/* Adds the rest of the stream to `*crc`. */
static tstop_status sum_rest(tstop_stream *stream, uLong *crc, tstop_error *err) {
    for (;;) {
        tstop_bytes next;
        TSTOP_TRY(tstop_stream_peek(stream, 1, &next, err));
        if (next.length == 0) return TSTOP_OK;
        *crc = crc32_z(*crc, next.data, next.length);
        tstop_stream_advance(stream, next.length);
    }
}

/* In Fortran's order no row lies in one piece, so the sum takes a pass of its own. */
static tstop_status sum_columns(const numpy_reader *reader, column *c, tstop_error *err) {
    if (c->summed_rows == reader->row_count) return TSTOP_OK;
    uLong crc = c->crc;
    TSTOP_TRY(tstop_stream_seek(c->array.stream, c->array.data_start, err));
    TSTOP_TRY(sum_rest(c->array.stream, &crc, err));
    TSTOP_TRY(check_sum(c, crc, err));
    c->summed_rows = reader->row_count;
    return TSTOP_OK;
}

static tstop_status verify(const numpy_reader *reader, column *c, tstop_error *err) {
    if (c->member && !c->array.layout.is_fortran) return sum_row(reader, c, err);
    if (reader->row + 1 < reader->row_count) return TSTOP_OK;
    if (c->member) return sum_columns(reader, c, err);
    /* A gzip stream checks its own sum, but only at its end. */
    uLong ignored = 0;
    return tstop_stream_is_compressed(c->array.stream) ? sum_rest(c->array.stream, &ignored, err) : TSTOP_OK;
}

static tstop_status numpy_read(void *state, tstop_raw_record *record, tstop_error *err) {
    numpy_reader *reader = state;
    const tstop_npy_array *first = &reader->columns->array;
    bool has_offset = !reader->columns->member && !first->layout.is_fortran;
    record->origin.offset =
        has_offset ? (int64_t)(first->data_start + (uint64_t)reader->row * first->row_bytes) : -1;
    record->is_end = reader->row >= reader->row_count;
    if (record->is_end) return TSTOP_OK;
    for (column *c = reader->columns; c < reader->columns + reader->column_count; c++) {
        if (!c->array.stream) continue;
        tstop_status status = tstop_npy_array_read(&c->array, reader->row, reader->record + c->place, err);
        if (status == TSTOP_OK) status = verify(reader, c, err);
        TSTOP_TRY(c->member ? tstop_context(err, status, "array \"%s\"", c->name) : status);
    }
    reader->row++;
    record->bytes = reader->record;
    record->length = reader->record_bytes;
    return TSTOP_OK;
}

static tstop_status numpy_seek(void *state, const tstop_origin *origin, tstop_error *err) {
    (void)err;
    ((numpy_reader *)state)->row = origin->record;
    return TSTOP_OK;
}

static tstop_status numpy_decode(const void *state, const tstop_raw_record *record,
                                 tstop_stored_value *values, tstop_text *scratch, tstop_error *err) {
    const numpy_reader *reader = state;
    char *room = tstop_scratch_room(scratch, reader->room_bytes);
    if (!room) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < reader->request->wanted_count; i++) {
        const column *c = reader->wanted[i];
        if (!c) continue;
        values[i] = tstop_npy_array_decode(&c->array, (const char *)record->bytes + c->place, room);
        room += tstop_npy_array_room(&c->array);
    }
    return TSTOP_OK;
}

static bool npy_recognises(const char *path, const uint8_t *head, size_t length) {
    (void)path;
    return head && tstop_npy_has_magic(head, length);
}

static bool npz_recognises(const char *path, const uint8_t *head, size_t length) {
    (void)path;
    return head && length >= 4 && memcmp(head, "PK\3\4", 4) == 0;
}

#define READS_ARRAYS \
    .is_counted = true, .read = numpy_read, .seek = numpy_seek, .decode = numpy_decode, .close = numpy_close

const tstop_data_format tstop_format_npy = {"npy", .recognises = npy_recognises, .open = npy_open,
                                            READS_ARRAYS};
const tstop_data_format tstop_format_npz = {"npz", .recognises = npz_recognises, .open = npz_open,
                                            READS_ARRAYS};
