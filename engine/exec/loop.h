/* What an estimator's loops need of a runner beyond <trainstop/runner.h>. */
#ifndef ENGINE_EXEC_LOOP_H
#define ENGINE_EXEC_LOOP_H

#include "engine/trainer.h"

/* The runner borrows what these three are given, until they are called with NULL. */
void tstop_runner_set_trainer(tstop_runner *runner, tstop_trainer *trainer);
void tstop_runner_set_batch(tstop_runner *runner, const tstop_dataset *input, const tstop_batch *batch);
/* Runs are then replays, as tstop_trainer_replay_step describes them. */
void tstop_runner_set_replay(tstop_runner *runner, const tstop_hook *hook);

/* Whether the latest run was abandoned. Its results are then zeroed. */
bool tstop_runner_has_abandoned(const tstop_runner *runner);

/* They call each hook's `before_step`, and each hook's `after_rewind`. */
TSTOP_MUST_USE tstop_status tstop_runner_announce_step(tstop_runner *runner, tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_runner_report_rewind(tstop_runner *runner, tstop_error *err);

#endif
