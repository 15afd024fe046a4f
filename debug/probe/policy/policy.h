/* Policies: what the job does by itself when a rule fires. For the job's thread. */
#ifndef DEBUG_PROBE_POLICY_POLICY_H
#define DEBUG_PROBE_POLICY_POLICY_H

#include <trainstop/runner.h>

#include "debug/probe/policy/book.h"
#include "debug/probe/rules/finding.h"
#include "debug/trace/policy/file.h"

struct tstop_debugger;

/* The actions that follow a change in their list, and so wait for the next step. */
typedef struct {
    tstop_actions actions;
    char rule[TSTOP_MAX_POLICY_NAME + 1];
    char evidence[sizeof(tstop_finding){0}.message];
} tstop_postponed;

enum { TSTOP_MAX_SUSPECTS = 256 };

/* The latest records that were each the one cause of a skipped step. */
typedef struct {
    int64_t numbers[TSTOP_MAX_SUSPECTS];
    size_t count; /* of all that there have been */
} tstop_suspects;

/* Makes `probe->policies` from the options or the environment, unless that is done. */
TSTOP_MUST_USE tstop_status tstop_probe_load_policies(struct tstop_debugger *probe, tstop_error *err);
/* Once the rules know the graph: gives them what the policies' file says of them. */
TSTOP_MUST_USE tstop_status tstop_probe_set_rules_up(const struct tstop_debugger *probe, tstop_error *err);
/* Tells the book what the journal says that each rule has spent. */
void tstop_probe_count_retries(const struct tstop_debugger *probe);

/* In before_commit of a finite step: follows the policy of the finding's rule, if it has one. It fails with
 * TSTOP_INCIDENT if that stops the job. After a pause `*was_held` is true, and `probe->control` says how to
 * go on. */
TSTOP_MUST_USE tstop_status tstop_probe_heed(struct tstop_debugger *probe, tstop_run *run,
                                             const tstop_finding *finding, bool *was_held, tstop_error *err);
/* In before_run: takes the actions that were postponed. It fails as the last does. */
TSTOP_MUST_USE tstop_status tstop_probe_follow_up(struct tstop_debugger *probe, tstop_run *run,
                                                  tstop_error *err);

/* Completes "Left alone, the job ..." for one that is held at a bad step, before its policy has begun. */
void tstop_probe_write_outlook(const struct tstop_debugger *probe, tstop_text *out);

#endif
