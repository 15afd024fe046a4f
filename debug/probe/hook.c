#include <inttypes.h>

#include "base/log.h"
#include "debug/probe/probe.h"
#include "engine/observe.h"
#include "engine/trainer.h"

/* Once asked to end, the job ends at every later run too. */
static tstop_status check_not_ended(const tstop_probe *probe, const tstop_run *run, tstop_error *err) {
    if (probe->control.mode != TSTOP__RESUME__MODE__END && tstop_link_wish(probe->link) != TSTOP_WISH_END)
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_CANCELLED, "%s at step %" PRId64,
                      tstop_probe_is_interrupted(probe) ? "interrupted" : "stopped from the debugger",
                      tstop_run_step(run));
}

/* A stop at a healthy run. If it cannot be made, the job goes on. */
static tstop_status stop(tstop_probe *probe, tstop_run *run, tstop_occasion occasion, tstop_error *err) {
    tstop_run_capture capture;
    tstop_error problem;
    if (tstop_probe_look(probe, run, occasion, &capture, &problem) == TSTOP_OK) {
        tstop_probe_hold(probe, &capture);
    } else {
        tstop_warn("cannot pause at run #%" PRId64 ": %s", tstop_run_number(run), problem.message);
        probe->control = (tstop_control){0};
        tstop_lookout_forget(&probe->lookout);
    }
    tstop_run_capture_release(&capture);
    if (probe->control.mode == TSTOP__RESUME__MODE__SKIP) tstop_run_skip(run);
    return check_not_ended(probe, run, err);
}

static tstop_status before_step(void *state, tstop_runner *runner, tstop_error *err) {
    tstop_probe *probe = state;
    TSTOP_TRY(tstop_probe_keep_way_back(probe, runner, err));
    return tstop_journal_steer(&probe->journal, runner, err);
}

static tstop_status before_run(void *state, tstop_run *run, tstop_error *err) {
    tstop_probe *probe = state;
    TSTOP_TRY(check_not_ended(probe, run, err));
    tstop_probe_enter(probe, tstop_runner_graph(tstop_run_runner(run)));
    probe->has_failed = false;
    tstop_repair_begin_run(&probe->repair, run);
    tstop_repair_serve_waiting(probe);
    if (tstop_run_was_abandoned(run)) return TSTOP_OK;
    TSTOP_TRY(tstop_probe_follow_up(probe, run, err));
    TSTOP_TRY(check_not_ended(probe, run, err));
    if (tstop_run_was_abandoned(run)) return TSTOP_OK;
    bool is_due = tstop_control_stops_before(&probe->control, tstop_run_is_training(run));
    if (probe->holds_first_run || is_due || tstop_link_wish(probe->link) == TSTOP_WISH_PAUSE) {
        tstop_occasion occasion = {.reason = is_due ? TSTOP__STOP__REASON__RUN : TSTOP__STOP__REASON__PAUSE};
        if (probe->holds_first_run) occasion.reason = TSTOP__STOP__REASON__START;
        probe->holds_first_run = false;
        TSTOP_TRY(stop(probe, run, occasion, err));
        if (tstop_run_was_abandoned(run)) return TSTOP_OK;
    }
    tstop_repair_begin_compute(probe);
    tstop_rules_prepare(probe->rules, run);
    tstop_lookout_prepare(&probe->lookout, run, probe->link);
    /* A watched run too is computed by the fast plan first, so that it can commit even if its tensors do not
     * all fit in memory. */
    if (tstop_run_is_training(run)) tstop_run_prepare_check(run);
    return TSTOP_OK;
}

static void record_loss(const tstop_probe *probe, const tstop_run *run) {
    const tstop_tensor *loss = probe->link ? tstop_run_tensor(run, tstop_run_loss(run)) : NULL;
    if (loss) tstop_link_record(probe->link, tstop_run_step(run), tstop_tensor_get(loss, 0));
}

/* Before the commit of a finite step. A policy's pause takes the place of any stop that was due. */
static tstop_status heed_rules(tstop_probe *probe, tstop_run *run, bool *stops, tstop_error *err) {
    bool was_held = false;
    for (tstop_finding finding; tstop_rules_next(probe->rules, &finding);) {
        tstop_rules_warn(probe->rules, &finding);
        bool is_settled = tstop_run_was_abandoned(run) ||
                          (was_held && probe->control.mode != TSTOP__RESUME__MODE__CONTINUE);
        if (!is_settled) TSTOP_TRY(tstop_probe_heed(probe, run, &finding, &was_held, err));
    }
    if (was_held || tstop_run_was_abandoned(run)) *stops = false;
    return was_held ? check_not_ended(probe, run, err) : TSTOP_OK;
}

/* A stop may send the run into the stepper, which may end in another stop, and so on. */
static tstop_status judge(tstop_probe *probe, tstop_run *run, tstop_occasion occasion, bool stops,
                          tstop_error *err) {
    do {
        if (probe->control.mode == TSTOP__RESUME__MODE__STEP) {
            TSTOP_TRY(tstop_probe_step(probe, run, &occasion, err));
            if (!occasion.damage.node) TSTOP_TRY(check_not_ended(probe, run, err));
            stops = probe->control.mode == TSTOP__RESUME__MODE__FINISH;
        }
        if (occasion.damage.node)
            TSTOP_TRY(tstop_probe_guard(probe, run, occasion, err));
        else if (stops)
            TSTOP_TRY(stop(probe, run, occasion, err));
    } while (probe->control.mode == TSTOP__RESUME__MODE__STEP);
    return TSTOP_OK;
}

static tstop_status before_commit(void *state, tstop_run *run, tstop_error *err) {
    tstop_probe *probe = state;
    tstop_occasion occasion = {.reason = TSTOP__STOP__REASON__INCIDENT, .is_computed = true};
    const tstop_journal *journal = &probe->journal;
    bool is_steered = tstop_run_runner(run) == journal->runner;
    if (is_steered) TSTOP_TRY(tstop_course_inject(&journal->course, run, err));
    tstop_lookout_record(&probe->lookout, run, probe->link);
    bool is_judged = tstop_run_is_training(run) && !tstop_run_was_skipped(run);
    if (is_judged) {
        TSTOP_TRY(tstop_run_find_damage(run, &occasion.damage, err));
        tstop_rules_check(probe->rules, run, !occasion.damage.node);
        record_loss(probe, run);
    }
    bool is_watched = tstop_control_count_run(&probe->control, tstop_run_is_training(run));
    if (is_watched) occasion.reason = TSTOP__STOP__REASON__RUN;
    bool has_match = tstop_lookout_inspect(&probe->lookout, run, &occasion.reason);
    bool stops = is_watched || has_match;
    if (is_judged && !occasion.damage.node) TSTOP_TRY(heed_rules(probe, run, &stops, err));
    TSTOP_TRY(judge(probe, run, occasion, stops, err));
    if (is_steered && !tstop_run_was_abandoned(run))
        tstop_journal_add_commit(&probe->journal, probe->link, run);
    return TSTOP_OK;
}

static tstop_status after_run(void *state, tstop_run *run, tstop_error *err) {
    (void)err;
    tstop_probe *probe = state;
    tstop_rules_finish(probe->rules, run);
    return TSTOP_OK;
}

static tstop_status begin(void *state, tstop_runner *runner, tstop_error *err) {
    return tstop_probe_begin(state, runner, err);
}

static void end(void *state, tstop_runner *runner, const tstop_error *failure) {
    (void)failure;
    tstop_probe_end(state, runner);
}

static tstop_status after_evaluation(void *state, tstop_runner *runner, const tstop_evaluation *evaluation,
                                     tstop_error *err) {
    (void)err;
    tstop_probe *probe = state;
    /* A hook that serves both training and its evaluations is told once on each runner. */
    if (tstop_runner_graph(runner) == probe->running_graph) tstop_probe_report(probe, evaluation);
    return TSTOP_OK;
}

tstop_hook tstop_debugger_hook(tstop_debugger *debugger) {
    if (!debugger) return (tstop_hook){0};
    return (tstop_hook){.state = debugger,
                        .begin = begin,
                        .before_step = before_step,
                        .before_run = before_run,
                        .before_commit = before_commit,
                        .after_run = after_run,
                        .end = end,
                        .after_evaluation = after_evaluation};
}

static tstop_status begin_or_close(void *state, tstop_runner *runner, tstop_error *err) {
    tstop_status status = tstop_probe_begin(state, runner, err);
    if (status != TSTOP_OK) tstop_debugger_close(state, err);
    return status;
}

static void end_and_close(void *state, tstop_runner *runner, const tstop_error *failure) {
    tstop_probe_end(state, runner);
    tstop_debugger_close(state, failure);
}

tstop_hook tstop_debug_hook(const tstop_debug_options *options) {
    if (tstop_is_switched_off()) return (tstop_hook){0};
    return (tstop_hook){.state = tstop_probe_new(options),
                        .begin = begin_or_close,
                        .before_step = before_step,
                        .before_run = before_run,
                        .before_commit = before_commit,
                        .after_run = after_run,
                        .end = end_and_close,
                        .after_evaluation = after_evaluation};
}

tstop_status tstop_debug_wrap(tstop_runner *runner, const tstop_debug_options *options, tstop_error *err) {
    return tstop_runner_add_hook(runner, tstop_debug_hook(options), err);
}
