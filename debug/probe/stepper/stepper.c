/* Holds the job at one stop after another, and makes the move that ended each. */
#include <inttypes.h>

#include "base/log.h"
#include "debug/probe/stepper/state.h"
#include "engine/observe.h"

/* An entry about a tensor, which borrows `before` for the value that it has now, if any. */
static tstop_job_change begin_change(const tstop_stepper *stepper, const char *action, const char *who,
                                     tstop_value value, tstop_text *name, tstop_summary *before) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): INJECT is accepted only once an upload is whole */
    tstop_text_format(name, "%s:%d", stepper->probe->graph.nodes[value.node->id]->name, value.output);
    bool has_value = tstop_run_tensor(stepper->run, value) != NULL;
    if (has_value) *before = tstop_run_summary(stepper->run, value);
    return (tstop_job_change){.action = action,
                              .who = who,
                              .step = tstop_run_step(stepper->run),
                              .tensor = tstop_text_string(name),
                              .before = has_value ? before : NULL};
}

static tstop_status inject(tstop_stepper *stepper, tstop_error *err) {
    tstop_value target = stepper->upload.target;
    tstop_text name = {0};
    tstop_summary before;
    tstop_job_change change = begin_change(stepper, "inject", stepper->order.who, target, &name, &before);
    tstop_status status = tstop_stepping_inject(stepper->run, target, &stepper->upload.tensor, err);
    if (status == TSTOP_OK) {
        tstop_summary after = tstop_run_summary(stepper->run, target);
        change.after = &after;
        change.value = tstop_run_tensor(stepper->run, target);
        change.expression = stepper->order.expression;
        tstop_journal_add(&stepper->probe->journal, stepper->probe->link, &change);
        stepper->move.injected = target;
        stepper->incident = NULL;
    }
    tstop_text_release(&name);
    tstop_upload_release(&stepper->upload);
    return status == TSTOP_OK ? tstop_stepping_refresh(stepper->run, err) : status;
}

/* Takes back what was injected into these nodes. It is journalled unless `who` is NULL. */
static void withdraw(tstop_stepper *stepper, const tstop_node *const *nodes, size_t count, const char *who) {
    for (size_t i = 0; i < count; i++) {
        for (tstop_value value = {nodes[i], 0}; (size_t)value.output < nodes[i]->output_count;
             value.output++) {
            if (!tstop_run_is_injected(stepper->run, value)) continue;
            tstop_text name = {0};
            tstop_summary before;
            tstop_job_change change = begin_change(stepper, "withdraw", who, value, &name, &before);
            if (who) tstop_journal_add(&stepper->probe->journal, stepper->probe->link, &change);
            tstop_text_release(&name);
            tstop_stepping_withdraw(stepper->run, value);
            stepper->move.withdrawn++;
            stepper->incident = NULL;
        }
    }
}

static void withdraw_all(tstop_stepper *stepper, const char *who) {
    size_t count;
    const tstop_node *const *nodes = tstop_run_nodes(stepper->run, &count);
    withdraw(stepper, nodes, count, who);
}

static tstop_status go(tstop_stepper *stepper, tstop_error *err) {
    const tstop_stepper_order *order = &stepper->order;
    size_t count, from = tstop_stepping_position(stepper->run),
                  to = order->position < 0 ? 0 : (size_t)order->position;
    const tstop_node *const *steps = tstop_stepping_steps(stepper->run, &count);
    if (order->position < 0)
        withdraw_all(stepper, order->who);
    else if (to < from)
        withdraw(stepper, steps + to, from - to, order->who);
    return tstop_stepping_go(stepper->run, to, err);
}

/* Returns false if the stop could not be made, or nobody ended it. */
static bool hold(tstop_stepper *stepper) {
    tstop_probe *probe = stepper->probe;
    Tstop__Stop stop = TSTOP__STOP__INIT;
    stop.id = probe->stop_count + 1;
    stop.reason = TSTOP__STOP__REASON__STEPPER;
    stop.computed = true;
    stop.incident = stepper->incident;
    tstop_arena arena = {0};
    tstop_run_capture capture = {0};
    tstop_error err;
    bool is_captured = tstop_stepper_describe(stepper, &arena, &stop.stepper, &err) == TSTOP_OK &&
                       tstop_run_capture_init(&capture, stepper->run, &probe->graph_index, &stop, NULL, true,
                                              &err) == TSTOP_OK;
    if (!is_captured) {
        tstop_warn("cannot go on stepping: %s", err.message);
        probe->control = (tstop_control){0};
    }
    bool is_resumed = is_captured && tstop_probe_hold(probe, &capture);
    tstop_run_capture_release(&capture);
    tstop_arena_release(&arena);
    return is_resumed;
}

static bool drops_run(Tstop__Resume__Mode mode) {
    return mode == TSTOP__RESUME__MODE__SKIP || mode == TSTOP__RESUME__MODE__END;
}

/* Returns whether the stepper stays open. A move that fails leaves it open, and the next stop says why. */
static bool make_move(tstop_stepper *stepper) {
    Tstop__Resume__Mode mode = stepper->probe->control.mode;
    if (drops_run(mode)) return false;
    stepper->move = (tstop_stepper_move){.began = tstop_stepping_clock(stepper->run)};
    bool leaves = mode != TSTOP__RESUME__MODE__STEP && mode != TSTOP__RESUME__MODE__INJECT;
    tstop_error err;
    tstop_status status;
    if (leaves)
        status = tstop_stepping_finish(stepper->run, &err);
    else
        status = mode == TSTOP__RESUME__MODE__STEP ? go(stepper, &err) : inject(stepper, &err);
    if (status != TSTOP_OK) stepper->move.problem = err;
    return !leaves || status != TSTOP_OK;
}

/* Returns false if it was abandoned. An experiment that nobody finished must not reach the weights. */
static bool step_through(tstop_probe *probe, tstop_run *run, Tstop__Incident *incident) {
    tstop_stepper stepper = {.probe = probe, .run = run, .incident = incident};
    probe->stepper = &stepper;
    bool is_attended = hold(&stepper);
    while (is_attended && make_move(&stepper)) is_attended = hold(&stepper);
    if (!is_attended) withdraw_all(&stepper, "the deadline");
    if (drops_run(probe->control.mode)) withdraw_all(&stepper, NULL);
    probe->stepper = NULL;
    tstop_upload_release(&stepper.upload);
    tstop_arena_release(&stepper.order.arena);
    return is_attended;
}

tstop_status tstop_probe_step(tstop_probe *probe, tstop_run *run, tstop_occasion *occasion,
                              tstop_error *err) {
    bool is_traced = occasion->damage.node && probe->incident && probe->incident->step == tstop_run_step(run);
    bool is_attended = true;
    tstop_error problem;
    if (tstop_stepping_open(run, &problem) == TSTOP_OK) {
        if (!probe->options.quiet)
            tstop_inform("Run #%" PRId64 " is open in the stepper.", tstop_run_number(run));
        is_attended = step_through(probe, run, is_traced ? probe->incident : NULL);
    } else {
        tstop_warn("cannot step through run #%" PRId64 ": %s", tstop_run_number(run), problem.message);
        probe->control.mode = TSTOP__RESUME__MODE__FINISH;
    }
    TSTOP_TRY(tstop_stepping_finish(run, err));

    *occasion = (tstop_occasion){.reason = TSTOP__STOP__REASON__RUN,
                                 .is_computed = true,
                                 .company = is_attended ? TSTOP_ATTENDED : TSTOP_DESERTED};
    if (probe->control.mode == TSTOP__RESUME__MODE__SKIP) {
        tstop_run_skip(run);
        return TSTOP_OK;
    }
    TSTOP_TRY(tstop_run_find_damage(run, &occasion->damage, err));
    if (occasion->damage.node) occasion->reason = TSTOP__STOP__REASON__INCIDENT;
    return TSTOP_OK;
}
