/* Computes the step of a bundle again, from nothing but the data in it. */
#ifndef DEBUG_PROBE_BUNDLE_REPLAY_H
#define DEBUG_PROBE_BUNDLE_REPLAY_H

#include <trainstop/hook.h>

#include "debug/trace/view.h"

/* Runs it once, under the hook. Fails with TSTOP_UNAVAILABLE if the view lacks the weights, TSTOP_UNSUPPORTED
 * if the engine did not compute the run, and otherwise as the rebuilding or the hook does. */
TSTOP_MUST_USE tstop_status tstop_replay_step(const tstop_view *view, tstop_hook hook, tstop_error *err);

#endif
