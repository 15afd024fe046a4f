/* A dataset's features and labels, as model_fn asks for them and as runs are fed them. */
#ifndef ENGINE_ESTIMATOR_FEATURES_H
#define ENGINE_ESTIMATOR_FEATURES_H

#include <trainstop/estimator.h>

/* The features and the labels are two views of the same lists. */
struct tstop_features {
    const tstop_feature_info *infos; /* borrowed from the dataset */
    size_t count;
    tstop_value *placeholders; /* for each; no value where the model does not use it */
    tstop_mode mode;
    bool are_labels;
};

bool tstop_features_have_labels(const tstop_features *features);

/* Pairs each placeholder with its tensor in `batch`, which comes from `input`. That need not be the dataset
 * that the model was built on. `feeds` has room for each feature. */
TSTOP_MUST_USE tstop_status tstop_features_feed(const tstop_features *features, const tstop_dataset *input,
                                                const tstop_batch *batch, tstop_feed *feeds,
                                                size_t *feed_count, tstop_error *err);

#endif
