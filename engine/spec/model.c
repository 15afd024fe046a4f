/* "model", "metrics" and "train": the formulas, and the parts that they play. */
#include <string.h>

#include "engine/spec/parts.h"

static tstop_status read_formula(tstop_spec *spec, const tstop_json *json, tstop_formula *out,
                                 tstop_error *err) {
    TSTOP_TRY(tstop_json_expect(&spec->document, json, JSON_STRING, "a formula in double quotes", err));
    *out = (tstop_formula){.json = json, .text = json_string_value(json->value)};
    size_t at;
    if (tstop_expr_parse(out->text, &spec->document.arena, &out->tree, &at, err) == TSTOP_OK) return TSTOP_OK;
    return tstop_formula_blame(spec, out, at, err);
}

static tstop_status find_formula(const tstop_spec *spec, const tstop_json *json, size_t *out,
                                 tstop_error *err) {
    const char *name = "";
    TSTOP_TRY(tstop_json_string(&spec->document, json, &name, err));
    if (tstop_names_get(&spec->names, name, out) && spec->symbols[*out].kind == TSTOP_SYMBOL_FORMULA)
        return TSTOP_OK;
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < spec->symbol_count; i++)
        if (spec->symbols[i].kind == TSTOP_SYMBOL_FORMULA)
            tstop_nearest_offer(&nearest, spec->symbols[i].name);
    tstop_error_set(err, TSTOP_NOT_FOUND, "%s names a key of model, and model has no \"%s\"", json->key,
                    name);
    tstop_document_locate(&spec->document, json->offset, err);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status read_metric(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    if (spec->metric_count == TSTOP_MAX_METRICS)
        return tstop_fail_at(&spec->document, json->offset, err, TSTOP_LIMIT, "a spec has at most %d metrics",
                             TSTOP_MAX_METRICS);
    size_t index;
    TSTOP_TRY(find_formula(spec, json, &index, err));
    const char *name = spec->symbols[index].name;
    if (strlen(name) >= TSTOP_METRIC_NAME_SIZE)
        return tstop_fail_at(&spec->document, json->offset, err, TSTOP_LIMIT,
                             "a metric's name has at most %d characters", TSTOP_METRIC_NAME_SIZE - 1);
    bool is_reported = strcmp(name, "loss") == 0;
    for (size_t i = 0; i < spec->metric_count; i++) is_reported |= spec->metrics[i] == index;
    if (is_reported)
        return tstop_fail_at(&spec->document, json->offset, err, TSTOP_INVALID,
                             "evaluation already reports \"%s\". Remove it here", name);
    spec->metrics[spec->metric_count++] = index;
    return TSTOP_OK;
}

static tstop_status read_train(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *train = tstop_json_member(&document->root, "train");
    const tstop_json *minimize = tstop_json_member(train, "minimize");
    const tstop_json *optimizer = tstop_json_member(train, "optimizer");
    if (!minimize || !optimizer)
        return tstop_fail_at(document, train->key_offset, err, TSTOP_INVALID, "train needs %s",
                             minimize ? "an \"optimizer\", such as \"adam\""
                                      : "\"minimize\", the key of the loss");
    TSTOP_TRY(find_formula(spec, minimize, &spec->loss, err));
    return read_formula(spec, optimizer, &spec->optimizer, err);
}

tstop_status tstop_spec_read_model(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *model = tstop_json_member(&document->root, "model");
    TSTOP_TRY(tstop_json_expect(document, model, JSON_OBJECT, "an object of formulas", err));
    for (size_t i = 0; i < model->count; i++) {
        const tstop_json *json = &model->children[i];
        const char *slash = strrchr(json->key, '/');
        tstop_symbol symbol = {
            .kind = TSTOP_SYMBOL_FORMULA, .name = slash ? slash + 1 : json->key, .json = json};
        TSTOP_TRY(read_formula(spec, json, &symbol.formula, err));
        TSTOP_TRY(tstop_spec_declare(spec, &symbol, err));
    }
    const tstop_json *metrics = tstop_json_member(&document->root, "metrics");
    TSTOP_TRY(tstop_json_expect(document, metrics, JSON_ARRAY, "a list of the model's keys", err));
    for (size_t i = 0; metrics && i < metrics->count; i++)
        TSTOP_TRY(read_metric(spec, &metrics->children[i], err));
    return read_train(spec, err);
}
