/* The files in a model_dir: their names, which of them to keep, and the trainer's lock. */
#ifndef ENGINE_CHECKPOINT_FOLDER_H
#define ENGINE_CHECKPOINT_FOLDER_H

#include <trainstop/checkpoint.h>

#include "base/series.h"

/* A checkpoint's number is its step. Release the list even after a failure. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_list_read(const char *folder, tstop_series *list,
                                                       tstop_error *err);
/* Where that step belongs in the folder, or NULL when memory runs out. */
TSTOP_MUST_USE const char *tstop_checkpoint_path(tstop_arena *arena, const char *folder, int64_t step);

/* Deletes what the options do not keep, once `step` has been saved. The periods of keep_every_n_hours start
 * at `origin`, in seconds since 1970. */
TSTOP_MUST_USE tstop_status tstop_checkpoints_prune(const char *folder,
                                                    const tstop_model_dir_options *options, int64_t step,
                                                    double origin, tstop_error *err);
/* Renames the checkpoints after `step`, which are damaged, so that they are neither used nor deleted. */
TSTOP_MUST_USE tstop_status tstop_checkpoints_set_aside(const char *folder, int64_t step, tstop_error *err);
/* As tstop_model_dir_abandon_after. */
TSTOP_MUST_USE tstop_status tstop_checkpoints_abandon(const char *folder, int64_t step, tstop_error *err);

/* The lock lasts until `*fd` is closed, which the caller does even after a failure, unless it is -1.
 * `*origin` is when the folder was first locked. */
TSTOP_MUST_USE tstop_status tstop_model_dir_lock(const char *folder, int *fd, double *origin,
                                                 tstop_error *err);

#endif
