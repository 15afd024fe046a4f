/* The sentences of an incident, from the templates in protocol/sentences.json. Each function sets the
 * explanation's and the summary, in `arena`, for an incident whose facts are filled in. */
#ifndef DEBUG_TRACE_SENTENCE_H
#define DEBUG_TRACE_SENTENCE_H

#include "debug/trace/cause.h"

typedef struct {
    const tstop_view_tensor *origin;
    const tstop_cause *cause;
    bool has_diverged;           /* as the first trend shows */
    const Tstop__Element *asked; /* the element that a person asked about, or NULL for a step's damage */
} tstop_verdict;

TSTOP_MUST_USE tstop_status tstop_say_traced(Tstop__Incident *incident, const tstop_verdict *verdict,
                                             tstop_arena *arena, tstop_error *err);
/* `obstacle` is why there is no trace, or NULL if the replay came out clean. */
TSTOP_MUST_USE tstop_status tstop_say_untraced(Tstop__Incident *incident, const char *damage,
                                               const char *obstacle, tstop_arena *arena, tstop_error *err);

#endif
