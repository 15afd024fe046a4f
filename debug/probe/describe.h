/* The engine's graphs and runs as messages. Results live in `arena`, and their text is valid UTF-8. */
#ifndef DEBUG_PROBE_DESCRIBE_H
#define DEBUG_PROBE_DESCRIBE_H

#include <trainstop/runner.h>

#include "base/arena.h"
#include "protocol/wire.h"

#define TSTOP_DEVICE_NAME "cpu"

/* A node's position in the message is its id in the graph. */
TSTOP_MUST_USE tstop_status tstop_describe_graph(const tstop_graph *g, tstop_arena *arena, Tstop__Graph *out,
                                                 tstop_error *err);
TSTOP_MUST_USE tstop_status tstop_describe_engine_run(const tstop_run *run, tstop_arena *arena,
                                                      Tstop__Run *out, tstop_error *err);
/* What the bits of a run depend on: "trainstop 1.0.0, AVX2, OpenBLAS Haswell". NULL if memory runs out. */
TSTOP_MUST_USE char *tstop_describe_build(tstop_arena *arena);
/* NULL if memory runs out. */
TSTOP_MUST_USE char *tstop_describe_text(tstop_arena *arena, const char *text);

#endif
