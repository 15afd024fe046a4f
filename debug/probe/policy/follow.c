#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "debug/probe/describe.h"
#include "debug/probe/policy/firing.h"
#include "debug/probe/repair/change.h"

#define KIND(name) TSTOP__ACTION__KIND__##name

static bool is_bad_step(const tstop_firing *firing) {
    return firing->occasion.damage.node != NULL;
}

tstop_run_capture *tstop_firing_capture(tstop_firing *firing) {
    tstop_run_capture *capture = &firing->capture;
    if (firing->has_looked) return firing->is_captured ? capture : NULL;
    firing->has_looked = true;
    firing->is_captured = tstop_probe_look(firing->probe, firing->run, firing->occasion, capture,
                                           &firing->obstacle) == TSTOP_OK;
    if (!firing->is_captured) {
        tstop_warn("cannot capture step %" PRId64 ": %s", tstop_run_step(firing->run),
                   firing->obstacle.message);
        return NULL;
    }
    char *finding = is_bad_step(firing) ? NULL : tstop_describe_text(&capture->arena, firing->evidence);
    if (finding) capture->stop.finding = finding;
    return capture;
}

void tstop_firing_pause(tstop_firing *firing, double seconds, const char *outlook) {
    tstop_probe *probe = firing->probe;
    /* Nobody came the first time. */
    if (firing->was_held || firing->occasion.company == TSTOP_DESERTED) return;
    tstop_run_capture *capture = tstop_firing_capture(firing);
    if (!capture) return;
    char *copy = tstop_arena_strdup(&capture->arena, outlook);
    if (copy) capture->stop.outlook = copy;
    double usual = probe->options.pause_timeout;
    if (seconds > 0) probe->options.pause_timeout = seconds;
    firing->was_held = true;
    if (tstop_probe_hold(probe, capture)) firing->outcome = TSTOP_FIRING_TAKEN_OVER;
    probe->options.pause_timeout = usual;
}

/* Appends those that a pause stands before, and tells whether they settle the firing. */
static bool foresee(const tstop_actions *actions, size_t first, tstop_text *out) {
    bool settles = false;
    for (size_t i = first; i < actions->count; i++) {
        Tstop__Action__Kind kind = actions->items[i].kind;
        if (kind == KIND(WARN) || (kind == KIND(PAUSE) && !settles)) continue;
        tstop_text_append(out, out->length ? ", " : "follows its policy: ");
        tstop_action_write(actions->items[i], out);
        settles |= kind != KIND(BUNDLE) && kind != KIND(BUNDLE_WEIGHTS) && kind != KIND(CHECKPOINT);
    }
    return settles;
}

static void write_outlook(const tstop_probe *probe, bool is_bad, const tstop_actions *actions, size_t first,
                          const tstop_policy *policy, tstop_text *out) {
    bool settles = actions && foresee(actions, first, out);
    if (!settles && is_bad && policy && actions != &policy->then) settles = foresee(&policy->then, 0, out);
    if (settles) return;
    tstop_text_append(out, out->length ? ", and " : "");
    if (!is_bad)
        tstop_text_append(out, "trains on");
    else if (probe->options.on_nan == TSTOP_ON_NAN_SKIP)
        tstop_text_append(out, "skips the bad step and trains on");
    else
        tstop_text_append(out, TSTOP_ENDS_OUTLOOK);
}

void tstop_probe_write_outlook(const tstop_probe *probe, tstop_text *out) {
    tstop_policy policy;
    bool has_policy = tstop_probe_find_policy(probe, TSTOP_NAN_RULE, &policy);
    const tstop_actions *first = has_policy && tstop_probe_has_retry(probe, &policy) ? &policy.actions : NULL;
    write_outlook(probe, true, first, 0, has_policy ? &policy : NULL, out);
}

/* One that fails costs a warning, and the list goes on. */
static bool change(tstop_firing *firing, Tstop__Change__Kind kind, Tstop__Change wanted) {
    wanted.kind = kind;
    wanted.who = (char *)"policy"; /* protobuf-c has no const */
    wanted.why = (char *)firing->rule;
    tstop_error err;
    if (tstop_probe_change(firing->probe, firing->run, &wanted, NULL, &err) != TSTOP_OK) {
        tstop_warn("the policy for %s leaves an action out: %s", firing->rule, err.message);
        return false;
    }
    if (kind == TSTOP__CHANGE__KIND__SKIP || tstop_probe_is_outdated(firing->probe))
        firing->outcome = TSTOP_FIRING_MENDED;
    return true;
}

/* Those that the incident names. */
static bool leave_records_out(tstop_firing *firing) {
    const Tstop__Incident *incident = firing->probe->incident;
    if (!is_bad_step(firing) || !incident || incident->n_records == 0) return false;
    Tstop__Change wanted = TSTOP__CHANGE__INIT;
    tstop_arena *arena = &firing->capture.arena;
    Tstop__RecordName *names = tstop_arena_new(arena, Tstop__RecordName, incident->n_records);
    wanted.records = tstop_arena_new(arena, Tstop__RecordName *, incident->n_records);
    if (!names || !wanted.records) return false;
    for (size_t i = 0; i < incident->n_records; i++) {
        tstop__record_name__init(&names[i]);
        names[i].record = incident->records[i]->number; /* with no file, it counts through them all */
        wanted.records[wanted.n_records++] = &names[i];
    }
    return change(firing, TSTOP__CHANGE__KIND__SKIP_RECORDS, wanted);
}

/* Such records would spoil a batch of every epoch. One with finite values may only have met bad weights, so
 * it must have been the one cause of two steps. */
static bool is_due_to_records(tstop_suspects *suspects, const Tstop__Incident *incident) {
    if (incident->phase == TSTOP__PHASE__PHASE_INPUT) return true;
    if (incident->n_records != 1) return false;
    int64_t number = incident->records[0]->number;
    for (size_t i = 0; i < suspects->count && i < TSTOP_MAX_SUSPECTS; i++)
        if (suspects->numbers[i] == number) return true;
    suspects->numbers[suspects->count++ % TSTOP_MAX_SUSPECTS] = number;
    return false;
}

static void skip_batch(tstop_firing *firing) {
    const Tstop__Incident *incident = firing->probe->incident;
    (void)change(firing, TSTOP__CHANGE__KIND__SKIP, (Tstop__Change)TSTOP__CHANGE__INIT);
    if (is_bad_step(firing) && incident && is_due_to_records(&firing->probe->suspects, incident))
        (void)leave_records_out(firing);
}

static void rewind_by(tstop_firing *firing, int64_t steps) {
    Tstop__Change wanted = TSTOP__CHANGE__INIT;
    int64_t step = tstop_run_step(firing->run);
    wanted.first_step = step > steps ? step - steps : 0;
    if (step > 0) (void)change(firing, TSTOP__CHANGE__KIND__REWIND, wanted);
}

static void act(tstop_firing *firing, tstop_action action) {
    Tstop__Change wanted = TSTOP__CHANGE__INIT;
    switch (action.kind) {
    case KIND(BUNDLE): tstop_firing_bundle(firing, false); break;
    case KIND(BUNDLE_WEIGHTS): tstop_firing_bundle(firing, true); break;
    case KIND(SKIP): skip_batch(firing); break;
    case KIND(SKIP_RECORDS):
        if (!leave_records_out(firing)) skip_batch(firing);
        break;
    case KIND(REWIND): rewind_by(firing, (int64_t)action.number); break;
    case KIND(SCALE_RATE):
        wanted.number = action.number;
        (void)change(firing, TSTOP__CHANGE__KIND__SCALE_RATE, wanted);
        break;
    case KIND(CHECKPOINT): (void)change(firing, TSTOP__CHANGE__KIND__CHECKPOINT, wanted); break;
    case KIND(STOP): tstop_firing_fall_back(firing); break;
    default: break; /* Every firing warns. */
    }
}

/* Whether it is about the state that the changes before it leave, which the next step is the first to see. */
static bool awaits_changes(Tstop__Action__Kind kind) {
    return kind == KIND(PAUSE) || kind == KIND(CHECKPOINT) || kind == KIND(STOP);
}

static void put_off(tstop_firing *firing, tstop_action action) {
    tstop_postponed *later = &firing->probe->postponed;
    if (action.kind == KIND(STOP)) tstop_firing_keep_evidence(firing);
    if (later->actions.count == 0) {
        (void)snprintf(later->rule, sizeof later->rule, "%s", firing->rule);
        (void)snprintf(later->evidence, sizeof later->evidence, "%s", firing->evidence);
    }
    if (later->actions.count < TSTOP_MAX_ACTIONS) later->actions.items[later->actions.count++] = action;
}

/* The evidence has to be taken before a change outdates the run. */
static bool needs_capture(const tstop_actions *actions) {
    return tstop_actions_have(actions, KIND(BUNDLE)) || tstop_actions_have(actions, KIND(BUNDLE_WEIGHTS)) ||
           tstop_actions_have(actions, KIND(STOP));
}

static bool goes_on(const tstop_firing *firing) {
    return firing->outcome == TSTOP_FIRING_OPEN || firing->outcome == TSTOP_FIRING_MENDED;
}

void tstop_firing_take(tstop_firing *firing, const tstop_actions *actions, const tstop_policy *policy) {
    if (needs_capture(actions)) (void)tstop_firing_capture(firing);
    /* The checkpoint of ["checkpoint", "stop"] must not cost an earlier one. */
    bool ends = tstop_actions_have(actions, KIND(STOP)), has_rewound = false;
    for (size_t i = 0; i < actions->count && goes_on(firing); i++) {
        tstop_action action = actions->items[i];
        if (has_rewound && !awaits_changes(action.kind)) continue;
        if (awaits_changes(action.kind) && firing->outcome == TSTOP_FIRING_MENDED) {
            put_off(firing, action);
        } else if (action.kind == KIND(PAUSE)) {
            tstop_text outlook = {0};
            write_outlook(firing->probe, is_bad_step(firing), actions, i + 1, policy, &outlook);
            tstop_firing_pause(firing, action.number, tstop_text_string(&outlook));
            tstop_text_release(&outlook);
        } else if (action.kind == KIND(CHECKPOINT) && ends) {
            (void)tstop_firing_save(firing);
        } else {
            /* A rewind takes back with it the changes that were made before it, so it goes last. */
            has_rewound |= action.kind == KIND(REWIND);
            for (size_t k = i + 1; action.kind == KIND(REWIND) && k < actions->count; k++)
                if (!awaits_changes(actions->items[k].kind)) act(firing, actions->items[k]);
            act(firing, action);
        }
    }
}

static void announce(const tstop_firing *firing, const char *occasion, const tstop_actions *actions) {
    if (actions->count == 0 || (actions->count == 1 && actions->items[0].kind == KIND(WARN))) return;
    tstop_text words = {0};
    tstop_actions_write(actions, &words);
    tstop_inform("Step %" PRId64 ": the policy for %s%s: %s.", tstop_run_step(firing->run), firing->rule,
                 occasion, tstop_text_string(&words));
    tstop_text_release(&words);
}

static void spend_retry(tstop_firing *firing, const tstop_policy *policy) {
    tstop_probe *probe = firing->probe;
    char occasion[64] = "";
    if (policy->retries != TSTOP_UNLIMITED_RETRIES) {
        uint64_t number = tstop_course_retries(&probe->journal.course, firing->rule) + 1;
        (void)snprintf(occasion, sizeof occasion, ", try %" PRIu64 " of %" PRId64, number, policy->retries);
    }
    announce(firing, occasion, &policy->actions);
    if (policy->retries == TSTOP_UNLIMITED_RETRIES) return;
    tstop_journal_add_retry(&probe->journal, probe->link, firing->rule, tstop_run_step(firing->run));
    tstop_probe_count_retries(probe);
}

void tstop_firing_follow(tstop_firing *firing, const tstop_policy *policy) {
    bool has_retry = tstop_probe_has_retry(firing->probe, policy);
    if (has_retry) {
        spend_retry(firing, policy);
        tstop_firing_take(firing, &policy->actions, policy);
        if (firing->outcome != TSTOP_FIRING_OPEN || !is_bad_step(firing)) return;
    } else if (is_bad_step(firing) && policy->then.count == 0) {
        tstop_inform("The policy for %s has used up its retries.", firing->rule);
    }
    announce(firing, has_retry ? " left the step bad. So" : " has used up its retries. So", &policy->then);
    tstop_firing_take(firing, &policy->then, policy);
}
