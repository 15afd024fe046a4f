/* A probe's messages as the API shows them. Each json_t is a new reference, or NULL when memory runs out. */
#ifndef SERVER_SESSIONS_DESCRIBE_H
#define SERVER_SESSIONS_DESCRIBE_H

#include <jansson.h>
#include <trainstop/summary.h>

#include "base/text.h"
#include "protocol/probe.pb-c.h"

json_t *tstop_describe_summary(const tstop_summary *summary);
json_t *tstop_describe_incident(const Tstop__Incident *incident);
/* {"number", "step", "is_training", "fetches", "feeds"} */
json_t *tstop_describe_run(const Tstop__Run *run);
/* Appends "run #1: 1 fetch (accuracy/accuracy/Mean:0); 2 feeds". */
void tstop_describe_run_line(const Tstop__Run *run, tstop_text *out);
/* "start", "pause", "run", "filter" or "incident" */
const char *tstop_describe_reason(Tstop__Stop__Reason reason);

#endif
