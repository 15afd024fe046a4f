/* The dumps of one job: a folder of files named stop-N.tsdump, or else one file of any name. */
#ifndef DEBUG_DUMP_SHELF_H
#define DEBUG_DUMP_SHELF_H

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    uint64_t id;
    const char *path;
} tstop_shelved;

/* A list as of one moment. A zeroed one is empty. */
typedef struct {
    tstop_shelved *dumps; /* by rising id */
    size_t count, capacity;
    tstop_arena arena;
} tstop_shelf;

/* A path that does not exist has no dumps. Release the shelf even after a failure. */
TSTOP_MUST_USE tstop_status tstop_shelf_read(const char *path, tstop_shelf *shelf, tstop_error *err);
void tstop_shelf_release(tstop_shelf *shelf);
/* How many of its dumps have a lower id. */
size_t tstop_shelf_count_before(const tstop_shelf *shelf, uint64_t id);

/* Where that stop belongs in the folder, or NULL when memory runs out. */
TSTOP_MUST_USE const char *tstop_shelf_path(tstop_arena *arena, const char *folder, uint64_t id);

#endif
