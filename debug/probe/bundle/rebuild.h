/* Makes an engine graph from the description of a run, which is not trusted. Only the engine's own ops can be
 * named, and every node passes its op's shape rule with the run's real shapes before anything is computed. */
#ifndef DEBUG_PROBE_BUNDLE_REBUILD_H
#define DEBUG_PROBE_BUNDLE_REBUILD_H

#include <trainstop/runner.h>

#include "debug/trace/view.h"

typedef struct {
    tstop_graph *graph;  /* of the nodes that the run needed, under their old names */
    tstop_run_args args; /* with the batch. The graph owns what this points to */
} tstop_rebuilt_run;

/* The caller frees `out->graph`, after a failure too. */
TSTOP_MUST_USE tstop_status tstop_rebuild_run(const tstop_view *view, tstop_rebuilt_run *out,
                                              tstop_error *err);

/* Copies all the values that the view has for a node of the rebuilt graph. */
TSTOP_MUST_USE tstop_status tstop_rebuild_read(const tstop_view *view, const char *node, void *out,
                                               tstop_error *err);

#endif
