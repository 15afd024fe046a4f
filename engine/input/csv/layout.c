/* Finds a table's delimiter and header from its first rows. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "engine/input/csv/table.h"

enum { LOOKED_AT = 64, LOOKED_AT_BYTES = 1 << 20, FEWEST_ROWS = 3 };
static const double first_year = 1800, last_year = 2200;

typedef struct {
    tstop_csv_place place;
    size_t count, filled;
    size_t numbers; /* and dates; not the years or the 0, 1, 2 that may head columns */
    bool is_comment;
} row_sketch;

typedef struct {
    row_sketch rows[LOOKED_AT];
    size_t count;
} sketch;

static size_t count_numbers(const tstop_csv_rows *rows) {
    size_t numbers = 0, years = 0, counted = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const char *cell = rows->cells[i];
        tstop_csv_quantity quantity;
        if (!tstop_csv_quantity_of(cell, &quantity)) continue;
        bool is_whole = strspn(cell, "0123456789") == strlen(cell);
        years += is_whole && quantity.value >= first_year && quantity.value <= last_year;
        counted += is_whole && quantity.value == (double)numbers;
        numbers++;
    }
    return (years == numbers && numbers >= 2) || (counted == numbers && numbers >= 3) ? 0 : numbers;
}

/* Ends at a row that cannot be split, which is reported when it is read. */
static tstop_status make_sketch(tstop_csv_rows *rows, tstop_csv_place from, bool counts_numbers, sketch *out,
                                tstop_error *err) {
    out->count = 0;
    TSTOP_TRY(tstop_csv_rows_seek(rows, from, err));
    while (out->count < LOOKED_AT && (out->count < FEWEST_ROWS || rows->next.offset < LOOKED_AT_BYTES)) {
        tstop_status status = tstop_csv_rows_next(rows, err);
        if (status == TSTOP_NO_MEMORY || status == TSTOP_IO) return status;
        if (status != TSTOP_OK || rows->count == 0) break;
        out->rows[out->count++] =
            (row_sketch){rows->place, rows->count, rows->filled, counts_numbers ? count_numbers(rows) : 0,
                         *rows->cells[0] == '#'};
    }
    return TSTOP_OK;
}

static size_t count_rows_of(const sketch *s, size_t cells) {
    size_t count = 0;
    for (size_t i = 0; i < s->count; i++) count += s->rows[i].count == cells;
    return count;
}

/* The most rows that split into the same number of cells, and into more than one. */
static size_t count_agreeing(const sketch *s) {
    size_t most = 0;
    for (size_t i = 0; i < s->count; i++)
        if (s->rows[i].count > 1) most = tstop_size_max(most, count_rows_of(s, s->rows[i].count));
    return most;
}

static tstop_status choose_delimiter(tstop_csv_rows *rows, tstop_csv_place from, tstop_error *err) {
    char best = ',';
    size_t best_agreeing = 0;
    sketch s;
    /* The comma loses a tie, because numbers hold commas too. */
    for (const char *candidate = "\t;|,"; *candidate; candidate++) {
        rows->delimiter = *candidate;
        TSTOP_TRY(make_sketch(rows, from, false, &s, err));
        size_t agreeing = count_agreeing(&s);
        if (agreeing <= best_agreeing) continue;
        best = *candidate;
        best_agreeing = agreeing;
    }
    rows->delimiter = best;
    return TSTOP_OK;
}

static int compare_sizes(const void *a, const void *b) {
    size_t left = *(const size_t *)a, right = *(const size_t *)b;
    return (left > right) - (left < right);
}

/* How many cells the fuller rows fill. One that is longer than any other is damaged, and does not count. */
static size_t fullness(const sketch *s) {
    size_t filled[LOOKED_AT], count = 0;
    for (size_t i = 0; i < s->count; i++)
        if (!s->rows[i].is_comment && count_rows_of(s, s->rows[i].count) > 1)
            filled[count++] = s->rows[i].filled;
    qsort(filled, count, sizeof *filled, compare_sizes);
    return count ? filled[count * 9 / 10] : 0;
}

/* The table starts at its first full row. If that holds numbers, the header may lie above it, past rows with
 * empty cells, and leave some columns without a name. */
static size_t find_top(const sketch *s, bool *is_header) {
    const row_sketch *rows = s->rows;
    size_t full = fullness(s), top = 0;
    while (top + 1 < s->count && (rows[top].is_comment || rows[top].filled < full)) top++;
    while (top > 0 && rows[top].numbers > 0 && rows[top - 1].count >= full &&
           (rows[top - 1].numbers > 0 || 2 * rows[top - 1].filled >= full))
        top--;
    /* A few names may be numbers, such as a year. */
    *is_header = 2 * rows[top].numbers <= (top + 1 < s->count ? rows[top + 1].numbers : 0);
    return top;
}

static tstop_status read_row_at(tstop_csv_rows *rows, tstop_csv_place place, tstop_error *err) {
    TSTOP_TRY(tstop_csv_rows_seek(rows, place, err));
    return tstop_context(err, tstop_csv_rows_next(rows, err), "line %" PRId64, rows->place.line);
}

static tstop_status move_to_line(tstop_csv_rows *rows, tstop_csv_place from, int64_t line, tstop_error *err) {
    TSTOP_TRY(read_row_at(rows, from, err));
    while (rows->count > 0 && rows->place.line < line) TSTOP_TRY(read_row_at(rows, rows->next, err));
    if (rows->count > 0 && rows->place.line == line) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "\"header_line\" is %" PRId64 ", but no row starts on that line",
                      line);
}

static tstop_status index_name(tstop_names *names, const char *name, size_t column, tstop_error *err) {
    return tstop_names_put(names, name, tstop_names_get(names, name, NULL) ? SIZE_MAX : column, err);
}

static tstop_status add_column(tstop_csv_table *table, const char *name, tstop_error *err) {
    size_t index = table->column_count++;
    char *copy = *name ? tstop_arena_strdup(&table->arena, name)
                       : tstop_arena_format(&table->arena, "column%zu", index + 1);
    if (!copy) return tstop_fail_no_memory(err);
    for (char *at = copy; (at = strchr(at, '\n'));) *at = ' ';
    table->columns[index] = (tstop_csv_column){.name = copy, .is_named = *name != '\0'};
    if (*name) table->least_cells = index + 1;

    const char *key = tstop_fold_name(&table->arena, copy);
    if (!key) return tstop_fail_no_memory(err);
    TSTOP_TRY(index_name(&table->exact_names, copy, index, err));
    return index_name(&table->folded_names, key, index, err);
}

/* The latest row is the header, or the first of the data. */
static tstop_status make_columns(tstop_csv_table *table, tstop_error *err) {
    const tstop_csv_rows *rows = &table->rows;
    tstop_strings given = table->options->csv.column_names;
    size_t count = given.count ? given.count : rows->count;
    table->columns = tstop_arena_new(&table->arena, tstop_csv_column, count);
    if (!table->columns) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++)
        TSTOP_TRY(add_column(table,
                             given.count          ? given.items[i]
                             : table->header_line ? rows->cells[i]
                                                  : "",
                             err));
    if (!table->header_line) table->least_cells = count;
    table->start = table->header_line ? rows->next : rows->place;
    return TSTOP_OK;
}

tstop_status tstop_csv_find_layout(tstop_csv_table *table, tstop_error *err) {
    tstop_csv_rows *rows = &table->rows;
    TSTOP_TRY(tstop_csv_rows_take_hint(rows, &rows->delimiter, err));
    tstop_csv_place from = rows->next;
    if (!rows->delimiter) rows->delimiter = table->options->csv.delimiter;
    if (!rows->delimiter) TSTOP_TRY(choose_delimiter(rows, from, err));
    TSTOP_TRY(read_row_at(rows, from, err));
    if (rows->count == 0) return tstop_fail(err, TSTOP_INVALID, "the file is empty");

    table->header_line = table->options->csv.header_line;
    int64_t first_line = rows->place.line;
    if (table->header_line) {
        TSTOP_TRY(move_to_line(rows, from, table->header_line, err));
    } else if (table->options->csv.column_names.count == 0) {
        sketch s;
        TSTOP_TRY(make_sketch(rows, from, true, &s, err));
        bool is_header = true;
        TSTOP_TRY(read_row_at(rows, s.count ? s.rows[find_top(&s, &is_header)].place : from, err));
        if (is_header) table->header_line = rows->place.line;
    }
    table->has_title = rows->place.line > first_line;
    return make_columns(table, err);
}
