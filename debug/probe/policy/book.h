/* A job's policies. The link's thread changes them and the job's thread follows them, so any thread may use a
 * book. */
#ifndef DEBUG_PROBE_POLICY_BOOK_H
#define DEBUG_PROBE_POLICY_BOOK_H

#include "debug/trace/policy/policy.h"

typedef struct tstop_policy_book tstop_policy_book;

TSTOP_MUST_USE tstop_status tstop_policy_book_new(tstop_policy_book **out, tstop_error *err);
void tstop_policy_book_free(tstop_policy_book *book); /* Accepts NULL. */

/* Replaces the policy of its rule. */
TSTOP_MUST_USE tstop_status tstop_policy_book_set(tstop_policy_book *book, const tstop_policy *policy,
                                                  tstop_error *err);
/* Returns false if the rule had no policy. */
bool tstop_policy_book_remove(tstop_policy_book *book, const char *rule);
/* Copies the rule's policy, if it has one. */
bool tstop_policy_book_find(tstop_policy_book *book, const char *rule, tstop_policy *out);
/* The journal counts a rule's retries. This is told of them, for the server's sake. */
void tstop_policy_book_note_spent(tstop_policy_book *book, const char *rule, uint64_t spent);

/* Does what the server asks, and lists the policies in `arena`. */
TSTOP_MUST_USE tstop_status tstop_policy_book_serve(tstop_policy_book *book,
                                                    const Tstop__EditPolicies *request, tstop_arena *arena,
                                                    Tstop__Policies *out, tstop_error *err);

#endif
