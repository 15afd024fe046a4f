/* How a job introduces itself to the server. */
#ifndef DEBUG_PROBE_LINK_HELLO_H
#define DEBUG_PROBE_LINK_HELLO_H

#include "debug/probe/instruments/rack.h"
#include "protocol/wire.h"

/* `name` may be NULL. `*job_id` is TRAINSTOP_JOB_ID, or else random. The results live in `arena`. */
TSTOP_MUST_USE tstop_status tstop_hello_make(const char *name, tstop_rack *rack, tstop_arena *arena,
                                             Tstop__Hello *hello, char **job_id, tstop_error *err);

#endif
