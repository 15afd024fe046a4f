/* Predictions as a folder of .npy files, one for each, written a batch at a time. */
#ifndef CLI_PREDICTIONS_ARRAYS_H
#define CLI_PREDICTIONS_ARRAYS_H

#include "outfile.h"
#include "predictions/columns.h"

/* Zero it, and set the folder. */
typedef struct {
    const char *folder;
    struct {
        cli_outfile file;
        tstop_type type; /* of the rows so far */
    } files[CLI_MAX_COLUMNS];
    size_t count;
} cli_arrays;

/* Writes the predictions, and not their origins. */
TSTOP_MUST_USE tstop_status cli_arrays_add(cli_arrays *arrays, const cli_columns *columns, tstop_error *err);
TSTOP_MUST_USE tstop_status cli_arrays_keep(cli_arrays *arrays, tstop_error *err);
void cli_arrays_release(cli_arrays *arrays);

#endif
