/* A regular expression from a user. As in tfdbg, it must match at the start of a name, and need not reach its
 * end. Matching has limits, so that no pattern can hold a thread. One thread at a time. */
#ifndef ENGINE_PATTERN_H
#define ENGINE_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

#include <trainstop/error.h>

typedef struct tstop_pattern tstop_pattern;

/* The caller frees `*out`. A NULL `text` gives a NULL pattern, which matches everything. */
TSTOP_MUST_USE tstop_status tstop_pattern_compile(const char *text, tstop_pattern **out, tstop_error *err);
/* The same, but it must reach the end of the name. */
TSTOP_MUST_USE tstop_status tstop_pattern_compile_whole(const char *text, tstop_pattern **out,
                                                        tstop_error *err);
/* Fails with TSTOP_LIMIT if the pattern backtracks too much, on this name or over all names so far. */
TSTOP_MUST_USE tstop_status tstop_pattern_match(tstop_pattern *pattern, const char *name, bool *matches,
                                                tstop_error *err);
size_t tstop_pattern_group_count(const tstop_pattern *pattern);
/* The part of `name`, which has just matched, that a group took. Group 0 is the whole match. */
const char *tstop_pattern_group(const tstop_pattern *pattern, const char *name, size_t group, size_t *length);
void tstop_pattern_free(tstop_pattern *pattern); /* Accepts NULL. */

#endif
