#include "debug/probe/repair/check.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include <trainstop/summary.h>

#include "base/checked.h"
#include "debug/probe/describe.h"
#include "engine/exec/operation.h"
#include "engine/input/record_names.h"
#include "engine/node.h"
#include "engine/trainer.h"
#include "engine/tuning.h"

typedef enum { NOT_NEGATIVE, POSITIVE, FRACTION } range;

/* Of the numbers that optimisers and schedules declare. */
static const struct {
    const char *name;
    range range;
} ranges[] = {
    {"beta1", FRACTION},
    {"beta2", FRACTION},
    {"alpha", FRACTION},
    {"momentum", NOT_NEGATIVE},
    {"epsilon", NOT_NEGATIVE},
    {"weight_decay", NOT_NEGATIVE},
    {"decay_steps", POSITIVE},
    {"warmup_steps", NOT_NEGATIVE},
    {"decay_factor", NOT_NEGATIVE},
};

static bool is_read_by_optimizer(const tstop_graph *g, const tstop_node *hyperparameter) {
    for (size_t id = hyperparameter->id; id < tstop_graph_node_count(g); id++) {
        const tstop_node *node = tstop_graph_node(g, id);
        for (size_t i = 0; node->phase == TSTOP_PHASE_UPDATE && i < node->input_count; i++)
            if (node->inputs[i].node == hyperparameter) return true;
    }
    return false;
}

static tstop_status check_range(const char *name, range wanted, double number, tstop_error *err) {
    static const char *const words[] = {
        [NOT_NEGATIVE] = "0 or more", [POSITIVE] = "above 0", [FRACTION] = "at least 0 and below 1"};
    if (wanted == POSITIVE ? number > 0 : number >= 0 && (wanted != FRACTION || number < 1)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE, "%s must be %s, not %g", name, words[wanted], number);
}

static tstop_status check_setting(const tstop_runner *runner, const char *name, double number,
                                  Tstop__Change *change, tstop_arena *arena, tstop_error *err) {
    const tstop_graph *g = tstop_runner_graph(runner);
    const tstop_node *node;
    TSTOP_TRY(tstop_runner_find_hyperparameter(runner, name, &node, err));
    TSTOP_TRY(tstop_runner_hyperparameter(runner, name, &change->before, err));
    name = node ? node->name : TSTOP_CLIP_NORM;
    bool is_single = node && node->outputs[0].dtype == TSTOP_F32;
    if (!(fabs(number) <= (is_single ? FLT_MAX : DBL_MAX)))
        return tstop_fail(err, TSTOP_RANGE, "%s must be a finite %s, not %g", name,
                          is_single ? "float32" : "number", number);
    if (strcmp(name, TSTOP_CLIP_NORM) == 0 || node == tstop_graph_learning_rate(g))
        TSTOP_TRY(check_range(name, NOT_NEGATIVE, number, err));
    for (size_t i = 0; node && i < TSTOP_COUNT(ranges); i++)
        if (strcmp(name, ranges[i].name) == 0 && is_read_by_optimizer(g, node))
            TSTOP_TRY(check_range(name, ranges[i].range, number, err));
    char *kept = tstop_describe_text(arena, name);
    if (!kept) return tstop_fail_no_memory(err);
    change->name = kept;
    change->after = is_single ? (float)number : number;
    return TSTOP_OK;
}

static tstop_status check_scaling(const tstop_runner *runner, Tstop__Change *change, tstop_arena *arena,
                                  tstop_error *err) {
    const tstop_node *rate = tstop_graph_learning_rate(tstop_runner_graph(runner));
    if (!rate)
        return tstop_fail(
            err, TSTOP_UNSUPPORTED,
            "the model has no learning rate that can change. Make it with tstop_hyperparameter");
    TSTOP_TRY(check_range("the factor", POSITIVE, change->number, err));
    double now;
    TSTOP_TRY(tstop_runner_hyperparameter(runner, rate->name, &now, err));
    return check_setting(runner, rate->name, now * change->number, change, arena, err);
}

static tstop_status check_assignment(const tstop_runner *runner, Tstop__Change *change,
                                     const tstop_tensor *value, tstop_arena *arena, tstop_error *err) {
    tstop_value variable;
    TSTOP_TRY(tstop_runner_find_variable(runner, change->name, &variable, err));
    const char *name = variable.node->name;
    const tstop_type *type = tstop_value_type(variable);
    if (!value || type->dtype != value->type.dtype || !tstop_shape_equal(&type->shape, &value->type.shape))
        return tstop_fail(err, TSTOP_INVALID, "%s needs a value that is %s %s", name,
                          tstop_dtype_name(type->dtype), tstop_shape_format(&type->shape).text);
    if (!isfinite(tstop_tensor_max_abs(value)))
        return tstop_fail(
            err, TSTOP_RANGE,
            "the value for %s holds NaN or Inf, which would reach the checkpoints. Replace those "
            "with np.where and np.isfinite",
            name);
    char *kept = tstop_describe_text(arena, name);
    if (kept) change->name = kept;
    return kept ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status check_steps(const Tstop__Change *change, tstop_error *err) {
    if (change->first_step > change->last_step)
        return tstop_fail(err, TSTOP_RANGE, "the steps %" PRId64 "-%" PRId64 " run backwards. Swap the two",
                          change->first_step, change->last_step);
    if (change->first_step >= 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE, "there is no step %" PRId64 ": they count from 0",
                      change->first_step);
}

static tstop_status check_records(const tstop_run *run, const tstop_dataset *input, Tstop__Change *change,
                                  tstop_arena *arena, tstop_error *err) {
    if (change->n_records == 0) return tstop_fail(err, TSTOP_INVALID, "no record was named to skip");
    const tstop_batch *batch = tstop_run_is_training(run) ? tstop_run_batch(run, &input) : NULL;
    for (size_t i = 0; i < change->n_records; i++) {
        Tstop__RecordName *named = change->records[i];
        tstop_origin origin;
        TSTOP_TRY(tstop_dataset_find_record(input, batch, named->file, named->record, &origin, err));
        const char *file = origin.record < 0 ? NULL : tstop_dataset_record_file(input, &origin);
        char *kept = tstop_describe_text(arena, file ? file : "");
        if (!kept) return tstop_fail_no_memory(err);
        named->file = kept;
        named->record = file ? origin.record : origin.number;
        named->number = origin.number;
    }
    return TSTOP_OK;
}

static tstop_status need_trainer(const tstop_runner *runner, const char *action, tstop_error *err) {
    if (tstop_runner_trainer(runner)) return TSTOP_OK;
    return tstop_fail(err, TSTOP_UNSUPPORTED, "only a job that an estimator trains can %s", action);
}

tstop_status tstop_change_check(const tstop_run *run, Tstop__Change *change, const tstop_tensor *value,
                                tstop_arena *arena, tstop_error *err) {
    const tstop_runner *runner = tstop_run_runner(run);
    switch (change->kind) {
    case TSTOP__CHANGE__KIND__SET:
        return check_setting(runner, change->name, change->number, change, arena, err);
    case TSTOP__CHANGE__KIND__SCALE_RATE: return check_scaling(runner, change, arena, err);
    case TSTOP__CHANGE__KIND__CLIP:
        return check_setting(runner, TSTOP_CLIP_NORM, change->number, change, arena, err);
    case TSTOP__CHANGE__KIND__ASSIGN: return check_assignment(runner, change, value, arena, err);
    case TSTOP__CHANGE__KIND__SKIP:
        change->first_step = change->last_step = tstop_run_step(run);
        return TSTOP_OK;
    case TSTOP__CHANGE__KIND__SKIP_STEPS: return check_steps(change, err);
    case TSTOP__CHANGE__KIND__SKIP_RECORDS:
        TSTOP_TRY(need_trainer(runner, "leave out records", err));
        return check_records(run, tstop_trainer_input(tstop_runner_trainer(runner)), change, arena, err);
    case TSTOP__CHANGE__KIND__REWIND: return need_trainer(runner, "rewind", err);
    case TSTOP__CHANGE__KIND__CHECKPOINT: return need_trainer(runner, "save a checkpoint", err);
    case TSTOP__CHANGE__KIND__EVALUATE: return need_trainer(runner, "evaluate on demand", err);
    case TSTOP__CHANGE__KIND__EDIT: return TSTOP_OK;
    default:
        return tstop_fail(err, TSTOP_UNSUPPORTED, "this job's probe does not know that change. Update it");
    }
}

bool tstop_change_leaves_out(const Tstop__Change *change, const tstop_origin *origin) {
    for (size_t i = 0; i < change->n_records; i++)
        if (change->records[i]->number == origin->number) return true;
    return false;
}

static bool touches_batch(const tstop_run *run, const Tstop__Change *change) {
    const tstop_dataset *input;
    const tstop_batch *batch = tstop_run_batch(run, &input);
    for (size_t row = 0; batch && row < batch->rows; row++)
        if (tstop_change_leaves_out(change, &batch->origins[row])) return true;
    return false;
}

tstop_bearing tstop_change_bearing(const tstop_run *run, const Tstop__Change *change) {
    switch (change->kind) {
    case TSTOP__CHANGE__KIND__SKIP:
    case TSTOP__CHANGE__KIND__SKIP_STEPS:
        return tstop_run_is_training(run) && change->first_step <= tstop_run_step(run) &&
                       tstop_run_step(run) <= change->last_step
                   ? TSTOP_BEARING_SKIP
                   : TSTOP_BEARING_NONE;
    case TSTOP__CHANGE__KIND__SKIP_RECORDS:
        /* They come into force between steps, and an evaluation lies after that moment. */
        return !tstop_run_is_training(run) || touches_batch(run, change) ? TSTOP_BEARING_REDO
                                                                         : TSTOP_BEARING_NONE;
    case TSTOP__CHANGE__KIND__CHECKPOINT:
    case TSTOP__CHANGE__KIND__EDIT:
    case TSTOP__CHANGE__KIND__EVALUATE: return TSTOP_BEARING_NONE;
    default: return TSTOP_BEARING_REDO;
    }
}
