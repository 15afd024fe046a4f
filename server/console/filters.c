#include "server/console/filters.h"

#include <string.h>

#include "debug/trace/pattern.h"
#include "debug/trace/filter.h"
#include "protocol/wire.h"
#include "server/console/control.h"
#include "server/console/instruments.h"
#include "server/sessions/instruments.h"

/* Their bits leave room for the rest of a Resume. */
enum { MAX_NARROWED_NODES = (TSTOP_WIRE_MAX_SERVER_MESSAGE - 1024) * 8 };

typedef struct {
    tstop_pattern *excluded, *node, *op, *dtype;
} run_patterns;

static tstop_status ignore_nodes(tstop_console *console, const run_patterns *patterns, Tstop__Resume *resume,
                                 tstop_error *err) {
    const Tstop__Graph *graph = console->view->graph->message;
    if (graph->n_nodes > MAX_NARROWED_NODES)
        return tstop_fail(err, TSTOP_LIMIT,
                          "run -f takes patterns for graphs of up to %d nodes, and this has %zu",
                          MAX_NARROWED_NODES, graph->n_nodes);
    resume->ignored_nodes.len = (graph->n_nodes + 7) / 8;
    uint8_t *bits = resume->ignored_nodes.data =
        tstop_arena_new(&console->arena, uint8_t, resume->ignored_nodes.len);
    if (!bits) return tstop_fail_no_memory(err);
    size_t left = 0;
    for (size_t i = 0; i < graph->n_nodes; i++) {
        const Tstop__Node *node = graph->nodes[i];
        bool is_excluded = false, name_matches, op_matches;
        if (patterns->excluded)
            TSTOP_TRY(tstop_pattern_match(patterns->excluded, node->name, &is_excluded, err));
        TSTOP_TRY(tstop_pattern_match(patterns->node, node->name, &name_matches, err));
        TSTOP_TRY(tstop_pattern_match(patterns->op, node->op, &op_matches, err));
        if (name_matches && op_matches && !is_excluded)
            left++;
        else
            bits[i / 8] |= (uint8_t)(1U << i % 8);
    }
    if (left > 0) return TSTOP_OK;
    return tstop_fail(
        err, TSTOP_INVALID,
        "the patterns leave no node for the filter to test. Each matches from the start of a name");
}

static tstop_status ignore_dtypes(tstop_pattern *pattern, Tstop__Resume *resume, tstop_error *err) {
    size_t left = 0;
    for (tstop_dtype dtype = TSTOP_NO_DTYPE; dtype < TSTOP_DTYPE_LIMIT; dtype++) {
        if (tstop_dtype_size(dtype) == 0) continue;
        bool matches;
        TSTOP_TRY(tstop_pattern_match(pattern, tstop_dtype_name(dtype), &matches, err));
        left += matches;
        if (!matches) resume->ignored_dtypes |= 1U << dtype;
    }
    if (left > 0) return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID, "--tensor_dtype_filter matches no dtype. One reads like float32");
}

static tstop_status narrow(tstop_console *console, const tstop_run_args *args, run_patterns *patterns,
                           Tstop__Resume *resume, tstop_error *err) {
    TSTOP_TRY(tstop_pattern_compile(args->filter_exclude_node_names, &patterns->excluded, err));
    TSTOP_TRY(tstop_pattern_compile(args->node_name_filter, &patterns->node, err));
    TSTOP_TRY(tstop_pattern_compile(args->op_type_filter, &patterns->op, err));
    TSTOP_TRY(tstop_pattern_compile(args->tensor_dtype_filter, &patterns->dtype, err));
    if (patterns->excluded || patterns->node || patterns->op)
        TSTOP_TRY(ignore_nodes(console, patterns, resume, err));
    return ignore_dtypes(patterns->dtype, resume, err);
}

tstop_status tstop_console_run_filter(tstop_console *console, const tstop_run_args *args, tstop_error *err) {
    TSTOP_TRY(tstop_console_need(console, "filter", "run -f", err));
    json_t *filter;
    TSTOP_TRY(
        tstop_session_find_instrument(console->session, TSTOP_FILTERS, args->till_filter_pass, &filter, err));
    json_decref(filter);
    Tstop__Resume resume = TSTOP__RESUME__INIT;
    resume.mode = TSTOP__RESUME__MODE__FILTER;
    resume.filter = (char *)args->till_filter_pass; /* protobuf-c has no const */
    run_patterns patterns = {0};
    tstop_status status = narrow(console, args, &patterns, &resume, err);
    tstop_pattern_free(patterns.excluded);
    tstop_pattern_free(patterns.node);
    tstop_pattern_free(patterns.op);
    tstop_pattern_free(patterns.dtype);
    TSTOP_TRY(status);
    return tstop_console_send_resume(console, &resume, err);
}

static tstop_status begin_verdicts(tstop_console *console, tstop_verdicts *out, tstop_error *err) {
    tstop__untested__init(&out->untested);
    out->matches = tstop_arena_new(&console->arena, bool, console->view->tensor_count);
    return out->matches ? TSTOP_OK : tstop_fail_no_memory(err);
}

static tstop_status keep_untested(tstop_console *console, const Tstop__Untested *untested,
                                  tstop_verdicts *out, tstop_error *err) {
    out->untested.count = untested->count;
    out->untested.filter = tstop_arena_strdup(&console->arena, untested->filter);
    out->untested.failure = tstop_arena_strdup(&console->arena, untested->failure);
    return out->untested.filter && out->untested.failure ? TSTOP_OK : tstop_fail_no_memory(err);
}

tstop_status tstop_console_stop_matches(tstop_console *console, tstop_verdicts *out, tstop_error *err) {
    TSTOP_TRY(begin_verdicts(console, out, err));
    for (size_t i = 0; i < console->view->tensor_count; i++)
        out->matches[i] = console->view->tensors[i].matched;
    return TSTOP_OK;
}

static tstop_status apply_in_job(tstop_console *console, const char *name, tstop_verdicts *out,
                                 tstop_error *err) {
    Tstop__ProbeMessage *answer = NULL;
    TSTOP_TRY(tstop_session_test_filter(console->session, console->view->stop->id, name, &answer, err));
    const Tstop__Matches *matches = answer->matches;
    tstop_status status = matches->untested ? keep_untested(console, matches->untested, out, err) : TSTOP_OK;
    for (size_t i = 0; status == TSTOP_OK && i < matches->n_tensors; i++) {
        if (matches->tensors[i] < console->view->tensor_count)
            out->matches[matches->tensors[i]] = true;
        else
            status = tstop_fail(err, TSTOP_CORRUPT, "the job matched a tensor that the stop does not have");
    }
    tstop_wire_free(answer);
    return status;
}

static tstop_status apply_here(tstop_console *console, const char *name, const char *text,
                               tstop_verdicts *out, tstop_error *err) {
    tstop_filter filter = {.named.name = name};
    size_t at;
    if (tstop_expr_parse(text, &console->arena, &filter.tree, &at, err) != TSTOP_OK)
        return tstop_expr_point(text, at, err);
    const tstop_view *view = console->view;
    tstop_filter_pass pass = tstop_filter_begin(&filter);
    for (size_t i = 0; i < view->tensor_count; i++)
        out->matches[i] = tstop_filter_passes_in(&pass, view, &view->tensors[i], NULL);
    Tstop__Untested untested = tstop_filter_untested(&pass);
    return keep_untested(console, &untested, out, err);
}

/* `expression` is NULL for a callback. */
static tstop_status apply(tstop_console *console, const char *name, const char *expression,
                          tstop_verdicts *out, tstop_error *err) {
    if (!console->is_stored && tstop_session_can(console->session, "instruments"))
        return apply_in_job(console, name, out, err);
    if (expression) return apply_here(console, name, expression, out, err);
    if (strcmp(name, console->view->stop->filter) == 0) return tstop_console_stop_matches(console, out, err);
    return tstop_fail(
        err, TSTOP_UNSUPPORTED,
        "%s is a function of the job's program, and the job did not call it on this run. Give it to "
        "run -f, or write it as an expression with filter add",
        name);
}

tstop_status tstop_console_apply_filter(tstop_console *console, const char *name, tstop_verdicts *out,
                                        tstop_error *err) {
    TSTOP_TRY(begin_verdicts(console, out, err));
    if (strcmp(name, TSTOP_NON_FINITE_FILTER) == 0) {
        for (size_t i = 0; i < console->view->tensor_count; i++)
            out->matches[i] = !tstop_summary_is_finite(&console->view->tensors[i].summary);
        return TSTOP_OK;
    }
    json_t *filter;
    TSTOP_TRY(tstop_session_find_instrument(console->session, TSTOP_FILTERS, name, &filter, err));
    tstop_status status = apply(console, name, tstop_instrument_text(filter, "expression"), out, err);
    json_decref(filter);
    return status;
}
