/* Finding a record by what a person calls it. */
#ifndef ENGINE_INPUT_RECORD_NAMES_H
#define ENGINE_INPUT_RECORD_NAMES_H

#include <trainstop/dataset.h>

/* `file` is a path as the dataset has it, or its end after a slash, and `record` counts within it. A picture
 * in a folder is named by its path alone, with any `record`. If `file` is empty, `record` counts through all
 * the files.
 *
 * Where the files of a stream begin is known only for the first, and for those that `batch` has rows of,
 * unless it is NULL. For a number that may lie in another, the result has a `record` of -1. */
TSTOP_MUST_USE tstop_status tstop_dataset_find_record(const tstop_dataset *dataset, const tstop_batch *batch,
                                                      const char *file, int64_t record, tstop_origin *out,
                                                      tstop_error *err);

/* In dataset.c: the files that origins refer to. */
const struct tstop_file_set *tstop_dataset_origin_files(const tstop_dataset *dataset);

#endif
