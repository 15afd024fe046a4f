/* Several metrics, and the fetches that they share. */
#include <stdlib.h>
#include <string.h>

#include "engine/metrics/accumulator.h"
#include "engine/node.h"

struct tstop_tally {
    tstop_evaluation evaluation; /* holds the names and the rows */
    tstop_accumulator accumulators[TSTOP_MAX_METRICS + 1];
    tstop_value fetches[TSTOP_MAX_TALLY_FETCHES];
    size_t fetch_count;
};

static size_t find_fetch(const tstop_tally *tally, tstop_value value) {
    size_t i = 0;
    while (i < tally->fetch_count && !tstop_value_equal(tally->fetches[i], value)) i++;
    return i;
}

static void add_fetch(tstop_tally *tally, tstop_value value) {
    if (value.node && find_fetch(tally, value) == tally->fetch_count)
        tally->fetches[tally->fetch_count++] = value;
}

static tstop_value values_of(const tstop_metric *metric) {
    return metric->kind == TSTOP_METRIC_MEAN ? metric->value : metric->labels;
}

static tstop_status check_all(const tstop_metric *metrics, size_t count, tstop_error *err) {
    if (count > TSTOP_MAX_METRICS + 1)
        return tstop_fail(err, TSTOP_LIMIT, "there can be %d metrics besides the loss", TSTOP_MAX_METRICS);
    for (size_t i = 0; i < count; i++) {
        TSTOP_TRY(tstop_metric_check(&metrics[i], err));
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(metrics[earlier].name, metrics[i].name) == 0)
                return tstop_fail(err, TSTOP_INVALID, "two metrics are named \"%s\". Rename one",
                                  metrics[i].name);
    }
    return TSTOP_OK;
}

tstop_status tstop_tally_new(const tstop_metric *metrics, size_t count, tstop_tally **out, tstop_error *err) {
    *out = NULL;
    TSTOP_TRY(check_all(metrics, count, err));
    tstop_tally *tally = calloc(1, sizeof *tally);
    if (!tally) return tstop_fail_no_memory(err);
    tally->evaluation.count = count;
    for (size_t i = 0; i < count; i++) {
        tstop_metric *metric = &tally->accumulators[i].metric;
        *metric = metrics[i];
        metric->name = memcpy(tally->evaluation.metrics[i].name, metric->name, strlen(metric->name) + 1);
        if (metric->kind == TSTOP_METRIC_MEAN) metric->predictions = (tstop_value){0};
        add_fetch(tally, values_of(metric));
        add_fetch(tally, metric->predictions);
        add_fetch(tally, metric->weights);
    }
    *out = tally;
    return TSTOP_OK;
}

void tstop_tally_free(tstop_tally *tally) {
    if (!tally) return;
    for (size_t i = 0; i < tally->evaluation.count; i++) tstop_accumulator_release(&tally->accumulators[i]);
    free(tally);
}

const tstop_value *tstop_tally_fetches(const tstop_tally *tally, size_t *count) {
    *count = tally->fetch_count;
    return tally->fetches;
}

static const tstop_tensor *result_of(const tstop_tally *tally, const tstop_tensor *results,
                                     tstop_value value) {
    return value.node ? &results[find_fetch(tally, value)] : NULL;
}

tstop_status tstop_tally_add(tstop_tally *tally, const tstop_tensor *results, size_t rows, tstop_error *err) {
    for (size_t i = 0; i < tally->evaluation.count; i++) {
        const tstop_metric *metric = &tally->accumulators[i].metric;
        const tstop_metric_batch batch = {result_of(tally, results, values_of(metric)),
                                          result_of(tally, results, metric->predictions),
                                          result_of(tally, results, metric->weights), rows};
        TSTOP_TRY(tstop_context(err, tstop_accumulator_add(&tally->accumulators[i], &batch, err),
                                "metric \"%s\"", metric->name));
    }
    tally->evaluation.rows += rows;
    return TSTOP_OK;
}

void tstop_tally_result(tstop_tally *tally, tstop_evaluation *out) {
    *out = tally->evaluation;
    for (size_t i = 0; i < out->count; i++)
        out->metrics[i].value = tstop_accumulator_result(&tally->accumulators[i]);
}
