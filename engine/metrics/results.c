/* A metric's value, from its sums. */
#include <math.h>

#include "engine/metrics/accumulator.h"

static bool is_ignored(const tstop_metric *metric, size_t class_number) {
    return metric->ignores_class && metric->ignored_class == (int64_t)class_number;
}

/* 0 where there is nothing to divide by, as in TensorFlow and scikit-learn. */
static double score_of(tstop_metric_kind kind, const tstop_class_counts *counts) {
    double whole = (counts->predicted + counts->labelled) / 2;
    if (kind == TSTOP_METRIC_PRECISION) whole = counts->predicted;
    if (kind == TSTOP_METRIC_RECALL) whole = counts->labelled;
    return whole > 0 ? counts->correct / whole : 0;
}

static double averaged_score(const tstop_accumulator *a) {
    const tstop_metric *metric = &a->metric;
    tstop_average average = metric->average;
    if (average == TSTOP_AVERAGE_DEFAULT)
        average = a->class_count <= 2 && !is_ignored(metric, 1) ? TSTOP_BINARY : TSTOP_MACRO;
    if (average == TSTOP_BINARY) return a->class_count == 2 ? score_of(metric->kind, &a->classes[1]) : 0;

    tstop_class_counts all = {0};
    double sum = 0, occurring = 0;
    for (size_t i = 0; i < a->class_count; i++) {
        const tstop_class_counts *counts = &a->classes[i];
        if (is_ignored(metric, i) || counts->predicted + counts->labelled == 0) continue;
        all.correct += counts->correct;
        all.predicted += counts->predicted;
        all.labelled += counts->labelled;
        sum += score_of(metric->kind, counts);
        occurring++;
    }
    return average == TSTOP_MACRO && occurring > 0 ? sum / occurring : score_of(metric->kind, &all);
}

static double mean_area(tstop_accumulator *a) {
    double sum = 0, count = 0;
    for (size_t i = 0; i < a->curve_count; i++) {
        double area = tstop_roc_area(&a->curves[i]);
        if (isnan(area) || (a->curve_count > 1 && is_ignored(&a->metric, i))) continue;
        sum += area;
        count++;
    }
    return count > 0 ? sum / count : NAN;
}

double tstop_accumulator_result(tstop_accumulator *accumulator) {
    tstop_metric_kind kind = accumulator->metric.kind;
    if (accumulator->weight == 0 || accumulator->has_nan) return NAN;
    if (kind == TSTOP_METRIC_MEAN || kind == TSTOP_METRIC_ACCURACY)
        return accumulator->sum / accumulator->weight;
    return kind == TSTOP_METRIC_AUC ? mean_area(accumulator) : averaged_score(accumulator);
}
