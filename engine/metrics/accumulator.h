/* What one metric has seen so far. */
#ifndef ENGINE_METRICS_ACCUMULATOR_H
#define ENGINE_METRICS_ACCUMULATOR_H

#include "engine/metrics/layout.h"
#include "engine/metrics/roc.h"

/* Sums of weights. */
typedef struct {
    double correct, predicted, labelled;
} tstop_class_counts;

/* Set `metric`, and zero the rest. */
typedef struct {
    tstop_metric metric;
    double sum, weight; /* `sum` is of a mean or an accuracy */
    bool has_nan;       /* among the predictions */
    tstop_class_counts *classes;
    size_t class_count, class_capacity;
    tstop_roc *curves; /* one for two classes, else one for each */
    size_t curve_count;
} tstop_accumulator;

/* `values` are those of a mean, or else the labels. The others are NULL where the metric has none. */
typedef struct {
    const tstop_tensor *values, *predictions, *weights;
    size_t rows;
} tstop_metric_batch;

TSTOP_MUST_USE tstop_status tstop_accumulator_add(tstop_accumulator *accumulator,
                                                  const tstop_metric_batch *batch, tstop_error *err);
double tstop_accumulator_result(tstop_accumulator *accumulator);
void tstop_accumulator_release(tstop_accumulator *accumulator);

#endif
