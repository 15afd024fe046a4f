#include "debug/probe/repair/change.h"

#include <inttypes.h>

#include "debug/probe/describe.h"
#include "debug/probe/probe.h"
#include "debug/probe/repair/check.h"
#include "engine/trainer.h"
#include "engine/tuning.h"

static tstop_status checkpoint(tstop_trainer *trainer, tstop_arena *arena, Tstop__Change *change,
                               tstop_error *err) {
    const char *path;
    TSTOP_TRY(tstop_trainer_checkpoint(trainer, false, &path, err));
    char *name = tstop_describe_text(arena, path);
    if (name) change->name = name;
    return name ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status evaluate(tstop_probe *probe, tstop_trainer *trainer, Tstop__Change *change,
                             tstop_error *err) {
    tstop_evaluation evaluation;
    TSTOP_TRY(tstop_trainer_evaluate(trainer, &evaluation, err));
    tstop_probe_report(probe, &evaluation);
    tstop_arena *arena = &probe->repair.arena;
    Tstop__Score *scores = tstop_arena_new(arena, Tstop__Score, evaluation.count);
    change->n_scores = 0;
    change->scores = tstop_arena_new(arena, Tstop__Score *, evaluation.count);
    if (!scores || !change->scores) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < evaluation.count; i++) {
        tstop__score__init(&scores[i]);
        scores[i].name = tstop_describe_text(arena, evaluation.metrics[i].name);
        scores[i].value = evaluation.metrics[i].value;
        if (!scores[i].name) return tstop_fail_no_memory(err);
        change->scores[change->n_scores++] = &scores[i];
    }
    return TSTOP_OK;
}

/* What may fail for reasons of its own is done before the journal tells of it. */
static tstop_status attempt(tstop_probe *probe, tstop_run *run, Tstop__Change *change, tstop_error *err) {
    tstop_trainer *trainer = tstop_runner_trainer(tstop_run_runner(run));
    switch (change->kind) {
    case TSTOP__CHANGE__KIND__REWIND: return tstop_probe_prepare_rewind(probe, run, change->first_step, err);
    case TSTOP__CHANGE__KIND__CHECKPOINT: return checkpoint(trainer, &probe->repair.arena, change, err);
    case TSTOP__CHANGE__KIND__EVALUATE: return evaluate(probe, trainer, change, err);
    default: return TSTOP_OK;
    }
}

static tstop_status apply(tstop_probe *probe, tstop_run *run, const Tstop__Change *change,
                          const tstop_tensor *value, tstop_error *err) {
    tstop_runner *runner = tstop_run_runner(run);
    switch (change->kind) {
    case TSTOP__CHANGE__KIND__SET:
    case TSTOP__CHANGE__KIND__SCALE_RATE:
    case TSTOP__CHANGE__KIND__CLIP:
        return tstop_runner_set_hyperparameter(runner, change->name, change->after, err);
    case TSTOP__CHANGE__KIND__ASSIGN: return tstop_runner_assign(runner, change->name, value, err);
    case TSTOP__CHANGE__KIND__REWIND: tstop_probe_order_rewind(probe, change->first_step); return TSTOP_OK;
    default: return TSTOP_OK; /* Later skips and left-out records follow from the course. */
    }
}

bool tstop_repair_may_change(const tstop_probe *probe, const tstop_run *run) {
    return !probe->journal.runner || probe->journal.runner == tstop_run_runner(run);
}

tstop_status tstop_probe_change(tstop_probe *probe, tstop_run *run, Tstop__Change *change,
                                const tstop_tensor *value, tstop_error *err) {
    if (change->kind != TSTOP__CHANGE__KIND__EDIT && !tstop_repair_may_change(probe, run))
        return tstop_fail(err, TSTOP_STATE,
                          "the job is evaluating a copy of its model. Type run until it trains again");
    tstop_arena_release(&probe->repair.arena);
    TSTOP_TRY(tstop_change_check(run, change, value, &probe->repair.arena, err));
    tstop_bearing bearing = tstop_change_bearing(run, change);
    if (bearing == TSTOP_BEARING_REDO && change->kind != TSTOP__CHANGE__KIND__REWIND &&
        tstop_run_has_injections(run))
        return tstop_fail(err, TSTOP_STATE,
                          "step %" PRId64 " would be computed again, and lose what was injected into it. "
                          "Type run or skip first, or withdraw that in the stepper",
                          tstop_run_step(run));
    TSTOP_TRY(attempt(probe, run, change, err));
    TSTOP_TRY(
        tstop_journal_add_change(&probe->journal, probe->link, tstop_run_runner(run), change, value, err));
    TSTOP_TRY(apply(probe, run, change, value, err));
    if (bearing == TSTOP_BEARING_SKIP) tstop_run_skip(run);
    if (bearing == TSTOP_BEARING_REDO) tstop_run_abandon(run);
    probe->repair.is_outdated |= bearing != TSTOP_BEARING_NONE;
    return TSTOP_OK;
}

bool tstop_probe_is_outdated(const tstop_probe *probe) {
    return probe->repair.is_outdated;
}
