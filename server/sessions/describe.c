#include "server/sessions/describe.h"

#include <math.h>

#include "debug/trace/policy/policy.h"
#include "server/rpc/json.h"
#include "server/sessions/explanation.h"
#include "server/sessions/instruments.h"

json_t *tstop_describe_pairs(Tstop__Pair *const *pairs, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        tstop_json_put(&object, pairs[i]->key, tstop_json_text(pairs[i]->value));
    return object;
}

static json_t *describe_integers(const int64_t *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) tstop_json_push(&array, json_integer(values[i]));
    return array;
}

static json_t *describe_numbers(const double *values, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) tstop_json_push(&array, tstop_json_number(values[i]));
    return array;
}

json_t *tstop_describe_summary(const tstop_summary *summary) {
    json_t *object = json_pack("{sI sI sI sI sI sI}", "count", (json_int_t)summary->count, "nan",
                               (json_int_t)summary->nan, "positive_inf", (json_int_t)summary->positive_inf,
                               "negative_inf", (json_int_t)summary->negative_inf, "negative",
                               (json_int_t)summary->negative, "zero", (json_int_t)summary->zero);
    tstop_json_put(&object, "min", tstop_json_number(summary->min));
    tstop_json_put(&object, "max", tstop_json_number(summary->max));
    tstop_json_put(&object, "mean", tstop_json_number(summary->mean));
    tstop_json_put(&object, "variance", tstop_json_number(summary->variance));
    return object;
}

/* A link that is NULL gives nulls. */
static void put_place(json_t **object, const Tstop__Link *link) {
    tstop_json_put(object, "op", tstop_json_text(link ? link->op : NULL));
    tstop_json_put(object, "tensor", tstop_json_text(link ? link->tensor : NULL));
    tstop_json_put(object, "file", tstop_json_text(link && link->file[0] ? link->file : NULL));
    tstop_json_put(object, "line", link && link->line ? json_integer(link->line) : json_null());
}

static json_t *describe_link(const Tstop__Link *link) {
    json_t *object = json_object();
    put_place(&object, link);
    tstop_summary summary = tstop_summary_from_wire(link->summary);
    tstop_json_put(&object, "summary", tstop_describe_summary(&summary));
    return object;
}

json_t *tstop_describe_incident(const Tstop__Incident *incident) {
    json_t *chain = json_array();
    for (size_t i = 0; i < incident->n_chain; i++) tstop_json_push(&chain, describe_link(incident->chain[i]));
    json_t *object = json_pack("{sI sI ss}", "step", (json_int_t)incident->step, "rank",
                               (json_int_t)incident->rank, "phase", tstop_phase_name(incident->phase));
    put_place(&object, incident->n_chain ? incident->chain[0] : NULL);
    tstop_json_put(&object, "samples", describe_integers(incident->samples, incident->n_samples));
    tstop_json_put(&object, "chain", chain);
    tstop_json_put(&object, "weights_intact", json_boolean(incident->weights_intact));
    tstop_json_put(&object, "summary", tstop_json_text(incident->summary));
    tstop_json_put(&object, "records", tstop_describe_records(incident));
    if (incident->explanation) tstop_json_put(&object, "explanation", tstop_describe_explanation(incident));
    return object;
}

json_t *tstop_describe_evaluation(const Tstop__Evaluation *evaluation) {
    json_t *metrics = json_object();
    for (size_t i = 0; i < evaluation->n_scores; i++)
        tstop_json_put(&metrics, evaluation->scores[i]->name,
                       tstop_json_number(evaluation->scores[i]->value));
    return json_pack("{sI so}", "step", (json_int_t)evaluation->step, "metrics", metrics);
}

static json_t *describe_measure(double value) {
    return isnan(value) ? json_null() : tstop_json_number(value);
}

json_t *tstop_describe_warning(const Tstop__Warning *warning, uint32_t rank) {
    return json_pack("{so sI sI so so so so}", "rule", tstop_json_text(warning->rule), "step",
                     (json_int_t)warning->step, "rank", (json_int_t)rank, "subject",
                     tstop_json_text_or_null(warning->subject), "value", describe_measure(warning->value),
                     "limit", describe_measure(warning->limit), "summary", tstop_json_text(warning->summary));
}

json_t *tstop_describe_run(const Tstop__Run *run) {
    json_t *object = json_pack("{sI sI sb}", "number", (json_int_t)run->number, "step", (json_int_t)run->step,
                               "is_training", run->is_training);
    if (run->is_loose) tstop_json_put(&object, "is_loose", json_true());
    tstop_json_put(&object, "fetches", tstop_json_texts((const char *const *)run->fetches, run->n_fetches));
    tstop_json_put(&object, "feeds", tstop_json_texts((const char *const *)run->feeds, run->n_feeds));
    return object;
}

static json_t *describe_stepper(const Tstop__Stepper *stepper) {
    json_t *object = json_pack("{sI sI}", "position", (json_int_t)stepper->position, "count",
                               (json_int_t)stepper->n_steps);
    tstop_json_put(&object, "next", tstop_json_text_or_null(stepper->next));
    return object;
}

json_t *tstop_describe_stop(const Tstop__Stop *stop, double deadline) {
    tstop_text line = {0};
    tstop_run_describe(stop->run, &line);
    json_t *object = json_pack("{sI ss sb}", "id", (json_int_t)stop->id, "reason",
                               tstop_stop_reason_name(stop->reason), "computed", stop->computed);
    tstop_json_put(&object, "deadline", isfinite(deadline) ? json_real(deadline) : json_null());
    tstop_json_put(&object, "run", tstop_describe_run(stop->run));
    tstop_json_put(&object, "description", line.failed ? NULL : tstop_json_text(tstop_text_string(&line)));
    tstop_json_put(&object, "incident", json_boolean(stop->incident != NULL));
    tstop_json_put(&object, "outlook", tstop_json_text(tstop_stop_outlook(stop)));
    if (*stop->finding) tstop_json_put(&object, "finding", tstop_json_text(stop->finding));
    if (stop->n_breakpoints > 0)
        tstop_json_put(&object, "breakpoints",
                       tstop_describe_instruments(stop->breakpoints, stop->n_breakpoints));
    if (stop->untested) tstop_json_put(&object, "untested", tstop_describe_untested(stop->untested));
    if (stop->stepper) tstop_json_put(&object, "stepper", describe_stepper(stop->stepper));
    tstop_text_release(&line);
    return object;
}

json_t *tstop_describe_metrics(const char *session, const Tstop__Metrics *metrics) {
    json_t *series = json_object();
    for (size_t i = 0; i < metrics->n_series; i++)
        tstop_json_put(&series, metrics->series[i]->name,
                       describe_numbers(metrics->series[i]->values, metrics->n_steps));
    json_t *object = json_pack("{ss sI}", "session", session, "dropped", (json_int_t)metrics->dropped);
    tstop_json_put(&object, "steps", describe_integers(metrics->steps, metrics->n_steps));
    tstop_json_put(&object, "times", describe_numbers(metrics->times, metrics->n_steps));
    tstop_json_put(&object, "series", series);
    return object;
}
