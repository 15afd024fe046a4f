/* The files in a folder that are named by a number, such as model.ckpt-500.safetensors. */
#ifndef BASE_SERIES_H
#define BASE_SERIES_H

#include <stdint.h>

#include "base/arena.h"

typedef struct {
    const char *prefix, *suffix;
    int digits;     /* a shorter number gets zeros before it */
    uint64_t least; /* of the numbers, which end at INT64_MAX */
} tstop_series_naming;

typedef struct {
    uint64_t number;
    const char *path;
} tstop_series_file;

/* A list as of one moment. A zeroed one is empty. */
typedef struct {
    tstop_series_file *files; /* by rising number */
    size_t count, capacity;
    tstop_arena arena;
} tstop_series;

/* Lists only the very names that tstop_series_path gives. Release the series even after a failure. */
TSTOP_MUST_USE tstop_status tstop_series_read(const tstop_series_naming *naming, const char *folder,
                                              tstop_series *series, tstop_error *err);
/* `path` is from the series' arena. NULL stands for a lack of memory. */
TSTOP_MUST_USE tstop_status tstop_series_add(tstop_series *series, uint64_t number, const char *path,
                                             tstop_error *err);
void tstop_series_release(tstop_series *series);
/* How many of its files have a lower number. */
size_t tstop_series_count_before(const tstop_series *series, uint64_t number);

/* Where that number belongs in the folder, or NULL when memory runs out. */
TSTOP_MUST_USE const char *tstop_series_path(const tstop_series_naming *naming, tstop_arena *arena,
                                             const char *folder, uint64_t number);

#endif
