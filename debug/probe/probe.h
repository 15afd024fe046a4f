/* The state of the debug hook, which its parts share. It belongs to the job's thread.
 *
 * debugger.c makes and ends it. hook.c decides at each run whether to stop. look.c captures the run, guard.c
 * judges a bad step, and hold.c keeps the job paused and serves the server's requests. Only link/ touches the
 * network. */
#ifndef DEBUG_PROBE_PROBE_H
#define DEBUG_PROBE_PROBE_H

#include <time.h>

#include <trainstop/debug.h>

#include "debug/probe/capture.h"
#include "debug/probe/control.h"
#include "debug/probe/instruments/lookout.h"
#include "debug/probe/journal/journal.h"
#include "debug/probe/link/link.h"
#include "debug/probe/policy/policy.h"
#include "debug/probe/repair/state.h"
#include "debug/probe/rewind/rewind.h"
#include "debug/probe/rules/rules.h"

typedef struct tstop_stepper tstop_stepper;

typedef struct tstop_debugger {
    tstop_debug_options options; /* with its strings in `arena`, and the timeout filled in */
    tstop_link *link;            /* NULL with no server */
    tstop_control control;
    tstop_lookout lookout;
    tstop_rules *rules; /* NULL until the first call begins */
    uint64_t stop_count, skipped_steps, policed_steps;
    bool holds_first_run;
    struct timespec started;
    tstop_watchlist watchlist; /* of the last Resume */
    tstop_stepper *stepper;    /* NULL unless a run is open in it */
    tstop_journal journal;
    tstop_rewinder rewinder;
    tstop_repair repair;
    tstop_policy_book *policies;
    tstop_policy_file policy_file; /* that they began as */
    tstop_postponed postponed;
    tstop_suspects suspects;
    tstop_evaluation unsent; /* the latest, unless the server has it: then its count is 0 */
    uint64_t evaluations_sent;
    double next_evaluation_time;

    tstop_arena arena;

    /* Each call of an estimator has a graph of its own. Either is NULL once its call has ended. */
    const tstop_graph *running_graph;
    const tstop_graph *held_graph; /* of the latest stop, whose nodes a Resume counts */
    int64_t step;                  /* at the end of the latest call */

    /* The running graph, described at the first look, since most jobs never need it. */
    bool is_described;
    Tstop__Graph graph;
    tstop_graph_index graph_index;
    tstop_arena graph_arena;
    const Tstop__Graph
        *recorded; /* in a replay, the bundle's: its sources stand in for this machine's files */

    Tstop__Incident *incident; /* the latest that was traced, in `incident_arena` */
    tstop_arena incident_arena;
    bool has_failed; /* the latest run was ended by that incident */
} tstop_probe;

/* --- debugger.c */

/* The first call dials the server. */
TSTOP_MUST_USE tstop_status tstop_probe_begin(tstop_probe *probe, tstop_runner *runner, tstop_error *err);
/* Turns to another graph, or to none. */
void tstop_probe_enter(tstop_probe *probe, const tstop_graph *g);
void tstop_probe_end(tstop_probe *probe, const tstop_runner *runner);
void tstop_probe_report(tstop_probe *probe, const tstop_evaluation *evaluation);
/* NULL if memory runs out. */
tstop_probe *tstop_probe_new(const tstop_debug_options *given);

/* Whether TRAINSTOP=off. */
bool tstop_is_switched_off(void);
/* Moves a string, unless it is NULL, into the arena. Returns false when memory runs out. */
TSTOP_MUST_USE bool tstop_copy_option(tstop_arena *arena, const char **text);

/* --- look.c */

typedef struct {
    Tstop__Stop__Reason reason;
    bool is_computed;
    tstop_value damage;                                             /* what the guard found, or no value */
    enum { TSTOP_UNASKED, TSTOP_ATTENDED, TSTOP_DESERTED } company; /* how a stop in this run was left */
} tstop_occasion;

/* Captures the run for the next stop. It replays a computed run to see every tensor, and makes do with the
 * feeds, variables and fetches if they do not fit in memory. Damage is traced, into `probe->incident` and the
 * stop. Release the capture even after a failure. */
TSTOP_MUST_USE tstop_status tstop_probe_look(tstop_probe *probe, tstop_run *run, tstop_occasion occasion,
                                             tstop_run_capture *capture, tstop_error *err);

/* --- hold.c */

/* Pauses the job. Afterwards `probe->control` says how to go on. Returns false if nobody said, because the
 * deadline passed. */
bool tstop_probe_hold(tstop_probe *probe, tstop_run_capture *capture);
bool tstop_probe_is_interrupted(const tstop_probe *probe);
/* For a run that is about to fail. Gives a server that is attached a moment to copy it. */
void tstop_probe_part(tstop_probe *probe, tstop_run_capture *capture);

/* --- guard.c */

/* Deals with a bad step, which never commits: the run is skipped or outdated, or it fails with
 * TSTOP_INCIDENT. A reason other than INCIDENT means that the job was to stop here anyway. */
TSTOP_MUST_USE tstop_status tstop_probe_guard(tstop_probe *probe, tstop_run *run, tstop_occasion occasion,
                                              tstop_error *err);

/* --- stepper/ */

/* In before_commit: holds the run in the stepper until it is told to leave or the deadline passes. The run is
 * then whole and checked again, as `occasion` tells, and `probe->control` says how to go on. */
TSTOP_MUST_USE tstop_status tstop_probe_step(tstop_probe *probe, tstop_run *run, tstop_occasion *occasion,
                                             tstop_error *err);
/* Requests to a held job, whose `stepper` may be NULL. The second checks a Resume, and copies from it. */
TSTOP_MUST_USE tstop_status tstop_stepper_write(tstop_stepper *stepper, const Tstop__Write *write,
                                                tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_stepper_take_order(tstop_stepper *stepper, const Tstop__Resume *resume,
                                                     tstop_error *err);

#endif
