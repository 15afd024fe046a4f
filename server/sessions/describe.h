/* A probe's messages as the API shows them. Each json_t is a new reference, or NULL when memory runs out. */
#ifndef SERVER_SESSIONS_DESCRIBE_H
#define SERVER_SESSIONS_DESCRIBE_H

#include <jansson.h>

#include "debug/trace/convert.h"

json_t *tstop_describe_summary(const tstop_summary *summary);
json_t *tstop_describe_incident(const Tstop__Incident *incident);
json_t *tstop_describe_evaluation(const Tstop__Evaluation *evaluation);
json_t *tstop_describe_warning(const Tstop__Warning *warning, uint32_t rank);
json_t *tstop_describe_run(const Tstop__Run *run);
/* `deadline` is in seconds since 1970, or INFINITY. */
json_t *tstop_describe_stop(const Tstop__Stop *stop, double deadline);
json_t *tstop_describe_metrics(const char *session, const Tstop__Metrics *metrics);
json_t *tstop_describe_pairs(Tstop__Pair *const *pairs, size_t count);

#endif
