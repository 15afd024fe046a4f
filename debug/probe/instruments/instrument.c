#include "debug/probe/instruments/instrument.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "debug/probe/describe.h"
#include "debug/trace/expression.h"
#include "engine/node.h"

static tstop_instrument *instrument_new(Tstop__Instrument__Kind kind) {
    tstop_instrument *instrument = calloc(1, sizeof *instrument);
    if (!instrument) return NULL;
    instrument->kind = kind;
    instrument->name = instrument->text = "";
    instrument->references = 1;
    return instrument;
}

static tstop_status set_name(tstop_instrument *instrument, const char *name, tstop_error *err) {
    instrument->name = instrument->filter.named.name = tstop_describe_text(&instrument->arena, name);
    return instrument->name ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status set_expression(tstop_instrument *instrument, const Tstop__Expression *expression,
                                   tstop_error *err) {
    TSTOP_TRY(tstop_expression_from_wire(expression, &instrument->arena, &instrument->filter.tree, err));
    instrument->text = tstop_arena_strdup(&instrument->arena, expression->text);
    return instrument->text ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status make_room(tstop_instrument *instrument, size_t values, tstop_error *err) {
    instrument->values = tstop_arena_new(&instrument->arena, tstop_value, values);
    instrument->value_names = tstop_arena_new(&instrument->arena, const char *, values);
    return instrument->values && instrument->value_names ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status add_node(tstop_instrument *instrument, const tstop_graph *g, const char *name,
                             tstop_error *err) {
    if (!g) return tstop_fail(err, TSTOP_STATE, "the job is between two graphs. Pause it, and try again");
    size_t position = instrument->value_count++;
    instrument->value_names[position] = tstop_arena_strdup(&instrument->arena, name);
    if (!instrument->value_names[position]) return tstop_fail_no_memory(err);
    return tstop_graph_find(g, name, &instrument->values[position], err);
}

static tstop_status add_tensor(tstop_instrument *instrument, const tstop_graph *g, const char *name,
                               tstop_error *err) {
    if (g && strchr(name, '@') && !tstop_graph_node_named(g, name))
        return tstop_fail(err, TSTOP_INVALID,
                          "a job sees only the run in progress, so leave the @ off %.200s", name);
    TSTOP_TRY(add_node(instrument, g, name, err));
    if (instrument->values[instrument->value_count - 1].node->output_count > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "%.200s is a node that makes no tensor", name);
}

static tstop_status make_filter(tstop_instrument *filter, const Tstop__Instrument *message,
                                tstop_error *err) {
    TSTOP_TRY(tstop_filter_check_name(message->name, err));
    TSTOP_TRY(set_name(filter, message->name, err));
    TSTOP_TRY(set_expression(filter, message->expression, err));
    return tstop_filter_check(filter->filter.tree, filter->text, err);
}

static tstop_status find_nothing(void *context, const char *name, tstop_eval_value *out, tstop_error *err) {
    (void)context;
    (void)out;
    return tstop_fail(err, TSTOP_STATE, "%s has no value yet", name);
}

static tstop_status make_condition(tstop_instrument *condition, const Tstop__Expression *expression,
                                   const tstop_graph *g, tstop_error *err) {
    TSTOP_TRY(set_expression(condition, expression, err));
    const tstop_eval_name names[] = {{.name = "step"}, {.name = "loss"}};
    tstop_eval_scope scope = {.names = names, .name_count = TSTOP_COUNT(names), .find = find_nothing};
    TSTOP_TRY(tstop_predicate_check(condition->filter.tree, condition->text, &scope, err));
    TSTOP_TRY(make_room(condition, expression->n_terms, err));
    for (size_t i = 0; i < expression->n_terms; i++) {
        const Tstop__Term *term = expression->terms[i];
        condition->reads_loss |= term->kind == TSTOP__TERM__KIND__NAME && strcmp(term->text, "loss") == 0;
        if (term->kind == TSTOP__TERM__KIND__TENSOR && add_tensor(condition, g, term->text, err) != TSTOP_OK)
            return tstop_expr_point(condition->text, term->offset, err);
    }
    return TSTOP_OK;
}

static tstop_status make(tstop_instrument *instrument, const Tstop__Instrument *message, const tstop_graph *g,
                         tstop_error *err) {
    switch (message->kind) {
    case TSTOP__INSTRUMENT__KIND__BREAK_NODE:
        TSTOP_TRY(make_room(instrument, 1, err));
        TSTOP_TRY(add_node(instrument, g, message->name, err));
        return set_name(instrument, instrument->values[0].node->name, err);
    case TSTOP__INSTRUMENT__KIND__BREAK_STEP:
        instrument->step = message->step;
        if (message->step >= 0) return TSTOP_OK;
        return tstop_fail(err, TSTOP_RANGE, "there is no step %" PRId64 ": the first is 0", message->step);
    case TSTOP__INSTRUMENT__KIND__BREAK_CONDITION:
        return make_condition(instrument, message->expression, g, err);
    case TSTOP__INSTRUMENT__KIND__WATCH:
        TSTOP_TRY(make_room(instrument, 1, err));
        TSTOP_TRY(add_tensor(instrument, g, message->name, err));
        return set_name(instrument, tstop_value_name(instrument->values[0]), err);
    default: return make_filter(instrument, message, err);
    }
}

static void instrument_free(tstop_instrument *instrument) {
    tstop_arena_release(&instrument->arena);
    free(instrument);
}

/* Hands the instrument over if `status` is TSTOP_OK, and else frees it. */
static tstop_status finish(tstop_instrument *instrument, tstop_status status, tstop_instrument **out) {
    *out = status == TSTOP_OK ? instrument : NULL;
    if (status != TSTOP_OK) instrument_free(instrument);
    return status;
}

tstop_status tstop_instrument_from_wire(const Tstop__Instrument *message, const tstop_graph *g,
                                        tstop_instrument **out, tstop_error *err) {
    *out = NULL;
    tstop_instrument *instrument = instrument_new(message->kind);
    if (!instrument) return tstop_fail_no_memory(err);
    return finish(instrument, make(instrument, message, g, err), out);
}

tstop_status tstop_instrument_from_callback(const tstop_named_filter *callback, tstop_instrument **out,
                                            tstop_error *err) {
    *out = NULL;
    TSTOP_TRY(tstop_filter_check_name(callback->name ? callback->name : "", err));
    if (!callback->passes)
        return tstop_fail(err, TSTOP_INVALID, "the filter %s has no function. Set its `passes`",
                          callback->name);
    tstop_instrument *filter = instrument_new(TSTOP__INSTRUMENT__KIND__FILTER);
    if (!filter) return tstop_fail_no_memory(err);
    filter->filter.named = *callback;
    return finish(filter, set_name(filter, callback->name, err), out);
}

tstop_instrument *tstop_instrument_retain(tstop_instrument *instrument) {
    instrument->references++;
    return instrument;
}

void tstop_instrument_release(tstop_instrument *instrument) {
    if (instrument && --instrument->references == 0) instrument_free(instrument);
}

void tstop_instrument_bind(tstop_instrument *instrument, const tstop_graph *g) {
    instrument->is_dormant = false;
    for (size_t i = 0; i < instrument->value_count && !instrument->is_dormant; i++) {
        tstop_error absence;
        instrument->is_dormant = !g || tstop_graph_find(g, instrument->value_names[i], &instrument->values[i],
                                                        &absence) != TSTOP_OK;
    }
}

bool tstop_instrument_is_like(const tstop_instrument *a, const tstop_instrument *b) {
    if (a->kind != b->kind || a->step != b->step || strcmp(a->name, b->name) != 0) return false;
    return a->kind == TSTOP__INSTRUMENT__KIND__FILTER || strcmp(a->text, b->text) == 0;
}

Tstop__Instrument *tstop_instrument_describe(const tstop_instrument *instrument, tstop_arena *arena) {
    Tstop__Instrument *message = tstop_arena_new(arena, Tstop__Instrument, 1);
    Tstop__Expression *expression = tstop_arena_new(arena, Tstop__Expression, 1);
    if (!message || !expression) return NULL;
    tstop__instrument__init(message);
    tstop__expression__init(expression);
    message->kind = instrument->kind;
    message->id = instrument->id;
    message->step = instrument->step;
    message->runs = instrument->runs;
    message->hits = instrument->hits;
    message->name = tstop_arena_strdup(arena, instrument->name);
    message->failure = tstop_describe_text(arena, instrument->failure.message);
    expression->text = tstop_arena_strdup(arena, instrument->text);
    if (instrument->filter.tree) message->expression = expression;
    return message->name && message->failure && expression->text ? message : NULL;
}
