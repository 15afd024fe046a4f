/* Checks a RunConfig, and fills in its defaults. */
#ifndef ENGINE_ESTIMATOR_CONFIG_H
#define ENGINE_ESTIMATOR_CONFIG_H

#include <trainstop/run_config.h>

#include "base/arena.h"

/* `model_dir` is the estimator's own option, or NULL. Afterwards `config` points only into `arena`, has a
 * session_config, and has TSTOP_NEVER for the one of save_checkpoints_secs and _steps that is not in use. */
TSTOP_MUST_USE tstop_status tstop_run_config_resolve(tstop_run_config *config, const char *model_dir,
                                                     tstop_arena *arena, tstop_error *err);

/* Of a resolved config. */
bool tstop_run_config_saves(const tstop_run_config *config);
int tstop_run_config_threads(const tstop_run_config *config);

#endif
