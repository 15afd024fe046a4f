/* A file that the user has named for output. A regular one appears whole or not at all, so a failure keeps
 * what was there. A pipe or a device is written as it is. */
#ifndef CLI_OUTFILE_H
#define CLI_OUTFILE_H

#include "base/text.h"

/* A zeroed one is closed. */
typedef struct {
    bool is_open;
    int fd;
    tstop_text path;
    tstop_text part; /* where it lies until it is kept; empty if it is written as it is */
} cli_outfile;

/* Fails as cli_outfile_open would, and changes nothing. */
TSTOP_MUST_USE tstop_status cli_outfile_check(const char *typed, tstop_error *err);
/* Expands a leading ~. NULL stands for standard output. Release the file after a failure too. */
TSTOP_MUST_USE tstop_status cli_outfile_open(cli_outfile *file, const char *typed, tstop_error *err);
TSTOP_MUST_USE tstop_status cli_outfile_write(cli_outfile *file, const void *bytes, size_t length,
                                              tstop_error *err);
/* Closes it, and puts it in its place. */
TSTOP_MUST_USE tstop_status cli_outfile_keep(cli_outfile *file, tstop_error *err);
/* Removes it, unless it was kept. */
void cli_outfile_release(cli_outfile *file);

#endif
