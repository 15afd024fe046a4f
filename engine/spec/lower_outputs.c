/* Builds what leaves the graph: metrics, predictions, summaries, and the hooks that read it. */
#include <string.h>

#include <trainstop/events.h>

#include "engine/node.h"
#include "engine/spec/lower.h"

static tstop_value build_mean(const tstop_call_site *site, const tstop_argument *arguments) {
    site->metric->value = arguments[0].tensor;
    site->metric->weights = arguments[1].tensor;
    return arguments[0].tensor;
}

/* The arguments that a metric's table leaves out are zeroed. */
static tstop_value build_score(const tstop_call_site *site, const tstop_argument *arguments) {
    *site->metric =
        (tstop_metric){.name = site->metric->name,
                       .kind = site->function->metric,
                       .labels = arguments[0].tensor,
                       .predictions = arguments[1].tensor,
                       .weights = arguments[2].tensor,
                       .threshold = arguments[3].number,
                       .ignores_class = arguments[4].is_given,
                       .ignored_class = arguments[4].integer,
                       .average = arguments[5].is_given ? (tstop_average)(TSTOP_BINARY + arguments[5].integer)
                                                        : TSTOP_AVERAGE_DEFAULT};
    return arguments[1].tensor;
}

#define PAIR NEEDS("labels", TENSOR), NEEDS("predictions", TENSOR), MAY_HAVE("weights", TENSOR)
#define CLASSES PAIR, MAY_HAVE("threshold", NUMBER), MAY_HAVE("ignore", INTEGER)
#define AVERAGE MAY_HAVE_WORD("average", "binary", "micro", "macro") /* in the order of tstop_average */
#define SCORE(function, kind, ...) \
    {.name = function, .parameters = {__VA_ARGS__}, .build = build_score, .metric = TSTOP_METRIC_##kind}

static const tstop_function metrics[] = {
    FUNCTION("mean", build_mean, NEEDS("values", FLOATS), MAY_HAVE("weights", TENSOR)),
    SCORE("accuracy", ACCURACY, CLASSES),
    SCORE("precision", PRECISION, CLASSES, AVERAGE),
    SCORE("recall", RECALL, CLASSES, AVERAGE),
    SCORE("f1", F1, CLASSES, AVERAGE),
    SCORE("auc", AUC, PAIR),
    {0},
};

tstop_library tstop_spec_metrics = {metrics, NULL};

static tstop_value build_scalar(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_summary_scalar_at(site->g, site->source, site->tag, arguments[0].tensor);
    return arguments[0].tensor;
}

static tstop_value build_histogram(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_summary_histogram_at(site->g, site->source, site->tag, arguments[0].tensor);
    return arguments[0].tensor;
}

static tstop_value build_image(const tstop_call_site *site, const tstop_argument *arguments) {
    enum { MAX_IMAGES = 1000 };
    int64_t limit = arguments[1].integer;
    if (arguments[1].is_given && (limit < 1 || limit > MAX_IMAGES))
        return tstop_graph_fail(site->g, site->source, TSTOP_RANGE, "max_outputs must be from 1 to %d",
                                MAX_IMAGES);
    tstop_summary_images_at(site->g, site->source, site->tag, arguments[0].tensor, (int)limit);
    return arguments[0].tensor;
}

static const tstop_function summaries[] = {
    FUNCTION("scalar", build_scalar, NEEDS("x", TENSOR)),
    FUNCTION("histogram", build_histogram, NEEDS("x", TENSOR)),
    FUNCTION("image", build_image, NEEDS("x", TENSOR), MAY_HAVE("max_outputs", INTEGER)),
    {0},
};

tstop_library tstop_spec_summaries = {summaries, NULL};

/* Whether the formula is a call that is left to `table`. A mean along an axis is the ordinary function. */
static bool calls_from(const tstop_spec *spec, tstop_library table, const tstop_expr *tree) {
    if (tree->kind != TSTOP_EXPR_CALL || tree->items[0]->kind != TSTOP_EXPR_NAME) return false;
    const char *name = tree->items[0]->text;
    if (tstop_block_named(spec, NULL, name) || strcmp(name, TSTOP_REPEAT) == 0) return false;
    if (!tstop_function_named(tstop_spec_functions, name)) return true;
    const tstop_expr *last = tree->items[tree->count - 1];
    bool is_weighed = last->kind == TSTOP_EXPR_KEYWORD && strcmp(last->text, "weights") == 0;
    return tstop_function_named(table, name) && (tree->count == 2 || is_weighed);
}

static tstop_status call_from(tstop_lowering *l, tstop_library table, const tstop_formula *formula,
                              tstop_operand *out, tstop_error *err) {
    if (tstop_lower_call_of(l, table, formula->tree, out, err) == TSTOP_OK) return TSTOP_OK;
    return tstop_lowering_blame(l, formula, err);
}

/* `*out` is no value if the formula depends on files that were not opened. */
static tstop_status build_tensor(tstop_lowering *l, const tstop_output *output, tstop_value *out,
                                 tstop_error *err) {
    tstop_operand value;
    TSTOP_TRY(tstop_lower_formula(l, &output->formula, &value, err));
    *out = value.tensor;
    if (value.kind == TSTOP_OPERAND_TENSOR || value.kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    return tstop_fail_at(&l->spec->document, output->formula.json->offset, err, TSTOP_INVALID,
                         "\"%s\" must be a tensor, not %s", output->name,
                         tstop_operand_describe(&value).text);
}

static tstop_status build_metric(tstop_lowering *l, const tstop_output *output, tstop_metric *out,
                                 tstop_error *err) {
    const tstop_formula *formula = &output->formula;
    tstop_operand value;
    out->name = output->name;
    if (!calls_from(l->spec, tstop_spec_metrics, formula->tree)) {
        size_t symbol;
        bool is_key =
            tstop_names_get(&l->spec->names, formula->text, &symbol) && l->spec->symbols[symbol].json;
        TSTOP_TRY(tstop_lower_formula(l, formula, &value, err));
        return tstop_lower_scalar(l, &value, "a metric",
                                  is_key ? l->spec->symbols[symbol].json : formula->json, &out->value, err);
    }
    l->site.metric = out;
    TSTOP_TRY(call_from(l, tstop_spec_metrics, formula, &value, err));
    if (value.kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    return tstop_json_blame(&l->spec->document, formula->json, tstop_metric_check(out, err), err);
}

static tstop_status build_prediction(tstop_lowering *l, const tstop_output *output, tstop_prediction *out,
                                     tstop_error *err) {
    out->name = output->name;
    TSTOP_TRY(build_tensor(l, output, &out->value, err));
    if (!out->value.node || tstop_value_type(out->value)->shape.rank > 0) return TSTOP_OK;
    return tstop_fail_at(
        &l->spec->document, output->formula.json->offset, err, TSTOP_INVALID,
        "a prediction needs a value for each row, and \"%s\" is one number. Give its reduction an axis",
        output->name);
}

static tstop_status build_summary(tstop_lowering *l, const tstop_output *output, tstop_error *err) {
    tstop_operand ignored;
    l->site.tag = output->name;
    if (calls_from(l->spec, tstop_spec_summaries, output->formula.tree))
        return call_from(l, tstop_spec_summaries, &output->formula, &ignored, err);
    tstop_value value;
    TSTOP_TRY(build_tensor(l, output, &value, err));
    if (!value.node) return TSTOP_OK;
    bool is_scalar = tstop_value_type(value)->shape.rank == 0;
    (is_scalar ? tstop_summary_scalar_at : tstop_summary_histogram_at)(l->site.g, l->site.source,
                                                                       output->name, value);
    return tstop_graph_status(l->site.g, err);
}

static tstop_status build_role(tstop_lowering *l, tstop_role role, tstop_estimator_spec *out,
                               tstop_value *logged, tstop_error *err) {
    const tstop_outputs *outputs = &l->spec->outputs[role];
    for (size_t i = 0; i < outputs->count; i++) {
        const tstop_output *output = &outputs->items[i];
        l->site.source = (tstop_source){l->spec->document.path, output->formula.json->line};
        if (role == TSTOP_ROLE_METRIC) TSTOP_TRY(build_metric(l, output, &out->metrics[i], err));
        if (role == TSTOP_ROLE_PREDICTION) TSTOP_TRY(build_prediction(l, output, &out->predictions[i], err));
        if (role == TSTOP_ROLE_SUMMARY) TSTOP_TRY(build_summary(l, output, err));
        if (role == TSTOP_ROLE_LOGGED) TSTOP_TRY(build_tensor(l, output, &logged[i], err));
    }
    return TSTOP_OK;
}

/* The hooks keep their state in the graph's memory, which outlasts them. */
static tstop_status add_hooks(tstop_lowering *l, const tstop_value *logged, tstop_hook *out,
                              tstop_error *err) {
    tstop_arena *arena = tstop_graph_arena(l->site.g);
    const tstop_outputs *outputs = &l->spec->outputs[TSTOP_ROLE_LOGGED];
    tstop_spec_hooks *hooks = tstop_arena_copy(arena, &l->spec->hooks, 1, sizeof *hooks);
    const char **names = tstop_arena_new(arena, const char *, outputs->count);
    if (!hooks || !names) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < outputs->count; i++) names[i] = outputs->items[i].name;
    hooks->logging.names = names;
    hooks->logging.values = logged;
    if (hooks->logging.count) *out++ = tstop_logging_hook(&hooks->logging);
    if (hooks->stop_at_step.steps || hooks->stop_at_step.last_step)
        *out++ = tstop_stop_at_step_hook(&hooks->stop_at_step);
    if (hooks->early_stopping.patience) *out = tstop_early_stopping_hook(&hooks->early_stopping);
    return TSTOP_OK;
}

tstop_status tstop_lower_outputs(tstop_lowering *lowering, tstop_estimator_spec *out, tstop_error *err) {
    static const char *const scopes[TSTOP_ROLE_COUNT] = {[TSTOP_ROLE_METRIC] = "metrics",
                                                         [TSTOP_ROLE_PREDICTION] = "predictions",
                                                         [TSTOP_ROLE_SUMMARY] = "summaries",
                                                         [TSTOP_ROLE_LOGGED] = "logging"};
    tstop_graph *g = lowering->site.g;
    tstop_value *logged =
        tstop_arena_new(tstop_graph_arena(g), tstop_value, lowering->spec->hooks.logging.count);
    if (!logged) return tstop_fail_no_memory(err);
    for (tstop_role role = TSTOP_ROLE_METRIC; role < TSTOP_ROLE_COUNT; role++) {
        if (!(tstop_role_modes(role) & tstop_mode_bit(lowering->mode))) continue;
        tstop_scope_begin(g, scopes[role]);
        tstop_status status = build_role(lowering, role, out, logged, err);
        tstop_scope_end(g);
        TSTOP_TRY(status);
    }
    return lowering->mode == TSTOP_TRAIN ? add_hooks(lowering, logged, out->training_hooks, err) : TSTOP_OK;
}
