/* What a job does by itself when a rule fires, as plain data for the job and the server alike. A policy owns
 * no memory, and may be copied. */
#ifndef DEBUG_TRACE_POLICY_POLICY_H
#define DEBUG_TRACE_POLICY_POLICY_H

#include "base/arena.h"
#include "protocol/wire.h"

#define TSTOP_NAN_RULE "nan"
#define TSTOP_ENDS_OUTLOOK "ends, without committing the bad step"

enum { TSTOP_MAX_POLICIES = 64, TSTOP_MAX_ACTIONS = 16, TSTOP_MAX_POLICY_NAME = 63 };
enum { TSTOP_UNLIMITED_RETRIES = -1 };

typedef struct {
    Tstop__Action__Kind kind;
    double number; /* a REWIND's steps, a SCALE_RATE's factor, or a PAUSE's seconds (0 for the job's own) */
} tstop_action;

typedef struct {
    tstop_action items[TSTOP_MAX_ACTIONS];
    size_t count;
} tstop_actions;

typedef struct {
    char rule[TSTOP_MAX_POLICY_NAME + 1];
    tstop_actions actions; /* for the first `retries` firings */
    int64_t retries;
    tstop_actions then; /* for later ones, and for a bad step that `actions` leave as it was */
} tstop_policy;

/* Refuses a number that the action cannot take. */
TSTOP_MUST_USE tstop_status tstop_actions_add(tstop_actions *actions, tstop_action action, tstop_error *err);
/* Appends the actions of a text such as "rewind 100, scale_lr 0.1". */
TSTOP_MUST_USE tstop_status tstop_actions_parse(const char *text, tstop_actions *actions, tstop_error *err);
/* Each writes what that reads. */
void tstop_action_write(tstop_action action, tstop_text *out);
void tstop_actions_write(const tstop_actions *actions, tstop_text *out);
bool tstop_actions_have(const tstop_actions *actions, Tstop__Action__Kind kind);

/* Begins a policy with no actions. */
TSTOP_MUST_USE tstop_status tstop_policy_init(tstop_policy *policy, const char *rule, tstop_error *err);
/* The budget where none is given. */
int64_t tstop_policy_default_retries(const tstop_policy *policy);
/* Refuses one that could not be followed, or could keep a job going round for ever. */
TSTOP_MUST_USE tstop_status tstop_policy_check(const tstop_policy *policy, tstop_error *err);
/* Each writes or reads "rewind 100, scale_lr 0.1, at most 3 times, then stop". The reader fills a policy that
 * has been begun, and checks it. */
TSTOP_MUST_USE tstop_status tstop_policy_parse(const char *text, tstop_policy *policy, tstop_error *err);
void tstop_policy_write(const tstop_policy *policy, tstop_text *out);

/* NULL if memory runs out. */
Tstop__Policy *tstop_policy_to_wire(const tstop_policy *policy, tstop_arena *arena);
/* It checks the policy too. */
TSTOP_MUST_USE tstop_status tstop_policy_from_wire(const Tstop__Policy *message, tstop_policy *out,
                                                   tstop_error *err);

/* Completes "Left alone, the job ...". Borrowed from the stop. */
const char *tstop_stop_outlook(const Tstop__Stop *stop);

#endif
