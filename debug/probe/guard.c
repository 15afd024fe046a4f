#include <inttypes.h>

#include "base/log.h"
#include "debug/probe/probe.h"

static tstop_on_nan choose_action(const tstop_probe *probe) {
    if (probe->options.on_nan != TSTOP_ON_NAN_DEFAULT) return probe->options.on_nan;
    tstop_link_state state = tstop_link_get_state(probe->link);
    bool may_be_attended = state == TSTOP_LINK_ATTACHED || state == TSTOP_LINK_AWAY;
    return may_be_attended ? TSTOP_ON_NAN_PAUSE : TSTOP_ON_NAN_STOP;
}

/* A job may skip for hours, so only the 1st, 2nd, 4th, 8th... bad step is traced and told. */
static void skip_unattended(tstop_probe *probe, tstop_run *run, tstop_occasion occasion) {
    uint64_t count = ++probe->skipped_steps;
    if ((count & (count - 1)) == 0) {
        tstop_run_capture capture;
        tstop_error err;
        bool is_traced = tstop_probe_look(probe, run, occasion, &capture, &err) == TSTOP_OK;
        tstop_inform("%s Skipped it (%" PRIu64 " so far; the next report comes at %" PRIu64 ").",
                     is_traced ? probe->incident->summary : "A step was not finite.", count, 2 * count);
        if (is_traced) tstop_link_report(probe->link, TSTOP_PROBE_MESSAGE(SKIPPED, skipped, probe->incident));
        tstop_run_capture_release(&capture);
    }
    tstop_journal_add_bad_step(&probe->journal, probe->link, tstop_run_step(run));
    tstop_run_skip(run);
}

/* Returns whether to skip the step and go on. */
static bool hold_incident(tstop_probe *probe, tstop_run_capture *capture) {
    if (!probe->options.quiet) tstop_inform("%s", probe->incident->summary);
    if (tstop_probe_hold(probe, capture)) return probe->control.mode == TSTOP__RESUME__MODE__SKIP;
    if (probe->options.on_nan != TSTOP_ON_NAN_SKIP) return false;
    tstop_journal_add_bad_step(&probe->journal, probe->link, probe->incident->step);
    return true;
}

tstop_status tstop_probe_guard(tstop_probe *probe, tstop_run *run, tstop_occasion occasion,
                               tstop_error *err) {
    bool is_attended = occasion.reason != TSTOP__STOP__REASON__INCIDENT;
    tstop_on_nan action = is_attended ? TSTOP_ON_NAN_PAUSE : choose_action(probe);
    if (occasion.on_damage != TSTOP_ON_NAN_DEFAULT) action = occasion.on_damage;
    if (action == TSTOP_ON_NAN_SKIP) {
        skip_unattended(probe, run, occasion);
        return TSTOP_OK;
    }
    tstop_run_capture capture;
    bool is_traced = tstop_probe_look(probe, run, occasion, &capture, err) == TSTOP_OK;
    bool skips = is_traced && action == TSTOP_ON_NAN_PAUSE && hold_incident(probe, &capture);
    if (is_traced && action == TSTOP_ON_NAN_STOP) tstop_probe_part(probe, &capture);
    tstop_run_capture_release(&capture);
    if (probe->control.mode == TSTOP__RESUME__MODE__STEP) return TSTOP_OK;
    if (skips) {
        probe->skipped_steps++;
        tstop_run_skip(run);
        return TSTOP_OK;
    }
    if (tstop_probe_is_outdated(probe)) return TSTOP_OK;
    probe->has_failed = true;
    if (is_traced) return tstop_fail(err, TSTOP_INCIDENT, "%s", probe->incident->summary);
    err->status = TSTOP_INCIDENT;
    return tstop_context(err, TSTOP_INCIDENT,
                         "Held at step %" PRId64 ". %s is not finite, and could not be traced",
                         tstop_run_step(run), tstop_value_name(occasion.damage));
}
