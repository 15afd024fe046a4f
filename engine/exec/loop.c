#include "engine/exec/loop.h"

#include "engine/exec/run.h"

void tstop_runner_set_trainer(tstop_runner *runner, tstop_trainer *trainer) {
    runner->trainer = trainer;
}

tstop_trainer *tstop_runner_trainer(const tstop_runner *runner) {
    return runner->trainer;
}

void tstop_runner_set_batch(tstop_runner *runner, const tstop_dataset *input, const tstop_batch *batch) {
    runner->input = input;
    runner->batch = batch;
}

const tstop_batch *tstop_run_batch(const tstop_run *run, const tstop_dataset **input) {
    *input = run->runner->input;
    return run->runner->batch;
}

void tstop_runner_set_replay(tstop_runner *runner, const tstop_hook *hook) {
    runner->replay = hook;
}

void tstop_run_abandon(tstop_run *run) {
    if (run->stage != TSTOP_RUN_COMMITTED) run->runner->has_abandoned = true;
}

bool tstop_run_was_abandoned(const tstop_run *run) {
    return run->runner->has_abandoned;
}

bool tstop_runner_has_abandoned(const tstop_runner *runner) {
    return runner->has_abandoned;
}

tstop_status tstop_runner_announce_step(tstop_runner *runner, tstop_error *err) {
    for (size_t i = 0; i < runner->hook_count; i++) {
        const tstop_hook *hook = &runner->hooks[i];
        if (hook->before_step) TSTOP_TRY(hook->before_step(hook->state, runner, err));
    }
    return TSTOP_OK;
}

tstop_status tstop_runner_report_rewind(tstop_runner *runner, tstop_error *err) {
    for (size_t i = 0; i < runner->hook_count; i++) {
        const tstop_hook *hook = &runner->hooks[i];
        if (hook->after_rewind) TSTOP_TRY(hook->after_rewind(hook->state, runner, err));
    }
    return TSTOP_OK;
}
