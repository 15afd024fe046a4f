/* Starts a hosted job: `trainstop train`, `evaluate` or `predict`, as a child of the server. */
#ifndef SERVER_SESSIONS_LAUNCH_H
#define SERVER_SESSIONS_LAUNCH_H

#include "server/sessions/registry.h"

enum { TSTOP_MAX_HOSTED_JOBS = 64 };

/* All is borrowed for the call. NULL or 0 leaves a setting at its default. */
typedef struct {
    json_t *spec;         /* a path, or the spec itself */
    json_t *set;          /* an object of overrides */
    const json_t *policy; /* a path, or the policies themselves */
    const char *mode;     /* the subcommand */
    const char *name, *on_nan, *model_dir, *checkpoint_path;
    const json_t *input, *predict_keys; /* each a string, or an array of them */
    bool paused, restart_input;
    double pause_timeout; /* in seconds, or INFINITY */
    int64_t steps, max_steps, threads;
} tstop_launch_options;

/* Checks the spec and all that it can read or write, and returns once the session is stored. It blocks. The
 * caller releases `*out`. A spec that is refused leaves no session. */
TSTOP_MUST_USE tstop_status tstop_launch(tstop_registry *registry, const tstop_launch_options *options,
                                         tstop_session **out, tstop_error *err);

#endif
