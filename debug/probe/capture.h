/* What can be seen of a run at one moment: the messages that list it, and a view whose values lie in the
 * engine's own memory. It copies no tensor, so it is valid only until the hook returns. For the job's
 * thread. */
#ifndef DEBUG_PROBE_CAPTURE_H
#define DEBUG_PROBE_CAPTURE_H

#include <trainstop/runner.h>

#include "debug/probe/watchlist.h"
#include "debug/trace/view.h"

/* It points into itself, so do not copy it. */
typedef struct {
    Tstop__Stop stop;
    Tstop__Run run;
    Tstop__Summaries **parts;
    size_t part_count;
    tstop_view view;
    tstop_tensor *values; /* for each of the view's tensors */
    tstop_arena arena;
} tstop_run_capture;

/* Lists and summarises every tensor that the run can give, then the feeds and variables that it did not use.
 * `stop` gives the id, the reason, and whether the run is computed. `watched` may be NULL. Release the
 * capture even after a failure. */
TSTOP_MUST_USE tstop_status tstop_run_capture_init(tstop_run_capture *capture, const tstop_run *run,
                                                   const tstop_graph_index *graph, const Tstop__Stop *stop,
                                                   const tstop_watchlist *watched, bool is_observed,
                                                   tstop_error *err);
/* Says that a tensor passed the stop's filter. */
void tstop_run_capture_mark(tstop_run_capture *capture, tstop_value match);
/* Accepts a zeroed capture. */
void tstop_run_capture_release(tstop_run_capture *capture);

#endif
