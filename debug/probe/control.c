#include "debug/probe/control.h"

#include <inttypes.h>

#include "debug/trace/convert.h"

static tstop_status check_arguments(const Tstop__Resume *resume, tstop_error *err) {
    bool is_counted =
        resume->mode == TSTOP__RESUME__MODE__WATCH || resume->mode == TSTOP__RESUME__MODE__UNWATCHED;
    if (is_counted && resume->runs == 0)
        return tstop_fail(err, TSTOP_RANGE, "the number of runs must be 1 or more");
    return TSTOP_OK;
}

static tstop_status check_stop(Tstop__Resume__Mode mode, const Tstop__Stop *stop, tstop_error *err) {
    if (mode == TSTOP__RESUME__MODE__END) return TSTOP_OK;
    if (mode == TSTOP__RESUME__MODE__SKIP) {
        if (stop->computed && stop->run->is_training) return TSTOP_OK;
        return tstop_fail(err, TSTOP_STATE,
                          "there is no step to skip: run #%" PRId64 " %s. Type run to go on",
                          stop->run->number, stop->computed ? "does not train" : "has not been computed");
    }
    if (!stop->incident || !tstop_resume_commits(mode)) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_STATE,
        "step %" PRId64 " is an incident, so it cannot commit. Type skip to drop the step and "
        "keep the weights, repair it with set, clip, assign or rewind, or type stop to end the job",
        stop->run->step);
}

tstop_status tstop_control_resume(tstop_control *control, const Tstop__Resume *resume,
                                  const Tstop__Stop *stop, tstop_error *err) {
    TSTOP_TRY(check_arguments(resume, err));
    TSTOP_TRY(check_stop(resume->mode, stop, err));
    *control = (tstop_control){.mode = resume->mode, .runs = resume->runs, .profiles = resume->profile};
    return TSTOP_OK;
}

bool tstop_control_stops_before(const tstop_control *control, bool is_training) {
    if (control->counts_only_training && !is_training) return false;
    return control->mode == TSTOP__RESUME__MODE__SKIP ||
           (control->mode == TSTOP__RESUME__MODE__UNWATCHED && control->runs == 0);
}

bool tstop_control_count_run(tstop_control *control, bool is_training) {
    if (control->counts_only_training && !is_training) return false;
    if (control->runs) control->runs--;
    return control->mode == TSTOP__RESUME__MODE__WATCH && control->runs == 0;
}
