/* Whole files and folders. An error names the path, where one is given. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <stdint.h>
#include <sys/types.h>

#include "base/text.h"

/* Appends the file to `out`. Fails with TSTOP_LIMIT if it holds more than `limit` bytes. */
TSTOP_MUST_USE tstop_status tstop_file_read(const char *path, size_t limit, tstop_text *out,
                                            tstop_error *err);
/* Readers see the old file or the new one, whole, even after a crash or a power cut. */
TSTOP_MUST_USE tstop_status tstop_file_replace(const char *path, const void *bytes, size_t length,
                                               mode_t mode, tstop_error *err);
/* Reads until it has `length` bytes or the file ends. `*got` is how many. */
TSTOP_MUST_USE tstop_status tstop_file_read_at(int fd, uint64_t offset, size_t length, void *out, size_t *got,
                                               tstop_error *err);
/* Writes all the bytes to `fd`. `path` is for the message. */
TSTOP_MUST_USE tstop_status tstop_file_write_all(int fd, const void *bytes, size_t length, const char *path,
                                                 tstop_error *err);
/* After a failure to open a path that a user gave: if part of it is missing, appends the name that was most
 * likely meant. Returns the error's status. */
tstop_status tstop_file_suggest(const char *path, tstop_error *err);
/* A rename lasts through a power cut only once its folder is flushed. */
TSTOP_MUST_USE tstop_status tstop_flush_folder(const char *folder, tstop_error *err);
/* Makes the folder and any parents that are missing. */
TSTOP_MUST_USE tstop_status tstop_make_folders(const char *path, mode_t mode, tstop_error *err);
/* Removes a folder with all that is in it, and follows no link. One that is missing is no failure. */
TSTOP_MUST_USE tstop_status tstop_remove_tree(const char *path, tstop_error *err);

#endif
