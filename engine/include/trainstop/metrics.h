/* <trainstop/metrics.h>: measures of a model over a whole input, summed up batch by batch.
 *
 *     return (tstop_estimator_spec){.loss = loss, .metrics = {
 *         tstop_accuracy("accuracy", label, logits),
 *         tstop_f1("f1", tags, logits, .average = TSTOP_MICRO, .weights = mask, TSTOP_IGNORING(0)),
 *         tstop_mean_of("error", tstop_abs(g, difference))}};
 *
 * The result does not depend on how the rows were cut into batches. docs/metrics.md has the definitions. */
#ifndef TRAINSTOP_METRICS_H
#define TRAINSTOP_METRICS_H

#include <trainstop/graph.h>

enum { TSTOP_MAX_METRICS = 16, TSTOP_METRIC_NAME_SIZE = 64, TSTOP_MAX_METRIC_CLASSES = 1 << 20 };

typedef enum {
    TSTOP_METRIC_MEAN,
    TSTOP_METRIC_ACCURACY,
    TSTOP_METRIC_PRECISION,
    TSTOP_METRIC_RECALL,
    TSTOP_METRIC_F1,
    TSTOP_METRIC_AUC,
} tstop_metric_kind;

/* How precision, recall and F1 make one number of several classes. */
typedef enum {
    TSTOP_AVERAGE_DEFAULT, /* binary if there are only the classes 0 and 1, else macro */
    TSTOP_BINARY,          /* of class 1 alone */
    TSTOP_MICRO,           /* from the counts of all classes together */
    TSTOP_MACRO,           /* the mean over the classes that occur */
} tstop_average;

typedef struct {
    const char *name;
    /* Of a mean. One number stands for the whole batch, and weighs as its rows. */
    tstop_value value;
    tstop_metric_kind kind;
    /* Labels are class numbers from 0. Predictions are class numbers too, or floats: the probability of class
     * 1 for each label, or, with one more axis, a score for each class. */
    tstop_value labels, predictions;
    /* Optional: for each element, or for each along the first axes, such as each row. 0 masks one out. */
    tstop_value weights;
    tstop_average average;
    /* The class is left out of the average, as the tag O is in entity recognition. Accuracy leaves out the
     * elements that have it as their label. */
    bool ignores_class;
    int64_t ignored_class;
    double threshold; /* a probability above it predicts class 1; 0 for 0.5 */
} tstop_metric;

/* Each takes the name, its tensors, and then any fields of tstop_metric. */
#define tstop_mean_of(name_, ...) ((tstop_metric){.name = (name_), .value = __VA_ARGS__})
#define tstop_accuracy(name, labels, ...) TSTOP_METRIC(TSTOP_METRIC_ACCURACY, name, labels, __VA_ARGS__)
#define tstop_precision(name, labels, ...) TSTOP_METRIC(TSTOP_METRIC_PRECISION, name, labels, __VA_ARGS__)
#define tstop_recall(name, labels, ...) TSTOP_METRIC(TSTOP_METRIC_RECALL, name, labels, __VA_ARGS__)
#define tstop_f1(name, labels, ...) TSTOP_METRIC(TSTOP_METRIC_F1, name, labels, __VA_ARGS__)
#define tstop_auc(name, labels, ...) TSTOP_METRIC(TSTOP_METRIC_AUC, name, labels, __VA_ARGS__)
#define TSTOP_IGNORING(class_number) .ignores_class = true, .ignored_class = (class_number)
#define TSTOP_METRIC(kind_, name_, labels_, ...) \
    ((tstop_metric){.name = (name_), .kind = (kind_), .labels = (labels_), .predictions = __VA_ARGS__})

/* Checks what is known before any run: the name's length, dtypes, shapes and options. */
TSTOP_MUST_USE tstop_status tstop_metric_check(const tstop_metric *metric, tstop_error *err);

/* The values of metrics, for the weights of one step. */
typedef struct tstop_evaluation {
    size_t count;
    struct {
        char name[TSTOP_METRIC_NAME_SIZE];
        double value;
    } metrics[TSTOP_MAX_METRICS + 1]; /* with room for the loss */
    int64_t step;
    uint64_t rows;
} tstop_evaluation;

/* Sums up metrics over batches. The Estimator uses one, and so can a loop of your own. */
typedef struct tstop_tally tstop_tally;

/* Checks and copies up to TSTOP_MAX_METRICS + 1 metrics, whose names must differ. Their graph must outlive
 * `*out`, which the caller frees. */
TSTOP_MUST_USE tstop_status tstop_tally_new(const tstop_metric *metrics, size_t count, tstop_tally **out,
                                            tstop_error *err);
void tstop_tally_free(tstop_tally *tally); /* Accepts NULL. */

enum { TSTOP_MAX_TALLY_FETCHES = 3 * (TSTOP_MAX_METRICS + 1) };

/* What each run must fetch, with no value twice. Borrowed from the tally. */
const tstop_value *tstop_tally_fetches(const tstop_tally *tally, size_t *count);
/* Adds a batch of `rows` rows. `results` are those of the fetches, in their order. */
TSTOP_MUST_USE tstop_status tstop_tally_add(tstop_tally *tally, const tstop_tensor *results, size_t rows,
                                            tstop_error *err);
/* Of the batches so far; NaN where there were none. The step is left 0. */
void tstop_tally_result(tstop_tally *tally, tstop_evaluation *out);

#endif
