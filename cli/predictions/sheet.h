/* Predictions that are pictures, side by side in one PNG file. */
#ifndef CLI_PREDICTIONS_SHEET_H
#define CLI_PREDICTIONS_SHEET_H

#include "outfile.h"
#include "predictions/columns.h"

enum { CLI_DEFAULT_PICTURES = 64 };

/* A zeroed one is empty and ready. */
typedef struct {
    tstop_type type; /* (pictures so far, height, width, channels) */
    tstop_text pixels;
} cli_sheet;

/* Takes the one prediction that has the shape of a picture. */
TSTOP_MUST_USE tstop_status cli_sheet_add(cli_sheet *sheet, const cli_columns *columns, tstop_error *err);
TSTOP_MUST_USE tstop_status cli_sheet_write(const cli_sheet *sheet, cli_outfile *file, tstop_error *err);
void cli_sheet_release(cli_sheet *sheet);

#endif
