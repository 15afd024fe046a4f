/* The rule "stall". The job's thread is the one that is stuck, so another one watches it and warns. A policy
 * runs on the job's thread, and hears of the stall only if that moves again. */
#include <math.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/thread.h"
#include "debug/probe/rules/state.h"

static const double looks_per_threshold = 8, shortest_sleep = 0.01, longest_sleep = 60;

static void describe(tstop_finding *finding, double seconds, double threshold) {
    tstop_finding_describe(finding, "", seconds, threshold,
                           TSTOP_MESSAGE(stall, .span = seconds < 120 ? seconds : seconds / 60,
                                         .unit = seconds < 120 ? "s" : "minutes"));
}

static void warn(tstop_rules *rules, double seconds, double threshold) {
    tstop_finding finding = {.rule = "stall", .step = rules->heartbeat.step};
    describe(&finding, seconds, threshold);
    /* Each stall is told, and its finding is then not told again. */
    tstop_book_note_warning(rules->book, finding.rule);
    rules->heartbeat.stalled_seconds = seconds;
    tstop_finding_announce(&finding, rules->link);
}

static void *watch(void *state) {
    tstop_rules *rules = state;
    tstop_heartbeat *heart = &rules->heartbeat;
    tstop_rule stall = {0};
    uint64_t beats = 0;
    double sleep = 0, silence = 0, looked = tstop_clock_now();
    bool has_warned = false;
    while (tstop_book_await_stall(rules->book, sleep, &stall)) {
        /* Time in which the whole process was suspended does not count. */
        double now = tstop_clock_now();
        silence += fmin(now - looked, 2 * sleep);
        looked = now;
        if (heart->rests || heart->is_outside_calls || stall.is_off || heart->beats != beats) {
            beats = heart->beats;
            silence = 0;
            has_warned = false;
        } else if (silence >= stall.settings.threshold && !has_warned) {
            warn(rules, silence, stall.settings.threshold);
            has_warned = true;
        }
        sleep = fmin(fmax(stall.settings.threshold / looks_per_threshold, shortest_sleep), longest_sleep);
    }
    return NULL;
}

void tstop_rules_start(tstop_rules *rules, tstop_link *link) {
    if (!rules) return;
    rules->link = link;
    tstop_error err;
    rules->has_watchdog =
        tstop_thread_start(&rules->watchdog, "tstop-watchdog", watch, rules, &err) == TSTOP_OK;
    if (!rules->has_watchdog) tstop_warn("a stall will go unnoticed: %s", err.message);
}

void tstop_rules_stop(tstop_rules *rules) {
    if (!rules || !rules->has_watchdog) return;
    tstop_book_close(rules->book);
    tstop_thread_join(rules->watchdog);
    rules->has_watchdog = false;
}

void tstop_rules_rest(tstop_rules *rules, bool rests) {
    if (!rules) return;
    rules->heartbeat.beats++;
    rules->heartbeat.rests = rests;
}

void tstop_judge_stall(tstop_rules *rules) {
    double seconds = rules->heartbeat.stalled_seconds;
    if (seconds > 0) rules->heartbeat.stalled_seconds = 0;
    tstop_finding *finding = tstop_rules_report(rules, TSTOP_RULE_STALL, seconds > 0);
    if (finding) describe(finding, seconds, rules->list.items[TSTOP_RULE_STALL].settings.threshold);
}
