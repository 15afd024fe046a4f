/* What may stand at the end of a half-typed console line, as far as the specs tell. Names that only a job
 * knows are the caller's to offer. */
#ifndef PROTOCOL_COMPLETION_H
#define PROTOCOL_COMPLETION_H

#include "base/names.h"
#include "protocol/command_names.h"

enum { TSTOP_MOST_CANDIDATES = 1000 };

typedef struct {
    size_t start;      /* the byte of the line from which a candidate replaces it */
    const char *typed; /* what stands there, without an opening quote */
    tstop_completes wanted;
    bool is_in_backticks;
    const char *candidates[TSTOP_MOST_CANDIDATES];
    size_t count;
    bool is_cut; /* there were more */
    bool failed;
    tstop_names seen;
    tstop_arena arena;
} tstop_completion;

/* Offers commands, flags and choices, and sets `wanted`. It borrows `line`. Release the completion even after
 * a failure. A line that makes no sense has no candidates. */
TSTOP_MUST_USE tstop_status tstop_completion_begin(tstop_completion *completion, const char *line,
                                                   tstop_screen screen, tstop_error *err);
/* Adds a copy of `name`, quoted as its place needs, if it begins with what was typed. */
void tstop_completion_offer(tstop_completion *completion, const char *name);
/* Sorts the candidates. Fails if an offer ran out of memory. */
TSTOP_MUST_USE tstop_status tstop_completion_finish(tstop_completion *completion, tstop_error *err);
void tstop_completion_release(tstop_completion *completion);

#endif
