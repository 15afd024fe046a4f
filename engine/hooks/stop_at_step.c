#include <trainstop/hooks.h>
#include <trainstop/runner.h>

static void stop_if_reached(const tstop_stop_at_step *stop, tstop_runner *runner) {
    if (tstop_runner_step(runner) >= stop->own.last_step) tstop_runner_request_stop(runner);
}

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    tstop_stop_at_step *stop = state;
    if (stop->steps < 0 || stop->last_step < 0 || (stop->steps > 0) == (stop->last_step > 0))
        return tstop_fail(err, TSTOP_INVALID,
                          "stop_at_step needs either steps or last_step, as a number from 1");
    stop->own.last_step = stop->last_step;
    if (stop->steps && __builtin_add_overflow(tstop_runner_step(runner), stop->steps, &stop->own.last_step))
        stop->own.last_step = INT64_MAX;
    tstop_runner_expect_last_step(runner, stop->own.last_step);
    stop_if_reached(stop, runner);
    return TSTOP_OK;
}

static tstop_status after_run(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    stop_if_reached(state, tstop_run_runner(run));
    return TSTOP_OK;
}

tstop_hook tstop_stop_at_step_hook(tstop_stop_at_step *stop) {
    return (tstop_hook){stop, .begin = begin, .after_run = after_run};
}
