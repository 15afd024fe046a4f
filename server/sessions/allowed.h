/* The folders in which a caller of the API may name specs and data. Once made, any thread may read it. */
#ifndef SERVER_SESSIONS_ALLOWED_H
#define SERVER_SESSIONS_ALLOWED_H

#include "base/arena.h"

#define TSTOP_SYSTEM_DATA_SETS "/usr/share/datasets"

typedef struct {
    const char **folders; /* with links resolved; the working directory, the system's data sets, the rest */
    size_t count;
} tstop_allowed;

/* Allows the working directory, the system's data sets and `extra`. What it makes lives in the arena. */
TSTOP_MUST_USE tstop_status tstop_allowed_init(tstop_allowed *allowed, const char *const *extra,
                                               size_t extra_count, tstop_arena *arena, tstop_error *err);
/* Fails with TSTOP_DENIED unless `path`, with its links resolved, lies in one of the folders. The answer is
 * the same whether or not the file exists. */
TSTOP_MUST_USE tstop_status tstop_allowed_check_place(const tstop_allowed *allowed, const char *path,
                                                      tstop_error *err);
/* The same, and if the file exists it must be a regular one. */
TSTOP_MUST_USE tstop_status tstop_allowed_check(const tstop_allowed *allowed, const char *path,
                                                tstop_error *err);
/* The same for a file or a folder, and for all that can be reached from the folder, also through links. */
TSTOP_MUST_USE tstop_status tstop_allowed_check_tree(const tstop_allowed *allowed, const char *path,
                                                     tstop_error *err);
/* The same for a folder that will be written in, which rules out the system's data sets. */
TSTOP_MUST_USE tstop_status tstop_allowed_check_writing(const tstop_allowed *allowed, const char *path,
                                                        tstop_error *err);

#endif
