#include "debug/probe/instruments/lookout.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/nearest.h"
#include "engine/observe.h"

static bool is_breakpoint(const tstop_instrument *instrument) {
    return instrument->kind != TSTOP__INSTRUMENT__KIND__FILTER &&
           instrument->kind != TSTOP__INSTRUMENT__KIND__WATCH;
}

/* The nodes that a search leaves out are known only in the graph in which it began. */
static bool is_searching(const tstop_lookout *lookout) {
    return lookout->search.filter && !(lookout->has_left_graph && lookout->search.tested.ignored_nodes);
}

static void refresh(tstop_lookout *lookout) {
    if (!tstop_rack_refresh(lookout->rack, &lookout->list)) return;
    lookout->has_breakpoints = lookout->has_watches = false;
    lookout->owes_series = true;
    for (size_t i = 0; i < lookout->list.count; i++) {
        lookout->has_breakpoints |= is_breakpoint(lookout->list.items[i]);
        lookout->has_watches |= lookout->list.items[i]->kind == TSTOP__INSTRUMENT__KIND__WATCH;
    }
}

void tstop_lookout_release(tstop_lookout *lookout) {
    tstop_search_end(&lookout->search);
    tstop_instrument_list_release(&lookout->hit);
    tstop_instrument_list_release(&lookout->list);
    tstop_rack_free(lookout->rack);
}

tstop_status tstop_lookout_find_filter(const tstop_lookout *lookout, const char *name, tstop_instrument **out,
                                       tstop_error *err) {
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < lookout->list.count; i++) {
        *out = lookout->list.items[i];
        if ((*out)->kind != TSTOP__INSTRUMENT__KIND__FILTER) continue;
        if (strcmp((*out)->name, name) == 0) return TSTOP_OK;
        tstop_nearest_offer(&nearest, (*out)->name);
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "the job has no filter \"%.100s\"", name);
    for (size_t i = 0, listed = 0; !nearest.best && i < lookout->list.count; i++) {
        if (lookout->list.items[i]->kind != TSTOP__INSTRUMENT__KIND__FILTER) continue;
        tstop_error_append(err, "%s%s", listed++ ? ", " : ". It has ", lookout->list.items[i]->name);
    }
    return tstop_nearest_suggest(&nearest, err);
}

void tstop_lookout_keep(tstop_run *run, tstop_value value) {
    tstop_error err;
    if (tstop_run_needs(run, value.node) && !tstop_run_tensor(run, value) &&
        tstop_run_also_fetch(run, value, &err) != TSTOP_OK)
        tstop_warn("cannot keep %s: %s", tstop_value_name(value), err.message);
}

void tstop_lookout_prepare(tstop_lookout *lookout, tstop_run *run, tstop_link *link) {
    refresh(lookout);
    if (lookout->owes_series) tstop_watches_announce(&lookout->list, link);
    lookout->owes_series = false;
    for (size_t i = 0; (lookout->has_breakpoints || lookout->has_watches) && i < lookout->list.count; i++) {
        tstop_instrument *instrument = lookout->list.items[i];
        if (instrument->is_dormant) continue;
        if (instrument->kind == TSTOP__INSTRUMENT__KIND__WATCH) tstop_watch_prepare(instrument, run);
        if (is_breakpoint(instrument)) tstop_breakpoint_prepare(instrument, run);
    }
    /* Last, since the plan that it reserves depends on the fetches. */
    if (is_searching(lookout)) tstop_search_prepare(lookout, run);
}

void tstop_lookout_record(const tstop_lookout *lookout, const tstop_run *run, tstop_link *link) {
    if (lookout->has_watches) tstop_watches_record(&lookout->list, run, link);
}

bool tstop_lookout_inspect(tstop_lookout *lookout, tstop_run *run, Tstop__Stop__Reason *reason) {
    if (!lookout->has_breakpoints && !lookout->search.filter) return false;
    tstop_instrument_list *hit = &lookout->hit;
    tstop_instrument_list_release(hit);
    for (size_t i = 0; i < lookout->list.count; i++) {
        tstop_instrument *instrument = lookout->list.items[i];
        if (is_breakpoint(instrument) && tstop_breakpoint_is_hit(instrument, run, lookout->rack))
            hit->items[hit->count++] = tstop_instrument_retain(instrument);
    }
    bool is_found = is_searching(lookout) && tstop_search_stops(lookout, run);
    if (!is_found && hit->count == 0) return false;
    *reason = is_found ? TSTOP__STOP__REASON__FILTER : TSTOP__STOP__REASON__BREAKPOINT;
    return true;
}

static bool report_hits(const tstop_instrument_list *hit, tstop_run_capture *capture) {
    Tstop__Stop *stop = &capture->stop;
    stop->breakpoints = tstop_arena_new(&capture->arena, Tstop__Instrument *, hit->count);
    if (!stop->breakpoints) return false;
    for (; stop->n_breakpoints < hit->count; stop->n_breakpoints++) {
        size_t i = stop->n_breakpoints;
        stop->breakpoints[i] = tstop_instrument_describe(hit->items[i], &capture->arena);
        if (!stop->breakpoints[i]) return false;
    }
    return true;
}

void tstop_lookout_report(tstop_lookout *lookout, tstop_run_capture *capture) {
    if (!report_hits(&lookout->hit, capture) || !tstop_search_report(&lookout->search, capture))
        tstop_warn("out of memory, so the stop does not say what its breakpoints and filter found");
    tstop_lookout_forget(lookout);
}

void tstop_lookout_forget(tstop_lookout *lookout) {
    tstop_instrument_list_release(&lookout->hit);
    tstop_search_end(&lookout->search);
}

tstop_status tstop_lookout_resume(tstop_lookout *lookout, const Tstop__Resume *resume, tstop_error *err) {
    if (resume->mode != TSTOP__RESUME__MODE__FILTER) return TSTOP_OK;
    refresh(lookout);
    tstop_instrument *filter;
    TSTOP_TRY(tstop_lookout_find_filter(lookout, resume->filter, &filter, err));
    lookout->has_left_graph = false;
    return tstop_search_begin(&lookout->search, resume, err);
}

tstop_status tstop_lookout_serve(tstop_lookout *lookout, const tstop_run_capture *capture, tstop_link *link,
                                 tstop_request request, tstop_error *err) {
    refresh(lookout);
    tstop_instrument *filter;
    TSTOP_TRY(tstop_lookout_find_filter(lookout, request.message->test_filter->filter, &filter, err));
    const tstop_view *view = &capture->view;
    Tstop__Matches matches = TSTOP__MATCHES__INIT;
    matches.tensors = calloc(view->tensor_count + 1, sizeof *matches.tensors);
    if (!matches.tensors) return tstop_fail_no_memory(err);
    tstop_filter_pass pass = tstop_filter_begin(&filter->filter);
    for (size_t i = 0; i < view->tensor_count; i++)
        if (tstop_filter_passes_in(&pass, view, &view->tensors[i], &capture->values[i]))
            matches.tensors[matches.n_tensors++] = (uint32_t)i;
    Tstop__Untested untested = tstop_filter_untested(&pass);
    matches.untested = &untested;
    tstop_link_answer(link, request, TSTOP_PROBE_MESSAGE(MATCHES, matches, &matches));
    free(matches.tensors);
    return TSTOP_OK;
}

void tstop_lookout_give_up(tstop_lookout *lookout, const Tstop__Stop *stop, tstop_link *link) {
    for (size_t i = 0; i < stop->n_breakpoints; i++) {
        tstop_rack_remove(lookout->rack, stop->breakpoints[i]->id);
        tstop_inform("Removed breakpoint %" PRIu64 ", since nobody came to it.", stop->breakpoints[i]->id);
    }
    if (stop->n_breakpoints > 0) tstop_link_report_instruments(link);
}
