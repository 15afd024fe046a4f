/* "train" and "eval": the loss, the optimiser, the hooks, and evaluation along the way. */
#include <string.h>

#include "engine/spec/functions.h"
#include "engine/spec/parts.h"

static tstop_status read_logging(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    static const char *const keys[] = {"tensors", "every_steps", "every_seconds", NULL};
    const tstop_document *document = &spec->document;
    tstop_logging *out = &spec->hooks.logging;
    TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
    TSTOP_TRY(tstop_json_exclusive(document, json, "every_steps", "every_seconds", err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "every_steps"), 1, &out->every_steps, err));
    TSTOP_TRY(
        tstop_json_real(document, tstop_json_member(json, "every_seconds"), 0, &out->every_seconds, err));
    TSTOP_TRY(tstop_spec_read_role(spec, TSTOP_ROLE_LOGGED, tstop_json_member(json, "tensors"), err));
    out->count = spec->outputs[TSTOP_ROLE_LOGGED].count;
    if (!json || out->count > 0) return TSTOP_OK;
    return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                         "logging needs \"tensors\", such as [\"loss\"]");
}

static tstop_status read_stop_at_step(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    static const char *const keys[] = {"steps", "last_step", NULL};
    const tstop_document *document = &spec->document;
    tstop_stop_at_step *out = &spec->hooks.stop_at_step;
    TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
    TSTOP_TRY(tstop_json_exclusive(document, json, "steps", "last_step", err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "steps"), 1, &out->steps, err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "last_step"), 1, &out->last_step, err));
    if (!json || out->steps || out->last_step) return TSTOP_OK;
    return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                         "stop_at_step needs \"steps\" or \"last_step\"");
}

/* Finds out whether higher is better. Only the metrics that count hits say so themselves. */
static tstop_status read_watched_metric(tstop_spec *spec, const tstop_json *json, bool states_direction,
                                        tstop_error *err) {
    const tstop_document *document = &spec->document;
    tstop_early_stopping *out = &spec->hooks.early_stopping;
    TSTOP_TRY(tstop_json_string(document, json, &out->metric, err));
    if (!json || strcmp(out->metric, "loss") == 0) return TSTOP_OK;
    const tstop_output *metric = tstop_spec_output(spec, TSTOP_ROLE_METRIC, out->metric);
    if (!metric) {
        const tstop_outputs *metrics = &spec->outputs[TSTOP_ROLE_METRIC];
        tstop_error_set(err, TSTOP_NOT_FOUND, "there is no metric \"%.100s\". Evaluation reports loss",
                        out->metric);
        for (size_t i = 0; i < metrics->count; i++) tstop_error_append(err, ", %s", metrics->items[i].name);
        return tstop_json_blame(document, json, TSTOP_NOT_FOUND, err);
    }
    const tstop_expr *tree = metric->formula.tree;
    const tstop_function *function = tree->kind == TSTOP_EXPR_CALL && tree->items[0]->kind == TSTOP_EXPR_NAME
                                         ? tstop_function_named(tstop_spec_metrics, tree->items[0]->text)
                                         : NULL;
    out->maximize = function && function->metric != TSTOP_METRIC_MEAN;
    if (out->maximize || states_direction) return TSTOP_OK;
    return tstop_fail_at(
        document, json->offset, err, TSTOP_INVALID,
        "early_stopping cannot tell whether a higher \"%s\" is better. Add \"maximize\": true or false",
        out->metric);
}

static tstop_status read_early_stopping(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    static const char *const keys[] = {"patience",  "metric", "maximize", "min_delta",
                                       "min_steps", "window", NULL};
    const tstop_document *document = &spec->document;
    const tstop_json *maximize = tstop_json_member(json, "maximize");
    tstop_early_stopping *out = &spec->hooks.early_stopping;
    TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
    TSTOP_TRY(read_watched_metric(spec, tstop_json_member(json, "metric"), maximize != NULL, err));
    TSTOP_TRY(tstop_json_flag(document, maximize, &out->maximize, err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "patience"), 1, &out->patience, err));
    TSTOP_TRY(tstop_json_real(document, tstop_json_member(json, "min_delta"), 0, &out->min_delta, err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "min_steps"), 0, &out->min_steps, err));
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "window"), 1, &out->window, err));
    if (!json || out->patience) return TSTOP_OK;
    return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                         "early_stopping needs \"patience\": how many steps to wait for a gain");
}

static tstop_status read_hooks(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    static const char *const keys[] = {"logging", "stop_at_step", "early_stopping", NULL};
    TSTOP_TRY(tstop_json_expect_keys(&spec->document, json, keys, err));
    TSTOP_TRY(read_logging(spec, tstop_json_member(json, "logging"), err));
    TSTOP_TRY(read_stop_at_step(spec, tstop_json_member(json, "stop_at_step"), err));
    return read_early_stopping(spec, tstop_json_member(json, "early_stopping"), err);
}

static tstop_status require_eval_input(const tstop_spec *spec, const char *who, size_t offset,
                                       tstop_error *err) {
    if (tstop_spec_has_input(spec, TSTOP_EVAL)) return TSTOP_OK;
    return tstop_fail_at(&spec->document, offset, err, TSTOP_INVALID,
                         "%s needs \"%s\" or \"holdout\" in input", who,
                         spec->input.is_synthetic ? "eval_records" : "eval");
}

static tstop_status check_evaluate_every(const tstop_spec *spec, tstop_error *err) {
    if (tstop_spec_setting(spec, TSTOP_SETTING_EVALUATE_EVERY) == 0) return TSTOP_OK;
    const tstop_json *json = spec->symbols[TSTOP_SETTING_EVALUATE_EVERY].json;
    size_t offset = (json ? json : spec->input.json)->key_offset;
    if (spec->outputs[TSTOP_ROLE_METRIC].count > 0)
        return require_eval_input(spec, "evaluate_every", offset, err);
    return tstop_fail_at(&spec->document, offset, err, TSTOP_INVALID,
                         "evaluate_every needs \"metrics\" to compute");
}

static tstop_status read_eval(tstop_spec *spec, tstop_error *err) {
    static const char *const keys[] = {"throttle_secs", "steps", "name", NULL};
    const tstop_document *document = &spec->document;
    const tstop_json *json = tstop_json_member(&document->root, "eval");
    const tstop_json *throttle = tstop_json_member(json, "throttle_secs");
    tstop_train_and_evaluate_options *out = &spec->evaluation;
    TSTOP_TRY(tstop_json_expect(document, json, JSON_OBJECT,
                                "an object of options (its files belong in input)", err));
    TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
    TSTOP_TRY(tstop_json_real(document, throttle, 0, &out->throttle_secs, err));
    if (out->throttle_secs == 0 && (throttle || spec->hooks.early_stopping.metric))
        out->throttle_secs = TSTOP_NEVER;
    TSTOP_TRY(tstop_json_whole(document, tstop_json_member(json, "steps"), 1, &out->evaluate.steps, err));
    TSTOP_TRY(tstop_json_string(document, tstop_json_member(json, "name"), &out->evaluate.name, err));
    spec->evaluates_while_training = json != NULL;
    return json ? require_eval_input(spec, "eval", json->key_offset, err) : TSTOP_OK;
}

/* A metric must be measured from time to time: between steps, which leaves out the loss, or after saves. */
static tstop_status arrange_early_stopping(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    tstop_early_stopping *stopping = &spec->hooks.early_stopping;
    if (!stopping->metric) return TSTOP_OK;
    TSTOP_TRY(require_eval_input(spec, "early stopping on a metric", json->key_offset, err));
    const tstop_run_config *config = &spec->config;
    if (config->model_dir) {
        const char *name = spec->evaluation.evaluate.name;
        stopping->history = tstop_arena_format(&spec->document.arena, "%s/eval%s%s", config->model_dir,
                                               name ? "_" : "", name ? name : "");
        if (!stopping->history) return tstop_fail_no_memory(err);
    }
    bool is_loss = strcmp(stopping->metric, "loss") == 0;
    if (!is_loss && tstop_spec_setting(spec, TSTOP_SETTING_EVALUATE_EVERY) > 0) return TSTOP_OK;
    spec->evaluates_while_training = true;
    if (config->save_checkpoints_steps > 0 || config->save_checkpoints_secs > 0) return TSTOP_OK;
    return tstop_fail_at(
        &spec->document, json->key_offset, err, TSTOP_INVALID,
        "early stopping sees \"%s\" at each checkpoint. Say how often with save_checkpoints_steps "
        "in \"config\"%s",
        stopping->metric, is_loss ? "" : ", or with the setting evaluate_every");
}

static tstop_status read_objective(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *minimize = tstop_json_member(spec->train, "minimize");
    const tstop_json *optimizer = tstop_json_member(spec->train, "optimizer");
    if (!minimize || !optimizer)
        return tstop_fail_at(document, spec->train->key_offset, err, TSTOP_INVALID, "train needs %s",
                             minimize ? "an \"optimizer\", such as \"adam\""
                                      : "\"minimize\", the key of the loss");
    const char *loss = "";
    TSTOP_TRY(tstop_json_string(document, minimize, &loss, err));
    TSTOP_TRY(tstop_spec_find_formula(spec, loss, minimize->key, minimize->offset, &spec->loss, err));
    const tstop_json *schedule = tstop_json_member(spec->train, "schedule");
    if (schedule) TSTOP_TRY(tstop_spec_read_formula(spec, schedule, &spec->schedule, err));
    return tstop_spec_read_formula(spec, optimizer, &spec->optimizer, err);
}

tstop_status tstop_spec_read_train(tstop_spec *spec, tstop_error *err) {
    spec->train = tstop_json_member(&spec->document.root, "train");
    const tstop_json *hooks = tstop_json_member(spec->train, "hooks");
    if (spec->train) TSTOP_TRY(read_objective(spec, err));
    TSTOP_TRY(read_hooks(spec, hooks, err));
    TSTOP_TRY(check_evaluate_every(spec, err));
    TSTOP_TRY(read_eval(spec, err));
    return arrange_early_stopping(spec, tstop_json_member(hooks, "early_stopping"), err);
}

tstop_train_options tstop_spec_train_options(const tstop_spec *spec) {
    return (tstop_train_options){.steps = spec->steps,
                                 .max_steps =
                                     spec->steps ? 0 : tstop_spec_setting(spec, TSTOP_SETTING_MAX_STEPS),
                                 .evaluate_every = tstop_spec_setting(spec, TSTOP_SETTING_EVALUATE_EVERY)};
}

bool tstop_spec_evaluates_while_training(const tstop_spec *spec) {
    return spec->evaluates_while_training;
}

tstop_train_and_evaluate_options tstop_spec_train_and_evaluate_options(const tstop_spec *spec) {
    tstop_train_and_evaluate_options options = spec->evaluation;
    options.train = tstop_spec_train_options(spec);
    return options;
}
