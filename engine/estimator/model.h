/* What one call to train, evaluate or predict works with: the input, the graph that model_fn built on it, a
 * runner, and the hooks.
 *
 * The caller sets the first three fields and zeroes the rest. Then: build, start, begin_hooks, and runs.
 * However far that got, end_hooks and release follow. */
#ifndef ENGINE_ESTIMATOR_MODEL_H
#define ENGINE_ESTIMATOR_MODEL_H

#include "engine/estimator/estimator.h"
#include "engine/estimator/features.h"

typedef struct {
    tstop_mode mode;
    const tstop_hook *hooks; /* the caller's, which come before the spec's */
    size_t hook_count;

    size_t hooks_begun; /* or ended without that */
    tstop_arena arena;
    tstop_dataset *input;
    tstop_features features;
    tstop_feed *feeds; /* room for each feature */
    tstop_graph *graph;
    tstop_estimator_spec spec;
    size_t metric_count, prediction_count;
    tstop_runner *runner;
} tstop_model;

/* Calls input_fn and model_fn, and checks the spec. */
TSTOP_MUST_USE tstop_status tstop_model_build(tstop_model *model, const tstop_estimator *estimator,
                                              tstop_input_fn *input_fn, tstop_error *err);
/* Part of the build: checks what the mode needs of the spec, counts its lists and copies their names. */
TSTOP_MUST_USE tstop_status tstop_model_check_spec(tstop_model *model, tstop_error *err);
/* Places the nodes and makes the runner. The caller loads its variables, and calls tstop_runner_draw_rest
 * if some may be left. */
TSTOP_MUST_USE tstop_status tstop_model_start(tstop_model *model, const tstop_estimator *estimator,
                                              tstop_error *err);
/* Builds and starts a model for evaluation or prediction. Its weights are those of `checkpoint_path` if that
 * is not NULL, else of the last training, else of the warm start. With none it fails with TSTOP_STATE. */
TSTOP_MUST_USE tstop_status tstop_model_load(tstop_model *model, const tstop_estimator *estimator,
                                             tstop_input_fn *input_fn, const char *checkpoint_path,
                                             tstop_error *err);

TSTOP_MUST_USE tstop_status tstop_model_begin_hooks(tstop_model *model, tstop_error *err);
/* `failure` is NULL if the work went well. A second call does nothing. */
void tstop_model_end_hooks(tstop_model *model, const tstop_error *failure);
void tstop_model_release(tstop_model *model);

/* Runs `fetches` on the next batch of `input`, which has the features of the model's own. At its end nothing
 * is run, and `batch->rows` is 0. */
TSTOP_MUST_USE tstop_status tstop_model_run(tstop_model *model, tstop_dataset *input,
                                            const tstop_value *fetches, size_t fetch_count,
                                            tstop_tensor *results, tstop_batch *batch, tstop_error *err);

#endif
