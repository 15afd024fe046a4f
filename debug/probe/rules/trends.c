/* The rules that read the course of the loss and of the gradient norm. */
#include <math.h>

#include "debug/probe/rules/state.h"

/* In finite steps. These two read far back, and what they look for comes slowly. */
enum { STEPS_BETWEEN_DIVERGENCE_TESTS = 5, STEPS_BETWEEN_PLATEAU_TESTS = 50 };

static tstop_finding *test(tstop_rules *rules, tstop_rule_id id, tstop_detector *detect,
                           const tstop_measure_record *measure, tstop_verdict *verdict) {
    const tstop_rule *rule = &rules->list.items[id];
    if (rule->is_off) return NULL;
    tstop_trail trail = tstop_record_trail(&rules->record, measure);
    *verdict = detect(&trail, rule->settings);
    return tstop_rules_report(rules, id, verdict->holds);
}

static int64_t window_of(const tstop_rules *rules, tstop_rule_id id) {
    return rules->list.items[id].settings.window;
}

/* The variable with the largest share of the gradient norm. */
static const char *steepest(const tstop_record *record) {
    size_t found = 0;
    for (size_t i = 1; i < record->vitals.variable_count; i++)
        if (record->variables[i].gradient_squares > record->variables[found].gradient_squares) found = i;
    return record->vitals.variable_count ? record->vitals.variable_names[found] : "";
}

static const char *where(const tstop_record *record, tstop_text *clause) {
    tstop_text_truncate(clause, 0);
    return tstop_text_string(TSTOP_SAY(clause, steepest, .variable = steepest(record)));
}

static void judge_loss(tstop_rules *rules) {
    const tstop_record *record = &rules->record;
    tstop_verdict v;
    tstop_finding *found = test(rules, TSTOP_RULE_LOSS_SPIKE, tstop_detect_spike, &record->loss, &v);
    if (found)
        tstop_finding_describe(
            found, "", v.value, v.limit,
            TSTOP_MESSAGE(loss_spike, .value = v.value, .usual = v.usual, .limit = v.limit));
    if (record->count % STEPS_BETWEEN_DIVERGENCE_TESTS == 0 &&
        (found = test(rules, TSTOP_RULE_DIVERGENCE, tstop_detect_divergence, &record->loss, &v)))
        tstop_finding_describe(found, "", v.value, v.limit,
                               TSTOP_MESSAGE(divergence, .value = v.value, .usual = v.usual,
                                             .window = window_of(rules, TSTOP_RULE_DIVERGENCE)));
    if (record->count % STEPS_BETWEEN_PLATEAU_TESTS == 0 &&
        (found = test(rules, TSTOP_RULE_PLATEAU, tstop_detect_plateau, &record->loss, &v)))
        tstop_finding_describe(found, "", v.value, v.limit,
                               TSTOP_MESSAGE(plateau, .value = v.value, .usual = v.usual,
                                             .window = window_of(rules, TSTOP_RULE_PLATEAU)));
}

static void judge_gradient(tstop_rules *rules) {
    const tstop_record *record = &rules->record;
    tstop_verdict v;
    tstop_text clause = {0};
    tstop_finding *found =
        test(rules, TSTOP_RULE_GRADIENT_SPIKE, tstop_detect_spike, &record->gradient_norm, &v);
    if (found)
        tstop_finding_describe(found, steepest(record), v.value, v.limit,
                               TSTOP_MESSAGE(gradient_spike, .value = v.value, .usual = v.usual,
                                             .limit = v.limit, .where = where(record, &clause)));
    found = test(rules, TSTOP_RULE_EXPLODING_GRADIENT, tstop_detect_explosion, &record->gradient_norm, &v);
    if (found)
        tstop_finding_describe(found, steepest(record), v.value, v.limit,
                               TSTOP_MESSAGE(exploding_gradient, .value = v.value, .usual = v.usual,
                                             .window = window_of(rules, TSTOP_RULE_EXPLODING_GRADIENT),
                                             .where = where(record, &clause)));
    tstop_text_release(&clause);
}

void tstop_judge_trends(tstop_rules *rules) {
    judge_loss(rules);
    judge_gradient(rules);
}
