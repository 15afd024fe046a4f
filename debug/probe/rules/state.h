/* What the files of this folder share. */
#ifndef DEBUG_PROBE_RULES_STATE_H
#define DEBUG_PROBE_RULES_STATE_H

#include <pthread.h>
#include <stdatomic.h>

#include "debug/probe/rules/record.h"
#include "debug/probe/rules/rules.h"
#include "debug/probe/rules/units.h"
#include "protocol/sentences.h"

typedef struct {
    uint64_t revision; /* of the rule that this is about */
    bool holds;        /* its trouble has been found, and has not ceased */
    bool has_fired, waits;
    tstop_finding finding; /* the latest */
} tstop_rule_state;

/* The job's thread and the watchdog's share these. */
typedef struct {
    _Atomic uint64_t beats; /* rises whenever the job shows life */
    _Atomic int64_t step;
    atomic_bool rests, is_outside_calls;
    _Atomic double stalled_seconds; /* of a stall that has yet to be handed over, or 0 */
} tstop_heartbeat;

struct tstop_rules {
    /* These never change while the watchdog runs. */
    tstop_book *book;
    tstop_link *link;
    pthread_t watchdog;
    bool has_watchdog;
    tstop_heartbeat heartbeat;

    tstop_rule_list list;
    tstop_rule_state states[TSTOP_MAX_RULES];
    size_t waiting;
    tstop_record record;
    tstop_units units;
    bool is_recorded, is_sampled; /* the run in progress */
    int64_t step;                 /* of the latest training run, or -1 */
    double update_ratio;          /* the largest among the matrices at the latest checkup */
};

/* Notes whether a rule's trouble is there at this step. If the rule fires, it returns the finding, which the
 * caller completes, and else NULL. */
tstop_finding *tstop_rules_report(tstop_rules *rules, size_t position, bool holds);
/* It releases `message`, which TSTOP_MESSAGE makes from a sentence of protocol/sentences.json. */
void tstop_finding_describe(tstop_finding *finding, const char *subject, double value, double limit,
                            tstop_text *message);
#define TSTOP_MESSAGE(...) TSTOP_SAY(&(tstop_text){0}, __VA_ARGS__)
/* Any thread may call it. */
void tstop_finding_announce(const tstop_finding *finding, tstop_link *link);

void tstop_judge_trends(tstop_rules *rules);
void tstop_judge_variables(tstop_rules *rules, const tstop_checkup *checkup);
void tstop_judge_units(tstop_rules *rules);
void tstop_judge_stall(tstop_rules *rules);

#endif
