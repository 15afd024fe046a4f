#include "debug/probe/rules/record.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/crc32c.h"
#include "base/log.h"
#include "engine/exec/operation.h"
#include "engine/op.h"
#include "engine/vector/measure.h"

/* A list that is full drops its older half. */
enum { MAX_PULSES = 1024, MAX_CHECKUPS = 64, MAX_FINITE_STEPS = 4 * TSTOP_MAX_RULE_WINDOW };
enum { EARLY_CHECKUPS = 4 };

void tstop_record_release(tstop_record *record) {
    tstop_arena_release(&record->arena);
    *record = (tstop_record){0};
}

static bool trains_the_same(const tstop_record *record, const tstop_run *run) {
    size_t count = 0;
    tstop_trained trained;
    for (size_t cursor = 0; tstop_run_next_trained(run, &cursor, &trained); count++)
        if (count == record->vitals.variable_count ||
            strcmp(record->vitals.variable_names[count], trained.variable->name) != 0 ||
            record->variables[count].elements != tstop_tensor_count(trained.weights))
            return false;
    return count == record->vitals.variable_count && record->steps;
}

static bool is_gathered(const tstop_run *run, const tstop_node *variable) {
    size_t count;
    const tstop_node *const *nodes = tstop_run_nodes(run, &count);
    for (size_t i = 0; i < count; i++)
        if (nodes[i]->op == &tstop_op_gather && nodes[i]->inputs[0].node == variable) return true;
    return false;
}

static bool list_variables(tstop_record *record, const tstop_run *run) {
    tstop_vitals *vitals = &record->vitals;
    tstop_trained trained;
    for (size_t cursor = 0; tstop_run_next_trained(run, &cursor, &trained);) vitals->variable_count++;
    vitals->variable_names = tstop_arena_new(&record->arena, const char *, vitals->variable_count);
    record->variables = tstop_arena_new(&record->arena, tstop_variable_record, vitals->variable_count);
    record->gradient_norms = tstop_arena_new(&record->arena, float, vitals->variable_count);
    if (!vitals->variable_names || !record->variables || !record->gradient_norms) return false;
    for (size_t cursor = 0, i = 0; tstop_run_next_trained(run, &cursor, &trained); i++) {
        vitals->variable_names[i] = tstop_arena_strdup(&record->arena, trained.variable->name);
        record->variables[i] = (tstop_variable_record){
            .elements = tstop_tensor_count(trained.weights),
            .is_matrix = trained.weights->type.shape.rank >= 2,
            .is_embedding = is_gathered(run, trained.variable),
            .copy = tstop_arena_new(&record->arena, double, tstop_measured_count(trained.weights))};
        if (!vitals->variable_names[i] || !record->variables[i].copy) return false;
    }
    return true;
}

static bool make_lists(tstop_record *record) {
    tstop_arena *arena = &record->arena;
    tstop_vitals *vitals = &record->vitals;
    vitals->pulses = tstop_arena_new(arena, tstop_pulse, MAX_PULSES);
    vitals->checkups = tstop_arena_new(arena, tstop_checkup, MAX_CHECKUPS);
    record->steps = tstop_arena_new(arena, int64_t, MAX_FINITE_STEPS);
    record->loss.values = tstop_arena_new(arena, double, MAX_FINITE_STEPS);
    record->gradient_norm.values = tstop_arena_new(arena, double, MAX_FINITE_STEPS);
    bool fits = vitals->pulses && vitals->checkups && record->steps && record->loss.values &&
                record->gradient_norm.values;
    for (size_t i = 0; fits && i < MAX_CHECKUPS; i++) {
        vitals->checkups[i].variables = tstop_arena_new(arena, tstop_variable_sample, vitals->variable_count);
        fits = vitals->checkups[i].variables != NULL;
    }
    return fits;
}

bool tstop_record_follows(tstop_record *record, const tstop_run *run, bool *is_new) {
    record->is_checking = false;
    *is_new = !record->train_op && !trains_the_same(record, run);
    if (*is_new) {
        tstop_record_release(record);
        if (!list_variables(record, run) || !make_lists(record)) {
            tstop_record_release(record);
            tstop_warn_once("rules", "out of memory, so the built-in ones rest");
            return false;
        }
    }
    if (!record->train_op) record->train_op = tstop_run_train_op(run);
    return record->train_op == tstop_run_train_op(run);
}

void tstop_record_forget(tstop_record *record, int64_t step) {
    tstop_vitals *vitals = &record->vitals;
    while (vitals->pulse_count && vitals->pulses[vitals->pulse_count - 1].step >= step) vitals->pulse_count--;
    while (vitals->checkup_count && vitals->checkups[vitals->checkup_count - 1].step >= step)
        vitals->checkup_count--;
    while (record->count && record->steps[record->count - 1] >= step) record->count--;
    while (record->opening_count && record->opening_steps[record->opening_count - 1] >= step)
        record->opening_count--;
    for (size_t i = 0; i < vitals->variable_count; i++) record->variables[i].has_checksum = false;
}

#define KEEP_NEWER_HALF(items, capacity) \
    memcpy((items), (items) + (capacity) / 2, (capacity) / 2 * sizeof *(items))

static void add_pulse(tstop_vitals *vitals, tstop_pulse pulse) {
    if (vitals->pulse_count == MAX_PULSES) {
        KEEP_NEWER_HALF(vitals->pulses, MAX_PULSES);
        vitals->pulse_count /= 2;
    }
    vitals->pulses[vitals->pulse_count++] = pulse;
}

static void add_finite_step(tstop_record *record, tstop_pulse pulse) {
    if (record->count == MAX_FINITE_STEPS) {
        KEEP_NEWER_HALF(record->steps, MAX_FINITE_STEPS);
        KEEP_NEWER_HALF(record->loss.values, MAX_FINITE_STEPS);
        KEEP_NEWER_HALF(record->gradient_norm.values, MAX_FINITE_STEPS);
        record->count /= 2;
    }
    record->steps[record->count] = pulse.step;
    record->loss.values[record->count] = pulse.loss;
    record->gradient_norm.values[record->count++] = pulse.gradient_norm;
    if (record->opening_count == TSTOP_OPENING_STEPS) return;
    record->opening_steps[record->opening_count] = pulse.step;
    record->loss.opening[record->opening_count] = pulse.loss;
    record->gradient_norm.opening[record->opening_count++] = pulse.gradient_norm;
}

/* The oldest makes way, and lends its memory to the new one. */
static tstop_checkup *add_checkup(tstop_vitals *vitals) {
    if (vitals->checkup_count == MAX_CHECKUPS) {
        tstop_checkup oldest = vitals->checkups[0];
        memmove(vitals->checkups, vitals->checkups + 1, --vitals->checkup_count * sizeof oldest);
        vitals->checkups[vitals->checkup_count] = oldest;
    }
    return &vitals->checkups[vitals->checkup_count++];
}

static bool is_checkup_due(const tstop_record *record, tstop_pulse pulse) {
    const tstop_pulse *last = &record->at_checkup;
    return record->vitals.checkup_count < EARLY_CHECKUPS || pulse.step < last->step ||
           pulse.step / TSTOP_STEPS_BETWEEN_CHECKUPS != last->step / TSTOP_STEPS_BETWEEN_CHECKUPS ||
           fabs(pulse.loss) > 2 * fabs(last->loss) || pulse.gradient_norm > 2 * last->gradient_norm;
}

static void begin_checkup(tstop_record *record, const tstop_run *run, tstop_pulse pulse) {
    tstop_checkup *checkup = add_checkup(&record->vitals);
    checkup->step = pulse.step;
    record->at_checkup = pulse;
    tstop_trained trained;
    for (size_t cursor = 0, i = 0; tstop_run_next_trained(run, &cursor, &trained); i++) {
        const tstop_variable_record *variable = &record->variables[i];
        double elements = fmax((double)variable->elements, 1);
        checkup->variables[i] =
            (tstop_variable_sample){sqrt(tstop_measure_squares(trained.weights) / elements),
                                    sqrt(variable->gradient_squares / elements), NAN};
        tstop_measure_copy(trained.weights, variable->copy);
    }
}

tstop_pulse tstop_record_take(tstop_record *record, const tstop_run *run, bool is_finite) {
    const tstop_tensor *loss = tstop_run_tensor(run, tstop_run_loss(run));
    tstop_pulse pulse = {.step = tstop_run_step(run),
                         .loss = loss ? tstop_tensor_get(loss, 0) : NAN,
                         .time = tstop_clock_wall()};
    double squares = 0;
    tstop_trained trained;
    for (size_t cursor = 0, i = 0; tstop_run_next_trained(run, &cursor, &trained); i++) {
        tstop_variable_record *variable = &record->variables[i];
        variable->gradient_squares =
            (variable->is_embedding ? tstop_measure_sparse_squares : tstop_measure_squares)(trained.gradient);
        squares += variable->gradient_squares;
        record->gradient_norms[i] = (float)sqrt(variable->gradient_squares);
        if (i == 0) pulse.learning_rate = tstop_tensor_get(trained.learning_rate, 0);
    }
    pulse.gradient_norm = sqrt(squares);
    add_pulse(&record->vitals, pulse);
    if (is_finite && isfinite(pulse.gradient_norm)) add_finite_step(record, pulse);
    record->is_checking = !is_finite || is_checkup_due(record, pulse);
    if (record->is_checking) begin_checkup(record, run, pulse);
    return pulse;
}

/* The measured elements may be rows of an embedding that no batch uses, so only all its bytes can tell. */
static void note_stillness(tstop_variable_record *variable, const tstop_tensor *weights, bool seems_still) {
    uint32_t checksum = seems_still ? tstop_crc32c(0, weights->data, tstop_tensor_bytes(weights)) : 0;
    variable->is_unchanged = seems_still && (!variable->has_checksum || checksum == variable->checksum);
    variable->has_moved |= !variable->is_unchanged;
    variable->checksum = checksum;
    variable->has_checksum = seems_still;
}

const tstop_checkup *tstop_record_finish(tstop_record *record, const tstop_run *run) {
    bool was_checking = record->is_checking;
    record->is_checking = false;
    if (!was_checking || tstop_run_was_skipped(run)) return NULL;
    tstop_checkup *checkup = &record->vitals.checkups[record->vitals.checkup_count - 1];
    tstop_trained trained;
    for (size_t cursor = 0, i = 0; tstop_run_next_trained(run, &cursor, &trained); i++) {
        checkup->variables[i].update_ratio = tstop_measure_change(trained.weights, record->variables[i].copy);
        note_stillness(&record->variables[i], trained.weights, checkup->variables[i].update_ratio == 0);
    }
    return checkup;
}

tstop_trail tstop_record_trail(const tstop_record *record, const tstop_measure_record *measure) {
    return (tstop_trail){measure->values, record->count, measure->opening, record->opening_count,
                         .is_from_start = record->opening_steps[0] < TSTOP_OPENING_STEPS};
}
