#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "debug/probe/rules/series.h"
#include "debug/probe/rules/state.h"

tstop_status tstop_rules_new(tstop_rules **out, tstop_error *err) {
    *out = NULL;
    tstop_rules *rules = calloc(1, sizeof *rules);
    if (!rules) return tstop_fail_no_memory(err);
    rules->step = -1;
    rules->update_ratio = NAN;
    tstop_status status = tstop_book_new(&rules->book, err);
    if (status == TSTOP_OK)
        *out = rules;
    else
        free(rules);
    return status;
}

void tstop_rules_free(tstop_rules *rules) {
    if (!rules) return;
    tstop_rules_stop(rules);
    tstop_units_release(&rules->units);
    tstop_record_release(&rules->record);
    tstop_book_free(rules->book);
    free(rules);
}

void tstop_rules_enter(tstop_rules *rules, const tstop_graph *g) {
    if (!rules) return;
    tstop_book_bind(rules->book, g);
    rules->record.train_op = NULL;
    rules->heartbeat.is_outside_calls = !g;
    rules->heartbeat.beats++;
}

const tstop_vitals *tstop_rules_vitals(const tstop_rules *rules) {
    static const tstop_vitals none;
    return rules ? &rules->record.vitals : &none;
}

tstop_book *tstop_rules_book(const tstop_rules *rules) {
    return rules->book;
}

/* On another branch, or with another model, trouble has to show itself anew. */
static void start_afresh(tstop_rules *rules) {
    for (size_t i = 0; i < rules->list.count; i++)
        rules->states[i].holds = rules->states[i].has_fired = rules->states[i].waits = false;
    rules->waiting = 0;
    tstop_units_release(&rules->units);
    for (size_t i = 0; i < rules->record.vitals.variable_count; i++)
        rules->record.variables[i].streaks = (tstop_variable_streaks){0};
}

void tstop_rules_prepare(tstop_rules *rules, tstop_run *run) {
    rules->heartbeat.beats++;
    rules->is_recorded = rules->is_sampled = false;
    if (!tstop_run_is_training(run)) return;
    tstop_book_refresh(rules->book, &rules->list);
    int64_t step = rules->heartbeat.step = tstop_run_step(run), last = rules->step;
    bool is_new;
    rules->is_recorded = tstop_record_follows(&rules->record, run, &is_new);
    rules->step = step;
    if (step <= last) tstop_record_forget(&rules->record, step);
    if (step < last || is_new) start_afresh(rules);
    if (is_new && rules->is_recorded)
        tstop_link_set_layers(rules->link, rules->record.vitals.variable_names,
                              rules->record.vitals.variable_count);

    const tstop_rule *all = rules->list.items;
    bool wants_units = !all[TSTOP_RULE_DEAD_UNITS].is_off || !all[TSTOP_RULE_SATURATED_UNITS].is_off;
    rules->is_sampled = wants_units && rules->is_recorded &&
                        (step <= rules->units.step || step / TSTOP_STEPS_BETWEEN_CHECKUPS !=
                                                          rules->units.step / TSTOP_STEPS_BETWEEN_CHECKUPS);
    if (rules->is_sampled) tstop_units_sample(&rules->units, run);
    for (size_t i = TSTOP_BUILT_IN_RULES; i < rules->list.count; i++)
        if (!all[i].is_off) tstop_condition_prepare(&all[i].condition, run);
}

tstop_finding *tstop_rules_report(tstop_rules *rules, size_t position, bool holds) {
    const tstop_rule *rule = &rules->list.items[position];
    tstop_rule_state *state = &rules->states[position];
    if (state->revision != rule->revision) state->holds = state->has_fired = false;
    state->revision = rule->revision;
    bool is_spike = position == TSTOP_RULE_LOSS_SPIKE || position == TSTOP_RULE_GRADIENT_SPIKE;
    /* A change to a held step has it computed again, and that is no news. */
    bool is_known = (state->holds && !is_spike) || (state->has_fired && state->finding.step == rules->step);
    state->holds = holds;
    if (!holds || is_known || rule->is_off) return NULL;
    rules->waiting += !state->waits;
    state->has_fired = state->waits = true;
    state->finding = (tstop_finding){.step = rules->step};
    (void)snprintf(state->finding.rule, sizeof state->finding.rule, "%s", rule->name); /* it fits */
    tstop_book_note_firing(rules->book, position, rules->step);
    return &state->finding;
}

/* A policy may act on a finding, so an error does not count as one. */
static void note_failure(tstop_rules *rules, size_t position, const tstop_error *failure) {
    const char *name = rules->list.items[position].name;
    Tstop__Rule off = TSTOP__RULE__INIT;
    off.name = (char *)name; /* protobuf-c has no const */
    off.off = true;
    tstop_error ignored;
    bool is_costly = failure->status == TSTOP_LIMIT || failure->status == TSTOP_TIMEOUT;
    bool is_off = is_costly && tstop_book_change(rules->book, &off, &ignored) == TSTOP_OK;
    if (!tstop_book_note_failure(rules->book, position, failure) && !is_off) return;
    tstop_finding notice = {.step = rules->step};
    (void)snprintf(notice.rule, sizeof notice.rule, "%s", name); /* it fits */
    tstop_finding_describe(&notice, "", NAN, NAN,
                           is_off ? TSTOP_MESSAGE(untestable_and_off, .reason = failure->message)
                                  : TSTOP_MESSAGE(untestable, .reason = failure->message));
    tstop_finding_announce(&notice, rules->link);
}

static void judge_condition(tstop_rules *rules, size_t position, const tstop_run *run, tstop_pulse pulse) {
    const tstop_condition *condition = &rules->list.items[position].condition;
    bool holds;
    tstop_error failure;
    if (tstop_condition_holds(condition, run, pulse, &holds, &failure) != TSTOP_OK) {
        note_failure(rules, position, &failure);
        return;
    }
    tstop_finding *finding = tstop_rules_report(rules, position, holds);
    if (finding)
        tstop_finding_describe(finding, condition->tensor_count ? condition->tensors[0] : "", NAN, NAN,
                               TSTOP_MESSAGE(condition_holds, .condition = condition->text,
                                             .loss = pulse.loss, .gradient_norm = pulse.gradient_norm));
}

void tstop_rules_check(tstop_rules *rules, const tstop_run *run, bool is_finite) {
    if (!rules->is_recorded) return;
    tstop_pulse pulse = tstop_record_take(&rules->record, run, is_finite);
    tstop_link_stage(rules->link, TSTOP_SERIES_GRADIENT_NORM, pulse.gradient_norm);
    tstop_link_stage(rules->link, TSTOP_SERIES_LEARNING_RATE, pulse.learning_rate);
    tstop_link_stage(rules->link, TSTOP_SERIES_UPDATE_RATIO, rules->update_ratio);
    tstop_link_record_layers(rules->link, pulse.step, rules->record.gradient_norms,
                             rules->record.is_checking);
    if (!is_finite) return;
    if (isfinite(pulse.gradient_norm)) tstop_judge_trends(rules);
    if (rules->is_sampled) tstop_judge_units(rules);
    tstop_judge_stall(rules);
    for (size_t i = TSTOP_BUILT_IN_RULES; i < rules->list.count; i++)
        if (!rules->list.items[i].is_off) judge_condition(rules, i, run, pulse);
}

void tstop_rules_finish(tstop_rules *rules, const tstop_run *run) {
    rules->heartbeat.beats++;
    const tstop_checkup *checkup = rules->is_recorded ? tstop_record_finish(&rules->record, run) : NULL;
    if (checkup) tstop_judge_variables(rules, checkup);
}

bool tstop_rules_next(tstop_rules *rules, tstop_finding *out) {
    if (rules->waiting == 0) return false;
    tstop_rule_state *state = rules->states;
    while (!state->waits) state++;
    state->waits = false;
    rules->waiting--;
    *out = state->finding;
    return true;
}

void tstop_rules_warn(tstop_rules *rules, const tstop_finding *finding) {
    if (tstop_book_note_warning(rules->book, finding->rule)) tstop_finding_announce(finding, rules->link);
}
