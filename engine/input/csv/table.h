/* A table in a text file, as a spreadsheet saves it: its columns, and its rows of data. What the options
 * leave out is found from the start of the file, so every reader of one file agrees. */
#ifndef ENGINE_INPUT_CSV_TABLE_H
#define ENGINE_INPUT_CSV_TABLE_H

#include <trainstop/dataset.h>

#include "base/arena.h"
#include "base/names.h"
#include "engine/input/csv/cell.h"
#include "engine/input/csv/rows.h"

typedef struct {
    const char *name; /* "column3" if the header gives none */
    bool is_named;
    /* What the first rows hold. */
    size_t numbers, words;
    unsigned shown[TSTOP_CSV_QUESTIONS]; /* tstop_csv_answer */
    const char *unit;
    bool is_money;
} tstop_csv_column;

typedef struct {
    tstop_csv_rows rows;
    tstop_csv_column *columns;
    size_t column_count;
    int64_t header_line;   /* 0 if there is none */
    bool has_title;        /* above the header */
    tstop_csv_place start; /* of the data */

    const char *path;
    const tstop_format_options *options;
    unsigned given[TSTOP_CSV_QUESTIONS], shown[TSTOP_CSV_QUESTIONS];
    size_t least_cells; /* in a row */
    size_t total_rows;  /* among the first, those that start as a row of totals does */
    bool told_of_encoding;
    tstop_names exact_names, folded_names;
    tstop_arena arena;
} tstop_csv_table;

/* Borrows `path` and `options`. The caller releases `*table`, even after a failure. */
TSTOP_MUST_USE tstop_status tstop_csv_table_open(tstop_csv_table *table, const char *path,
                                                 const tstop_format_options *options, tstop_error *err);
void tstop_csv_table_release(tstop_csv_table *table);

/* Moves `table->rows` to the next row of data. Its count is 0 at the end. The caller names the line of a
 * failure. */
TSTOP_MUST_USE tstop_status tstop_csv_table_next(tstop_csv_table *table, tstop_error *err);
/* Of the latest row. */
static inline const char *tstop_csv_table_cell(const tstop_csv_table *table, size_t column) {
    return column < table->rows.count ? table->rows.cells[column] : "";
}

/* The column of that name, or else the one that differs only in case, spaces, underscores and hyphens. Fails
 * with TSTOP_NOT_FOUND, or TSTOP_INVALID if there are several. */
TSTOP_MUST_USE tstop_status tstop_csv_table_find(const tstop_csv_table *table, const char *name, size_t *out,
                                                 tstop_error *err);
/* Whether the cell is empty or listed in the options, or else, for a number, is one of the usual markers. */
bool tstop_csv_table_is_absent(const tstop_csv_table *table, const char *cell, bool as_number);
/* Chooses the value of a cell of that column, or fails if the file leaves it in doubt. */
TSTOP_MUST_USE tstop_status tstop_csv_table_settle(const tstop_csv_table *table, size_t column,
                                                   const char *cell, const tstop_csv_quantity *quantity,
                                                   double *out, tstop_error *err);

/* layout.c: chooses the delimiter, finds the header and makes the columns. */
TSTOP_MUST_USE tstop_status tstop_csv_find_layout(tstop_csv_table *table, tstop_error *err);

#endif
