/* The parts of the API's Incident that `why` tells. Each is a new reference, or NULL when memory runs out. */
#ifndef SERVER_SESSIONS_EXPLANATION_H
#define SERVER_SESSIONS_EXPLANATION_H

#include <jansson.h>

#include "protocol/probe.pb-c.h"

json_t *tstop_describe_records(const Tstop__Incident *incident);
/* The incident must have one. */
json_t *tstop_describe_explanation(const Tstop__Incident *incident);

#endif
