#include "debug/probe/rules/condition.h"

#include "base/checked.h"
#include "debug/probe/instruments/lookout.h"
#include "engine/node.h"

enum { NAME_COUNT = 4 };

static tstop_status find_value(const tstop_run *run, const char *name, tstop_value *out, tstop_error *err) {
    return tstop_graph_find(tstop_runner_graph(tstop_run_runner(run)), name, out, err);
}

static tstop_status find_tensor(void *run, const char *name, tstop_eval_value *out, tstop_error *err) {
    if (!run) return tstop_fail(err, TSTOP_STATE, "%s has no value yet", name);
    tstop_value value;
    TSTOP_TRY(find_value(run, name, &value, err));
    const tstop_tensor *tensor = tstop_run_tensor(run, value);
    if (!tensor) return tstop_fail(err, TSTOP_NOT_FOUND, "a training step does not compute %.200s", name);
    *out = TSTOP_EVAL_OF(ARRAY, .array = *tensor);
    return TSTOP_OK;
}

static tstop_eval_scope scope_of(const tstop_run *run, tstop_pulse pulse, tstop_eval_name names[NAME_COUNT]) {
    names[0] = (tstop_eval_name){"step", TSTOP_EVAL_OF(INTEGER, .integer = pulse.step)};
    names[1] = (tstop_eval_name){"loss", TSTOP_EVAL_OF(FLOAT, .real = pulse.loss)};
    names[2] = (tstop_eval_name){"gradient_norm", TSTOP_EVAL_OF(FLOAT, .real = pulse.gradient_norm)};
    names[3] = (tstop_eval_name){"learning_rate", TSTOP_EVAL_OF(FLOAT, .real = pulse.learning_rate)};
    return (tstop_eval_scope){.names = names,
                              .name_count = NAME_COUNT,
                              .find = find_tensor,
                              .context = (void *)run,
                              .max_seconds = TSTOP_FILTER_SECONDS,
                              .max_bytes = TSTOP_FILTER_BYTES};
}

static tstop_status add_tensor(tstop_condition *condition, const tstop_graph *g, const char *name,
                               tstop_arena *arena, tstop_error *err) {
    if (!g) return tstop_fail(err, TSTOP_STATE, "the job is between two graphs. Pause it, and try again");
    tstop_value value;
    TSTOP_TRY(tstop_graph_find(g, name, &value, err));
    if (value.node->output_count == 0)
        return tstop_fail(err, TSTOP_INVALID, "%.200s is a node that makes no tensor", name);
    const char *copy = condition->tensors[condition->tensor_count++] = tstop_arena_strdup(arena, name);
    return copy ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_condition_make(const Tstop__Expression *expression, const tstop_graph *g,
                                  tstop_arena *arena, tstop_condition *out, tstop_error *err) {
    *out = (tstop_condition){.text = tstop_arena_strdup(arena, expression->text),
                             .tensors = tstop_arena_new(arena, const char *, expression->n_terms)};
    if (!out->text || !out->tensors) return tstop_fail_no_memory(err);
    TSTOP_TRY(tstop_expression_from_wire(expression, arena, &out->tree, err));
    tstop_eval_name names[NAME_COUNT];
    tstop_eval_scope scope = scope_of(NULL, (tstop_pulse){0}, names);
    TSTOP_TRY(tstop_predicate_check(out->tree, out->text, &scope, err));
    for (size_t i = 0; i < expression->n_terms; i++) {
        const Tstop__Term *term = expression->terms[i];
        if (term->kind == TSTOP__TERM__KIND__TENSOR && add_tensor(out, g, term->text, arena, err) != TSTOP_OK)
            return tstop_expr_point(out->text, term->offset, err);
    }
    return TSTOP_OK;
}

void tstop_condition_prepare(const tstop_condition *condition, tstop_run *run) {
    for (size_t i = 0; i < condition->tensor_count; i++) {
        tstop_value value;
        tstop_error absence; /* the test will meet it again, and tell */
        if (find_value(run, condition->tensors[i], &value, &absence) == TSTOP_OK)
            tstop_lookout_keep(run, value);
    }
}

tstop_status tstop_condition_holds(const tstop_condition *condition, const tstop_run *run, tstop_pulse pulse,
                                   bool *holds, tstop_error *err) {
    tstop_eval_name names[NAME_COUNT];
    tstop_eval_scope scope = scope_of(run, pulse, names);
    return tstop_predicate_holds(condition->tree, &scope, holds, err);
}
