#include "progress.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"

static const double seconds_between_lines = 2;

static tstop_status log_if_due(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    cli_progress *progress = state;
    if (!tstop_run_is_training(run) || tstop_run_was_skipped(run)) return TSTOP_OK;
    double now = tstop_clock_now();
    const tstop_tensor *loss = tstop_run_tensor(run, tstop_run_loss(run));
    if (!loss || now < progress->next_time) return TSTOP_OK;
    progress->next_time = now + seconds_between_lines;
    tstop_log("step %" PRId64 ": loss %.4g", tstop_run_step(run), tstop_tensor_get(loss, 0));
    return TSTOP_OK;
}

tstop_hook cli_progress_hook(cli_progress *progress) {
    return (tstop_hook){.state = progress, .after_run = log_if_due};
}
