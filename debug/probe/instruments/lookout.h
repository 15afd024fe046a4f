/* Applies a job's instruments to each run: tests the filter of a `run -f`, tries the breakpoints, and
 * summarises the watched tensors. Nothing here can fail a run. It belongs to the job's thread.
 *
 *     lookout.c   the order of work      breakpoints.c   whether one is hit
 *     search.c    a `run -f`             watches.c       what goes to the metrics */
#ifndef DEBUG_PROBE_INSTRUMENTS_LOOKOUT_H
#define DEBUG_PROBE_INSTRUMENTS_LOOKOUT_H

#include "debug/probe/capture.h"
#include "debug/probe/instruments/rack.h"
#include "debug/probe/link/link.h"

/* A `run -f` in progress. */
typedef struct {
    char *filter; /* NULL while there is none */
    tstop_watchlist tested;
    tstop_arena arena;

    tstop_value *matches; /* of the latest run */
    size_t match_count, match_capacity;
    size_t untested; /* in the latest run that had any, and why */
    tstop_error failure;
} tstop_search;

/* Zero it, then set `rack`, which it owns. */
typedef struct {
    tstop_rack *rack;
    tstop_instrument_list list;
    bool has_breakpoints, has_watches;
    bool owes_series;          /* the link has not been told of the list's watches */
    tstop_instrument_list hit; /* the breakpoints of the latest run */
    tstop_search search;
    bool has_left_graph; /* the running graph is not that of the latest stop */
} tstop_lookout;

void tstop_lookout_release(tstop_lookout *lookout);

/* In before_run, after any pause: has the run keep the tensors that will be needed. */
void tstop_lookout_prepare(tstop_lookout *lookout, tstop_run *run, tstop_link *link);
/* In before_commit, ahead of tstop_link_record. */
void tstop_lookout_record(const tstop_lookout *lookout, const tstop_run *run, tstop_link *link);
/* In before_commit: whether to hold the run. If so, it sets `*reason`. */
bool tstop_lookout_inspect(tstop_lookout *lookout, tstop_run *run, Tstop__Stop__Reason *reason);
/* Each drops what was found, and ends any search. The first puts it into the stop beforehand. */
void tstop_lookout_report(tstop_lookout *lookout, tstop_run_capture *capture);
void tstop_lookout_forget(tstop_lookout *lookout);

/* At a stop. */

/* Starts a search if the Resume asks for one. */
TSTOP_MUST_USE tstop_status tstop_lookout_resume(tstop_lookout *lookout, const Tstop__Resume *resume,
                                                 tstop_error *err);
/* Answers a TestFilter, unless it fails. */
TSTOP_MUST_USE tstop_status tstop_lookout_serve(tstop_lookout *lookout, const tstop_run_capture *capture,
                                                tstop_link *link, tstop_request request, tstop_error *err);
/* Nobody came to the stop. Its breakpoints are removed, or they might hold every later step as long. */
void tstop_lookout_give_up(tstop_lookout *lookout, const Tstop__Stop *stop, tstop_link *link);

/* --- Between the files of this folder. */

/* The filter is borrowed from the list. The error offers the nearest name. */
TSTOP_MUST_USE tstop_status tstop_lookout_find_filter(const tstop_lookout *lookout, const char *name,
                                                      tstop_instrument **out, tstop_error *err);
/* In before_run: has the run keep the tensor, if it makes it anyway. */
void tstop_lookout_keep(tstop_run *run, tstop_value value);

void tstop_breakpoint_prepare(const tstop_instrument *breakpoint, tstop_run *run);
bool tstop_breakpoint_is_hit(tstop_instrument *breakpoint, const tstop_run *run, tstop_rack *rack);

void tstop_watches_announce(const tstop_instrument_list *list, tstop_link *link);
void tstop_watch_prepare(tstop_instrument *watch, tstop_run *run);
void tstop_watches_record(const tstop_instrument_list *list, const tstop_run *run, tstop_link *link);

TSTOP_MUST_USE tstop_status tstop_search_begin(tstop_search *search, const Tstop__Resume *resume,
                                               tstop_error *err);
void tstop_search_prepare(const tstop_lookout *lookout, tstop_run *run);
bool tstop_search_stops(tstop_lookout *lookout, tstop_run *run);
/* Returns false if memory runs out. */
bool tstop_search_report(const tstop_search *search, tstop_run_capture *capture);
void tstop_search_end(tstop_search *search);

#endif
