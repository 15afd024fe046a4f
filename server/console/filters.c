#include "server/console/filters.h"

#include <string.h>

#include "debug/trace/filter.h"
#include "protocol/wire.h"
#include "server/console/instruments.h"
#include "server/rpc/json.h"
#include "server/sessions/instruments.h"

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
    tstop_status status = apply(console, name, tstop_json_get_text(filter, "expression"), out, err);
    json_decref(filter);
    return status;
}
