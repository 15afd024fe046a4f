/* <trainstop/norm.h>: normalisation and dropout. Channels are the last axis.
 *
 *     x = tstop_layer_norm(g, x, .name = "norm", .epsilon = 1e-12);
 *     x = tstop_dropout(g, x, .rate = 0.1);
 *
 * A norm gives (x - mean) / sqrt(variance + epsilon) * NAME/gamma/Variable + NAME/beta/Variable, and the
 * three differ in what the mean and the variance are taken over. An empty name builds it in the current
 * scope. Norms have first gradients only. */
#ifndef TRAINSTOP_NORM_H
#define TRAINSTOP_NORM_H

#include <trainstop/ops.h>

/* When a layer acts as it does in training. */
typedef enum {
    TSTOP_TRAINING_BY_RUN, /* in a run that fetches a train op */
    TSTOP_TRAINING_ALWAYS,
    TSTOP_TRAINING_NEVER,
} tstop_training;

typedef struct {
    const char *name;              /* of its scope; "layer_norm", "group_norm" or "batch_norm" if left out */
    double epsilon;                /* 1e-5 if left out */
    tstop_initializer gamma, beta; /* ones and zeros if left out */
    bool is_fixed;                 /* gamma and beta are not variables, but always 1 and 0 */

    int64_t axis;            /* layer norm: the first of the axes that are normalised; the last if left out */
    int64_t groups;          /* group norm: a divisor of the number of channels */
    double momentum;         /* batch norm: a batch's weight in the moving averages; 0.1 if left out */
    tstop_training training; /* batch norm */
} tstop_norm_options;

typedef tstop_value tstop_norm_builder(tstop_graph *g, tstop_source source, tstop_value x,
                                       const tstop_norm_options *options);

/* Over the axes from `axis` on, whose shape gamma and beta have. */
#define tstop_layer_norm(g, x, ...) \
    tstop_layer_norm_at((g), TSTOP_HERE, (x), &(tstop_norm_options){__VA_ARGS__})
tstop_norm_builder tstop_layer_norm_at;

/* Over each group of neighbouring channels of each sample of (batch, ..., channels). */
#define tstop_group_norm(g, x, ...) \
    tstop_group_norm_at((g), TSTOP_HERE, (x), &(tstop_norm_options){__VA_ARGS__})
tstop_norm_builder tstop_group_norm_at;

/* In training, over each channel of the whole batch. Otherwise it uses NAME/moving_mean/Variable and
 * NAME/moving_variance/Variable, which any train op whose loss depends on the layer moves towards the batch's
 * mean and unbiased variance, when the step commits. */
#define tstop_batch_norm(g, x, ...) \
    tstop_batch_norm_at((g), TSTOP_HERE, (x), &(tstop_norm_options){__VA_ARGS__})
tstop_norm_builder tstop_batch_norm_at;

typedef struct {
    const char *name;        /* of its scope; "dropout" if left out */
    double rate;             /* the share that is dropped, from 0 to 1 */
    tstop_value rate_tensor; /* in place of `rate`: a float scalar, such as a hyperparameter */
    tstop_training training;
} tstop_dropout_options;

/* In training, multiplies each element by 0 or by 1 / (1 - rate). The mask is NAME/Dropout:1. */
#define tstop_dropout(g, x, ...) tstop_dropout_at((g), TSTOP_HERE, (x), &(tstop_dropout_options){__VA_ARGS__})
tstop_value tstop_dropout_at(tstop_graph *g, tstop_source source, tstop_value x,
                             const tstop_dropout_options *options);

#endif
