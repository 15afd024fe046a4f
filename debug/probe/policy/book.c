#include "debug/probe/policy/book.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/thread.h"

/* A page outlives its policy, so that one that is set again shows what the rule has spent. */
typedef struct {
    tstop_policy policy; /* with no actions if there is none */
    uint64_t spent;
} page;

struct tstop_policy_book {
    tstop_monitor lock;
    page pages[TSTOP_MAX_POLICIES];
    size_t count;
};

tstop_status tstop_policy_book_new(tstop_policy_book **out, tstop_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return tstop_fail_no_memory(err);
    if (tstop_monitor_init(&(*out)->lock, err) == TSTOP_OK) return TSTOP_OK;
    free(*out);
    *out = NULL;
    return tstop_error_status(err);
}

void tstop_policy_book_free(tstop_policy_book *book) {
    if (book) tstop_monitor_destroy(&book->lock);
    free(book);
}

static bool has_policy(const page *p) {
    return p && p->policy.actions.count > 0;
}

static page *find_locked(tstop_policy_book *book, const char *rule) {
    for (size_t i = 0; i < book->count; i++)
        if (strcmp(book->pages[i].policy.rule, rule) == 0) return &book->pages[i];
    return NULL;
}

/* NULL if every page has another rule's policy. */
static page *open_locked(tstop_policy_book *book, const char *rule) {
    page *found = find_locked(book, rule);
    if (found) return found;
    if (book->count < TSTOP_MAX_POLICIES) found = &book->pages[book->count++];
    for (size_t i = 0; !found && i < book->count; i++)
        if (!has_policy(&book->pages[i])) found = &book->pages[i];
    if (!found) return NULL;
    *found = (page){0};
    (void)snprintf(found->policy.rule, sizeof found->policy.rule, "%s", rule);
    return found;
}

tstop_status tstop_policy_book_set(tstop_policy_book *book, const tstop_policy *policy, tstop_error *err) {
    tstop_lock(&book->lock);
    page *p = open_locked(book, policy->rule);
    if (p) p->policy = *policy;
    tstop_unlock(&book->lock);
    if (p) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "a job has at most %d policies. Remove one first",
                      TSTOP_MAX_POLICIES);
}

bool tstop_policy_book_find(tstop_policy_book *book, const char *rule, tstop_policy *out) {
    tstop_lock(&book->lock);
    const page *p = find_locked(book, rule);
    bool is_there = has_policy(p);
    if (is_there) *out = p->policy;
    tstop_unlock(&book->lock);
    return is_there;
}

void tstop_policy_book_note_spent(tstop_policy_book *book, const char *rule, uint64_t spent) {
    tstop_lock(&book->lock);
    page *p = open_locked(book, rule);
    if (p) p->spent = spent;
    tstop_unlock(&book->lock);
}

static tstop_status set(tstop_policy_book *book, const Tstop__Policy *message, tstop_error *err) {
    tstop_policy policy;
    TSTOP_TRY(tstop_policy_from_wire(message, &policy, err));
    TSTOP_TRY(tstop_policy_book_set(book, &policy, err));
    tstop_text words = {0};
    tstop_policy_write(&policy, &words);
    tstop_inform("The policy for %s is now: %s.", policy.rule, tstop_text_string(&words));
    tstop_text_release(&words);
    return TSTOP_OK;
}

bool tstop_policy_book_remove(tstop_policy_book *book, const char *rule) {
    tstop_lock(&book->lock);
    page *p = find_locked(book, rule);
    bool was_there = has_policy(p);
    if (was_there) p->policy.actions.count = 0;
    tstop_unlock(&book->lock);
    if (was_there) tstop_inform("The policy for %s was removed.", rule);
    return was_there;
}

static bool list_locked(const tstop_policy_book *book, tstop_arena *arena, Tstop__Policies *out) {
    tstop__policies__init(out);
    out->policies = tstop_arena_new(arena, Tstop__Policy *, book->count);
    for (size_t i = 0; out->policies && i < book->count; i++) {
        if (!has_policy(&book->pages[i])) continue;
        Tstop__Policy *message = tstop_policy_to_wire(&book->pages[i].policy, arena);
        if (!message) return false;
        message->spent = book->pages[i].spent;
        out->policies[out->n_policies++] = message;
    }
    return out->policies != NULL;
}

tstop_status tstop_policy_book_serve(tstop_policy_book *book, const Tstop__EditPolicies *request,
                                     tstop_arena *arena, Tstop__Policies *out, tstop_error *err) {
    if (request->set) TSTOP_TRY(set(book, request->set, err));
    if (*request->remove && !tstop_policy_book_remove(book, request->remove))
        return tstop_fail(err, TSTOP_NOT_FOUND, "%.100s has no policy. Type policy to list them",
                          request->remove);
    tstop_lock(&book->lock);
    bool fits = list_locked(book, arena, out);
    tstop_unlock(&book->lock);
    return fits ? TSTOP_OK : tstop_fail_no_memory(err);
}
