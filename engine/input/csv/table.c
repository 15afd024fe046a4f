#include "engine/input/csv/table.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/checked.h"
#include "base/log.h"
#include "base/nearest.h"

enum { SAMPLE_BYTES = 256 << 10, COLUMNS_LISTED = 12 };

bool tstop_csv_table_is_absent(const tstop_csv_table *table, const char *cell, bool as_number) {
    tstop_strings missing = table->options->csv.missing;
    for (size_t i = 0; i < missing.count; i++)
        if (strcasecmp(cell, missing.items[i]) == 0) return true;
    return !*cell || (as_number && (*cell < '0' || *cell > '9') && tstop_csv_is_no_number(cell));
}

static bool starts_as_totals(const tstop_csv_rows *rows) {
    static const char *const words[] = {"total",  "totals", "grand total", "sum",   "summe",
                                        "gesamt", "totale", "totaal",      "somme", "合计"};
    const char *const *first = rows->cells;
    while (!**first) first++;
    size_t length = strcspn(*first, ":");
    for (size_t i = 0; i < TSTOP_COUNT(words); i++)
        if (length == strlen(words[i]) && strncasecmp(*first, words[i], length) == 0) return true;
    return false;
}

static void observe_row(tstop_csv_table *table) {
    table->total_rows += starts_as_totals(&table->rows);
    for (size_t i = 0; i < table->column_count; i++) {
        tstop_csv_column *column = &table->columns[i];
        const char *cell = tstop_csv_table_cell(table, i);
        tstop_csv_quantity quantity;
        if (tstop_csv_table_is_absent(table, cell, true)) continue;
        if (!tstop_csv_quantity_of(cell, &quantity)) {
            column->words++;
            continue;
        }
        column->numbers++;
        column->shown[quantity.question] |= quantity.shows;
        if (column->unit) continue;
        column->unit = quantity.unit;
        column->is_money = quantity.is_money;
    }
}

/* Whether the latest row has words, and has them only above numbers, as "kg" and "cm" below a header are. */
static bool is_row_of_units(const tstop_csv_table *table) {
    size_t units = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const tstop_csv_column *column = &table->columns[i];
        const char *cell = tstop_csv_table_cell(table, i);
        if (tstop_csv_table_is_absent(table, cell, true)) continue;
        /* The digits of m2 and m3 may stand in a unit. */
        if (strpbrk(cell, "01456789") || column->words != 1 || column->numbers < 2) return false;
        units++;
    }
    return units > 0;
}

static tstop_status observe_first_rows(tstop_csv_table *table, tstop_error *err) {
    tstop_csv_rows *rows = &table->rows;
    TSTOP_TRY(tstop_csv_rows_seek(rows, table->start, err));
    size_t count = 0;
    /* A row that cannot be split is reported when it is read. */
    while (rows->next.offset - table->start.offset < SAMPLE_BYTES &&
           tstop_csv_rows_next(rows, err) == TSTOP_OK && rows->count > 0) {
        observe_row(table);
        count++;
    }
    TSTOP_TRY(tstop_csv_rows_seek(rows, table->start, err));
    if (count > 0 && table->header_line) {
        TSTOP_TRY(tstop_csv_rows_next(rows, err));
        if (is_row_of_units(table)) {
            tstop_warn_once(table->path, "line %" PRId64 " is left out, as a row of units", rows->place.line);
            table->start = rows->next;
            for (size_t i = 0; i < table->column_count; i++)
                table->columns[i].words -=
                    !tstop_csv_table_is_absent(table, tstop_csv_table_cell(table, i), true);
        }
    }
    for (size_t i = 0; i < table->column_count; i++)
        for (size_t question = 0; question < TSTOP_CSV_QUESTIONS; question++)
            if (table->columns[i].numbers > table->columns[i].words)
                table->shown[question] |= table->columns[i].shown[question];
    return tstop_csv_rows_seek(rows, table->start, err);
}

static tstop_status take_options(tstop_csv_table *table, tstop_error *err) {
    char mark = table->options->csv.decimal_mark, delimiter = table->options->csv.delimiter;
    const char *dates = table->options->csv.dates;
    if (mark && mark != '.' && mark != ',')
        return tstop_fail(err, TSTOP_INVALID, "\"decimal_mark\" must be \".\" or \",\"");
    if (dates && strcmp(dates, "dmy") != 0 && strcmp(dates, "mdy") != 0)
        return tstop_fail(err, TSTOP_INVALID, "\"dates\" must be \"dmy\" or \"mdy\", not \"%s\"", dates);
    if (delimiter && (strchr("\"\r\n", delimiter) || (unsigned char)delimiter >= 0x80))
        return tstop_fail(err, TSTOP_INVALID, "\"delimiter\" must be ASCII, and no quote or line break");
    if (mark) table->given[TSTOP_CSV_DECIMAL_MARK] = mark == '.' ? TSTOP_CSV_POINT : TSTOP_CSV_COMMA;
    if (dates)
        table->given[TSTOP_CSV_DATE_ORDER] = *dates == 'd' ? TSTOP_CSV_DAY_FIRST : TSTOP_CSV_MONTH_FIRST;
    return TSTOP_OK;
}

tstop_status tstop_csv_table_open(tstop_csv_table *table, const char *path,
                                  const tstop_format_options *options, tstop_error *err) {
    *table = (tstop_csv_table){.path = path, .options = options};
    TSTOP_TRY(take_options(table, err));
    TSTOP_TRY(tstop_csv_rows_open(&table->rows, path, options->csv.encoding, err));
    table->rows.quotes_are_text = options->csv.quotes_are_text;
    TSTOP_TRY(tstop_csv_find_layout(table, err));
    return observe_first_rows(table, err);
}

void tstop_csv_table_release(tstop_csv_table *table) {
    tstop_csv_rows_release(&table->rows);
    tstop_names_release(&table->exact_names);
    tstop_names_release(&table->folded_names);
    tstop_arena_release(&table->arena);
}

static tstop_status check_width(const tstop_csv_table *table, tstop_error *err) {
    const tstop_csv_rows *rows = &table->rows;
    size_t used = rows->count;
    while (!*rows->cells[used - 1]) used--;
    if (used > table->column_count)
        return tstop_fail(
            err, TSTOP_CORRUPT,
            "the row has %zu cells, but the table has %zu. A cell that holds \"%s\" needs quotes", used,
            table->column_count, rows->delimiter == '\t' ? "\\t" : (const char[]){rows->delimiter, '\0'});
    if (rows->count < table->least_cells)
        return tstop_fail(err, TSTOP_CORRUPT,
                          "the row that starts with \"%s\" has %zu of the table's %zu cells. Complete it or "
                          "delete it",
                          tstop_csv_show(rows->cells[0]).text, rows->count, table->least_cells);
    return TSTOP_OK;
}

tstop_status tstop_csv_table_next(tstop_csv_table *table, tstop_error *err) {
    tstop_csv_rows *rows = &table->rows;
    TSTOP_TRY(tstop_csv_rows_next(rows, err));
    if (rows->legacy && !table->options->csv.encoding && !table->told_of_encoding)
        tstop_warn_once(table->path,
                        "this is not UTF-8, so it is read as %s. Set \"encoding\" to confirm or change that",
                        rows->legacy);
    table->told_of_encoding = rows->legacy != NULL;
    if (rows->count == 0) return TSTOP_OK;
    bool is_totals = false;
    if (table->total_rows <= 1 && rows->place.offset > table->start.offset && starts_as_totals(rows))
        TSTOP_TRY(tstop_csv_rows_at_last(rows, &is_totals, err));
    if (!is_totals) return check_width(table, err);
    tstop_warn_once(table->path, "line %" PRId64 " is left out, as a row of totals", rows->place.line);
    return tstop_csv_rows_next(rows, err);
}

static tstop_status refuse_name(const tstop_csv_table *table, const char *name, tstop_error *err) {
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no column \"%s\"", name);
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < table->column_count; i++) tstop_nearest_offer(&nearest, table->columns[i].name);
    if (nearest.best) return tstop_nearest_suggest(&nearest, err);
    if (!table->header_line && !table->columns[0].is_named) {
        tstop_error_append(err,
                           ": the table seems to have no header. Give \"header_line\" or \"column_names\"");
        return TSTOP_NOT_FOUND;
    }
    for (size_t i = 0; i < tstop_size_min(table->column_count, COLUMNS_LISTED); i++)
        tstop_error_append(err, "%s\"%s\"", i ? ", " : ". The table has ",
                           tstop_csv_show(table->columns[i].name).text);
    if (table->column_count > COLUMNS_LISTED) tstop_error_append(err, " and more");
    return TSTOP_NOT_FOUND;
}

tstop_status tstop_csv_table_find(const tstop_csv_table *table, const char *name, size_t *out,
                                  tstop_error *err) {
    if (!tstop_names_get(&table->exact_names, name, out)) {
        tstop_arena arena = {0};
        const char *key = tstop_fold_name(&arena, name);
        tstop_status status = key ? TSTOP_OK : tstop_fail_no_memory(err);
        if (key && !tstop_names_get(&table->folded_names, key, out)) status = refuse_name(table, name, err);
        tstop_arena_release(&arena);
        TSTOP_TRY(status);
    }
    if (*out != SIZE_MAX) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "several columns are named \"%s\". Rename all but one", name);
}

static tstop_status check_unit(const tstop_csv_column *column, const char *cell,
                               const tstop_csv_quantity *quantity, tstop_error *err) {
    if (quantity->unit == column->unit || quantity->value == 0 || column->numbers == 0) return TSTOP_OK;
    /* Beside 12% or 500 g, a plain 0.5 may be on another scale. Beside $12 it is not. */
    if ((column->is_money && !quantity->unit) || (quantity->is_money && !column->unit)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "column \"%s\" has \"%s\" among %s%s. Write them all in one way",
                      column->name, tstop_csv_show(cell).text, column->unit ? "values in " : "plain numbers",
                      column->unit ? column->unit : "");
}

tstop_status tstop_csv_table_settle(const tstop_csv_table *table, size_t column, const char *cell,
                                    const tstop_csv_quantity *quantity, double *out, tstop_error *err) {
    const tstop_csv_column *c = &table->columns[column];
    TSTOP_TRY(check_unit(c, cell, quantity, err));
    *out = quantity->value;
    if (!quantity->depends) return TSTOP_OK;

    tstop_csv_question question = quantity->question;
    bool is_number = question == TSTOP_CSV_DECIMAL_MARK;
    bool is_standard = is_number && table->rows.delimiter == ',' && strchr(cell, '.');
    /* The column's own cells come first, since one spec reads files that were saved in different ways. */
    const unsigned answers[] = {c->shown[question], table->given[question],
                                c->shown[question] ? TSTOP_CSV_OPEN : table->shown[question],
                                is_standard ? TSTOP_CSV_POINT : quantity->suggests};
    for (size_t i = 0; i < TSTOP_COUNT(answers); i++) {
        if (answers[i] == TSTOP_CSV_OPEN || answers[i] == TSTOP_CSV_MIXED) continue;
        *out = answers[i] == TSTOP_CSV_POINT ? quantity->value : quantity->other_value;
        return TSTOP_OK;
    }
    if (is_number)
        return tstop_fail(
            err, TSTOP_INVALID,
            "column \"%s\" has \"%s\", which is %.10g if \"decimal_mark\" is \".\" and %.10g if it is "
            "\",\". Say which",
            c->name, tstop_csv_show(cell).text, quantity->value, quantity->other_value);
    return tstop_fail(err, TSTOP_INVALID,
                      "column \"%s\" has \"%s\", which may start with the day or the month. Say which, with "
                      "\"dates\" as \"dmy\" or \"mdy\"",
                      c->name, tstop_csv_show(cell).text);
}
