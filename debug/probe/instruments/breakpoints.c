#include "base/checked.h"
#include "debug/probe/instruments/lookout.h"
#include "engine/node.h"
#include "engine/observe.h"

/* A run that does not train is tried only by a condition on what that run is fed or computes. */
static bool concerns(const tstop_instrument *condition, const tstop_run *run) {
    bool names_its_own = false;
    for (size_t i = 0; i < condition->value_count; i++) {
        tstop_value value = condition->values[i];
        if (!tstop_run_tensor(run, value) && !tstop_run_needs(run, value.node)) return false;
        names_its_own |= !tstop_node_is_stateful(value.node);
    }
    return tstop_run_is_training(run) || (names_its_own && !condition->reads_loss);
}

void tstop_breakpoint_prepare(const tstop_instrument *breakpoint, tstop_run *run) {
    if (breakpoint->kind != TSTOP__INSTRUMENT__KIND__BREAK_CONDITION || !concerns(breakpoint, run)) return;
    for (size_t i = 0; i < breakpoint->value_count; i++) tstop_lookout_keep(run, breakpoint->values[i]);
}

static tstop_status find_tensor(void *run, const char *name, tstop_eval_value *out, tstop_error *err) {
    tstop_value value;
    TSTOP_TRY(tstop_graph_find(tstop_runner_graph(tstop_run_runner(run)), name, &value, err));
    const tstop_tensor *tensor = tstop_run_tensor(run, value);
    if (!tensor) return tstop_fail(err, TSTOP_NO_MEMORY, "the run could not keep %.200s", name);
    *out = TSTOP_EVAL_OF(ARRAY, .array = *tensor);
    return TSTOP_OK;
}

/* A condition that raises an error counts as true, or its user would wait for a stop that cannot come. */
static bool holds(tstop_instrument *condition, const tstop_run *run, tstop_rack *rack) {
    const tstop_tensor *loss = tstop_run_tensor(run, tstop_run_loss(run));
    const tstop_eval_name names[] = {
        {"step", TSTOP_EVAL_OF(INTEGER, .integer = tstop_run_step(run))},
        {"loss", loss ? TSTOP_EVAL_OF(ARRAY, .array = *loss) : TSTOP_EVAL_OF(NONE, .integer = 0)},
    };
    tstop_eval_scope scope = {.names = names,
                              .name_count = TSTOP_COUNT(names),
                              .find = find_tensor,
                              .context = (void *)run,
                              .max_seconds = TSTOP_FILTER_SECONDS,
                              .max_bytes = TSTOP_FILTER_BYTES};
    bool is_true = false;
    tstop_error failure;
    bool has_failed = tstop_predicate_holds(condition->filter.tree, &scope, &is_true, &failure) != TSTOP_OK;
    /* A stop shows the failure as its cause, so an earlier one must not linger. */
    if (has_failed || is_true)
        tstop_rack_note_failure(rack, condition, has_failed ? &failure : &(tstop_error){0});
    return has_failed || is_true;
}

static bool is_tried_by(const tstop_instrument *breakpoint, const tstop_run *run) {
    if (breakpoint->kind == TSTOP__INSTRUMENT__KIND__BREAK_CONDITION) return concerns(breakpoint, run);
    if (breakpoint->kind == TSTOP__INSTRUMENT__KIND__BREAK_NODE)
        return tstop_run_needs(run, breakpoint->values[0].node);
    /* Its step may have passed while the request was on its way. */
    return tstop_run_step(run) >= breakpoint->step && tstop_run_is_training(run) && breakpoint->hits == 0;
}

bool tstop_breakpoint_is_hit(tstop_instrument *breakpoint, const tstop_run *run, tstop_rack *rack) {
    if (breakpoint->is_dormant || !is_tried_by(breakpoint, run)) return false;
    breakpoint->runs++;
    bool is_hit =
        breakpoint->kind != TSTOP__INSTRUMENT__KIND__BREAK_CONDITION || holds(breakpoint, run, rack);
    if (is_hit) breakpoint->hits++;
    return is_hit;
}
