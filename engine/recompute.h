/* Any tensor of a computed run, one at a time, for when there is no memory to keep them all. Each is computed
 * again in the fast plan's own memory. Going through them in the order of execution takes one pass, and each
 * step backwards may take another. All of it belongs in before_commit. */
#ifndef ENGINE_RECOMPUTE_H
#define ENGINE_RECOMPUTE_H

#include <trainstop/runner.h>

typedef struct tstop_recomputer tstop_recomputer;

/* Until it is closed, the run must not be used. */
TSTOP_MUST_USE tstop_status tstop_recomputer_open(tstop_run *run, tstop_recomputer **out, tstop_error *err);
/* The run needs `value`. `*out` is borrowed until the next call. */
TSTOP_MUST_USE tstop_status tstop_recomputer_get(tstop_recomputer *recomputer, tstop_value value,
                                                 const tstop_tensor **out, tstop_error *err);
/* Frees it, and makes the run as it was. */
TSTOP_MUST_USE tstop_status tstop_recomputer_close(tstop_recomputer *recomputer, tstop_error *err);

#endif
