/* <trainstop/estimator.h>: trains, evaluates and predicts with the model that a model_fn describes.
 *
 *     static tstop_estimator_spec model_fn(tstop_graph *g, const tstop_model_args *args) {
 *         tstop_value logits = tstop_dense(g, tstop_feature(g, args->features, "image"), .units = 10);
 *         if (args->mode == TSTOP_PREDICT)
 *             return (tstop_estimator_spec){.predictions = {{"logits", logits}}};
 *         tstop_value label = tstop_feature(g, args->labels, "label");
 *         tstop_value loss = tstop_mean(g, tstop_softmax_cross_entropy(g, logits, label));
 *         if (args->mode == TSTOP_EVAL) return (tstop_estimator_spec){.loss = loss};
 *         tstop_value train_op = tstop_adam(g, loss, 0);
 *         return (tstop_estimator_spec){.loss = loss, .train_op = train_op};
 *     }
 *
 * Each call runs input_fn, then model_fn on a new graph, and takes the variables from the latest checkpoint,
 * or from memory if there is no model_dir. One thread at a time may use an estimator. docs/c-api.md is the
 * manual. */
#ifndef TRAINSTOP_ESTIMATOR_H
#define TRAINSTOP_ESTIMATOR_H

#include <trainstop/dataset.h>
#include <trainstop/metrics.h>
#include <trainstop/params.h>
#include <trainstop/run_config.h>
#include <trainstop/runner.h>
#include <trainstop/warm_start.h>

typedef enum { TSTOP_TRAIN, TSTOP_EVAL, TSTOP_PREDICT } tstop_mode;

typedef struct {
    tstop_mode mode;
    const tstop_run_config *config; /* with its defaults filled in */
    tstop_params *params;
    void *context; /* the estimator's */
} tstop_input_args;

/* A factory: it makes a new dataset each time, which the estimator frees. */
typedef tstop_status tstop_input_fn(const tstop_input_args *args, tstop_dataset **out, tstop_error *err);

/* Yields `fn`, and does not compile if that is anything but an input_fn. C itself would only warn. */
#define TSTOP_INPUT_FN(fn)                                                                                   \
    ((void)sizeof(struct {                                                                                   \
         _Static_assert(!TSTOP_IS_DATASET(fn),                                                               \
                        "a built dataset was passed as input_fn. Pass a function that builds it: "           \
                        "tstop_status input_fn(const tstop_input_args *, tstop_dataset **, tstop_error *)"); \
         _Static_assert(TSTOP_IS_DATASET(fn) || _Generic((fn), tstop_input_fn *: 1, default: 0),             \
                        "input_fn must be a function that builds a dataset: "                                \
                        "tstop_status input_fn(const tstop_input_args *, tstop_dataset **, tstop_error *)"); \
         char unused;                                                                                        \
     }),                                                                                                     \
     _Generic((fn), tstop_input_fn *: (fn), default: (tstop_input_fn *)0))
#define TSTOP_IS_DATASET(x) \
    _Generic((x), tstop_dataset *: 1, const tstop_dataset *: 1, tstop_dataset **: 1, default: 0)

typedef struct tstop_features tstop_features;

typedef struct {
    tstop_mode mode;
    const tstop_run_config *config;
    tstop_params *params;
    void *context;
    tstop_features *features;
    tstop_features
        *labels; /* what the dataset marks as labels. NULL if it marks none, and in TSTOP_PREDICT */
} tstop_model_args;

/* The placeholder "input/NAME", which is fed the dataset's feature or label of that name. */
#define tstop_feature(g, features, name) tstop_feature_at((g), TSTOP_HERE, (features), (name))
tstop_value tstop_feature_at(tstop_graph *g, tstop_source source, tstop_features *features, const char *name);
/* `features` may be NULL. */
bool tstop_has_feature(const tstop_features *features, const char *name);

enum { TSTOP_MAX_PREDICTIONS = 32, TSTOP_MAX_SPEC_HOOKS = 8 };

typedef struct {
    const char *name;
    tstop_value value; /* its first dimension is the batch */
} tstop_prediction;

/* Training needs `loss` and `train_op`, evaluation `loss`, and prediction `predictions`. Each list ends at
 * its first zeroed entry. Names must outlive model_fn, and are copied when it returns. */
typedef struct {
    tstop_value loss, train_op;
    tstop_metric metrics[TSTOP_MAX_METRICS];
    tstop_prediction predictions[TSTOP_MAX_PREDICTIONS];
    /* These run after the caller's. Those of another mode are ended at once, with no runner. */
    tstop_hook training_hooks[TSTOP_MAX_SPEC_HOOKS];
    tstop_hook evaluation_hooks[TSTOP_MAX_SPEC_HOOKS];
    tstop_hook prediction_hooks[TSTOP_MAX_SPEC_HOOKS];
} tstop_estimator_spec;

/* Reports errors through the graph. */
typedef tstop_estimator_spec tstop_model_fn(tstop_graph *g, const tstop_model_args *args);

typedef struct tstop_estimator tstop_estimator;

typedef struct {
    tstop_model_fn *model_fn;
    const char *model_dir; /* or config.model_dir */
    const tstop_param *params;
    size_t param_count;
    /* The mode's one reaches input_fn and model_fn as the param "batch_size". Evaluation falls back on the
     * size for training, and prediction on that for evaluation. With none, there is no such param. */
    int64_t train_batch_size, eval_batch_size, predict_batch_size;
    tstop_run_config config;
    const tstop_warm_start *warm_start_from; /* borrowed. It applies while there is no checkpoint */
    void *context;                           /* borrowed: the program's own data */
} tstop_estimator_options;

/* Copies the options, but for what they mark as borrowed. Touches no file. The caller frees `*out`. */
TSTOP_MUST_USE tstop_status tstop_estimator_new(const tstop_estimator_options *options, tstop_estimator **out,
                                                tstop_error *err);
void tstop_estimator_free(tstop_estimator *estimator); /* Accepts NULL. */

/* Any function may be NULL. A failure ends training. */
typedef struct {
    void *state;
    tstop_status (*begin)(void *state, tstop_error *err);
    tstop_status (*before_save)(void *state, tstop_runner *runner, tstop_error *err);
    /* The file at `path` is whole by now, so training waits for each save. Set `*stop` to end training. */
    tstop_status (*after_save)(void *state, tstop_runner *runner, const char *path, bool *stop,
                               tstop_error *err);
    /* Called once for each `begin` that succeeded. */
    void (*end)(void *state, tstop_runner *runner);
} tstop_saving_listener;

/* In every mode, a hook whose `begin` a failure forestalls has its `end` called all the same, with no runner.
 * Training's hooks are ended after the last save. */
typedef struct {
    /* `steps` adds, and `max_steps` is absolute. Give one, or neither to train until the input ends. */
    int64_t steps, max_steps;
    const tstop_hook *hooks;
    size_t hook_count;
    const tstop_saving_listener *saving_listeners;
    size_t saving_listener_count;
    /* Before every so many steps, runs the spec's metrics (not its loss) in the training graph, on the input
     * for TSTOP_EVAL. Hooks see those runs too. 0 for never. */
    int64_t evaluate_every;
    bool restart_input; /* from its first batch, not from where the last training left it */
} tstop_train_options;

typedef struct {
    int64_t step;
    int64_t steps_taken; /* by this call, which so began at step - steps_taken */
    double loss;         /* of the last step that this call committed, or NaN */
    double ms_per_step;  /* the median after warm-up, with input and hooks; NaN if there was no step */
    tstop_digest weights;
} tstop_train_result;

/* Goes on from the latest checkpoint, input position included. `options` and `result` may be NULL. `result`
 * is filled in after a failure too; its digest is empty if the model could not be built. */
#define tstop_estimator_train(estimator, input_fn, ...) \
    (tstop_estimator_train)((estimator), TSTOP_INPUT_FN(input_fn), __VA_ARGS__)
TSTOP_MUST_USE tstop_status(tstop_estimator_train)(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                                   const tstop_train_options *options,
                                                   tstop_train_result *result, tstop_error *err);

typedef struct {
    int64_t steps; /* batches; 0 for the whole input */
    const tstop_hook *hooks;
    size_t hook_count;
    const char *checkpoint_path; /* in place of the latest */
    const char *name;            /* its events go to MODEL_DIR/eval_NAME, not to MODEL_DIR/eval */
} tstop_evaluate_options;

/* Gives "loss", then the spec's metrics. `options` may be NULL. Fails with TSTOP_STATE if there is no
 * checkpoint and no warm start. */
#define tstop_estimator_evaluate(estimator, input_fn, ...) \
    (tstop_estimator_evaluate)((estimator), TSTOP_INPUT_FN(input_fn), __VA_ARGS__)
TSTOP_MUST_USE tstop_status(tstop_estimator_evaluate)(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                                      const tstop_evaluate_options *options,
                                                      tstop_evaluation *out, tstop_error *err);

typedef struct {
    tstop_train_options train; /* its hooks get each result, in `after_evaluation` */
    /* It takes no checkpoint_path. Its hooks are begun and ended around each evaluation, while training's are
     * under way, so they must be of a kind that can begin again. */
    tstop_evaluate_options evaluate;
    /* The least time between evaluations: 600 if left out, and TSTOP_NEVER to evaluate after every save. */
    double throttle_secs;
} tstop_train_and_evaluate_options;

/* Trains, and evaluates after saves and at the end. That changes nothing in training. `evaluation` gets the
 * last one; its count is 0 if there was none. `options`, `result` and `evaluation` may be NULL. */
#define tstop_train_and_evaluate(estimator, train_input_fn, eval_input_fn, ...)                            \
    (tstop_train_and_evaluate)((estimator), TSTOP_INPUT_FN(train_input_fn), TSTOP_INPUT_FN(eval_input_fn), \
                               __VA_ARGS__)
TSTOP_MUST_USE tstop_status(tstop_train_and_evaluate)(tstop_estimator *estimator,
                                                      tstop_input_fn *train_input_fn,
                                                      tstop_input_fn *eval_input_fn,
                                                      const tstop_train_and_evaluate_options *options,
                                                      tstop_train_result *result,
                                                      tstop_evaluation *evaluation, tstop_error *err);

typedef struct {
    const char *const *predict_keys; /* the predictions to compute, in this order; all if there are none */
    size_t predict_key_count;
    const tstop_hook *hooks;
    size_t hook_count;
    const char *checkpoint_path; /* in place of the latest */
    size_t max_rows;             /* ends after so many; 0 for the whole input */
    bool yields_batches;         /* and not single rows */
} tstop_predict_options;

/* A stream of predictions, computed a batch at a time. It must be freed before its estimator. */
typedef struct tstop_predictor tstop_predictor;

/* `options` may be NULL. Fails as tstop_estimator_evaluate does. The caller frees `*out`. */
#define tstop_estimator_predict(estimator, input_fn, ...) \
    (tstop_estimator_predict)((estimator), TSTOP_INPUT_FN(input_fn), __VA_ARGS__)
TSTOP_MUST_USE tstop_status(tstop_estimator_predict)(tstop_estimator *estimator, tstop_input_fn *input_fn,
                                                     const tstop_predict_options *options,
                                                     tstop_predictor **out, tstop_error *err);

typedef struct {
    size_t rows;                 /* 0 at the end */
    const tstop_tensor *tensors; /* for each key. A single row's have no batch dimension */
    const tstop_origin *origins; /* for each row */
} tstop_predicted;

/* `*out` is borrowed until the next call. The end, or a failure, ends the hooks. */
TSTOP_MUST_USE tstop_status tstop_predictor_next(tstop_predictor *predictor, tstop_predicted *out,
                                                 tstop_error *err);
/* Borrowed. tstop_value_type gives each one's type, for a batch. */
const tstop_prediction *tstop_predictor_keys(const tstop_predictor *predictor, size_t *count);
/* What it reads: for tstop_dataset_file and the names of classes. Borrowed. */
const tstop_dataset *tstop_predictor_input(const tstop_predictor *predictor);
/* The step at which the weights were saved. */
int64_t tstop_predictor_step(const tstop_predictor *predictor);
void tstop_predictor_free(tstop_predictor *predictor); /* Accepts NULL. Hooks not yet ended are cancelled. */

#endif
