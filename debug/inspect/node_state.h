/* What a stop found at each node of its graph. */
#ifndef DEBUG_INSPECT_NODE_STATE_H
#define DEBUG_INSPECT_NODE_STATE_H

#include "debug/trace/view.h"

/* In order: a node has the last that any of its tensors has, and a scope the last of its nodes'. */
typedef enum {
    TSTOP_HEALTH_UNKNOWN, /* the stop captured no value */
    TSTOP_HEALTH_ZERO,
    TSTOP_HEALTH_FINITE,
    TSTOP_HEALTH_INF,
    TSTOP_HEALTH_NAN,
} tstop_health;

const char *tstop_health_name(tstop_health health);

typedef struct {
    tstop_health health;
    bool is_timed, is_pending; /* the run computed it; the stepper has yet to */
    double microseconds;
} tstop_node_state;

/* Yields one for each node, in `arena`. */
TSTOP_MUST_USE tstop_status tstop_node_states(const tstop_view *view, tstop_arena *arena,
                                              tstop_node_state **out, tstop_error *err);

#endif
