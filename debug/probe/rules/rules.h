/* Watches a job for trouble that is finite. It changes no bits and cannot fail a run: all that it does is
 * yield findings. It belongs to the job's thread.
 *
 *     rules.c     the order of work         record.c, units.c              what is measured
 *     book.c      which rules there are     trends.c, layers.c             what the built-in ones make of it
 *     watchdog.c  the stalled job           detectors.c, condition.c       their arithmetic, and the user's
 */
#ifndef DEBUG_PROBE_RULES_RULES_H
#define DEBUG_PROBE_RULES_RULES_H

#include "debug/probe/link/link.h"
#include "debug/probe/rules/book.h"

typedef struct tstop_rules tstop_rules;

/* It starts with the built-in rules, and with no graph. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_rules_new(tstop_rules **out, tstop_error *err);
void tstop_rules_free(tstop_rules *rules); /* Accepts NULL, as do the next five. */

/* From now on warnings and series go to `link` too, unless it is NULL, and a stall is watched for. */
void tstop_rules_start(tstop_rules *rules, tstop_link *link);
/* Call it before that link is closed. */
void tstop_rules_stop(tstop_rules *rules);
/* Turns to another graph, or to none. */
void tstop_rules_enter(tstop_rules *rules, const tstop_graph *g);
/* While the job is meant to stand still, it is not stalled. */
void tstop_rules_rest(tstop_rules *rules, bool rests);
/* Never NULL. Borrowed until the next run. */
const tstop_vitals *tstop_rules_vitals(const tstop_rules *rules);
/* Through which rules are changed. */
tstop_book *tstop_rules_book(const tstop_rules *rules);

/* In before_run, after any pause. */
void tstop_rules_prepare(tstop_rules *rules, tstop_run *run);
/* In before_commit of a training run, ahead of tstop_link_record. Only a finite step is judged. */
void tstop_rules_check(tstop_rules *rules, const tstop_run *run, bool is_finite);
/* In after_run. What it finds waits for the next step. */
void tstop_rules_finish(tstop_rules *rules, const tstop_run *run);

/* Takes a finding that waits, or returns false. */
bool tstop_rules_next(tstop_rules *rules, tstop_finding *out);
/* Logs it and tells the server, unless its rule has warned already. */
void tstop_rules_warn(tstop_rules *rules, const tstop_finding *finding);

#endif
