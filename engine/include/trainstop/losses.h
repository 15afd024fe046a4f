/* <trainstop/losses.h>: losses. Each gives one for each element or row, for tstop_mean to average.
 *
 *     tstop_value error = tstop_mean(g, tstop_huber_loss(g, price, label, 1));
 *     tstop_value loss = tstop_cross_entropy(g, logits, tags, .ignores = true, .ignore_label = -100,
 * .averages = true); */
#ifndef TRAINSTOP_LOSSES_H
#define TRAINSTOP_LOSSES_H

#include <trainstop/ops.h>

/* The labels of these are cast to the predictions' dtype. They are a scalar, or have the predictions' shape,
 * give or take a last axis of 1. They are not broadcast otherwise. */
#define tstop_squared_error(g, predictions, labels) \
    tstop_squared_error_at((g), TSTOP_HERE, (predictions), (labels))
tstop_binary_builder tstop_squared_error_at;
#define tstop_absolute_error(g, predictions, labels) \
    tstop_absolute_error_at((g), TSTOP_HERE, (predictions), (labels))
tstop_binary_builder tstop_absolute_error_at;
/* Half the squared error up to `delta`, and a straight line beyond. */
#define tstop_huber_loss(g, predictions, labels, delta) \
    tstop_huber_loss_at((g), TSTOP_HERE, (predictions), (labels), (delta))
tstop_value tstop_huber_loss_at(tstop_graph *g, tstop_source source, tstop_value predictions,
                                tstop_value labels, double delta);
/* The labels are probabilities, such as 0 and 1. */
#define tstop_sigmoid_cross_entropy(g, logits, labels) \
    tstop_sigmoid_cross_entropy_at((g), TSTOP_HERE, (logits), (labels))
tstop_binary_builder tstop_sigmoid_cross_entropy_at;
/* For each row, the sum of labels * (log(labels) - log_predictions) along the last axis. */
#define tstop_kl_divergence(g, log_predictions, labels) \
    tstop_kl_divergence_at((g), TSTOP_HERE, (log_predictions), (labels))
tstop_binary_builder tstop_kl_divergence_at;

typedef struct {
    tstop_value labels;
    double label_smoothing; /* the share of each label that is spread over all classes */
    bool ignores;           /* rows whose label is `ignore_label` cost nothing */
    int64_t ignore_label;
    bool averages; /* gives the mean of the rows that are not ignored, or 0 if there are none */
} tstop_cross_entropy_options;

/* tstop_softmax_cross_entropy, with options after the labels. */
#define tstop_cross_entropy(g, logits, ...) \
    tstop_cross_entropy_at((g), TSTOP_HERE, (logits), &(tstop_cross_entropy_options){.labels = __VA_ARGS__})
tstop_value tstop_cross_entropy_at(tstop_graph *g, tstop_source source, tstop_value logits,
                                   const tstop_cross_entropy_options *options);

#endif
