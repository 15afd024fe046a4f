#include <stdlib.h>

#include "base/checked.h"
#include "debug/probe/describe.h"
#include "debug/probe/instruments/lookout.h"
#include "engine/observe.h"
#include "engine/op.h"

tstop_status tstop_search_begin(tstop_search *search, const Tstop__Resume *resume, tstop_error *err) {
    search->filter = tstop_arena_strdup(&search->arena, resume->filter);
    if (search->filter && tstop_watchlist_set(&search->tested, resume, err) == TSTOP_OK) return TSTOP_OK;
    tstop_search_end(search);
    return tstop_fail_no_memory(err);
}

void tstop_search_end(tstop_search *search) {
    tstop_arena_release(&search->arena);
    tstop_watchlist_release(&search->tested);
    free(search->matches);
    *search = (tstop_search){0};
}

static bool is_searched(const void *state, tstop_value value) {
    const tstop_search *search = state;
    return tstop_watchlist_has(&search->tested, value);
}

/* The scanned plan can tell that this one matches nothing, without keeping any tensor. */
static bool is_built_in(const tstop_instrument *filter) {
    return filter->filter.named.passes == tstop_has_inf_or_nan;
}

void tstop_search_prepare(const tstop_lookout *lookout, tstop_run *run) {
    tstop_instrument *filter;
    tstop_error ignored; /* tstop_search_stops meets the same failure, and tells of it */
    if (tstop_lookout_find_filter(lookout, lookout->search.filter, &filter, &ignored) != TSTOP_OK) return;
    if (is_built_in(filter))
        tstop_run_set_plan(run, TSTOP_PLAN_SCANNED);
    else if (tstop_run_reserve_observed(run, &ignored) == TSTOP_OK)
        tstop_run_set_plan(run, TSTOP_PLAN_OBSERVED);
}

static tstop_status test_tensor(tstop_search *search, const tstop_run *run, tstop_value value,
                                tstop_filter_pass *pass, tstop_error *err) {
    const tstop_tensor *tensor = is_searched(search, value) ? tstop_run_tensor(run, value) : NULL;
    if (!tensor) return TSTOP_OK;
    const tstop_type *type = &tensor->type;
    tstop_datum datum = {.tensor_name = tstop_value_name(value),
                         .node_name = value.node->name,
                         .output_slot = (size_t)value.output,
                         .op_type = value.node->op->name,
                         .device_name = TSTOP_DEVICE_NAME,
                         .dump_size_bytes = tstop_shape_count(&type->shape) * tstop_dtype_size(type->dtype),
                         .run = tstop_run_number(run),
                         .step = tstop_run_step(run)};
    if (!tstop_filter_passes(pass, &datum, tensor)) return TSTOP_OK;
    TSTOP_TRY(tstop_reserve(search->matches, search->match_capacity, search->match_count + 1, err));
    search->matches[search->match_count++] = value;
    return TSTOP_OK;
}

static tstop_status test_run(tstop_search *search, const tstop_instrument *filter, tstop_run *run,
                             tstop_filter_pass *pass, tstop_error *err) {
    if (is_built_in(filter)) {
        bool is_found;
        TSTOP_TRY(tstop_run_has_non_finite(run, is_searched, search, &is_found, err));
        if (!is_found) return TSTOP_OK;
    }
    /* Without every tensor, it tests those that there are, and then fails. */
    tstop_error obstacle;
    tstop_status observed = tstop_run_observe(run, &obstacle);
    size_t count;
    const tstop_node *const *nodes = tstop_run_nodes(run, &count);
    for (size_t i = 0; i < count; i++)
        for (size_t output = 0; output < nodes[i]->output_count; output++)
            TSTOP_TRY(test_tensor(search, run, (tstop_value){nodes[i], (int)output}, pass, err));
    if (observed == TSTOP_OK) return TSTOP_OK;
    return tstop_fail(err, observed, "only the feeds, variables and fetches could be tested: %s",
                      obstacle.message);
}

/* A filter's first error stops the job, so that its user hears of it. After that errors are only counted,
 * unless nothing at all could be tested or a limit was met. An empty tensor has nothing to miss. */
static bool stops_for_failure(tstop_instrument *filter, const tstop_filter_pass *pass) {
    if (pass->failed == pass->failed_empty) return false;
    bool is_first = !filter->has_stopped_for_failure;
    filter->has_stopped_for_failure = true;
    return is_first || pass->hit_limit || pass->failed == pass->tested;
}

bool tstop_search_stops(tstop_lookout *lookout, tstop_run *run) {
    tstop_search *search = &lookout->search;
    tstop_instrument *filter;
    tstop_error failure;
    search->match_count = 0;
    if (tstop_lookout_find_filter(lookout, search->filter, &filter, &failure) != TSTOP_OK) {
        search->untested = 0;
        tstop_error_set(&search->failure, TSTOP_NOT_FOUND, "it was removed while the job ran");
        return true;
    }
    tstop_filter_pass pass = tstop_filter_begin(&filter->filter);
    bool is_complete = test_run(search, filter, run, &pass, &failure) == TSTOP_OK;
    filter->runs++;
    if (search->match_count > 0) filter->hits++;
    if (is_complete && pass.failed == 0) return search->match_count > 0;

    search->untested = is_complete ? pass.failed : 0;
    search->failure = is_complete ? pass.failure : failure;
    tstop_rack_note_failure(lookout->rack, filter, &search->failure);
    return stops_for_failure(filter, &pass) || !is_complete || search->match_count > 0;
}

bool tstop_search_report(const tstop_search *search, tstop_run_capture *capture) {
    if (!search->filter) return true;
    char *name = tstop_arena_strdup(&capture->arena, search->filter);
    if (!name) return false;
    if (capture->stop.reason == TSTOP__STOP__REASON__FILTER) {
        capture->stop.filter = name;
        for (size_t i = 0; i < search->match_count; i++) tstop_run_capture_mark(capture, search->matches[i]);
    }
    if (search->failure.status == TSTOP_OK) return true;
    Tstop__Untested *untested = tstop_arena_new(&capture->arena, Tstop__Untested, 1);
    char *failure = tstop_describe_text(&capture->arena, search->failure.message);
    if (!untested || !failure) return false;
    tstop__untested__init(untested);
    untested->filter = name;
    untested->count = search->untested;
    untested->failure = failure;
    capture->stop.untested = untested;
    return true;
}
