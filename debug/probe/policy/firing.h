/* One firing of a rule, and the lists of actions that answer it. For the job's thread.
 *
 * guard.c makes the firing of a bad step, and policy.c those of the other rules. follow.c takes the actions,
 * and fallback.c ends a job. */
#ifndef DEBUG_PROBE_POLICY_FIRING_H
#define DEBUG_PROBE_POLICY_FIRING_H

#include "debug/probe/probe.h"

typedef enum {
    TSTOP_FIRING_OPEN,       /* the run is as it was */
    TSTOP_FIRING_MENDED,     /* it was skipped, or is to be made again */
    TSTOP_FIRING_TAKEN_OVER, /* somebody ended a pause, and `probe->control` says how */
    TSTOP_FIRING_ENDED,      /* the job is to end */
} tstop_firing_outcome;

/* The caller sets the first five fields, zeroes the rest, and releases the capture. */
typedef struct {
    tstop_probe *probe;
    tstop_run *run;
    const char *rule;
    const char *evidence; /* in sentences */
    tstop_occasion occasion;

    tstop_run_capture capture; /* made when it is first needed */
    bool has_looked, is_captured;
    tstop_error obstacle; /* to the capture */
    bool was_held, has_bundle;
    tstop_firing_outcome outcome;
} tstop_firing;

/* NULL if the run cannot be captured. */
tstop_run_capture *tstop_firing_capture(tstop_firing *firing);
/* Pauses for so many seconds, or 0 for the job's usual time. `outlook` completes "Left alone, the job". */
void tstop_firing_pause(tstop_firing *firing, double seconds, const char *outlook);
/* Takes the policy's actions, or its `then` once the budget is spent or if a bad step is still open. */
void tstop_firing_follow(tstop_firing *firing, const tstop_policy *policy);
/* `policy` is the list's owner, or NULL for one that was put off. */
void tstop_firing_take(tstop_firing *firing, const tstop_actions *actions, const tstop_policy *policy);

/* --- fallback.c */

void tstop_firing_bundle(tstop_firing *firing, bool with_weights);
/* A bundle, if there is a model_dir to hold it. */
void tstop_firing_keep_evidence(tstop_firing *firing);
/* Saves the weights, and spares the checkpoints before them. Returns the path, or NULL. */
const char *tstop_firing_save(const tstop_firing *firing);
/* Saves the weights and the evidence, and says how to resume. */
void tstop_firing_fall_back(tstop_firing *firing);

/* --- policy.c */

/* False if the rule has none, or if no policy may act. */
bool tstop_probe_find_policy(const tstop_probe *probe, const char *rule, tstop_policy *out);
bool tstop_probe_has_retry(const tstop_probe *probe, const tstop_policy *policy);

#endif
