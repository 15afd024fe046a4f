/* A batch of predictions as it is written: where each row came from, then each prediction. */
#ifndef CLI_PREDICTIONS_COLUMNS_H
#define CLI_PREDICTIONS_COLUMNS_H

#include <trainstop/spec.h>

#include "base/arena.h"

enum { CLI_MAX_COLUMNS = TSTOP_MAX_PREDICTIONS + 2 };

typedef struct {
    const char *name;
    tstop_tensor values;   /* its first dimension counts the rows */
    tstop_strings words;   /* for the values of integers, or for the last axis of floats; may be empty */
    tstop_shape row_shape; /* in the first batch */
} cli_column;

/* A zeroed one is ready for its first batch. */
typedef struct {
    cli_column items[CLI_MAX_COLUMNS];
    size_t count, origin_count, rows;
    bool records_are_files, names_files, names_lines; /* settled by the first batch */
    uint64_t rows_before;
    tstop_arena arena;
} cli_columns;

/* Takes the next batch, which it borrows. */
TSTOP_MUST_USE tstop_status cli_columns_fill(cli_columns *columns, const tstop_spec *spec,
                                             const tstop_predictor *predictor, const tstop_predicted *batch,
                                             tstop_error *err);
/* Fails if a column's rows have another shape than they had in the first batch. */
TSTOP_MUST_USE tstop_status cli_columns_check_shapes(const cli_columns *columns, tstop_error *err);

#endif
