#include "debug/probe/rewind/rewind.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "debug/probe/probe.h"
#include "engine/observe.h"

static const uint64_t default_budget = UINT64_C(1) << 30;
static const double seconds_between_reports = 10;

static tstop_status check_reach(const tstop_probe *probe, const tstop_trainer *trainer, int64_t now,
                                int64_t step, tstop_error *err) {
    if (step < 0 || step > now)
        return tstop_fail(err, TSTOP_RANGE,
                          "cannot rewind to step %" PRId64 ": the job is at step %" PRId64
                          ". Give a step from 0 to that",
                          step, now);
    int64_t earliest = tstop_trainer_input_since(trainer);
    if (probe->journal.course.model_since > earliest) earliest = probe->journal.course.model_since;
    if (step == 0 || step >= earliest) return TSTOP_OK;
    return tstop_fail(err, TSTOP_RANGE,
                      "cannot rewind to step %" PRId64
                      ": the model or its input was another before step %" PRId64
                      ", so those steps cannot be repeated. Rewind to that step or a later one, or to step 0",
                      step, earliest);
}

tstop_status tstop_probe_prepare_rewind(tstop_probe *probe, tstop_run *run, int64_t step, tstop_error *err) {
    tstop_trainer *trainer = tstop_runner_trainer(tstop_run_runner(run));
    if (!trainer)
        return tstop_fail(err, TSTOP_STATE,
                          "only an estimator's training can be rewound, and this run is not part of one. If "
                          "the job is evaluating, let it reach its next training step");
    TSTOP_TRY(check_reach(probe, trainer, tstop_probe_coming_step(probe, run), step, err));
    const tstop_snapshots *snapshots = &probe->rewinder.snapshots;
    if (snapshots->count == 0 || snapshots->steps[0] > step)
        TSTOP_TRY(tstop_context(err, tstop_trainer_check_stored(trainer, step, err),
                                "cannot rewind to step %" PRId64 " until its first weights are back in place",
                                step));
    return tstop_trainer_set_aside(trainer, step, err);
}

void tstop_probe_order_rewind(tstop_probe *probe, int64_t step) {
    probe->rewinder.is_ordered = true;
    probe->rewinder.target = step;
    tstop_trainer_disown(probe->rewinder.trainer);
}

int64_t tstop_probe_coming_step(const tstop_probe *probe, const tstop_run *run) {
    return probe->rewinder.is_ordered ? probe->rewinder.target : tstop_run_step(run);
}

static tstop_status prepare_replayed(void *state, tstop_run *run, tstop_error *err) {
    (void)state;
    (void)err;
    tstop_run_prepare_check(run);
    return TSTOP_OK;
}

static tstop_status conclude_replayed(void *state, tstop_run *run, tstop_error *err) {
    const tstop_course *course = state;
    tstop_value damage = {0};
    bool skips = tstop_course_skips(course, tstop_run_step(run));
    if (!skips) {
        TSTOP_TRY(tstop_course_inject(course, run, err));
        TSTOP_TRY(tstop_run_find_damage(run, &damage, err));
    }
    /* A bad step never commits, so it was skipped the first time. */
    if (skips || damage.node) tstop_run_skip(run);
    return TSTOP_OK;
}

static tstop_status replay(tstop_probe *probe, tstop_runner *runner, int64_t target, tstop_error *err) {
    tstop_trainer *trainer = tstop_runner_trainer(runner);
    const tstop_hook hook = {&probe->journal.course, .before_run = prepare_replayed,
                             .before_commit = conclude_replayed};
    double next_report = tstop_clock_now() + seconds_between_reports;
    for (int64_t step; (step = tstop_runner_step(runner)) < target;) {
        if (tstop_probe_is_interrupted(probe) || tstop_link_wish(probe->link) == TSTOP_WISH_END)
            return tstop_fail(err, TSTOP_CANCELLED, "stopped at step %" PRId64, step);
        if (tstop_clock_now() >= next_report) {
            tstop_inform("Rewinding: the replay is at step %" PRId64 " of %" PRId64 ".", step, target);
            next_report = tstop_clock_now() + seconds_between_reports;
        }
        TSTOP_TRY(tstop_journal_steer(&probe->journal, runner, err));
        tstop_snapshots_offer(&probe->rewinder.snapshots, trainer, step);
        TSTOP_TRY(tstop_trainer_replay_step(trainer, hook, err));
    }
    return TSTOP_OK;
}

/* A checkpoint serves only if it is nearer than every snapshot. */
static tstop_status restore(tstop_snapshots *snapshots, tstop_trainer *trainer, int64_t target,
                            tstop_error *err) {
    const tstop_trainer_copy *copy = tstop_snapshots_cut(snapshots, target);
    tstop_status status =
        tstop_trainer_restore_stored(trainer, copy ? tstop_trainer_copy_step(copy) + 1 : 0, target, err);
    return copy && status == TSTOP_NOT_FOUND ? tstop_trainer_restore(trainer, copy, err) : status;
}

static tstop_status go_back(tstop_probe *probe, tstop_runner *runner, int64_t target, tstop_error *err) {
    tstop_trainer *trainer = tstop_runner_trainer(runner);
    int64_t left = tstop_runner_step(runner);
    TSTOP_TRY(restore(&probe->rewinder.snapshots, trainer, target, err));
    int64_t restored = tstop_runner_step(runner);
    tstop_snapshots_cut(&probe->rewinder.snapshots, restored);
    TSTOP_TRY(replay(probe, runner, target, err));
    if (probe->unsent.step > target) probe->unsent.count = 0;
    tstop_inform("Rewound from step %" PRId64 " to step %" PRId64 ", replaying %" PRId64 " step%s.", left,
                 target, target - restored, target - restored == 1 ? "" : "s");
    return tstop_trainer_branch(trainer, err);
}

tstop_status tstop_probe_keep_way_back(tstop_probe *probe, tstop_runner *runner, tstop_error *err) {
    tstop_rewinder *rewinder = &probe->rewinder;
    tstop_trainer *trainer = tstop_runner_trainer(runner);
    if (rewinder->trainer != trainer) {
        uint64_t budget = probe->options.snapshot_memory;
        tstop_snapshots_release(&rewinder->snapshots);
        tstop_snapshots_init(&rewinder->snapshots, trainer, budget ? budget : default_budget);
        rewinder->trainer = trainer;
    }
    if (rewinder->is_ordered) {
        rewinder->is_ordered = false;
        int64_t target = rewinder->target;
        TSTOP_TRY(
            tstop_context(err, go_back(probe, runner, target, err), "rewinding to step %" PRId64, target));
    }
    tstop_snapshots_offer(&rewinder->snapshots, trainer, tstop_runner_step(runner));
    return TSTOP_OK;
}

void tstop_rewinder_end(tstop_rewinder *rewinder, const tstop_runner *runner) {
    if (rewinder->trainer != tstop_runner_trainer(runner)) return;
    tstop_snapshots_release(&rewinder->snapshots);
    *rewinder = (tstop_rewinder){0};
}
