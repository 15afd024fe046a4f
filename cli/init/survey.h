/* What each column of a table holds, from one pass over all its rows. */
#ifndef CLI_INIT_SURVEY_H
#define CLI_INIT_SURVEY_H

#include "engine/input/csv/table.h"

enum { CLI_MOST_WORDS = 1000, CLI_MOST_NUMERALS = 100, CLI_MOST_STRAYS = 8 };

typedef struct {
    const char *text;
    int64_t count;
    double value; /* NaN unless it is a number */
} cli_word;

typedef struct {
    const char *name;
    int64_t filled;  /* cells that are not empty */
    int64_t numbers; /* and dates */
    int64_t dates;
    int64_t texts; /* cells that are neither numbers nor the usual markers for none */

    double mean, squares; /* the second sums the squared distances from the first */
    double least, most;
    bool has_fraction;
    bool counts_rows;  /* so far it went 0, 1, 2 or 1, 2, 3 */
    const char *doubt; /* why a number cannot be read, for the first such cell; or NULL */
    unsigned shown[TSTOP_CSV_QUESTIONS];

    /* The different cells, ignoring ASCII case, as a vocabulary does. Once there are too many, new ones are
     * only counted. */
    cli_word *words;
    size_t word_count, word_capacity;
    int64_t unlisted;
    tstop_names word_index;

    /* The first different `texts`. */
    const char *strays[CLI_MOST_STRAYS];
    size_t stray_count;
    int64_t stray_line;
    bool has_more_strays;
} cli_column;

typedef struct {
    tstop_csv_table table;
    cli_column *columns; /* one for each of the table's */
    size_t column_count;
    int64_t rows;
    const char *encoding; /* unless it is Unicode */
    tstop_arena arena;
} cli_survey;

/* Borrows `path` and `options`. The caller releases `*survey`, even after a failure. */
TSTOP_MUST_USE tstop_status cli_survey_take(cli_survey *survey, const char *path,
                                            const tstop_format_options *options, tstop_error *err);
void cli_survey_release(cli_survey *survey);

double cli_column_deviation(const cli_column *column);

#endif
