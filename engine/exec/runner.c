/* A runner's life, and the course of a run: hooks, compute, hooks, commit, hooks. */
#include <stdlib.h>

#include "base/checked.h"
#include "engine/exec/run.h"
#include "engine/stepping.h"

static tstop_status start(tstop_runner *runner, const tstop_graph *g, int threads, bool defers_draws,
                          tstop_error *err) {
    TSTOP_TRY(tstop_pool_new(threads, &runner->pool, err));
    TSTOP_TRY(tstop_state_init(&runner->state, g, runner->pool, defers_draws, err));
    runner->feeds = calloc(runner->state.node_count + 1, sizeof(const tstop_tensor *));
    return runner->feeds ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status make(const tstop_graph *g, int threads, bool defers_draws, tstop_runner **out,
                         tstop_error *err) {
    *out = NULL;
    TSTOP_TRY(tstop_graph_status(g, err));
    tstop_runner *runner = calloc(1, sizeof *runner);
    if (!runner) return tstop_fail_no_memory(err);
    tstop_status status = start(runner, g, threads, defers_draws, err);
    if (status == TSTOP_OK)
        *out = runner;
    else
        tstop_runner_free(runner);
    return status;
}

tstop_status tstop_runner_new(const tstop_graph *g, const tstop_runner_options *options, tstop_runner **out,
                              tstop_error *err) {
    return make(g, options ? options->threads : 0, false, out, err);
}

tstop_status tstop_runner_new_undrawn(const tstop_graph *g, int threads, tstop_runner **out,
                                      tstop_error *err) {
    return make(g, threads, true, out, err);
}

tstop_status tstop_runner_draw_rest(tstop_runner *runner, tstop_error *err) {
    return tstop_state_draw_rest(&runner->state, runner->pool, err);
}

void tstop_runner_free(tstop_runner *runner) {
    if (!runner) return;
    tstop_runner_end(runner, &(tstop_error){.status = TSTOP_CANCELLED,
                                            .message = "the runner was freed before its work had ended"});
    tstop_stepping_release(runner);
    tstop_plan_cache_release(&runner->plans);
    tstop_state_release(&runner->state);
    tstop_pool_free(runner->pool);
    free(runner->hooks);
    free(runner->fetches);
    free(runner->feeds);
    free(runner);
}

static tstop_status require_idle(const tstop_runner *runner, const char *action, tstop_error *err) {
    if (!runner->is_running) return TSTOP_OK;
    return tstop_fail(err, TSTOP_STATE, "cannot %s while a run is in progress. Do it between runs", action);
}

tstop_status tstop_runner_add_hook(tstop_runner *runner, tstop_hook hook, tstop_error *err) {
    TSTOP_TRY(require_idle(runner, "add a hook", err));
    if (hook.begin) TSTOP_TRY(hook.begin(hook.state, runner, err));
    tstop_status status = tstop_reserve(runner->hooks, runner->hook_capacity, runner->hook_count + 1, err);
    if (status == TSTOP_OK)
        runner->hooks[runner->hook_count++] = hook;
    else if (hook.end)
        hook.end(hook.state, runner, err);
    return status;
}

void tstop_runner_end(tstop_runner *runner, const tstop_error *failure) {
    for (size_t i = 0; i < runner->hook_count; i++)
        if (runner->hooks[i].end) runner->hooks[i].end(runner->hooks[i].state, runner, failure);
    runner->hook_count = 0;
}

static tstop_status call_hook(tstop_run *run, const tstop_hook *hook, tstop_error *err) {
    tstop_status (*call)(void *, tstop_run *, tstop_error *) = hook->after_run;
    if (run->stage == TSTOP_RUN_BEFORE_COMPUTE) call = hook->before_run;
    if (run->stage == TSTOP_RUN_BEFORE_COMMIT) call = hook->before_commit;
    if (call) TSTOP_TRY(call(hook->state, run, err));
    bool may_be_open = run->stage == TSTOP_RUN_BEFORE_COMMIT && !run->runner->has_abandoned;
    return may_be_open ? tstop_stepping_finish(run, err) : TSTOP_OK;
}

static tstop_status call_hooks(tstop_run *run, tstop_run_stage stage, tstop_error *err) {
    const tstop_runner *runner = run->runner;
    run->stage = stage;
    if (runner->replay) TSTOP_TRY(call_hook(run, runner->replay, err));
    for (size_t i = 0; i < runner->hook_count && !runner->has_abandoned; i++) {
        const tstop_hook *hook = &runner->hooks[i];
        if (!runner->replay || (hook->after_rewind && stage == TSTOP_RUN_COMMITTED))
            TSTOP_TRY(call_hook(run, hook, err));
    }
    return TSTOP_OK;
}

static tstop_status find_plan(const tstop_run *run, tstop_plan_kind kind, tstop_plan **out,
                              tstop_error *err) {
    tstop_runner *runner = run->runner;
    const tstop_plan_request request = {.fetches = runner->fetches,
                                        .fetch_count = run->fetch_count,
                                        .train_op = run->train_op,
                                        .feeds = runner->feeds,
                                        .is_observed = kind == TSTOP_PLAN_OBSERVED};
    return tstop_plan_cache_get(&runner->plans, &runner->state, &request, out, err);
}

tstop_status tstop_run_reserve_observed(tstop_run *run, tstop_error *err) {
    tstop_plan *cached;
    return find_plan(run, TSTOP_PLAN_OBSERVED, &cached, err);
}

tstop_compute_args tstop_run_compute_args(const tstop_run *run) {
    tstop_compute_args args = {.feeds = run->runner->feeds, .step = run->step, .pool = run->runner->pool};
    if (!run->train_op) args.draw = run->runner->draw;
    return args;
}

tstop_status tstop_run_compute(tstop_run *run, tstop_plan_kind kind, tstop_error *err) {
    tstop_compute_args args = tstop_run_compute_args(run);
    args.tap = run->tap;
    run->tap = (tstop_tap){0};
    if (run->prepares_check) args.gauging = TSTOP_GAUGE_GRADIENTS;
    if (kind == TSTOP_PLAN_SCANNED) args.gauging = TSTOP_GAUGE_ALL;
    tstop_plan *plan;
    TSTOP_TRY(find_plan(run, kind, &plan, err));
    TSTOP_TRY(tstop_plan_compute(plan, &args, err));
    if (run->runner->clip_norm > 0 && tstop_plan_clip(plan, run->runner->clip_norm))
        TSTOP_TRY(tstop_plan_redo_updates(plan, args.pool, err));
    run->plan = plan;
    run->kind = kind;
    return TSTOP_OK;
}

static tstop_status carry_out(tstop_run *run, tstop_error *err) {
    tstop_runner *runner = run->runner;
    TSTOP_TRY(tstop_run_take_arguments(run, err));
    /* Planning first keeps a run that cannot work from the hooks, and lets them see its nodes. */
    TSTOP_TRY(find_plan(run, TSTOP_PLAN_FAST, &run->plan, err));
    run->number = runner->replay ? runner->run_count : ++runner->run_count;

    TSTOP_TRY(call_hooks(run, TSTOP_RUN_BEFORE_COMPUTE, err));
    if (runner->has_abandoned) return TSTOP_OK;
    TSTOP_TRY(tstop_run_compute(run, run->kind, err));
    TSTOP_TRY(call_hooks(run, TSTOP_RUN_BEFORE_COMMIT, err));
    if (runner->has_abandoned) return TSTOP_OK;
    if (run->train_op) {
        if (!run->is_skipped) TSTOP_TRY(tstop_plan_commit(run->plan, runner->pool, err));
        runner->step++;
    }
    return call_hooks(run, TSTOP_RUN_COMMITTED, err);
}

static tstop_status run_once(tstop_runner *runner, const tstop_run_args *args, tstop_tensor *results,
                             tstop_error *err) {
    runner->has_abandoned = false;
    tstop_stepping_release(runner);
    tstop_run run = {.runner = runner, .args = args, .step = runner->step};
    runner->is_running = true;
    tstop_status status = carry_out(&run, err);
    bool has_results = status == TSTOP_OK && !runner->has_abandoned;
    for (size_t i = 0; results && i < args->fetch_count; i++) {
        const tstop_tensor *result = has_results ? tstop_run_tensor(&run, args->fetches[i]) : NULL;
        results[i] = result ? *result : (tstop_tensor){0};
    }
    tstop_run_drop_arguments(&run);
    runner->is_running = false;
    return status;
}

tstop_status tstop_runner_run(tstop_runner *runner, const tstop_run_args *args, tstop_tensor *results,
                              tstop_error *err) {
    TSTOP_TRY(require_idle(runner, "start a run", err));
    TSTOP_TRY(run_once(runner, args, results, err));
    while (runner->has_abandoned && !runner->trainer) TSTOP_TRY(run_once(runner, args, results, err));
    return TSTOP_OK;
}

const tstop_graph *tstop_runner_graph(const tstop_runner *runner) {
    return runner->state.graph;
}

int64_t tstop_runner_step(const tstop_runner *runner) {
    return runner->step;
}

tstop_status tstop_runner_report_evaluation(tstop_runner *runner, const struct tstop_evaluation *evaluation,
                                            tstop_error *err) {
    TSTOP_TRY(require_idle(runner, "report an evaluation", err));
    for (size_t i = 0; i < runner->hook_count; i++) {
        const tstop_hook *hook = &runner->hooks[i];
        if (hook->after_evaluation) TSTOP_TRY(hook->after_evaluation(hook->state, runner, evaluation, err));
    }
    return TSTOP_OK;
}

void tstop_runner_expect_last_step(tstop_runner *runner, int64_t step) {
    if (step > 0 && (runner->last_step == 0 || step < runner->last_step)) runner->last_step = step;
}

int64_t tstop_runner_last_step(const tstop_runner *runner) {
    return runner->last_step;
}

void tstop_runner_choose_draw(tstop_runner *runner, int64_t draw) {
    runner->draw = draw;
}

void tstop_runner_request_stop(tstop_runner *runner) {
    runner->should_stop = true;
}

bool tstop_runner_should_stop(const tstop_runner *runner) {
    return runner->should_stop;
}

bool tstop_runner_knows(const tstop_runner *runner, tstop_value value) {
    return tstop_graph_has(runner->state.graph, value) && value.node->id < runner->state.node_count;
}

const tstop_tensor *tstop_runner_variable(const tstop_runner *runner, tstop_value variable) {
    if (!tstop_runner_knows(runner, variable) || !tstop_node_is_stateful(variable.node)) return NULL;
    return &runner->state.by_node[variable.node->id].tensor;
}

const tstop_state *tstop_runner_state(const tstop_runner *runner) {
    return &runner->state;
}

tstop_status tstop_runner_edit_state(tstop_runner *runner, tstop_state **out, tstop_error *err) {
    *out = &runner->state;
    return runner->has_abandoned ? TSTOP_OK : require_idle(runner, "replace the variables", err);
}

void tstop_runner_set_step(tstop_runner *runner, int64_t step) {
    runner->step = step;
}

tstop_status tstop_runner_copy_state(tstop_runner *runner, const tstop_runner *from, tstop_error *err) {
    TSTOP_TRY(require_idle(runner, "replace the variables", err));
    TSTOP_TRY(tstop_state_copy(&runner->state, &from->state, err));
    runner->step = from->step;
    runner->notes = from->notes;
    runner->clip_norm = from->clip_norm;
    return TSTOP_OK;
}

tstop_status tstop_runner_digest(const tstop_runner *runner, tstop_digest *out, tstop_error *err) {
    return tstop_state_digest(&runner->state, out, err);
}
