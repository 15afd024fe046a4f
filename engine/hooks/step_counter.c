#include <inttypes.h>
#include <math.h>

#include <trainstop/hooks.h>
#include <trainstop/runner.h>

#include "base/clock.h"
#include "base/log.h"
#include "engine/hooks/schedule.h"

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    (void)err;
    tstop_step_counter *counter = state;
    counter->own.step = tstop_runner_step(runner);
    counter->own.time = tstop_clock_now();
    return TSTOP_OK;
}

static tstop_status request(void *state, tstop_run *run, tstop_error *err) {
    const tstop_step_counter *counter = state;
    bool needs_loss = !counter->quiet && counter->loss.node && tstop_step_is_due(run, counter->every_steps);
    return needs_loss ? tstop_run_also_fetch(run, counter->loss, err) : TSTOP_OK;
}

static tstop_status count(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    tstop_step_counter *counter = state;
    if (!tstop_step_is_due(run, counter->every_steps)) return TSTOP_OK;
    int64_t step = tstop_run_step(run);
    double now = tstop_clock_now();
    /* The first step makes the plan, so alone it says nothing of the rate. */
    bool has_rate = step > counter->own.step && now > counter->own.time;
    double rate = has_rate ? (double)(step - counter->own.step) / (now - counter->own.time) : NAN;
    counter->own.step = step;
    counter->own.time = now;
    if (has_rate) tstop_events_scalar(counter->events, step, "global_step/sec", rate);
    if (counter->quiet) return TSTOP_OK;

    const tstop_tensor *tensor = tstop_run_tensor(run, tstop_loss_to_report(run, counter->loss));
    double loss = tensor ? tstop_tensor_get(tensor, 0) : NAN;
    if (has_rate)
        tstop_inform("step %" PRId64 ": loss %.4g, %.*f steps/s", step, loss, rate < 100 ? 2 : 0, rate);
    else
        tstop_inform("step %" PRId64 ": loss %.4g", step, loss);
    return TSTOP_OK;
}

tstop_hook tstop_step_counter_hook(tstop_step_counter *counter) {
    return (tstop_hook){counter, .begin = begin, .before_run = request, .after_run = count};
}
