/* <trainstop/estimator.h>: trains and evaluates the model that a model_fn describes.
 *
 *     static tstop_estimator_spec model_fn(tstop_graph *g, const tstop_model_args *args) {
 *         tstop_value logits = tstop_dense(g, tstop_feature(g, args->features, "image"), .units = 10);
 *         tstop_value label = tstop_feature(g, args->features, "label");
 *         tstop_value loss = tstop_mean(g, tstop_softmax_cross_entropy(g, logits, label));
 *         if (args->mode == TSTOP_EVAL) return (tstop_estimator_spec){.loss = loss};
 *         return (tstop_estimator_spec){.loss = loss, .train_op = tstop_adam(g, loss, 0)};
 *     }
 *
 * Each call to train or evaluate calls input_fn, then model_fn on a new graph. The estimator keeps the
 * variables between calls, in memory. */
#ifndef TRAINSTOP_ESTIMATOR_H
#define TRAINSTOP_ESTIMATOR_H

#include <trainstop/dataset.h>
#include <trainstop/runner.h>

typedef enum { TSTOP_TRAIN, TSTOP_EVAL } tstop_mode;

typedef struct {
    uint64_t seed;
    int threads;            /* 0 for as many as the process may use */
    tstop_dtype float_type; /* float32 if left out */
} tstop_run_config;

typedef struct {
    tstop_mode mode;
    const tstop_run_config *config;
    const void *params; /* the estimator's */
} tstop_input_args;

/* Makes a new dataset each time, which the estimator frees. */
typedef tstop_status tstop_input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *err);

typedef struct tstop_features tstop_features;

typedef struct {
    tstop_mode mode;
    const tstop_run_config *config;
    const void *params;
    tstop_features *features;
} tstop_model_args;

/* The placeholder "input/NAME", which is fed the dataset's feature of that name. */
#define tstop_feature(g, features, name) tstop_feature_at((g), TSTOP_HERE, (features), (name))
tstop_value tstop_feature_at(tstop_graph *g, tstop_source source, tstop_features *features, const char *name);

enum { TSTOP_MAX_METRICS = 16, TSTOP_METRIC_NAME_SIZE = 64 };

/* A scalar that is a mean over the batch. Evaluation weighs it by each batch's rows. */
typedef struct {
    const char *name;
    tstop_value value;
} tstop_metric;

/* Training needs `loss` and `train_op`, and evaluation `loss`. */
typedef struct {
    tstop_value loss, train_op;
    tstop_metric metrics[TSTOP_MAX_METRICS];
} tstop_estimator_spec;

/* Reports errors through the graph. */
typedef tstop_estimator_spec tstop_model_fn(tstop_graph *g, const tstop_model_args *args);

typedef struct tstop_estimator tstop_estimator;

typedef struct {
    tstop_model_fn *model_fn;
    const void *params; /* borrowed, and handed to model_fn and input_fn */
    tstop_run_config config;
} tstop_estimator_options;

/* The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_estimator_new(const tstop_estimator_options *options, tstop_estimator **out,
                                                tstop_error *err);
void tstop_estimator_free(tstop_estimator *estimator); /* Accepts NULL. */

typedef struct {
    int64_t max_steps; /* counted over all calls; 0 to train until the input ends */
    /* If training fails before a hook's `begin` is called, its `end` is called all the same, with no runner.
     */
    const tstop_hook *hooks;
    size_t hook_count;
    /* Before every so many steps, runs the spec's metrics (not its loss) on the input for TSTOP_EVAL. Hooks
     * see those runs too. 0 for never. */
    int64_t evaluate_every;
} tstop_train_options;

typedef struct {
    int64_t step;
    double loss;        /* of the last step that was committed, or NaN */
    double ms_per_step; /* the median after warm-up, with input and hooks; NaN if there was no step */
    tstop_digest weights;
} tstop_train_result;

/* `options` and `result` may be NULL. `result` is filled in after a failure too; its digest is empty if the
 * model could not be built. */
TSTOP_MUST_USE tstop_status tstop_estimator_train(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                                  const tstop_train_options *options,
                                                  tstop_train_result *result, tstop_error *err);

/* "loss", then the spec's metrics. */
typedef struct {
    size_t count;
    struct {
        char name[TSTOP_METRIC_NAME_SIZE];
        double value;
    } metrics[TSTOP_MAX_METRICS + 1];
} tstop_evaluation;

/* Runs over the whole input. Fails with TSTOP_STATE if nothing has been trained. */
TSTOP_MUST_USE tstop_status tstop_estimator_evaluate(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                                     tstop_evaluation *out, tstop_error *err);

#endif
