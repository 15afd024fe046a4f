/* What the text of one cell means: nothing, a number, a date, or a column's name. Any thread may ask. */
#ifndef ENGINE_INPUT_CSV_CELL_H
#define ENGINE_INPUT_CSV_CELL_H

#include <stdbool.h>

#include "engine/input/spelling.h"

/* Two questions that a cell may leave open. Each has two answers. */
typedef enum {
    TSTOP_CSV_DECIMAL_MARK, /* 1.234 is a little over one, or over a thousand */
    TSTOP_CSV_DATE_ORDER,   /* 01/02/2024 is in January, or in February */
    TSTOP_CSV_QUESTIONS,
} tstop_csv_question;

/* Bits, so that what many cells show can be gathered. */
typedef enum {
    TSTOP_CSV_OPEN = 0,
    TSTOP_CSV_POINT = 1,
    TSTOP_CSV_COMMA = 2,
    TSTOP_CSV_MONTH_FIRST = 1,
    TSTOP_CSV_DAY_FIRST = 2,
    TSTOP_CSV_MIXED = 3,
} tstop_csv_answer;

typedef struct {
    double value;       /* under the first answer, if it depends on one */
    double other_value; /* under the second */
    bool depends;       /* on the answer to `question` */
    tstop_csv_question question;
    tstop_csv_answer shows;    /* the only answer under which the cell makes sense, if there is one */
    tstop_csv_answer suggests; /* the customary answer for a cell that depends on one, if there is one */
    const char *unit;          /* or NULL. The same unit is always the same pointer */
    bool is_money;
} tstop_csv_quantity;

/* Each takes a cell with no space around it, and returns false if it is something else. */
bool tstop_csv_number(const char *cell, tstop_csv_quantity *out);
/* Counts days as spreadsheets do, from 1899-12-30, so a date equals its serial number. */
bool tstop_csv_date(const char *cell, tstop_csv_quantity *out);
/* Either of those, or true and false as 1 and 0. */
bool tstop_csv_quantity_of(const char *cell, tstop_csv_quantity *out);

/* Whether it is empty, or one of the usual ways to say that there is no number. */
bool tstop_csv_is_no_number(const char *cell);

/* For messages: the start of a cell, on one line. */
typedef struct {
    char text[64];
} tstop_csv_excerpt;
tstop_csv_excerpt tstop_csv_show(const char *cell);

#endif
