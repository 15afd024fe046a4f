/* Known values and refusals. test_metrics_against_numpy.py compares random inputs. */
#include <math.h>

#include <trainstop/metrics.h>

#include "base/checked.h"
#include "engine/metrics/roc.h"
#include "support/test.h"

#define VECTOR(dtype, T, ...) \
    ((tstop_tensor){{dtype, {1, {sizeof((T[]){__VA_ARGS__}) / sizeof(T)}}}, (T[]){__VA_ARGS__}})
#define INTS(...) VECTOR(TSTOP_I64, int64_t, __VA_ARGS__)
#define REALS(...) VECTOR(TSTOP_F64, double, __VA_ARGS__)

static tstop_error err;
static tstop_graph *g;
static tstop_tensor fed[64];
static tstop_value placeholders[TSTOP_COUNT(fed)];
static size_t fed_count;

static int make_graph(void **state) {
    (void)state;
    fed_count = 0;
    return (int)tstop_graph_new(NULL, &g, &err);
}

static int free_graph(void **state) {
    (void)state;
    tstop_graph_free(g);
    return 0;
}

static tstop_tensor in_rows_of(int64_t width, tstop_tensor vector) {
    vector.type.shape = TSTOP_SHAPE(vector.type.shape.dims[0] / width, width);
    return vector;
}

/* A value whose first dimension the graph does not know, and whose result is the tensor. */
static tstop_value given(tstop_tensor tensor) {
    test_require(fed_count < TSTOP_COUNT(fed), "too many tensors");
    tstop_shape shape = tensor.type.shape;
    if (shape.rank > 0) shape.dims[0] = TSTOP_ANY;
    fed[fed_count] = tensor;
    return placeholders[fed_count++] = tstop_placeholder(g, "x", tensor.type.dtype, shape);
}

static tstop_status measure(tstop_metric metric, double *out) {
    tstop_tally *tally;
    TSTOP_TRY(tstop_tally_new(&metric, 1, &tally, &err));
    size_t count;
    const tstop_value *fetches = tstop_tally_fetches(tally, &count);
    tstop_tensor results[TSTOP_MAX_TALLY_FETCHES];
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < fed_count; j++)
            if (placeholders[j].node == fetches[i].node) results[i] = fed[j];
    tstop_status status = tstop_tally_add(tally, results, 1, &err);
    tstop_evaluation evaluation;
    tstop_tally_result(tally, &evaluation);
    tstop_tally_free(tally);
    *out = evaluation.metrics[0].value;
    return status;
}

static double value_of(tstop_metric metric) {
    double value = 0;
    assert_ok(measure(metric, &value));
    return value;
}

#define assert_metric(metric, expected) assert_close(value_of(metric), (expected), 1e-12)
#define assert_refused(metric, status, part) assert_fails(measure((metric), &(double){0}), (status), (part))

static void binary_metrics_are_of_class_one(void **state) {
    (void)state;
    /* 2 true positives, 1 false positive, 2 false negatives and 1 true negative; 0.5 is not above 0.5. */
    tstop_value y = given(INTS(1, 1, 1, 1, 0, 0)), p = given(REALS(0.9, 0.6, 0.5, 0.1, 0.7, 0.2));
    assert_metric(tstop_accuracy("m", y, p), 3. / 6);
    assert_metric(tstop_precision("m", y, p), 2. / 3);
    assert_metric(tstop_recall("m", y, p), 2. / 4);
    assert_metric(tstop_f1("m", y, p), 4. / 7);
    assert_metric(tstop_recall("m", y, p, .threshold = 0.8), 1. / 4);
    assert_metric(tstop_auc("m", y, p), 4. / 8);
    assert_metric(tstop_precision("m", y, given(INTS(0, 0, 0, 0, 0, 0))), 0);
    assert_metric(tstop_f1("m", y, given(in_rows_of(1, REALS(0.9, 0.6, 0.5, 0.1, 0.7, 0.2)))), 4. / 7);
}

static void several_classes_are_averaged_as_asked(void **state) {
    (void)state;
    /* F1 by class: 4/5, 0, 1/2. Class 3 never occurs, and class 4 is only predicted. */
    tstop_value y = given(INTS(0, 0, 0, 1, 2, 2)), p = given(INTS(0, 0, 1, 2, 2, 4));
    assert_metric(tstop_f1("m", y, p), (0.8 + 0 + 0.5 + 0) / 4);
    assert_metric(tstop_f1("m", y, p, .average = TSTOP_MICRO), 3. / 6);
    assert_metric(tstop_precision("m", y, p, .average = TSTOP_MICRO, TSTOP_IGNORING(0)), 1. / 4);
    assert_metric(tstop_recall("m", y, p, .average = TSTOP_MICRO, TSTOP_IGNORING(0)), 1. / 3);
    assert_metric(tstop_accuracy("m", y, p, TSTOP_IGNORING(0)), 1. / 3);
    assert_refused(tstop_f1("m", y, p, .average = TSTOP_BINARY), TSTOP_RANGE, "there is a class 2");
}

static void padding_is_left_out_by_its_weight_or_its_label(void **state) {
    (void)state;
    tstop_value y = given(in_rows_of(3, INTS(1, 0, -100, 1, -100, -100)));
    tstop_value p = given(in_rows_of(3, INTS(1, 1, 1, 1, 1, 1)));
    assert_metric(tstop_precision("m", y, p, TSTOP_IGNORING(-100)), 2. / 3);
    assert_metric(tstop_precision("m", y, p, .weights = given(in_rows_of(3, INTS(1, 1, 0, 1, 0, 0)))),
                  2. / 3);
    assert_metric(tstop_accuracy("m", y, p, .weights = given(REALS(1, 6)), TSTOP_IGNORING(-100)), 7. / 8);
    assert_refused(tstop_precision("m", y, p), TSTOP_RANGE, "metric \"m\": a label is -100");
}

static void auc_counts_a_tie_as_half_and_takes_logits(void **state) {
    (void)state;
    tstop_value y = given(INTS(0, 0, 1, 1));
    assert_metric(tstop_auc("m", y, given(REALS(-INFINITY, -0.0, 0, 30))), 3.5 / 4);
    /* The second column alone would rank them the other way round. */
    assert_metric(tstop_auc("m", y, given(in_rows_of(2, REALS(9, 8, 9, 7, 0, 1, 0, 2)))), 1);
    assert_metric(tstop_auc("m", given(INTS(1, 1)), given(REALS(0.2, 0.4))), NAN);
}

static void a_long_curve_stays_small_and_close(void **state) {
    (void)state;
    enum { SCORES = 50000, LIMIT = 1024 };
    tstop_roc exact = {.limit = SCORES}, bounded = {.limit = LIMIT};
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < SCORES; i++) {
        double score = erand48(seed);
        bool is_positive = erand48(seed) < score;
        assert_ok(tstop_roc_add(&exact, score, is_positive, 1, &err));
        assert_ok(tstop_roc_add(&bounded, score, is_positive, 1, &err));
    }
    assert_true(bounded.capacity <= LIMIT);
    assert_close(tstop_roc_area(&exact), 5. / 6, 0.01); /* by integration */
    assert_close(tstop_roc_area(&bounded), tstop_roc_area(&exact), 1e-3);
    tstop_roc_release(&exact);
    tstop_roc_release(&bounded);
}

static void a_nan_prediction_is_never_counted_as_a_class(void **state) {
    (void)state;
    tstop_value y = given(INTS(0, 1)), p = given(REALS(NAN, 0.9));
    assert_metric(tstop_accuracy("m", y, p), NAN);
    assert_metric(tstop_auc("m", y, p), NAN);
    assert_metric(tstop_f1("m", y, given(in_rows_of(2, REALS(1, NAN, 0, 1)))), NAN);
    assert_metric(tstop_accuracy("m", y, p, .weights = given(INTS(0, 1))), 1);
}

static void one_number_weighs_as_its_rows_or_its_weights(void **state) {
    (void)state;
    tstop_value loss = tstop_placeholder(g, "loss", TSTOP_F64, TSTOP_SCALAR);
    tstop_value tokens = tstop_placeholder(g, "tokens", TSTOP_F64, TSTOP_SHAPE(TSTOP_ANY));
    const tstop_metric metrics[] = {tstop_mean_of("by_rows", loss),
                                    tstop_mean_of("by_tokens", loss, .weights = tokens)};
    tstop_tally *tally;
    assert_ok(tstop_tally_new(metrics, 2, &tally, &err));
    tstop_evaluation out;
    tstop_tally_result(tally, &out);
    assert_close(out.metrics[0].value, NAN, 0);
    const tstop_type scalar = {.dtype = TSTOP_F64};
    assert_ok(tstop_tally_add(tally, (tstop_tensor[]){{scalar, &(double){1}}, REALS(1, 0, 1)}, 3, &err));
    assert_ok(tstop_tally_add(tally, (tstop_tensor[]){{scalar, &(double){5}}, REALS(6)}, 1, &err));
    tstop_tally_result(tally, &out);
    assert_close(out.metrics[0].value, 2, 0);
    assert_close(out.metrics[1].value, 4, 0);
    assert_string_equal(out.metrics[1].name, "by_tokens");
    assert_int_equal(out.rows, 4);
    tstop_tally_free(tally);
}

static void what_could_be_misread_is_refused(void **state) {
    (void)state;
    tstop_value y = given(INTS(0, 1)), p = given(REALS(0.2, 0.7)),
                square = given(in_rows_of(2, REALS(1, 0, 0, 1)));
    assert_refused(tstop_accuracy("m", square, square), TSTOP_INVALID,
                   "If the labels are one-hot, take their argmax");
    assert_metric(tstop_accuracy("m", square, square, .threshold = 0.5), 1);
    assert_refused(tstop_accuracy("m", y, given(REALS(-2, 3))), TSTOP_RANGE, "Take the sigmoid of logits");
    assert_refused(tstop_accuracy("m", given(INTS(1, 2)), square), TSTOP_RANGE, "whole numbers from 0 to 1");
    assert_refused(tstop_accuracy("m", p, y), TSTOP_RANGE, "a label is 0.2");
    assert_refused(tstop_accuracy("m", square, y), TSTOP_INVALID, "the labels have the shape (?, 2)");
    assert_refused(tstop_accuracy("m", y, given(INTS(0, 1, 1))), TSTOP_INVALID, "int64 (3,)");
    assert_refused(tstop_f1("m", y, given(INTS(0, INT64_MAX))), TSTOP_RANGE, "from 0 to 1048575");
    assert_refused(tstop_f1("m", y, p, .weights = given(REALS(1, 1, 1))), TSTOP_INVALID,
                   "(3,) do not fit (2,)");
    assert_refused(tstop_mean_of("m", p, .weights = given(REALS(1, -1))), TSTOP_RANGE, "a weight is -1");
    assert_refused(tstop_f1("m", y, y, .threshold = 0.3), TSTOP_INVALID, "needs one probability");
    assert_refused(tstop_auc("m", y, p, .average = TSTOP_MICRO), TSTOP_INVALID,
                   "only precision, recall and F1");
    assert_refused(tstop_f1("m", y, (tstop_value){0}), TSTOP_INVALID, "a tensor as its predictions");
    assert_refused(tstop_mean_of("", p), TSTOP_INVALID, "cannot be named");
    tstop_tally *tally;
    assert_fails(
        tstop_tally_new((tstop_metric[]){tstop_mean_of("m", p), tstop_f1("m", y, p)}, 2, &tally, &err),
        TSTOP_INVALID, "two metrics are named \"m\"");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_graph, free_graph)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(binary_metrics_are_of_class_one),
        TEST(several_classes_are_averaged_as_asked),
        TEST(padding_is_left_out_by_its_weight_or_its_label),
        TEST(auc_counts_a_tie_as_half_and_takes_logits),
        TEST(a_long_curve_stays_small_and_close),
        TEST(a_nan_prediction_is_never_counted_as_a_class),
        TEST(one_number_weighs_as_its_rows_or_its_weights),
        TEST(what_could_be_misread_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
