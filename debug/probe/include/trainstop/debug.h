/* <trainstop/debug.h>: the debugger, as a hook. It guards every step, and lets people and scripts pause and
 * examine the job through the server that TRAINSTOP_URL and TRAINSTOP_TOKEN name.
 *
 *     tstop_hook hooks[] = {tstop_debug_hook(NULL)};      // for an estimator
 *     TSTOP_TRY(tstop_debug_wrap(runner, NULL, err));     // for plain runs
 *
 * With no server it still guards. With TRAINSTOP=off it does nothing. A run that it ends fails with
 * TSTOP_INCIDENT, whose message explains the fault, or with TSTOP_CANCELLED. */
#ifndef TRAINSTOP_DEBUG_H
#define TRAINSTOP_DEBUG_H

#include <trainstop/filter.h>
#include <trainstop/runner.h>

typedef enum {
    TSTOP_ON_NAN_DEFAULT, /* pause if there is a server, else stop */
    TSTOP_ON_NAN_PAUSE,
    TSTOP_ON_NAN_SKIP,
    TSTOP_ON_NAN_STOP,
} tstop_on_nan;

typedef struct {
    const char *name;        /* of the session; the program's name if NULL */
    const char *url, *token; /* in place of the environment's */
    bool paused;             /* hold before the first run */
    bool quiet;              /* do not log each pause, because the program shows them itself */
    tstop_on_nan on_nan;
    double pause_timeout;              /* in seconds: 0 for 30 minutes, INFINITY for never */
    const tstop_named_filter *filters; /* the program's own, as tfdbg's add_tensor_filter registers them */
    size_t filter_count;
} tstop_debug_options;

/* `options` may be NULL, and is copied. The hook serves one call to train, or one runner, and frees itself
 * when that ends. If it cannot be made, its `begin` fails and says why. */
tstop_hook tstop_debug_hook(const tstop_debug_options *options);

/* Debugs every later run of `runner`. */
TSTOP_MUST_USE tstop_status tstop_debug_wrap(tstop_runner *runner, const tstop_debug_options *options,
                                             tstop_error *err);

#endif
