/* Prints rows in aligned columns. */
#ifndef DEBUG_INSPECT_TABLE_H
#define DEBUG_INSPECT_TABLE_H

#include "debug/inspect/page.h"

enum { TSTOP_TABLE_MOST_COLUMNS = 8 };

typedef struct {
    size_t rows;
    int columns;
    const char *const *heads;
    const char *head_commands[TSTOP_TABLE_MOST_COLUMNS]; /* what each head links to, or NULL */
    /* Adds a cell to the line. It is called more than once for each, and may write nothing. */
    void (*print_cell)(tstop_page *page, const void *state, size_t row, int column);
    const void *state;
} tstop_table;

/* Writes whole lines. A table with no rows prints nothing. */
void tstop_table_print(tstop_page *page, const tstop_table *table);

#endif
