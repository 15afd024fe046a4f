#include "engine/input/row_reader.h"

#include <stdlib.h>
#include <string.h>

#include "base/pool.h"

enum { GROUP = 16 }; /* slow records that are decoded at once */

/* What one thread needs to make one row. */
typedef struct {
    tstop_raw_record *raw; /* for each set */
    tstop_text *scratch;   /* for each set */
    tstop_stored_value *values;
    tstop_text word, copy;
    tstop_rows row;
    tstop_error error;
} workplace;

struct tstop_row_reader {
    const tstop_input_schema *schema;
    tstop_arena arena;
    tstop_file_reader *files; /* for each set */
    bool has_failed;
    workplace *places;
    size_t place_count, waiting_count;
    tstop_rows *waiting_for;
    tstop_pool *pool; /* made for the first group */
};

static bool allocate(tstop_row_reader *reader) {
    const tstop_input_schema *schema = reader->schema;
    const tstop_data_format *format = schema->sets[0].format;
    size_t count = schema->set_count == 1 && format->decodes_slowly && format->is_counted ? GROUP : 1;
    reader->files = tstop_arena_new(&reader->arena, tstop_file_reader, schema->set_count);
    reader->places = tstop_arena_new(&reader->arena, workplace, count);
    if (!reader->files || !reader->places) return false;
    for (size_t i = 0; i < schema->set_count; i++) reader->files[i].set = &schema->sets[i];
    for (; reader->place_count < count; reader->place_count++) {
        workplace *place = &reader->places[reader->place_count];
        place->raw = tstop_arena_new(&reader->arena, tstop_raw_record, schema->set_count);
        place->scratch = tstop_arena_new(&reader->arena, tstop_text, schema->set_count);
        place->values = tstop_arena_new(&reader->arena, tstop_stored_value, schema->value_count);
        if (!place->raw || !place->scratch || !place->values) return false;
    }
    return true;
}

tstop_status tstop_row_reader_new(const tstop_input_schema *schema, tstop_row_reader **out,
                                  tstop_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tstop_fail_no_memory(err);
    (*out)->schema = schema;
    if (allocate(*out)) return TSTOP_OK;
    tstop_row_reader_free(*out);
    *out = NULL;
    return tstop_fail_no_memory(err);
}

void tstop_row_reader_free(tstop_row_reader *reader) {
    if (!reader) return;
    size_t sets = reader->schema->set_count;
    for (size_t i = 0; i < sets && reader->files; i++) tstop_file_reader_close(&reader->files[i]);
    for (size_t i = 0; i < reader->place_count; i++) {
        workplace *place = &reader->places[i];
        for (size_t set = 0; set < sets; set++) tstop_text_release(&place->scratch[set]);
        tstop_text_release(&place->word);
        tstop_text_release(&place->copy);
        tstop_rows_release(&place->row);
    }
    tstop_pool_free(reader->pool);
    tstop_arena_release(&reader->arena);
    free(reader);
}

int64_t tstop_row_reader_position(const tstop_row_reader *reader) {
    return reader->has_failed ? -1 : reader->files[0].next.number;
}

void tstop_row_reader_seek(tstop_row_reader *reader, const tstop_origin *origin) {
    for (size_t i = 0; i < reader->schema->set_count; i++) {
        if (reader->has_failed) tstop_file_reader_close(&reader->files[i]);
        tstop_file_reader_seek(&reader->files[i], origin);
    }
    reader->has_failed = false;
}

bool tstop_row_reader_has_met_compression(const tstop_row_reader *reader) {
    for (size_t i = 0; i < reader->schema->set_count; i++)
        if (reader->files[i].has_met_compression || reader->schema->sets[i].is_compressed) return true;
    return false;
}

static tstop_status pack_feature(const tstop_input_schema *schema, size_t index, workplace *place,
                                 tstop_rows *rows, tstop_error *err) {
    const tstop_input_binding *binding = &schema->bindings[index];
    size_t column;
    if (tstop_convert_pack(&binding->converter, place->values + binding->first_value, rows, &place->word,
                           &column, err) == TSTOP_OK)
        return TSTOP_OK;
    const tstop_file_set *set = &schema->sets[binding->set];
    const char *name = schema->features[index].name, *key = binding->converter.columns[column].key;
    if (strcmp(name, key) == 0 || set->stored_count == 1)
        tstop_error_prefix(err, "feature \"%s\"", name);
    else
        tstop_error_prefix(err, "\"%s\", of feature \"%s\"", key, name);
    return tstop_file_set_locate(set, &place->raw[binding->set].origin, err);
}

static tstop_status make_row(const tstop_row_reader *reader, workplace *place, tstop_rows *rows,
                             tstop_error *err) {
    const tstop_input_schema *schema = reader->schema;
    tstop_stored_value *values = memset(place->values, 0, schema->value_count * sizeof *values);
    for (size_t i = 0; i < schema->set_count; values += schema->sets[i++].request.wanted_count) {
        tstop_text_truncate(&place->scratch[i], 0);
        if (schema->sets[i].format->decode(reader->files[i].handle, &place->raw[i], values,
                                           &place->scratch[i], err) != TSTOP_OK)
            return tstop_file_set_locate(&schema->sets[i], &place->raw[i].origin, err);
    }
    tstop_origin *origin = tstop_rows_extend(rows, sizeof *origin);
    if (!origin) return tstop_fail_no_memory(err);
    *origin = place->raw[0].origin;
    for (size_t i = 0; i < schema->feature_count; i++) TSTOP_TRY(pack_feature(schema, i, place, rows, err));
    return tstop_rows_end_row(rows, err);
}

static void make_waiting_row(void *state, size_t item) {
    const tstop_row_reader *reader = state;
    workplace *place = &reader->places[item];
    tstop_rows_clear(&place->row);
    place->error.status = make_row(reader, place, &place->row, &place->error);
}

static tstop_status flush(tstop_row_reader *reader, tstop_error *err) {
    size_t count = reader->waiting_count;
    reader->waiting_count = 0;
    if (count == 0) return TSTOP_OK;
    if (!reader->pool) TSTOP_TRY(tstop_pool_new(0, &reader->pool, err));
    tstop_pool_run(reader->pool, count, make_waiting_row, reader);
    for (size_t i = 0; i < count; i++) {
        if (reader->places[i].error.status != TSTOP_OK) {
            *err = reader->places[i].error;
            return tstop_error_status(err);
        }
        TSTOP_TRY(tstop_rows_copy(reader->waiting_for, &reader->places[i].row, 0, err));
    }
    return TSTOP_OK;
}

tstop_status tstop_row_reader_flush(tstop_row_reader *reader, tstop_error *err) {
    tstop_status status = flush(reader, err);
    reader->has_failed |= status != TSTOP_OK;
    return status;
}

/* Waiting records are decoded by their file's reader, so they cannot wait while it closes. */
static bool must_flush(const tstop_row_reader *reader) {
    const tstop_file_reader *file = &reader->files[0];
    return reader->waiting_count == reader->place_count ||
           (reader->waiting_count > 0 && (file->next.file != file->open_file ||
                                          file->next.number == file->set->starts[file->open_file + 1]));
}

static tstop_status read_record(tstop_row_reader *reader, tstop_rows *rows, tstop_raw_record *out,
                                tstop_error *err) {
    if (must_flush(reader)) TSTOP_TRY(flush(reader, err));
    workplace *place = &reader->places[reader->waiting_count];
    bool is_end = false;
    for (size_t i = 0; i < reader->schema->set_count; i++) {
        TSTOP_TRY(tstop_file_reader_next(&reader->files[i], &place->raw[i], err));
        is_end |= place->raw[i].is_end;
    }
    *out = place->raw[0];
    out->is_end = is_end;
    if (is_end || out->is_left_out || !rows) return TSTOP_OK;
    if (reader->place_count == 1) return make_row(reader, place, rows, err);
    tstop_text_truncate(&place->copy, 0);
    tstop_text_append_bytes(&place->copy, out->bytes, out->length);
    TSTOP_TRY(tstop_text_status(&place->copy, err));
    place->raw[0].bytes = place->copy.bytes;
    reader->waiting_for = rows;
    reader->waiting_count++;
    return TSTOP_OK;
}

tstop_status tstop_row_reader_next(tstop_row_reader *reader, tstop_rows *rows, tstop_raw_record *out,
                                   tstop_error *err) {
    tstop_status status = read_record(reader, rows, out, err);
    reader->has_failed |= status != TSTOP_OK;
    return status;
}
