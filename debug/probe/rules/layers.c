/* The rules that read single variables and layers. Each names the first at fault, and counts the others. */
#include <math.h>
#include <stdio.h>

#include "debug/probe/rules/state.h"

typedef struct {
    size_t count;
    const char *name; /* of the first, as are the rest */
    double value;
    char label[256];
} culprits;

static void accuse(culprits *found, const char *name, double value) {
    if (found->count++ > 0) return;
    found->name = name;
    found->value = value;
}

static tstop_rule_settings settings_of(const tstop_rules *rules, tstop_rule_id id) {
    return rules->list.items[id].settings;
}

static tstop_finding *report(tstop_rules *rules, tstop_rule_id id, culprits *found) {
    tstop_finding *finding = tstop_rules_report(rules, id, found->count > 0);
    if (finding && found->count == 1)
        (void)snprintf(found->label, sizeof found->label, "%.200s", found->name);
    if (finding && found->count > 1)
        (void)snprintf(found->label, sizeof found->label, "%.200s (and %zu more)", found->name,
                       found->count - 1);
    return finding;
}

typedef struct {
    culprits vanishing, still, large, small;
} variable_culprits;

/* A bias may rightly have no gradient, as before a norm, or start from 0, so three rules read only matrices.
 */
static void examine(tstop_rules *rules, const tstop_checkup *checkup, variable_culprits *found) {
    tstop_record *record = &rules->record;
    tstop_trail losses = tstop_record_trail(record, &record->loss);
    /* A job that has learnt all there is has no gradient, and one whose rate is 0 is not meant to move. */
    bool has_more_to_learn = fabs(record->at_checkup.loss) > 0.01 * fabs(tstop_first_level(&losses));
    bool should_move = has_more_to_learn && record->at_checkup.learning_rate != 0;
    tstop_rule_settings vanishing = settings_of(rules, TSTOP_RULE_VANISHING_GRADIENT),
                        still = settings_of(rules, TSTOP_RULE_UNCHANGED_PARAMETER),
                        large = settings_of(rules, TSTOP_RULE_UPDATE_RATIO),
                        small = settings_of(rules, TSTOP_RULE_SMALL_UPDATE);
    rules->update_ratio = 0;
    for (size_t i = 0; i < record->vitals.variable_count; i++) {
        tstop_variable_record *variable = &record->variables[i];
        tstop_variable_streaks *streaks = &variable->streaks;
        const char *name = record->vitals.variable_names[i];
        double gradient = checkup->variables[i].gradient_rms, ratio = checkup->variables[i].update_ratio;
        int64_t step = checkup->step;
        if (variable->elements == 0) continue;
        /* One that has moved and still has a gradient has only come to rest at its best value. */
        bool is_stuck = variable->is_unchanged && (gradient == 0 || !variable->has_moved);
        if (tstop_streak_lasts(&streaks->still, should_move && is_stuck, step, still.window))
            accuse(&found->still, name, gradient);
        if (!variable->is_matrix) continue;
        if (isfinite(ratio)) rules->update_ratio = fmax(rules->update_ratio, ratio);
        if (tstop_streak_lasts(&streaks->vanishing, has_more_to_learn && gradient < vanishing.threshold, step,
                               vanishing.window))
            accuse(&found->vanishing, name, gradient);
        if (tstop_streak_lasts(&streaks->large_update, ratio > large.threshold, step, large.window))
            accuse(&found->large, name, ratio);
        if (tstop_streak_lasts(&streaks->small_update, should_move && ratio > 0 && ratio < small.threshold,
                               step, small.window))
            accuse(&found->small, name, ratio);
    }
}

static void report_ratio(tstop_rules *rules, tstop_rule_id id, culprits *found) {
    tstop_finding *finding = report(rules, id, found);
    tstop_rule_settings settings = settings_of(rules, id);
    if (finding)
        tstop_finding_describe(finding, found->name, found->value, settings.threshold,
                               id == TSTOP_RULE_UPDATE_RATIO
                                   ? TSTOP_MESSAGE(update_ratio, .label = found->label, .value = found->value,
                                                   .threshold = settings.threshold, .window = settings.window)
                                   : TSTOP_MESSAGE(small_update, .label = found->label, .value = found->value,
                                                   .threshold = settings.threshold,
                                                   .window = settings.window));
}

void tstop_judge_variables(tstop_rules *rules, const tstop_checkup *checkup) {
    if (rules->record.opening_count == 0) return;
    variable_culprits found = {0};
    examine(rules, checkup, &found);
    tstop_rule_settings vanishing = settings_of(rules, TSTOP_RULE_VANISHING_GRADIENT);
    tstop_finding *finding = report(rules, TSTOP_RULE_VANISHING_GRADIENT, &found.vanishing);
    if (finding)
        tstop_finding_describe(finding, found.vanishing.name, found.vanishing.value, vanishing.threshold,
                               TSTOP_MESSAGE(vanishing_gradient, .label = found.vanishing.label,
                                             .value = found.vanishing.value, .threshold = vanishing.threshold,
                                             .window = vanishing.window));
    int64_t window = settings_of(rules, TSTOP_RULE_UNCHANGED_PARAMETER).window;
    finding = report(rules, TSTOP_RULE_UNCHANGED_PARAMETER, &found.still);
    if (finding)
        tstop_finding_describe(finding, found.still.name, found.still.value, NAN,
                               found.still.value == 0
                                   ? TSTOP_MESSAGE(cut_off_parameter, .label = found.still.label,
                                                   .window = window, .value = found.still.value)
                                   : TSTOP_MESSAGE(unchanged_parameter, .label = found.still.label,
                                                   .window = window, .value = found.still.value));
    report_ratio(rules, TSTOP_RULE_UPDATE_RATIO, &found.large);
    report_ratio(rules, TSTOP_RULE_SMALL_UPDATE, &found.small);
}

void tstop_judge_units(tstop_rules *rules) {
    tstop_rule_settings death = settings_of(rules, TSTOP_RULE_DEAD_UNITS),
                        saturation = settings_of(rules, TSTOP_RULE_SATURATED_UNITS);
    culprits dead = {0}, saturated = {0};
    for (tstop_activation *layer = rules->units.first; layer; layer = layer->next) {
        if (layer->step != rules->step) continue;
        double dead_share = (double)tstop_activation_dead(layer, death.window) / (double)layer->units;
        if (dead_share > death.threshold) accuse(&dead, layer->name, dead_share);
        if (tstop_streak_lasts(&layer->saturation, layer->saturated_share > saturation.threshold, layer->step,
                               saturation.window))
            accuse(&saturated, layer->name, layer->saturated_share);
    }
    tstop_finding *finding = report(rules, TSTOP_RULE_DEAD_UNITS, &dead);
    if (finding)
        tstop_finding_describe(finding, dead.name, dead.value, death.threshold,
                               TSTOP_MESSAGE(dead_units, .percent = 100 * dead.value, .label = dead.label,
                                             .window = death.window));
    finding = report(rules, TSTOP_RULE_SATURATED_UNITS, &saturated);
    if (finding)
        tstop_finding_describe(finding, saturated.name, saturated.value, saturation.threshold,
                               TSTOP_MESSAGE(saturated_units, .percent = 100 * saturated.value,
                                             .label = saturated.label, .window = saturation.window));
}
