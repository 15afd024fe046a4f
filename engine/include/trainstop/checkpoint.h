/* <trainstop/checkpoint.h>: a model's variables, its optimiser and its place in the input, at one step.
 *
 *     TSTOP_TRY(tstop_model_dir_open("model", &(tstop_model_dir_options){.keep_max = 5}, &dir, err));
 *     TSTOP_TRY(tstop_model_dir_restore(dir, runner, &restored, err)); // NULL in a new folder
 *     ... train, and now and then tstop_model_dir_save(dir, runner, cursor, err) ...
 *     TSTOP_TRY(tstop_model_dir_wait(dir, err));
 *
 * A checkpoint is one safetensors file, MODEL_DIR/model.ckpt-STEP.safetensors. The Estimator makes these
 * calls itself. */
#ifndef TRAINSTOP_CHECKPOINT_H
#define TRAINSTOP_CHECKPOINT_H

#include <trainstop/runner.h>

/* Reading needs no lock, and goes on working after a trainer has deleted the file. Any number of threads may
 * read one. */
typedef struct tstop_checkpoint tstop_checkpoint;

typedef struct {
    const char *path; /* of the file */
    int64_t step;
    uint64_t seed;
    const char *cursor;            /* as it was given to tstop_model_dir_save */
    const char *build, *blas_core; /* what wrote it */
} tstop_checkpoint_info;

/* `path` is a checkpoint, with or without ".safetensors", or a model_dir, which stands for its latest
 * checkpoint that is not damaged. Damaged ones are warned of. Every checksum is verified, and the values stay
 * on the disk. The caller frees `*out`. Fails with TSTOP_NOT_FOUND if there is no checkpoint, TSTOP_CORRUPT
 * if there are only damaged ones, and TSTOP_VERSION if a later release wrote it. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_open(const char *path, tstop_checkpoint **out, tstop_error *err);
void tstop_checkpoint_free(tstop_checkpoint *checkpoint); /* Accepts NULL. */

/* Borrowed from the checkpoint, as are the names. */
const tstop_checkpoint_info *tstop_checkpoint_describe(const tstop_checkpoint *checkpoint);
/* Whether it is of step 0 and had no warm start, so that it holds only what the initializers gave. */
bool tstop_checkpoint_is_untrained(const tstop_checkpoint *checkpoint);
/* Its variables and optimiser slots, named without ":0". */
size_t tstop_checkpoint_count(const tstop_checkpoint *checkpoint);
const char *tstop_checkpoint_name(const tstop_checkpoint *checkpoint, size_t position);
/* The caller releases `*out`. The error offers the nearest name. */
TSTOP_MUST_USE tstop_status tstop_checkpoint_read(const tstop_checkpoint *checkpoint, const char *name,
                                                  tstop_tensor *out, tstop_error *err);

/* Between runs: sets the runner's step, variables and slots. Hyperparameters stay as the graph has them. A
 * variable that is absent or of another type is an error that changes nothing. An absent slot is warned of.
 */
TSTOP_MUST_USE tstop_status tstop_checkpoint_restore(const tstop_checkpoint *checkpoint, tstop_runner *runner,
                                                     tstop_error *err);

/* A model_dir, held by its one trainer. One thread at a time may use it. */
typedef struct tstop_model_dir tstop_model_dir;

typedef struct {
    int keep_max;              /* older checkpoints are deleted; 0 keeps all */
    double keep_every_n_hours; /* spares one from deletion for each such period; 0 spares none */
    bool skips_untrained;      /* a restore takes an untrained checkpoint for none */
} tstop_model_dir_options;

/* Makes the folder if it is missing, and locks it until the close or the end of the process. Fails with
 * TSTOP_STATE, naming the holder, if another trainer has it. `options` may be NULL. */
TSTOP_MUST_USE tstop_status tstop_model_dir_open(const char *path, const tstop_model_dir_options *options,
                                                 tstop_model_dir **out, tstop_error *err);
/* Accepts NULL. Lets a save finish first. */
void tstop_model_dir_close(tstop_model_dir *dir);

/* Restores the latest checkpoint that is not damaged, and renames later ones to NAME.damaged. If the folder
 * has none at all, `*restored` is NULL and the runner is unchanged. Else it is borrowed from `dir`. */
TSTOP_MUST_USE tstop_status tstop_model_dir_restore(tstop_model_dir *dir, tstop_runner *runner,
                                                    const tstop_checkpoint_info **restored, tstop_error *err);

/* Copies the runner's state and `cursor`, which is any UTF-8 text or NULL, and writes them on a thread. If
 * the save before is still being written, it waits for that first. It fails only if it cannot make the copy.
 * A state with NaN or Inf that the first state lacked is not written. That, or a failure to write, is
 * warned of, unless tstop_model_dir_wait is there to return it. */
TSTOP_MUST_USE tstop_status tstop_model_dir_save(tstop_model_dir *dir, const tstop_runner *runner,
                                                 const char *cursor, tstop_error *err);
/* Whether a save would have to wait. One that is due by the clock can be put off until it would not. */
bool tstop_model_dir_is_saving(tstop_model_dir *dir);
/* Returns once the last save is on the disk, or with the reason why it is not. */
TSTOP_MUST_USE tstop_status tstop_model_dir_wait(tstop_model_dir *dir, tstop_error *err);
/* No checkpoint is deleted from now on. */
void tstop_model_dir_keep_all(tstop_model_dir *dir);
/* Moves the checkpoints after `step` into the subfolder "abandoned", in place of those that were there. */
TSTOP_MUST_USE tstop_status tstop_model_dir_abandon_after(tstop_model_dir *dir, int64_t step,
                                                          tstop_error *err);
/* The file of the last save, or else of the restore, or else NULL. Borrowed until the next save. */
const char *tstop_model_dir_latest(const tstop_model_dir *dir);

#endif
