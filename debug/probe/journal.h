/* The record of what people have changed in the job. Each entry goes to the job's log, and to the server as a
 * message that is kept until it is stored. A zeroed journal is empty and ready. For the job's thread. */
#ifndef DEBUG_PROBE_JOURNAL_H
#define DEBUG_PROBE_JOURNAL_H

#include <trainstop/summary.h>

#include "debug/probe/link/link.h"

typedef struct {
    uint64_t count;
    bool has_stop;
} tstop_journal;

/* Each pointer but `action` may be NULL. The text is UTF-8. */
typedef struct {
    const char *action, *who;
    int64_t step;
    const char *tensor, *expression;
    const tstop_summary *before, *after;
} tstop_job_change;

void tstop_journal_add(tstop_journal *journal, tstop_link *link, const tstop_job_change *change);
/* A job can be told to stop in several ways at once, and only the first is recorded. */
void tstop_journal_add_stop(tstop_journal *journal, tstop_link *link, const char *who, int64_t step);

#endif
