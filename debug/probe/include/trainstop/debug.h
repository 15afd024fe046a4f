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

#include <trainstop/estimator.h>
#include <trainstop/filter.h>

typedef enum {
    TSTOP_ON_NAN_DEFAULT, /* pause if there is a server, else stop */
    TSTOP_ON_NAN_PAUSE,
    TSTOP_ON_NAN_SKIP,
    TSTOP_ON_NAN_STOP,
} tstop_on_nan;

typedef struct {
    const char *name;        /* of the session; the program's name if NULL */
    const char *url, *token; /* in place of the environment's */
    tstop_mode mode;         /* what the session says that the job is for */
    bool paused;             /* hold before the first run */
    bool quiet;              /* do not log each pause, because the program shows them itself */
    const char *replay;      /* the path of a journal whose changes the training is to repeat */
    /* What the job does by itself when a rule fires: the path of a JSON file, or the JSON itself. NULL for
     * TRAINSTOP_POLICY, and "" for none. A bad step that it leaves as it was is up to `on_nan`. */
    const char *policy;
    tstop_on_nan on_nan;
    double pause_timeout;              /* in seconds: 0 for 30 minutes, INFINITY for never */
    uint64_t snapshot_memory;          /* the bytes that snapshots for rewinding may take; 0 for 1 GiB */
    const tstop_named_filter *filters; /* the program's own, as tfdbg's add_tensor_filter registers them */
    size_t filter_count;
    /* Asked ten times a second during a pause. True ends the job, as `stop` does. It lets a program that
     * catches signals get out of a pause. */
    bool (*is_interrupted)(void);
} tstop_debug_options;

/* `options` may be NULL, and is copied. The hook serves one call to train, evaluate or predict, or one
 * runner, and frees itself when that ends. If it cannot be made, its `begin` fails and says why. */
tstop_hook tstop_debug_hook(const tstop_debug_options *options);

/* One session for many calls, such as the training and the evaluations of train_and_evaluate. Filters,
 * breakpoints and watches carry over by name, and rest while a graph lacks what they name. One thread at a
 * time may use it. */
typedef struct tstop_debugger tstop_debugger;

/* `options` may be NULL, and is copied. With TRAINSTOP=off `*out` is NULL, which the next three accept. */
TSTOP_MUST_USE tstop_status tstop_debugger_new(const tstop_debug_options *options, tstop_debugger **out,
                                               tstop_error *err);
/* It may serve any number of calls, also one in the middle of another. The session shows each evaluation. */
tstop_hook tstop_debugger_hook(tstop_debugger *debugger);
/* Once training has ended: fails if it was a replay, and did not end with the step and the weights that the
 * journal has. */
TSTOP_MUST_USE tstop_status tstop_debugger_check_replay(const tstop_debugger *debugger, tstop_error *err);
/* Once its calls have ended: ends the session, and frees it. `failure` is NULL if the work went well. */
void tstop_debugger_close(tstop_debugger *debugger, const tstop_error *failure);

/* Debugs every later run of `runner`. */
TSTOP_MUST_USE tstop_status tstop_debug_wrap(tstop_runner *runner, const tstop_debug_options *options,
                                             tstop_error *err);

typedef struct {
    const char *folder; /* made if it is missing. It is for one job at a time */
    const char *name;   /* of the job; the program's name if NULL */
    int64_t every;      /* dump each run whose number is a multiple of this; 0 for 1 */
    /* Regular expressions, or NULL. Only the nodes that match both from the start keep their values. */
    const char *node_name_filter, *op_type_filter;
    uint64_t limit; /* the bytes that the folder's dumps may take, the oldest making way; 0 for 4 GiB */
} tstop_dumping_options;

/* A hook that needs no server: it writes runs to a folder, which `trainstop open` reads later. A run that is
 * an incident is dumped too, unfiltered, so put this hook before the debug hook, which ends such a run. It
 * changes no result. A dump that cannot be written costs a warning. Options and lifetime are as for
 * tstop_debug_hook. */
tstop_hook tstop_dumping_hook(const tstop_dumping_options *options);

#endif
