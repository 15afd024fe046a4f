/* The formats csv and tsv. A raw record is the wanted cells in order, each ending in a NUL. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "engine/input/csv/table.h"
#include "engine/input/source.h"

typedef struct {
    size_t column;
    bool as_text, is_integer;
    bool is_needed; /* a row without it is left out */
} wanted_column;

typedef struct {
    tstop_csv_table table;
    tstop_format_options options;
    wanted_column *wanted;
    size_t wanted_count;
    tstop_text record;
} csv_reader;

typedef union {
    double number;
    int64_t integer;
    tstop_byte_string text;
} decoded_cell;

static bool recognises(const char *path, const uint8_t *head, size_t length) {
    (void)path;
    return head && tstop_csv_is_text(head, length);
}

static tstop_status describe(tstop_csv_table *table, tstop_source_layout *layout, tstop_error *err) {
    tstop_stored_feature *features =
        tstop_arena_new(&table->arena, tstop_stored_feature, table->column_count);
    if (!features) return tstop_fail_no_memory(err);
    layout->features = features;
    layout->is_compressed = tstop_stream_is_compressed(table->rows.stream);
    for (size_t i = 0; i < table->column_count; i++) {
        const tstop_csv_column *column = &table->columns[i];
        if (table->header_line && !column->is_named && column->numbers + column->words == 0) continue;
        tstop_stored_feature *feature = &features[layout->feature_count++];
        *feature = (tstop_stored_feature){.name = column->name, .is_text = column->words > column->numbers};
        if (!feature->is_text) feature->type.dtype = TSTOP_F64;
    }
    return TSTOP_OK;
}

static tstop_status find_wanted(csv_reader *reader, const tstop_source_request *request, tstop_error *err) {
    tstop_csv_table *table = &reader->table;
    reader->wanted = tstop_arena_new(&table->arena, wanted_column, request->wanted_count);
    bool *is_needed = tstop_arena_new(&table->arena, bool, table->column_count);
    if (!reader->wanted || !is_needed) return tstop_fail_no_memory(err);
    tstop_strings needed = reader->options.csv.skip_rows_without;
    for (size_t i = 0, column; i < needed.count; i++) {
        tstop_status status = tstop_csv_table_find(table, needed.items[i], &column, err);
        if (status == TSTOP_NO_MEMORY) return status;
        if (status == TSTOP_OK) is_needed[column] = true;
    }
    for (; reader->wanted_count < request->wanted_count; reader->wanted_count++) {
        const tstop_wanted *wanted = &request->wanted[reader->wanted_count];
        size_t column;
        TSTOP_TRY(tstop_csv_table_find(table, wanted->key, &column, err));
        reader->wanted[reader->wanted_count] =
            (wanted_column){column, wanted->as_text, wanted->dtype == TSTOP_I64, is_needed[column]};
    }
    return TSTOP_OK;
}

static tstop_status open_with(char delimiter, const tstop_source_request *request, void **out,
                              tstop_source_layout *layout, tstop_error *err) {
    csv_reader *reader = *out = calloc(1, sizeof *reader);
    if (!reader) return tstop_fail_no_memory(err);
    reader->options = *request->options;
    if (!reader->options.csv.delimiter) reader->options.csv.delimiter = delimiter;
    TSTOP_TRY(tstop_csv_table_open(&reader->table, request->path, &reader->options, err));
    tstop_stream_use_landmarks(reader->table.rows.stream, request->landmarks);
    TSTOP_TRY(describe(&reader->table, layout, err));
    return find_wanted(reader, request, err);
}

static tstop_status open_csv(const tstop_source_request *request, void **out, tstop_source_layout *layout,
                             tstop_error *err) {
    return open_with('\0', request, out, layout, err);
}

static tstop_status open_tsv(const tstop_source_request *request, void **out, tstop_source_layout *layout,
                             tstop_error *err) {
    return open_with('\t', request, out, layout, err);
}

/* Returns false if the row is left out. */
static bool gather_cells(csv_reader *reader) {
    const tstop_csv_table *table = &reader->table;
    tstop_text_truncate(&reader->record, 0);
    for (const wanted_column *w = reader->wanted; w < reader->wanted + reader->wanted_count; w++) {
        const char *cell = tstop_csv_table_cell(table, w->column);
        if (w->is_needed && tstop_csv_table_is_absent(table, cell, !w->as_text)) {
            tstop_warn_once(table->path, "rows with no \"%s\" are left out, such as line %" PRId64,
                            table->columns[w->column].name, table->rows.place.line);
            return false;
        }
        tstop_text_append_bytes(&reader->record, cell, strlen(cell) + 1);
    }
    return true;
}

static tstop_status read_record(void *state, tstop_raw_record *record, tstop_error *err) {
    csv_reader *reader = state;
    const tstop_csv_rows *rows = &reader->table.rows;
    tstop_status status = tstop_csv_table_next(&reader->table, err);
    record->origin.offset = (int64_t)rows->place.offset;
    record->origin.line = rows->place.line;
    TSTOP_TRY(status);
    record->is_end = rows->count == 0;
    record->is_left_out = !record->is_end && !gather_cells(reader);
    record->bytes = tstop_text_string(&reader->record);
    record->length = reader->record.length;
    return tstop_text_status(&reader->record, err);
}

static tstop_status seek(void *state, const tstop_origin *origin, tstop_error *err) {
    csv_reader *reader = state;
    return tstop_csv_rows_seek(&reader->table.rows, (tstop_csv_place){(uint64_t)origin->offset, origin->line},
                               err);
}

/* A double would round an id of more than 15 digits. */
static bool read_integer(const char *cell, int64_t *out) {
    char *end;
    *out = strtoll(cell, &end, 10);
    return !*end && *out != INT64_MAX && *out != INT64_MIN;
}

static tstop_status decode_cell(const tstop_csv_table *table, const wanted_column *wanted, const char *cell,
                                decoded_cell *room, tstop_stored_value *out, tstop_error *err) {
    if (tstop_csv_table_is_absent(table, cell, !wanted->as_text)) return TSTOP_OK;
    *out = (tstop_stored_value){.is_text = wanted->as_text, .count = 1, .data = room};
    if (wanted->as_text) {
        room->text = (tstop_byte_string){cell, strlen(cell)};
        return TSTOP_OK;
    }
    out->dtype = wanted->is_integer && read_integer(cell, &room->integer) ? TSTOP_I64 : TSTOP_F64;
    if (out->dtype == TSTOP_I64) return TSTOP_OK;
    tstop_csv_quantity quantity;
    if (tstop_csv_quantity_of(cell, &quantity))
        return tstop_csv_table_settle(table, wanted->column, cell, &quantity, &room->number, err);
    return tstop_fail(err, TSTOP_INVALID,
                      "column \"%s\" has \"%s\", which is not a number or a date. Correct it, list it under "
                      "\"missing\", or give the feature a \"vocabulary\"",
                      table->columns[wanted->column].name, tstop_csv_show(cell).text);
}

static tstop_status decode(const void *state, const tstop_raw_record *record, tstop_stored_value *values,
                           tstop_text *scratch, tstop_error *err) {
    const csv_reader *reader = state;
    decoded_cell *room = tstop_scratch_room(scratch, reader->wanted_count * sizeof *room);
    if (!room) return tstop_fail_no_memory(err);
    const char *cell = record->bytes;
    for (size_t i = 0; i < reader->wanted_count; i++, cell += strlen(cell) + 1)
        TSTOP_TRY(decode_cell(&reader->table, &reader->wanted[i], cell, &room[i], &values[i], err));
    return TSTOP_OK;
}

static void close_reader(void *state) {
    csv_reader *reader = state;
    tstop_csv_table_release(&reader->table);
    tstop_text_release(&reader->record);
    free(reader);
}

const tstop_data_format tstop_format_csv = {.name = "csv",
                                            .recognises = recognises,
                                            .open = open_csv,
                                            .read = read_record,
                                            .seek = seek,
                                            .decode = decode,
                                            .close = close_reader};
const tstop_data_format tstop_format_tsv = {.name = "tsv",
                                            .recognises = recognises,
                                            .open = open_tsv,
                                            .read = read_record,
                                            .seek = seek,
                                            .decode = decode,
                                            .close = close_reader};
