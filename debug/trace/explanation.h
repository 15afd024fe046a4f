/* An incident as the few lines that `why` shows, for the console, the job's log and notifications alike. */
#ifndef DEBUG_TRACE_EXPLANATION_H
#define DEBUG_TRACE_EXPLANATION_H

#include "base/text.h"
#include "protocol/probe.pb-c.h"

/* After the heading, a line has a label or nothing in so many columns, and then its text. */
enum { TSTOP_EXPLANATION_MARGIN = 9 };

/* Appends printable lines, the last without its newline. The incident may come from outside. One that has no
 * explanation gives its summary. */
void tstop_explanation_write(const Tstop__Incident *incident, tstop_text *out);

#endif
