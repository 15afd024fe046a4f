/* How a reader of a file format hands its records to a dataset. */
#ifndef ENGINE_INPUT_RECORDS_H
#define ENGINE_INPUT_RECORDS_H

#include <trainstop/dataset.h>

/* A dataset that still lacks its features. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_dataset_new(size_t feature_count, const tstop_batching *batching,
                                              tstop_dataset **out, tstop_error *err);

/* Adds the next feature, and takes `values`, even if it fails. Their first dimension counts the records.
 * `file` may be NULL. */
TSTOP_MUST_USE tstop_status tstop_dataset_add(tstop_dataset *dataset, const char *name, const char *file,
                                              tstop_tensor values, const tstop_conversion *as,
                                              tstop_error *err);

#endif
