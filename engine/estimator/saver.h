/* When training saves, and the listeners around each save. */
#ifndef ENGINE_ESTIMATOR_SAVER_H
#define ENGINE_ESTIMATOR_SAVER_H

#include <trainstop/checkpoint.h>
#include <trainstop/estimator.h>

/* The caller sets the first three fields and zeroes the rest. It ends the saver whatever happens. With no
 * model_dir it keeps the schedule, which evaluations follow, and writes nothing. */
typedef struct {
    const tstop_run_config *config;
    const tstop_saving_listener *listeners;
    size_t listener_count;

    size_t listeners_begun;
    tstop_model_dir *dir;
    int64_t
        saved_step; /* of the restore or the last save; -1 if there was none, or it is known to have failed */
    double next_time;
} tstop_saver;

/* Takes the model_dir's lock, if there is one. */
TSTOP_MUST_USE tstop_status tstop_saver_open(tstop_saver *saver, tstop_error *err);
/* `*restored` is NULL, and the runner unchanged, if there is no checkpoint. */
TSTOP_MUST_USE tstop_status tstop_saver_restore(tstop_saver *saver, tstop_runner *runner,
                                                const tstop_checkpoint_info **restored, tstop_error *err);
/* Begins the listeners and the clock, and saves a state that was not restored. */
TSTOP_MUST_USE tstop_status tstop_saver_begin(tstop_saver *saver, tstop_runner *runner,
                                              const tstop_cursor *cursor, tstop_error *err);

bool tstop_saver_is_due(const tstop_saver *saver, int64_t step);
/* Needs a model_dir. It tells no listener, and leaves the schedule alone. */
TSTOP_MUST_USE tstop_status tstop_saver_write(tstop_saver *saver, const tstop_runner *runner,
                                              const tstop_cursor *cursor, bool waits, tstop_error *err);
/* A checkpoint that cannot be written costs a warning. Only a listener can make this fail. */
TSTOP_MUST_USE tstop_status tstop_saver_save(tstop_saver *saver, tstop_runner *runner,
                                             const tstop_cursor *cursor, tstop_error *err);
/* Succeeds only if the runner's state is on the disk by then, or if checkpoints are off. */
TSTOP_MUST_USE tstop_status tstop_saver_save_last(tstop_saver *saver, tstop_runner *runner,
                                                  const tstop_cursor *cursor, tstop_error *err);
/* Ends the listeners, and gives up the lock. */
void tstop_saver_end(tstop_saver *saver, tstop_runner *runner);

#endif
