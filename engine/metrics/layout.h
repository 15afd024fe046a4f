/* How the tensors of a metric line up with each other. */
#ifndef ENGINE_METRICS_LAYOUT_H
#define ENGINE_METRICS_LAYOUT_H

#include <trainstop/metrics.h>

typedef enum {
    TSTOP_PREDICTS_CLASSES,
    TSTOP_PREDICTS_PROBABILITIES, /* of class 1; for AUC, any numbers that grow with it */
    TSTOP_PREDICTS_SCORES,        /* one for each class, along the last axis */
} tstop_prediction_form;

/* Takes the types of the graph, or those of a run. */
TSTOP_MUST_USE tstop_status tstop_metric_form(const tstop_metric *metric, const tstop_type *labels,
                                              const tstop_type *predictions, tstop_prediction_form *out,
                                              tstop_error *err);
/* Whether there is a weight for each element of `weighed`, or for each along its first axes. */
TSTOP_MUST_USE tstop_status tstop_metric_check_weights(const tstop_shape *weights, const tstop_shape *weighed,
                                                       tstop_error *err);
/* Whether the metric is the mean of one number that stands for its whole batch. */
bool tstop_metric_is_batch_mean(const tstop_metric *metric);

#endif
