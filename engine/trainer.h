/* What the estimator's training loop offers a hook: the batch, the way back to an earlier step, and a
 * checkpoint or an evaluation on demand.
 *
 *     tstop_run_abandon(run);                               // in before_run or before_commit
 *     TSTOP_TRY(tstop_trainer_restore(trainer, copy, err)); // in before_step, which the loop calls next
 *     while (tstop_runner_step(runner) < target) TSTOP_TRY(tstop_trainer_replay_step(trainer, hook, err));
 *     TSTOP_TRY(tstop_trainer_branch(trainer, err));
 *
 * A function may be called from any function of a hook, unless it says "between steps": that means from
 * `before_step`. */
#ifndef ENGINE_TRAINER_H
#define ENGINE_TRAINER_H

#include <trainstop/dataset.h>
#include <trainstop/metrics.h>
#include <trainstop/runner.h>

typedef struct tstop_trainer tstop_trainer;

/* NULL unless an estimator trains with this runner. It lasts from the hooks' `begin` to their `end`. */
tstop_trainer *tstop_runner_trainer(const tstop_runner *runner);

/* --- The run in progress. These need no trainer. */

/* In before_run or before_commit: the run commits nothing, its step does not count, and no later hook sees
 * it. From now on tstop_runner_edit_state allows changes. A trainer then calls `before_step`, fetches the
 * batch again and starts a new run. If the run was part of an evaluation, that starts again. With no trainer
 * the new run has the same feeds. */
void tstop_run_abandon(tstop_run *run);
bool tstop_run_was_abandoned(const tstop_run *run);

/* The batch that feeds the run, and in `*input` the dataset that names its files. Both are borrowed for the
 * run. NULL unless an estimator made the run. */
const tstop_batch *tstop_run_batch(const tstop_run *run, const tstop_dataset **input);

/* --- The job */

/* NULL if there is none. */
const char *tstop_trainer_model_dir(const tstop_trainer *trainer);
const tstop_dataset *tstop_trainer_input(const tstop_trainer *trainer);
/* Before the first batch that no step has counted. */
tstop_cursor tstop_trainer_cursor(const tstop_trainer *trainer);
/* The step since which the input has run on unbroken: 0, unless this call started it again. */
int64_t tstop_trainer_input_since(const tstop_trainer *trainer);

/* From the next batch that is fetched, the records with these numbers (tstop_origin.number) are dropped from
 * their batches, and all other batches stay as they were. A step that is left with no row counts, with no
 * run. This replaces the list before, and copies `numbers`, which may be in any order. */
TSTOP_MUST_USE tstop_status tstop_trainer_leave_out(tstop_trainer *trainer, const int64_t *numbers,
                                                    size_t count, tstop_error *err);

/* Saves the state as it is, which in a run is that before its commit, and waits for the disk. Listeners are
 * not told. With `keeps_earlier`, no checkpoint is deleted from now on. `*path` is borrowed until the next
 * save. Fails with TSTOP_STATE if there is no model_dir. */
TSTOP_MUST_USE tstop_status tstop_trainer_checkpoint(tstop_trainer *trainer, bool keeps_earlier,
                                                     const char **path, tstop_error *err);
/* For a job with no model_dir: saves the state in `folder`, which can then serve as one. */
TSTOP_MUST_USE tstop_status tstop_trainer_checkpoint_in(const tstop_trainer *trainer, const char *folder,
                                                        tstop_error *err);
/* Evaluates the state as it is, on a model of its own. No hook sees it, so training goes on as if it had not
 * happened. */
TSTOP_MUST_USE tstop_status tstop_trainer_evaluate(tstop_trainer *trainer, tstop_evaluation *out,
                                                   tstop_error *err);

/* --- Going back */

/* Variables, slots, the step, the cursor and the hooks' notes, in memory. Hyperparameters are not in it. */
typedef struct tstop_trainer_copy tstop_trainer_copy;

/* The memory that one takes. */
size_t tstop_trainer_copy_bytes(const tstop_trainer *trainer);
/* `*copy` is NULL, or an earlier one of this trainer, whose memory is used again. The caller frees it. */
TSTOP_MUST_USE tstop_status tstop_trainer_save(const tstop_trainer *trainer, tstop_trainer_copy **copy,
                                               tstop_error *err);
int64_t tstop_trainer_copy_step(const tstop_trainer_copy *copy);
void tstop_trainer_copy_free(tstop_trainer_copy *copy); /* Accepts NULL. */

/* Between steps. A failure changes nothing. */
TSTOP_MUST_USE tstop_status tstop_trainer_restore(tstop_trainer *trainer, const tstop_trainer_copy *copy,
                                                  tstop_error *err);
/* Between steps: restores the latest sound checkpoint from step `first` to step `last`. If there is none and
 * `first` is 0, step 0 is made again from the seed and the warm start. Otherwise it fails with
 * TSTOP_NOT_FOUND, and has changed nothing. */
TSTOP_MUST_USE tstop_status tstop_trainer_restore_stored(tstop_trainer *trainer, int64_t first, int64_t last,
                                                         tstop_error *err);
/* Fails if restoring up to step `last` would need the warm start, and that is gone or has changed. */
TSTOP_MUST_USE tstop_status tstop_trainer_check_stored(const tstop_trainer *trainer, int64_t last,
                                                       tstop_error *err);
/* Between steps: takes one step, with no checkpoint, evaluation or summary. Only `hook` sees it, which may be
 * zeroed, and the `after_run` of hooks that have an `after_rewind`. */
TSTOP_MUST_USE tstop_status tstop_trainer_replay_step(tstop_trainer *trainer, tstop_hook hook,
                                                      tstop_error *err);
/* Moves the checkpoints after `step` into MODEL_DIR/abandoned, where no resume looks. */
TSTOP_MUST_USE tstop_status tstop_trainer_set_aside(tstop_trainer *trainer, int64_t step, tstop_error *err);
/* The state is of an abandoned branch, so it is not saved, even if the job ends, until another is restored.
 */
void tstop_trainer_disown(tstop_trainer *trainer);
/* Between steps: training goes on from here. The event files disown later steps, and hooks are told. */
TSTOP_MUST_USE tstop_status tstop_trainer_branch(tstop_trainer *trainer, tstop_error *err);

#endif
