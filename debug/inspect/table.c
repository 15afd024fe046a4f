#include "debug/inspect/table.h"

#include <string.h>

#include "base/checked.h"

enum { GAP = 2, WIDEST_COLUMN = 64 };

/* Prints the cell on a page that is then thrown away. */
static size_t measure(const tstop_table *table, size_t row, int column) {
    tstop_page trial = {0};
    table->print_cell(&trial, table->state, row, column);
    size_t width = trial.column;
    tstop_page_release(&trial);
    return width;
}

static void go_to_column(tstop_page *page, size_t start) {
    if (start > 0) tstop_page_pad(page, tstop_size_max(start, page->column + GAP));
}

void tstop_table_print(tstop_page *page, const tstop_table *table) {
    if (table->rows == 0) return;
    size_t starts[TSTOP_TABLE_MOST_COLUMNS + 1] = {0};
    for (int column = 0; column < table->columns; column++) {
        size_t width = strlen(table->heads[column]);
        for (size_t row = 0; row < table->rows; row++)
            width = tstop_size_max(width, tstop_size_min(measure(table, row, column), WIDEST_COLUMN));
        starts[column + 1] = starts[column] + width + GAP;
        go_to_column(page, starts[column]);
        if (table->head_commands[column])
            tstop_page_link(page, TSTOP_STYLE_HEADING, table->heads[column], table->head_commands[column],
                            NULL);
        else
            tstop_page_write(page, TSTOP_STYLE_HEADING, "%s", table->heads[column]);
    }
    tstop_page_end_line(page);
    for (size_t row = 0; row < table->rows; row++) {
        int columns = table->columns;
        while (columns > 0 && measure(table, row, columns - 1) == 0) columns--; /* no spaces end a line */
        for (int column = 0; column < columns; column++) {
            go_to_column(page, starts[column]);
            table->print_cell(page, table->state, row, column);
        }
        tstop_page_end_line(page);
    }
}
