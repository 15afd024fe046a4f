/* Computing reads the state and writes only scratch memory, so a trial swaps its change in, computes, and
 * swaps it out. Tensors are compared by checksum, which takes no second copy of the run. */
#include <math.h>
#include <string.h>

#include "base/crc32c.h"
#include "debug/probe/describe.h"
#include "debug/probe/repair/check.h"
#include "debug/probe/repair/state.h"
#include "engine/exec/operation.h"
#include "engine/node.h"
#include "engine/observe.h"
#include "engine/trainer.h"
#include "engine/tuning.h"

enum { LISTED_DIFFERENCES = 1000 };

typedef struct {
    tstop_tensor cut;          /* without the rows that are left out */
    const tstop_tensor *whole; /* NULL unless `cut` stands in for it */
} feed_swap;

typedef struct {
    tstop_run *run;
    const Tstop__Change *change;
    tstop_arena *arena;
    tstop_tensor saved; /* the value of the variable that is assigned */
    feed_swap *feeds;   /* for each of the run's */
    tstop_value *values;
    uint32_t *checksums;
    size_t value_count;
} trial;

static uint32_t checksum(const tstop_tensor *tensor) {
    return tstop_crc32c(0, tensor->data, tstop_tensor_bytes(tensor));
}

static tstop_status note_tensors(trial *t, tstop_error *err) {
    size_t count, room = 0;
    const tstop_node *const *nodes = tstop_run_nodes(t->run, &count);
    for (size_t i = 0; i < count; i++) room += nodes[i]->output_count;
    t->values = tstop_arena_new(t->arena, tstop_value, room);
    t->checksums = tstop_arena_new(t->arena, uint32_t, room);
    if (!t->values || !t->checksums) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        for (tstop_value value = {nodes[i], 0}; (size_t)value.output < nodes[i]->output_count;
             value.output++) {
            const tstop_tensor *tensor = tstop_run_tensor(t->run, value);
            if (!tensor) continue;
            t->values[t->value_count] = value;
            t->checksums[t->value_count++] = checksum(tensor);
        }
    }
    return TSTOP_OK;
}

static tstop_status compare_tensors(const trial *t, Tstop__Trial *out, tstop_error *err) {
    out->differences = tstop_arena_new(t->arena, char *, LISTED_DIFFERENCES);
    if (!out->differences) return tstop_fail_no_memory(err);
    out->compared = t->value_count;
    for (size_t i = 0; i < t->value_count; i++) {
        const tstop_tensor *tensor = tstop_run_tensor(t->run, t->values[i]);
        if (checksum(tensor) == t->checksums[i] || out->different++ >= LISTED_DIFFERENCES) continue;
        char *name = tstop_describe_text(t->arena, tstop_value_name(t->values[i]));
        if (!name) return tstop_fail_no_memory(err);
        out->differences[out->n_differences++] = name;
    }
    return TSTOP_OK;
}

/* NaN if the run was too large to be observed. */
static double update_norm(const tstop_run *run) {
    size_t count;
    const tstop_node *const *nodes = tstop_run_nodes(run, &count);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        if (!tstop_update_gradient(nodes[i]).node) continue;
        const tstop_tensor *now = tstop_run_tensor(run, nodes[i]->inputs[0]),
                           *next = tstop_run_tensor(run, (tstop_value){nodes[i], 0});
        if (!next) return NAN;
        for (size_t j = 0, length = tstop_shape_count(&now->type.shape); j < length; j++) {
            double move = tstop_tensor_get(next, j) - tstop_tensor_get(now, j);
            total += move * move;
        }
    }
    return sqrt(total);
}

static tstop_status measure(const trial *t, Tstop__Outcome **out, tstop_error *err) {
    Tstop__Outcome *outcome = *out = tstop_arena_new(t->arena, Tstop__Outcome, 1);
    if (!outcome) return tstop_fail_no_memory(err);
    tstop__outcome__init(outcome);
    outcome->loss = tstop_tensor_get(tstop_run_tensor(t->run, tstop_run_loss(t->run)), 0);
    outcome->gradient_norm = tstop_run_measure_gradients(t->run);
    outcome->update_norm = update_norm(t->run);
    tstop_value damage;
    TSTOP_TRY(tstop_run_find_damage(t->run, &damage, err));
    if (damage.node) outcome->damage = tstop_describe_text(t->arena, tstop_value_name(damage));
    return outcome->damage ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status cut_rows(const trial *t, const tstop_batch *batch, size_t kept, const tstop_tensor *whole,
                             tstop_tensor *cut, tstop_error *err) {
    tstop_type type = whole->type;
    type.shape.dims[0] = (int64_t)kept;
    TSTOP_TRY(tstop_tensor_alloc(&type, cut, err));
    size_t row_bytes = tstop_tensor_bytes(whole) / batch->rows;
    for (size_t row = 0, at = 0; row_bytes > 0 && row < batch->rows; row++)
        if (!tstop_change_leaves_out(t->change, &batch->origins[row]))
            memcpy((char *)cut->data + at++ * row_bytes, (const char *)whole->data + row * row_bytes,
                   row_bytes);
    return TSTOP_OK;
}

static tstop_status leave_out_rows(trial *t, tstop_error *err) {
    const tstop_dataset *input;
    const tstop_batch *batch = tstop_run_batch(t->run, &input);
    size_t kept = 0;
    for (size_t row = 0; row < batch->rows; row++)
        kept += !tstop_change_leaves_out(t->change, &batch->origins[row]);
    if (kept == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "that leaves no row of this batch, so there is nothing to compute");
    if (tstop_run_has_injections(t->run))
        return tstop_fail(
            err, TSTOP_STATE,
            "what was injected has the shape of the whole batch. Withdraw it in the stepper first");
    const tstop_run_args *args = tstop_run_arguments(t->run);
    t->feeds = tstop_arena_new(t->arena, feed_swap, args->feed_count);
    if (!t->feeds) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < args->feed_count; i++) {
        const tstop_feed *feed = &args->feeds[i];
        const tstop_shape *shape = &feed->tensor.type.shape;
        if (shape->rank == 0 || shape->dims[0] != (int64_t)batch->rows) continue;
        TSTOP_TRY(cut_rows(t, batch, kept, &feed->tensor, &t->feeds[i].cut, err));
        t->feeds[i].whole = tstop_run_replace_feed(t->run, feed->placeholder, &t->feeds[i].cut);
    }
    return TSTOP_OK;
}

static tstop_status assign(trial *t, const tstop_tensor *value, tstop_error *err) {
    tstop_runner *runner = tstop_run_runner(t->run);
    tstop_value variable;
    TSTOP_TRY(tstop_runner_find_variable(runner, t->change->name, &variable, err));
    const tstop_tensor *now = tstop_runner_variable(runner, variable);
    TSTOP_TRY(tstop_tensor_alloc(&now->type, &t->saved, err));
    if (tstop_tensor_bytes(now) > 0) memcpy(t->saved.data, now->data, tstop_tensor_bytes(now));
    return tstop_runner_assign(runner, t->change->name, value, err);
}

static bool sets_hyperparameter(const Tstop__Change *change) {
    return change->kind == TSTOP__CHANGE__KIND__SET || change->kind == TSTOP__CHANGE__KIND__SCALE_RATE ||
           change->kind == TSTOP__CHANGE__KIND__CLIP;
}

static tstop_status swap_in(trial *t, const tstop_tensor *value, tstop_error *err) {
    const Tstop__Change *change = t->change;
    if (sets_hyperparameter(change))
        return tstop_runner_try_hyperparameter(tstop_run_runner(t->run), change->name, change->after, err);
    if (change->kind == TSTOP__CHANGE__KIND__ASSIGN) return assign(t, value, err);
    if (change->kind == TSTOP__CHANGE__KIND__SKIP_RECORDS) return leave_out_rows(t, err);
    return tstop_fail(err, TSTOP_INVALID,
                      "that change does not alter how a step is computed, so it cannot be tried");
}

/* Undoes as much as swap_in did. */
static tstop_status swap_out(trial *t, tstop_error *err) {
    tstop_runner *runner = tstop_run_runner(t->run);
    const tstop_run_args *args = tstop_run_arguments(t->run);
    for (size_t i = 0; t->feeds && i < args->feed_count; i++) {
        if (t->feeds[i].whole) tstop_run_replace_feed(t->run, args->feeds[i].placeholder, t->feeds[i].whole);
        tstop_tensor_release(&t->feeds[i].cut);
    }
    if (sets_hyperparameter(t->change))
        return tstop_runner_try_hyperparameter(runner, t->change->name, t->change->before, err);
    tstop_status status =
        t->saved.data ? tstop_runner_assign(runner, t->change->name, &t->saved, err) : TSTOP_OK;
    tstop_tensor_release(&t->saved);
    return status;
}

static tstop_status compute_changed(trial *t, const tstop_tensor *value, Tstop__Trial *result,
                                    tstop_error *err) {
    TSTOP_TRY(swap_in(t, value, err));
    TSTOP_TRY(tstop_context(err, tstop_run_recompute(t->run, err), "the step fails with that change"));
    TSTOP_TRY(measure(t, &result->with, err));
    return compare_tensors(t, result, err);
}

tstop_status tstop_repair_try(tstop_run *run, const Tstop__Change *change, const tstop_tensor *value,
                              tstop_arena *arena, Tstop__Trial **out, tstop_error *err) {
    trial t = {.run = run, .change = change, .arena = arena};
    Tstop__Trial *result = *out = tstop_arena_new(arena, Tstop__Trial, 1);
    if (!result) return tstop_fail_no_memory(err);
    tstop__trial__init(result);
    TSTOP_TRY(measure(&t, &result->without, err));
    TSTOP_TRY(note_tensors(&t, err));
    tstop_status status = compute_changed(&t, value, result, err);
    tstop_error failure;
    if (swap_out(&t, &failure) == TSTOP_OK && tstop_run_recompute(run, &failure) == TSTOP_OK) return status;
    tstop_run_abandon(run);
    *err = failure;
    return tstop_context(err, failure.status, "the step could not be put back, so it starts again");
}
