#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "debug/probe/policy/firing.h"

static tstop_status adopt(tstop_probe *probe, const tstop_policy_file *file, tstop_error *err) {
    for (size_t i = 0; i < file->count; i++)
        if (file->entries[i].policy.actions.count > 0)
            TSTOP_TRY(tstop_policy_book_set(probe->policies, &file->entries[i].policy, err));
    return TSTOP_OK;
}

tstop_status tstop_probe_load_policies(tstop_probe *probe, tstop_error *err) {
    if (probe->policies) return TSTOP_OK;
    TSTOP_TRY(tstop_policy_book_new(&probe->policies, err));
    const tstop_debug_options *options = &probe->options;
    const char *source = options->policy ? options->policy : getenv("TRAINSTOP_POLICY");
    if (!source || !*source || options->mode != TSTOP_TRAIN) return TSTOP_OK;
    tstop_status status = tstop_policy_file_read(&probe->policy_file, source, err);
    if (status == TSTOP_OK) status = adopt(probe, &probe->policy_file, err);
    return options->policy ? status : tstop_context(err, status, "TRAINSTOP_POLICY");
}

tstop_status tstop_probe_set_rules_up(const tstop_probe *probe, tstop_error *err) {
    const tstop_policy_file *file = &probe->policy_file;
    for (size_t i = 0; i < file->count; i++) {
        const tstop_policy_entry *entry = &file->entries[i];
        if (!entry->sets_rule_up) continue;
        tstop_status status = tstop_book_change(tstop_rules_book(probe->rules), &entry->rule, err);
        TSTOP_TRY(tstop_json_blame(&file->document, entry->json, status, err));
    }
    return TSTOP_OK;
}

void tstop_probe_count_retries(const tstop_probe *probe) {
    const tstop_course *course = &probe->journal.course;
    for (size_t i = 0; i < course->retry_count; i++)
        tstop_policy_book_note_spent(probe->policies, course->retries[i].rule, course->retries[i].count);
}

bool tstop_probe_find_policy(const tstop_probe *probe, const char *rule, tstop_policy *out) {
    return !probe->journal.is_replay && tstop_policy_book_find(probe->policies, rule, out);
}

bool tstop_probe_has_retry(const tstop_probe *probe, const tstop_policy *policy) {
    return policy->retries == TSTOP_UNLIMITED_RETRIES ||
           tstop_course_retries(&probe->journal.course, policy->rule) < (uint64_t)policy->retries;
}

static tstop_status conclude(tstop_firing *firing, tstop_error *err) {
    tstop_run_capture_release(&firing->capture);
    if (firing->outcome != TSTOP_FIRING_ENDED) return TSTOP_OK;
    firing->probe->has_failed = strcmp(firing->rule, TSTOP_NAN_RULE) == 0;
    return tstop_fail(err, TSTOP_INCIDENT, "The policy for %s stopped the job at step %" PRId64 ". %s",
                      firing->rule, tstop_run_step(firing->run), firing->evidence);
}

tstop_status tstop_probe_heed(tstop_probe *probe, tstop_run *run, const tstop_finding *finding,
                              bool *was_held, tstop_error *err) {
    tstop_policy policy;
    if (!tstop_probe_find_policy(probe, finding->rule, &policy)) return TSTOP_OK;
    tstop_firing firing = {probe, run, finding->rule, finding->message,
                           .occasion = {.reason = TSTOP__STOP__REASON__RULE, .is_computed = true}};
    tstop_firing_follow(&firing, &policy);
    *was_held |= firing.was_held;
    if (firing.was_held && probe->control.mode == TSTOP__RESUME__MODE__SKIP) tstop_run_skip(run);
    return conclude(&firing, err);
}

tstop_status tstop_probe_follow_up(tstop_probe *probe, tstop_run *run, tstop_error *err) {
    if (probe->postponed.actions.count == 0 || !tstop_run_is_training(run)) return TSTOP_OK;
    tstop_postponed due = probe->postponed;
    probe->postponed.actions.count = 0;
    tstop_firing firing = {probe, run, due.rule, due.evidence,
                           .occasion = {.reason = TSTOP__STOP__REASON__RULE}};
    tstop_firing_take(&firing, &due.actions, NULL);
    return conclude(&firing, err);
}
