/* A regular expression from a user. As in tfdbg, it must match at the start of a name, and need not reach its
 * end. Matching has limits, so that no pattern can hold a thread. One thread at a time. */
#ifndef ENGINE_PATTERN_H
#define ENGINE_PATTERN_H

#include <stdbool.h>

#include <trainstop/error.h>

typedef struct tstop_pattern tstop_pattern;

/* The caller frees `*out`. A NULL `text` gives a NULL pattern, which matches everything. */
TSTOP_MUST_USE tstop_status tstop_pattern_compile(const char *text, tstop_pattern **out, tstop_error *err);
/* Fails with TSTOP_LIMIT if the pattern backtracks too much, on this name or over all names so far. */
TSTOP_MUST_USE tstop_status tstop_pattern_match(tstop_pattern *pattern, const char *name, bool *matches,
                                                tstop_error *err);
void tstop_pattern_free(tstop_pattern *pattern); /* Accepts NULL. */

#endif
