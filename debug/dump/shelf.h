/* The dumps of one job: a folder of files named stop-N.tsdump, or else one file of any name. */
#ifndef DEBUG_DUMP_SHELF_H
#define DEBUG_DUMP_SHELF_H

#include "base/series.h"

/* A dump's number is its stop's id. A path that does not exist has no dumps. Release the shelf even after a
 * failure. */
TSTOP_MUST_USE tstop_status tstop_shelf_read(const char *path, tstop_series *shelf, tstop_error *err);
/* Where that stop belongs in the folder, or NULL when memory runs out. */
TSTOP_MUST_USE const char *tstop_shelf_path(tstop_arena *arena, const char *folder, uint64_t id);

#endif
