/* What an estimator keeps between calls. */
#ifndef ENGINE_ESTIMATOR_ESTIMATOR_H
#define ENGINE_ESTIMATOR_ESTIMATOR_H

#include <trainstop/estimator.h>

#include "base/arena.h"
#include "engine/estimator/params.h"

struct tstop_estimator {
    tstop_estimator_options options; /* checked, with the defaults filled in */
    tstop_arena arena;               /* holds what was copied of them */
    bool logs_step_count;            /* log_step_count_steps was given */
    bool has_trained;
    /* Where the last training left off, if there are no checkpoints to hold that. Otherwise zeroed. */
    struct {
        tstop_graph *graph;
        tstop_runner *runner;
        tstop_cursor cursor;
    } memory;
};

typedef struct {
    const char *constant, *work; /* "TSTOP_TRAIN", "training" */
} tstop_mode_names;

tstop_mode_names tstop_mode_names_of(tstop_mode mode);

tstop_params tstop_estimator_params(const tstop_estimator *estimator, tstop_mode mode);
/* The caller frees `*out`, which is NULL after a failure. */
TSTOP_MUST_USE tstop_status tstop_estimator_open_input(const tstop_estimator *estimator,
                                                       tstop_input_fn *input_fn, tstop_mode mode,
                                                       tstop_dataset **out, tstop_error *err);
void tstop_estimator_forget(tstop_estimator *estimator); /* Empties `memory`. */

#endif
