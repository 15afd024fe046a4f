/* "metrics", "predictions", "summaries" and the tensors to log: each a list of keys, or formulas by name. */
#include <string.h>

#include "engine/spec/parts.h"

enum { MAX_OUTPUTS = 256 };

static const size_t limits[TSTOP_ROLE_COUNT] = {[TSTOP_ROLE_METRIC] = TSTOP_MAX_METRICS,
                                                [TSTOP_ROLE_PREDICTION] = TSTOP_MAX_PREDICTIONS,
                                                [TSTOP_ROLE_SUMMARY] = MAX_OUTPUTS,
                                                [TSTOP_ROLE_LOGGED] = MAX_OUTPUTS};

const tstop_output *tstop_spec_output(const tstop_spec *spec, tstop_role role, const char *name) {
    const tstop_outputs *outputs = &spec->outputs[role];
    for (size_t i = 0; i < outputs->count; i++)
        if (strcmp(outputs->items[i].name, name) == 0) return &outputs->items[i];
    return NULL;
}

/* A key, or a tensor's name, stands for itself without backticks. */
static bool is_bare_name(const tstop_spec *spec, const char *text) {
    return text &&
           (tstop_names_get(&spec->names, text, NULL) || (strchr(text, ':') && !strpbrk(text, "`[(")));
}

static tstop_status read_value(tstop_spec *spec, const tstop_json *json, tstop_formula *out,
                               tstop_error *err) {
    const char *text = json_string_value(json->value);
    if (!is_bare_name(spec, text)) return tstop_spec_read_formula(spec, json, out, err);
    tstop_expr name = {.kind = TSTOP_EXPR_TENSOR, .depth = 1, .text = text};
    *out = (tstop_formula){.document = &spec->document,
                           .json = json,
                           .text = text,
                           .tree = tstop_arena_copy(&spec->document.arena, &name, 1, sizeof name)};
    return out->tree ? TSTOP_OK : tstop_fail_no_memory(err);
}

/* An item of a list goes by the name of what it names. A tensor to log may be any formula. */
static tstop_status read_item(tstop_spec *spec, tstop_role role, const tstop_json *json, tstop_output *out,
                              tstop_error *err) {
    TSTOP_TRY(tstop_json_string(&spec->document, json, &out->name, err));
    size_t symbol;
    if (tstop_names_get(&spec->names, out->name, &symbol)) {
        out->name = spec->symbols[symbol].name;
    } else if (role != TSTOP_ROLE_LOGGED && strchr(out->name, '(')) {
        return tstop_fail_at(&spec->document, json->offset, err, TSTOP_INVALID,
                             "a formula needs a name. Write \"%s\": {\"NAME\": \"%.200s\"}", json->key,
                             out->name);
    } else if (role != TSTOP_ROLE_LOGGED) {
        return tstop_spec_find_formula(spec, out->name, json->key, json->offset, &symbol, err);
    }
    return read_value(spec, json, &out->formula, err);
}

static tstop_status read_vocabulary(tstop_spec *spec, const tstop_json *json, tstop_strings *out,
                                    tstop_error *err) {
    if (!json || !json_is_string(json->value)) return tstop_json_strings(&spec->document, json, out, err);
    tstop_nearest nearest = {.typed = json_string_value(json->value)};
    for (size_t i = 0; i < spec->input.feature_count; i++) {
        const tstop_input_feature *feature = &spec->input.features[i].read;
        *out = feature->as.vocabulary;
        if (out->count == 0) continue;
        if (strcmp(feature->name, nearest.typed) == 0) return TSTOP_OK;
        tstop_nearest_offer(&nearest, feature->name);
    }
    (void)tstop_fail_at(&spec->document, json->offset, err, TSTOP_NOT_FOUND,
                        "no feature \"%.200s\" has a vocabulary. Name one that has, or list the words here",
                        nearest.typed);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status read_member(tstop_spec *spec, tstop_role role, const tstop_json *json, tstop_output *out,
                                tstop_error *err) {
    static const char *const keys[] = {"value", "vocabulary", NULL};
    const tstop_document *document = &spec->document;
    out->name = json->key;
    if (role != TSTOP_ROLE_PREDICTION || !json_is_object(json->value))
        return read_value(spec, json, &out->formula, err);
    TSTOP_TRY(tstop_json_expect_keys(document, json, keys, err));
    const tstop_json *value = tstop_json_member(json, "value");
    if (!value)
        return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                             "%s needs \"value\", its formula", json->key);
    TSTOP_TRY(read_value(spec, value, &out->formula, err));
    return read_vocabulary(spec, tstop_json_member(json, "vocabulary"), &out->vocabulary, err);
}

static tstop_status check_name(const tstop_spec *spec, tstop_role role, const tstop_json *json,
                               const char *name, tstop_error *err) {
    const tstop_document *document = &spec->document;
    size_t limit = role == TSTOP_ROLE_METRIC ? TSTOP_METRIC_NAME_SIZE - 1 : TSTOP_SPEC_MAX_KEY_BYTES;
    if (!name[0] || strlen(name) > limit)
        return tstop_fail_at(document, json->key_offset, err, TSTOP_LIMIT,
                             "this name must have 1 to %zu bytes", limit);
    if (strcmp(name, "loss") == 0 && (role == TSTOP_ROLE_METRIC || role == TSTOP_ROLE_SUMMARY))
        return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                             "%s already reports \"loss\". Remove it here",
                             role == TSTOP_ROLE_METRIC ? "evaluation" : "training");
    if (!tstop_spec_output(spec, role, name)) return TSTOP_OK;
    return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                         "%s has \"%s\" twice. Remove it here", json->key, name);
}

tstop_status tstop_spec_read_role(tstop_spec *spec, tstop_role role, const tstop_json *json,
                                  tstop_error *err) {
    tstop_document *document = &spec->document;
    if (!json) return TSTOP_OK;
    bool has_names = json_is_object(json->value);
    if (!has_names)
        TSTOP_TRY(tstop_json_expect(document, json, JSON_ARRAY,
                                    "a list of the model's keys, or an object of formulas", err));
    if (json->count > limits[role])
        return tstop_fail_at(document, json->children[limits[role]].key_offset, err, TSTOP_LIMIT,
                             "a spec has at most %zu %s", limits[role], json->key);
    tstop_outputs *outputs = &spec->outputs[role];
    outputs->items = tstop_arena_new(&document->arena, tstop_output, json->count);
    if (!outputs->items) return tstop_fail_no_memory(err);
    for (; outputs->count < json->count; outputs->count++) {
        const tstop_json *entry = &json->children[outputs->count];
        tstop_output *output = &outputs->items[outputs->count];
        TSTOP_TRY((has_names ? read_member : read_item)(spec, role, entry, output, err));
        TSTOP_TRY(check_name(spec, role, entry, output->name, err));
    }
    return TSTOP_OK;
}

tstop_status tstop_spec_read_outputs(tstop_spec *spec, tstop_error *err) {
    const tstop_json *root = &spec->document.root;
    TSTOP_TRY(tstop_spec_read_role(spec, TSTOP_ROLE_METRIC, tstop_json_member(root, "metrics"), err));
    TSTOP_TRY(tstop_spec_read_role(spec, TSTOP_ROLE_PREDICTION, tstop_json_member(root, "predictions"), err));
    return tstop_spec_read_role(spec, TSTOP_ROLE_SUMMARY, tstop_json_member(root, "summaries"), err);
}

const char *const *tstop_spec_vocabulary(const tstop_spec *spec, const char *prediction, size_t *count) {
    const tstop_output *output = tstop_spec_output(spec, TSTOP_ROLE_PREDICTION, prediction);
    *count = output ? output->vocabulary.count : 0;
    return *count ? output->vocabulary.items : NULL;
}
