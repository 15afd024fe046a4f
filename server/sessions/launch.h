/* Starts a hosted job: `trainstop train`, as a child of the server. */
#ifndef SERVER_SESSIONS_LAUNCH_H
#define SERVER_SESSIONS_LAUNCH_H

#include "server/sessions/registry.h"

enum { TSTOP_MAX_HOSTED_JOBS = 64 };

/* All is borrowed for the call. NULL or 0 leaves a setting at its default. */
typedef struct {
    json_t *spec; /* a path, or the spec itself */
    json_t *set;  /* an object of overrides */
    const char *name, *on_nan;
    bool paused;
    double pause_timeout; /* in seconds, or INFINITY */
    int64_t max_steps, threads;
} tstop_launch_options;

/* Checks the spec and where it and its data lie, and returns once the session is stored. It blocks. The
 * caller releases `*out`. A spec that is refused leaves no session. */
TSTOP_MUST_USE tstop_status tstop_launch(tstop_registry *registry, const tstop_launch_options *options,
                                         tstop_session **out, tstop_error *err);

#endif
