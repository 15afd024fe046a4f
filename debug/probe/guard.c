#include <inttypes.h>

#include "base/log.h"
#include "debug/probe/policy/firing.h"
#include "debug/trace/explanation.h"

enum { ALWAYS_TOLD = 8 }; /* of the bad steps that a policy meets */

static tstop_on_nan choose_action(const tstop_probe *probe) {
    if (probe->journal.is_replay && probe->journal.course.skips_bad_steps) return TSTOP_ON_NAN_SKIP;
    if (probe->options.on_nan != TSTOP_ON_NAN_DEFAULT) return probe->options.on_nan;
    tstop_link_state state = tstop_link_get_state(probe->link);
    bool may_be_attended = state == TSTOP_LINK_ATTACHED || state == TSTOP_LINK_AWAY;
    return may_be_attended ? TSTOP_ON_NAN_PAUSE : TSTOP_ON_NAN_STOP;
}

static bool is_power_of_two(uint64_t count) {
    return (count & (count - 1)) == 0;
}

static bool trace(tstop_firing *firing) {
    if (!tstop_firing_capture(firing)) return false;
    firing->evidence = firing->probe->incident->summary;
    return true;
}

static void explain(const tstop_probe *probe) {
    tstop_text text = {0};
    tstop_explanation_write(probe->incident, &text);
    tstop_inform("%s", text.failed ? probe->incident->summary : tstop_text_string(&text));
    tstop_text_release(&text);
}

/* For an incident that may pass without a stop. */
static void explain_and_report(const tstop_probe *probe) {
    explain(probe);
    tstop_link_report(probe->link, TSTOP_PROBE_MESSAGE(SKIPPED, skipped, probe->incident));
}

/* A job may skip for hours, so only the 1st, 2nd, 4th, 8th... bad step is traced and told. */
static void skip_unattended(tstop_firing *firing) {
    tstop_probe *probe = firing->probe;
    uint64_t count = ++probe->skipped_steps;
    if (is_power_of_two(count)) {
        if (!firing->has_looked && trace(firing)) explain_and_report(probe);
        tstop_inform("Skipped it (%" PRIu64 " so far; the next report comes at %" PRIu64 ").", count,
                     2 * count);
    }
    tstop_journal_add_bad_step(&probe->journal, probe->link, tstop_run_step(firing->run));
    tstop_run_skip(firing->run);
    firing->outcome = TSTOP_FIRING_MENDED;
}

static void hold(tstop_firing *firing, const char *outlook) {
    if (!firing->has_looked && trace(firing) && !firing->probe->options.quiet) explain(firing->probe);
    tstop_firing_pause(firing, 0, outlook);
}

/* Returns whether there is one. */
static bool follow_policy(tstop_firing *firing) {
    tstop_probe *probe = firing->probe;
    tstop_policy policy;
    if (!tstop_probe_find_policy(probe, TSTOP_NAN_RULE, &policy)) return false;
    uint64_t count = ++probe->policed_steps;
    bool is_told = count <= ALWAYS_TOLD || is_power_of_two(count) || !tstop_probe_has_retry(probe, &policy);
    if (!firing->has_looked && trace(firing) && is_told) explain_and_report(probe);
    tstop_firing_follow(firing, &policy);
    return true;
}

/* Whoever is at hand goes first, then the policy, and then the option on_nan. */
static void respond(tstop_firing *firing) {
    tstop_probe *probe = firing->probe;
    if (firing->occasion.reason != TSTOP__STOP__REASON__INCIDENT ||
        firing->occasion.company == TSTOP_ATTENDED)
        hold(firing, "");
    bool had_policy = firing->outcome == TSTOP_FIRING_OPEN && follow_policy(firing);
    if (firing->outcome != TSTOP_FIRING_OPEN) return;

    tstop_on_nan action = choose_action(probe);
    if (action == TSTOP_ON_NAN_SKIP) {
        skip_unattended(firing);
        return;
    }
    if (action == TSTOP_ON_NAN_PAUSE && !firing->was_held) {
        hold(firing, TSTOP_ENDS_OUTLOOK);
        /* It may have been given one during the pause. */
        if (firing->outcome == TSTOP_FIRING_OPEN && !had_policy) (void)follow_policy(firing);
    }
    if (firing->outcome != TSTOP_FIRING_OPEN) return;
    if (!firing->has_looked && trace(firing)) explain(probe);
    tstop_firing_fall_back(firing);
}

/* Returns whether the job goes on. */
static bool obey(tstop_firing *firing) {
    tstop_probe *probe = firing->probe;
    if (probe->control.mode == TSTOP__RESUME__MODE__END) {
        (void)tstop_firing_save(firing);
        return false;
    }
    if (probe->control.mode == TSTOP__RESUME__MODE__SKIP) {
        probe->skipped_steps++;
        tstop_run_skip(firing->run);
    }
    return true;
}

tstop_status tstop_probe_guard(tstop_probe *probe, tstop_run *run, tstop_occasion occasion,
                               tstop_error *err) {
    tstop_firing firing = {probe, run, TSTOP_NAN_RULE, "A step was not finite.", .occasion = occasion};
    if (probe->control.mode == TSTOP__RESUME__MODE__END) { /* from the stepper */
        if (trace(&firing)) tstop_probe_part(probe, &firing.capture);
        firing.outcome = TSTOP_FIRING_TAKEN_OVER;
    } else {
        respond(&firing);
    }
    bool goes_on =
        firing.outcome == TSTOP_FIRING_TAKEN_OVER ? obey(&firing) : firing.outcome == TSTOP_FIRING_MENDED;
    tstop_run_capture_release(&firing.capture);
    if (goes_on) return TSTOP_OK;
    probe->has_failed = true;
    if (firing.is_captured) return tstop_fail(err, TSTOP_INCIDENT, "%s", probe->incident->summary);
    return tstop_fail(err, TSTOP_INCIDENT,
                      "Held at step %" PRId64 ". %s is not finite, and could not be traced: %s",
                      tstop_run_step(run), tstop_value_name(occasion.damage), firing.obstacle.message);
}
