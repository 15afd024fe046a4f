/* Predictions as lines of text. */
#ifndef CLI_PREDICTIONS_ROWS_H
#define CLI_PREDICTIONS_ROWS_H

#include "base/text.h"
#include "predictions/columns.h"

/* Appends the batch, after a header if it is the first. No cell reads as a formula in a spreadsheet. */
TSTOP_MUST_USE tstop_status cli_rows_as_table(const cli_columns *columns, char delimiter, tstop_text *out,
                                              tstop_error *err);
/* Appends an object for each row. */
TSTOP_MUST_USE tstop_status cli_rows_as_json(const cli_columns *columns, tstop_text *out, tstop_error *err);
/* Whether a table of them will hold more than ASCII, as far as the first batch tells. */
bool cli_rows_need_unicode(const cli_columns *columns);

#endif
