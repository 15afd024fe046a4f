/* The words of an incident: what happened, where, and what usually fixes it. Each function appends them for
 * an incident whose other fields are filled in. */
#ifndef DEBUG_TRACE_SENTENCE_H
#define DEBUG_TRACE_SENTENCE_H

#include "base/text.h"
#include "debug/trace/walk.h"

void tstop_say_traced(const Tstop__Incident *incident, const tstop_view *view, const tstop_walk *walk,
                      tstop_text *out);
void tstop_say_not_reproduced(const Tstop__Incident *incident, const char *damage, tstop_text *out);
void tstop_say_untraced(const Tstop__Incident *incident, const char *damage, const char *obstacle,
                        tstop_text *out);

#endif
