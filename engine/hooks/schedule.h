/* What hooks that act every so many steps share. */
#ifndef ENGINE_HOOKS_SCHEDULE_H
#define ENGINE_HOOKS_SCHEDULE_H

#include <trainstop/hook.h>

/* Never, for an interval of 0 or less. */
static inline bool tstop_step_is_due(const tstop_run *run, int64_t every_steps) {
    return every_steps > 0 && tstop_run_is_training(run) && tstop_run_step(run) % every_steps == 0;
}

/* `given`, or else what the run's train op minimises. */
static inline tstop_value tstop_loss_to_report(const tstop_run *run, tstop_value given) {
    return given.node ? given : tstop_run_loss(run);
}

#endif
