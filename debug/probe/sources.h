/* The text of the files that made a graph's nodes. The job sends it, because the server may be on another
 * machine, and must never open a path that it is merely told. */
#ifndef DEBUG_PROBE_SOURCES_H
#define DEBUG_PROBE_SOURCES_H

#include <time.h>

#include "base/arena.h"
#include "protocol/wire.h"

/* Sets the graph's sources, in `arena`. A file that cannot be sent, or that was written after `started`, gets
 * a problem. Fails only when memory runs out. */
TSTOP_MUST_USE tstop_status tstop_attach_sources(Tstop__Graph *graph, struct timespec started,
                                                 tstop_arena *arena, tstop_error *err);

#endif
