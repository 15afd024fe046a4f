#include "init/survey.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/checked.h"

enum { LONGEST_WORD = 200 };

static tstop_status add_word(cli_survey *survey, cli_column *column, const char *cell, double value,
                             tstop_error *err) {
    char lower[LONGEST_WORD + 1];
    size_t length = strlen(cell), index;
    if (length <= LONGEST_WORD) {
        for (size_t i = 0; i <= length; i++) lower[i] = (char)tolower((unsigned char)cell[i]);
        if (tstop_names_get(&column->word_index, lower, &index)) {
            column->words[index].count++;
            return TSTOP_OK;
        }
    }
    /* A table may have thousands of columns of numbers. */
    if (length > LONGEST_WORD || column->word_count >= (isnan(value) ? CLI_MOST_WORDS : CLI_MOST_NUMERALS)) {
        column->unlisted++;
        return TSTOP_OK;
    }
    const char *text = tstop_arena_strdup(&survey->arena, cell),
               *key = tstop_arena_strdup(&survey->arena, lower);
    if (!text || !key) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_reserve(column->words, column->word_capacity, column->word_count + 1, err));
    column->words[column->word_count] = (cli_word){text, 1, value};
    return tstop_names_put(&column->word_index, key, column->word_count++, err);
}

static tstop_status add_text(cli_survey *survey, cli_column *column, const char *cell, tstop_error *err) {
    if (column->texts++ == 0) column->stray_line = survey->table.rows.place.line;
    if (column->has_more_strays) return TSTOP_OK;
    for (size_t i = 0; i < column->stray_count; i++)
        if (strcasecmp(cell, column->strays[i]) == 0) return TSTOP_OK;
    column->has_more_strays = column->stray_count == CLI_MOST_STRAYS;
    if (column->has_more_strays) return TSTOP_OK;
    const char *copy = column->strays[column->stray_count++] = tstop_arena_strdup(&survey->arena, cell);
    return copy ? TSTOP_OK : tstop_fail_no_memory(err);
}

static void add_number(cli_column *column, const tstop_csv_quantity *quantity, double value) {
    column->numbers++;
    column->dates += quantity->question == TSTOP_CSV_DATE_ORDER;
    column->shown[quantity->question] |= quantity->shows;
    column->has_fraction |= value != floor(value);
    column->counts_rows =
        column->numbers == 1 ? value == 0 || value == 1 : column->counts_rows && value == column->most + 1;
    column->least = column->numbers == 1 ? value : fmin(column->least, value);
    column->most = column->numbers == 1 ? value : fmax(column->most, value);
    double distance = value - column->mean;
    column->mean += distance / (double)column->numbers;
    column->squares += distance * (value - column->mean);
}

static tstop_status add_cell(cli_survey *survey, size_t index, tstop_error *err) {
    const tstop_csv_table *table = &survey->table;
    cli_column *column = &survey->columns[index];
    const char *cell = tstop_csv_table_cell(table, index);
    if (tstop_csv_table_is_absent(table, cell, false)) return TSTOP_OK;
    column->filled++;
    tstop_csv_quantity quantity;
    double value = NAN;
    if (tstop_csv_quantity_of(cell, &quantity)) {
        /* A doubt matters only if the column turns out to be used as numbers. */
        if (tstop_csv_table_settle(table, index, cell, &quantity, &value, err) != TSTOP_OK &&
            !column->doubt) {
            column->doubt = tstop_arena_format(&survey->arena, "line %" PRId64 ": %s", table->rows.place.line,
                                               err->message);
            if (!column->doubt) return tstop_fail_no_memory(err);
        }
        add_number(column, &quantity, value = isnan(value) ? quantity.value : value);
    } else if (!tstop_csv_is_no_number(cell)) {
        TSTOP_TRY(add_text(survey, column, cell, err));
    }
    return add_word(survey, column, cell, value, err);
}

tstop_status cli_survey_take(cli_survey *survey, const char *path, const tstop_format_options *options,
                             tstop_error *err) {
    *survey = (cli_survey){0};
    tstop_csv_table *table = &survey->table;
    TSTOP_TRY(tstop_csv_table_open(table, path, options, err));
    survey->columns = tstop_arena_new(&survey->arena, cli_column, table->column_count);
    if (!survey->columns) return tstop_fail_no_memory(err);
    survey->column_count = table->column_count;
    for (size_t i = 0; i < survey->column_count; i++) survey->columns[i].name = table->columns[i].name;
    for (;; survey->rows++) {
        TSTOP_TRY(
            tstop_context(err, tstop_csv_table_next(table, err), "line %" PRId64, table->rows.place.line));
        if (table->rows.count == 0) break;
        for (size_t i = 0; i < survey->column_count; i++) TSTOP_TRY(add_cell(survey, i, err));
    }
    survey->encoding = table->rows.legacy;
    return TSTOP_OK;
}

void cli_survey_release(cli_survey *survey) {
    for (size_t i = 0; i < survey->column_count; i++) {
        free(survey->columns[i].words);
        tstop_names_release(&survey->columns[i].word_index);
    }
    tstop_csv_table_release(&survey->table);
    tstop_arena_release(&survey->arena);
}

double cli_column_deviation(const cli_column *column) {
    return sqrt(column->squares / (double)column->numbers);
}
