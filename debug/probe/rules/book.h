/* The rules that a job holds: the built-in ones, in the order of rules.def, and then the user's. A rule keeps
 * its position until it is removed. The link's thread changes them whenever the server asks, and the job's
 * thread works on a copy.
 *
 * Any thread may call anything here. The book's lock comes after the link's. */
#ifndef DEBUG_PROBE_RULES_BOOK_H
#define DEBUG_PROBE_RULES_BOOK_H

#include "debug/probe/rules/condition.h"
#include "debug/probe/rules/detectors.h"
#include "debug/probe/rules/finding.h"

enum { TSTOP_MAX_USER_RULES = 32, TSTOP_MAX_RULES = TSTOP_BUILT_IN_RULES + TSTOP_MAX_USER_RULES };

/* What it points to lives as long as the book. */
typedef struct {
    const char *name;
    bool is_off;
    bool is_removed; /* It is then off too, and a new rule may take its position. */
    tstop_rule_settings settings;
    tstop_condition condition; /* of a user's rule */
    uint64_t revision;         /* rises with each change */
} tstop_rule;

typedef struct {
    tstop_rule items[TSTOP_MAX_RULES];
    size_t count;
} tstop_rule_list;

typedef struct tstop_book tstop_book;

TSTOP_MUST_USE tstop_status tstop_book_new(tstop_book **out, tstop_error *err);
void tstop_book_free(tstop_book *book); /* Accepts NULL. */

/* The graph in which the tensors of a new rule must be. It is borrowed until the next call, and may be NULL.
 */
void tstop_book_bind(tstop_book *book, const tstop_graph *g);
TSTOP_MUST_USE tstop_status tstop_book_change(tstop_book *book, const Tstop__Rule *change, tstop_error *err);
/* Fails unless there is such a rule. */
TSTOP_MUST_USE tstop_status tstop_book_check_name(tstop_book *book, const char *name, tstop_error *err);
/* The message lives in `arena`. */
TSTOP_MUST_USE tstop_status tstop_book_describe(tstop_book *book, tstop_arena *arena, Tstop__Rules *out,
                                                tstop_error *err);
/* Brings the one copy up to date. While nothing changes, that is one load. */
void tstop_book_refresh(tstop_book *book, tstop_rule_list *copy);

void tstop_book_note_firing(tstop_book *book, size_t position, int64_t step);
/* Each returns true only the first time since the rule was changed. */
bool tstop_book_note_warning(tstop_book *book, const char *name);
bool tstop_book_note_failure(tstop_book *book, size_t position, const tstop_error *failure);

/* Blocks until the rule "stall" is changed, the book is closed or `seconds` pass, whichever is first. Then it
 * sets `*stall`, and returns false if the book is closed. */
bool tstop_book_await_stall(tstop_book *book, double seconds, tstop_rule *stall);
void tstop_book_close(tstop_book *book);

#endif
