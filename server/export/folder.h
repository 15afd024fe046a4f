/* The export folder, DATA/exports. Each file lies in a folder of its own, ID/NAME, so a name can be used any
 * number of times and no export replaces another. While it is written its folder is ID.part. The oldest files
 * are removed to keep the rest under a quota. Any thread may call these, and all use the disk. */
#ifndef SERVER_EXPORT_FOLDER_H
#define SERVER_EXPORT_FOLDER_H

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include <trainstop/error.h>

#include "server/http/http.h"

#define TSTOP_EXPORT_ROUTE "/exports/"
#define TSTOP_DEFAULT_EXPORT_QUOTA ((uint64_t)8 << 30)

enum { TSTOP_EXPORT_ID_LENGTH = 16, TSTOP_MOST_EXPORTS = 1000 };

typedef struct tstop_exports tstop_exports;

/* Takes stock of the files that earlier runs left, and removes those that they did not finish. */
TSTOP_MUST_USE tstop_status tstop_exports_open(const char *data_dir, uint64_t quota, tstop_exports **out,
                                               tstop_error *err);
void tstop_exports_free(tstop_exports *exports); /* Accepts NULL. */

/* Writes the file's bytes to `fd`. `path` is for messages. */
typedef tstop_status tstop_export_writer(const void *source, int fd, const char *path, tstop_error *err);

typedef struct {
    char id[TSTOP_EXPORT_ID_LENGTH + 1];
    char path[PATH_MAX];
} tstop_export_place;

/* Adds a file of at most `bytes` bytes under `name`, which is one valid part of a path. Nobody sees it until
 * it is whole, and a failure leaves nothing. Fails with TSTOP_LIMIT if the quota cannot hold it. */
TSTOP_MUST_USE tstop_status tstop_exports_add(tstop_exports *exports, const char *name, uint64_t bytes,
                                              tstop_export_writer *write, const void *source,
                                              tstop_export_place *out, tstop_error *err);

/* Its context is the tstop_exports, and its path ID/NAME, of which the id alone picks the file. */
tstop_http_file_opener tstop_exports_open_file;

#endif
