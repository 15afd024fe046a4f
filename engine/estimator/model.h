/* What one call to train or evaluate works with: the input, the graph that model_fn built on it, and a
 * runner. */
#ifndef ENGINE_ESTIMATOR_MODEL_H
#define ENGINE_ESTIMATOR_MODEL_H

#include <trainstop/estimator.h>

#include "base/arena.h"

struct tstop_features {
    const tstop_feature_info *infos; /* borrowed from the dataset */
    size_t count;
    tstop_value *placeholders; /* for each; no value where the model does not use it */
};

typedef struct {
    tstop_dataset *input;
    tstop_graph *graph;
    tstop_features features;
    tstop_feed *feeds; /* room for each feature */
    tstop_estimator_spec spec;
    size_t metric_count;
    tstop_runner *runner;
} tstop_model;

struct tstop_estimator {
    tstop_estimator_options options;
    tstop_arena arena;
    tstop_model trained; /* of the last call to train, which holds the variables; zeroed before that */
};

/* The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_estimator_open_input(const tstop_estimator *estimator,
                                                       tstop_input_fn *input_fn, tstop_mode mode,
                                                       tstop_dataset **out, tstop_error *err);

/* Starts from the estimator's variables, if it has any. The caller releases `*model`, even after a failure.
 */
TSTOP_MUST_USE tstop_status tstop_model_build(tstop_model *model, const tstop_estimator *estimator,
                                              tstop_input_fn *input_fn, tstop_mode mode, tstop_error *err);
void tstop_model_release(tstop_model *model);

/* Runs `fetches` on the next batch of `input`, which has the features of the model's own. `*rows` is 0, and
 * nothing is run, at its end. */
TSTOP_MUST_USE tstop_status tstop_model_run(tstop_model *model, tstop_dataset *input,
                                            const tstop_value *fetches, size_t fetch_count,
                                            tstop_tensor *results, size_t *rows, tstop_error *err);

/* Runs over the rest of `input`, and gives the mean of each metric, each batch weighing as its rows. */
TSTOP_MUST_USE tstop_status tstop_model_measure(tstop_model *model, tstop_dataset *input,
                                                const tstop_metric *metrics, size_t count,
                                                tstop_evaluation *out, tstop_error *err);

#endif
