/* "params": the engine's settings and the user's own values, and the overrides of both. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "engine/spec/parts.h"

typedef struct {
    const char *name;
    tstop_operand initial; /* its kind is the setting's */
    double minimum;
} setting;

#define WHOLE(default_value) {.kind = TSTOP_OPERAND_INTEGER, .number = (default_value)}

static const setting settings[TSTOP_SETTING_COUNT] = {
    [TSTOP_SETTING_BATCH_SIZE] = {"batch_size", WHOLE(100), 1},
    [TSTOP_SETTING_DTYPE] = {"dtype", {.kind = TSTOP_OPERAND_STRING, .text = "float32"}, 0},
    [TSTOP_SETTING_EPOCHS] = {"epochs", WHOLE(0), 0},
    [TSTOP_SETTING_EVAL_BATCH_SIZE] = {"eval_batch_size", WHOLE(1000), 1},
    [TSTOP_SETTING_EVALUATE_EVERY] = {"evaluate_every", WHOLE(0), 0},
    [TSTOP_SETTING_LEARNING_RATE] = {"learning_rate", {.kind = TSTOP_OPERAND_FLOAT, .number = 0.001}, 0},
    [TSTOP_SETTING_MAX_STEPS] = {"max_steps", WHOLE(0), 0},
    [TSTOP_SETTING_PREDICT_BATCH_SIZE] = {"predict_batch_size", WHOLE(1000), 1},
    [TSTOP_SETTING_SEED] = {"seed", WHOLE(0), 0},
    [TSTOP_SETTING_SHUFFLE] = {"shuffle", {.kind = TSTOP_OPERAND_BOOL, .number = 1}, 0},
};

bool tstop_spec_is_setting(const char *name) {
    for (size_t i = 0; i < TSTOP_SETTING_COUNT; i++)
        if (strcmp(settings[i].name, name) == 0) return true;
    return false;
}

static bool is_real(const tstop_operand *value) {
    return value->kind == TSTOP_OPERAND_INTEGER || value->kind == TSTOP_OPERAND_FLOAT;
}

static tstop_status fail_expecting(const char *name, const char *wanted, const tstop_operand *value,
                                   tstop_error *err) {
    return tstop_fail(err, TSTOP_INVALID, "%s must be %s, not %s", name, wanted,
                      tstop_operand_describe(value).text);
}

static tstop_status set_float_type(tstop_spec *spec, const tstop_operand *value, tstop_error *err) {
    if (value->kind == TSTOP_OPERAND_STRING &&
        tstop_dtype_parse(value->text, &spec->float_type, err) == TSTOP_OK &&
        (spec->float_type == TSTOP_F32 || spec->float_type == TSTOP_F64))
        return TSTOP_OK;
    return fail_expecting("dtype", "float32 or float64", value, err);
}

static tstop_status check_setting(const setting *rule, const tstop_operand *value, tstop_error *err) {
    tstop_operand_kind kind = rule->initial.kind;
    if (kind == TSTOP_OPERAND_BOOL)
        return value->kind == kind ? TSTOP_OK : fail_expecting(rule->name, "true or false", value, err);
    bool is_whole = kind == TSTOP_OPERAND_INTEGER;
    if (is_real(value) && value->number >= rule->minimum &&
        (is_whole ? tstop_is_whole(value->number) : isfinite(value->number)))
        return TSTOP_OK;
    return tstop_fail(err, TSTOP_INVALID,
                      is_whole ? "%s must be a whole number from %g to 2**53, not %s"
                               : "%s must be a finite number of %g or more, not %s",
                      rule->name, rule->minimum, tstop_operand_describe(value).text);
}

/* A param of the user's own keeps the type that the file gave it. */
static tstop_status check_same_type(const tstop_symbol *param, const tstop_operand *value, tstop_error *err) {
    if (value->kind == param->value.kind || (is_real(value) && is_real(&param->value))) return TSTOP_OK;
    const char *wanted = is_real(&param->value)                    ? "a number"
                         : param->value.kind == TSTOP_OPERAND_BOOL ? "true or false"
                                                                   : "a list, such as [1, 2]";
    return fail_expecting(param->name, wanted, value, err);
}

static tstop_status assign(tstop_spec *spec, size_t index, tstop_operand value, tstop_error *err) {
    if (index == TSTOP_SETTING_DTYPE)
        TSTOP_TRY(set_float_type(spec, &value, err));
    else if (index < TSTOP_SETTING_COUNT)
        TSTOP_TRY(check_setting(&settings[index], &value, err));
    else
        TSTOP_TRY(check_same_type(&spec->symbols[index], &value, err));
    if (index < TSTOP_SETTING_COUNT) value.kind = settings[index].initial.kind;
    spec->symbols[index].value = value;
    return TSTOP_OK;
}

static tstop_status value_of_json(tstop_spec *spec, const tstop_json *json, tstop_operand *out,
                                  tstop_error *err) {
    const json_t *value = json->value;
    if (json_is_number(value)) {
        *out = (tstop_operand){.kind = json_is_integer(value) ? TSTOP_OPERAND_INTEGER : TSTOP_OPERAND_FLOAT,
                               .number = json_number_value(value)};
    } else if (json_is_boolean(value)) {
        *out = tstop_operand_of_bool(json_is_true(value));
    } else if (json_is_string(value)) {
        *out = (tstop_operand){.kind = TSTOP_OPERAND_STRING, .text = json_string_value(value)};
    } else if (json_is_null(value)) {
        return tstop_fail_at(&spec->document, json->offset, err, TSTOP_INVALID,
                             "%s is null. Give it a value, or leave it out", json->key);
    } else {
        TSTOP_TRY(tstop_json_expect(&spec->document, json, JSON_ARRAY,
                                    "a number, a string, true, false or a list", err));
        tstop_operand *items = tstop_arena_new(&spec->document.arena, tstop_operand, json->count);
        if (!items) return tstop_fail_no_memory(err);
        for (size_t i = 0; i < json->count; i++)
            TSTOP_TRY(value_of_json(spec, &json->children[i], &items[i], err));
        *out = (tstop_operand){.kind = TSTOP_OPERAND_LIST, .items = items, .count = json->count};
    }
    return TSTOP_OK;
}

static tstop_status read_param(tstop_spec *spec, const tstop_json *json, tstop_error *err) {
    tstop_symbol param = {.kind = TSTOP_SYMBOL_PARAM, .name = json->key, .json = json};
    TSTOP_TRY(value_of_json(spec, json, &param.value, err));
    size_t index;
    if (!tstop_names_get(&spec->names, json->key, &index)) return tstop_spec_declare(spec, &param, err);
    spec->symbols[index].json = json;
    if (assign(spec, index, param.value, err) == TSTOP_OK) return TSTOP_OK;
    tstop_document_locate(&spec->document, json->offset, err);
    return tstop_error_status(err);
}

/* Takes a literal or a list of them, with true and false in JSON's spelling too. */
static bool value_of_tree(tstop_arena *arena, const tstop_expr *tree, tstop_operand *out) {
    if (tree->kind == TSTOP_EXPR_NAME) {
        *out = tstop_operand_of_bool(strcasecmp(tree->text, "true") == 0);
        return out->number != 0 || strcasecmp(tree->text, "false") == 0 ||
               tstop_spec_constant(tree->text, out);
    }
    if (tree->kind == TSTOP_EXPR_UNARY) {
        tstop_operand operand;
        tstop_error ignored;
        return value_of_tree(arena, tree->items[0], &operand) &&
               tstop_operand_fold(tree->op, &operand, NULL, out, &ignored) == TSTOP_OK;
    }
    if (tree->kind != TSTOP_EXPR_LIST && tree->kind != TSTOP_EXPR_TUPLE)
        return tstop_operand_of_literal(tree, out);
    tstop_operand *items = tstop_arena_new(arena, tstop_operand, tree->count);
    *out = (tstop_operand){.kind = TSTOP_OPERAND_LIST, .items = items, .count = tree->count};
    for (size_t i = 0; items && i < tree->count; i++)
        if (!value_of_tree(arena, tree->items[i], &items[i])) return false;
    return items != NULL;
}

static tstop_status apply_override(tstop_spec *spec, const char *override, tstop_error *err) {
    tstop_arena *arena = &spec->document.arena;
    const char *equals = strchr(override, '=');
    if (!equals) return tstop_fail(err, TSTOP_INVALID, "write it as KEY=VALUE");
    const char *name = tstop_arena_strndup(arena, override, (size_t)(equals - override));
    tstop_operand value = {.kind = TSTOP_OPERAND_STRING, .text = tstop_arena_strdup(arena, equals + 1)};
    if (!name || !value.text) return tstop_fail_no_memory(err);

    size_t index, at;
    if (!tstop_names_get(&spec->names, name, &index)) {
        tstop_nearest nearest = {.typed = name};
        for (size_t i = 0; i < spec->symbol_count; i++) tstop_nearest_offer(&nearest, spec->symbols[i].name);
        for (const char *const *key = tstop_spec_config_keys; *key; key++)
            tstop_nearest_offer(&nearest, *key);
        for (const char *const *key = tstop_spec_session_keys; *key; key++)
            tstop_nearest_offer(&nearest, *key);
        static const char *const others[] = {"warm_start_from", "input.holdout", "train.optimizer",
                                             "train.schedule", NULL};
        for (const char *const *key = others; *key; key++) tstop_nearest_offer(&nearest, *key);
        tstop_error_set(err, TSTOP_NOT_FOUND, "params has no \"%s\"", name);
        for (size_t i = 0; i < spec->symbol_count && !nearest.best; i++)
            tstop_error_append(err, "%s%s", i ? ", " : ". It has ", spec->symbols[i].name);
        return tstop_nearest_suggest(&nearest, err);
    }
    /* What is no literal stays a string, which the check of its type then quotes. */
    const tstop_expr *tree;
    tstop_operand literal;
    bool is_literal = tstop_expr_parse(value.text, arena, &tree, &at, err) == TSTOP_OK &&
                      value_of_tree(arena, tree, &literal);
    bool wants_string = spec->symbols[index].value.kind == TSTOP_OPERAND_STRING;
    if (is_literal && (!wants_string || literal.kind == TSTOP_OPERAND_STRING)) value = literal;
    spec->symbols[index].is_overridden = true;
    return assign(spec, index, value, err);
}

/* The seed also goes by TensorFlow's name for it. */
static tstop_status read_config_seed(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *json =
        tstop_json_member(tstop_json_member(&document->root, "config"), "tf_random_seed");
    tstop_symbol *seed = &spec->symbols[TSTOP_SETTING_SEED];
    int64_t number = (int64_t)seed->value.number;
    TSTOP_TRY(tstop_json_whole(document, json, 0, &number, err));
    if (json && seed->json && !tstop_document_is_patch(document, json))
        return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                             "tf_random_seed is the \"seed\" of line %d. Keep one of the two",
                             seed->json->line);
    seed->value.number = (double)number;
    return TSTOP_OK;
}

tstop_status tstop_spec_read_params(tstop_spec *spec, tstop_strings overrides, tstop_error *err) {
    for (size_t i = 0; i < TSTOP_SETTING_COUNT; i++) {
        TSTOP_TRY(tstop_spec_declare(
            spec, &(tstop_symbol){.kind = TSTOP_SYMBOL_PARAM, .name = settings[i].name}, err));
        TSTOP_TRY(assign(spec, i, settings[i].initial, err));
    }
    const tstop_json *params = tstop_json_member(&spec->document.root, "params");
    TSTOP_TRY(tstop_json_expect(&spec->document, params, JSON_OBJECT, "an object", err));
    for (size_t i = 0; params && i < params->count; i++)
        TSTOP_TRY(read_param(spec, &params->children[i], err));
    TSTOP_TRY(read_config_seed(spec, err));
    for (size_t i = 0; i < overrides.count; i++)
        TSTOP_TRY(tstop_context(err, apply_override(spec, overrides.items[i], err), "%s: cannot set %.100s",
                                spec->document.path, overrides.items[i]));
    return TSTOP_OK;
}

tstop_status tstop_spec_check_params_used(const tstop_spec *spec, tstop_error *err) {
    for (size_t i = TSTOP_SETTING_COUNT; i < spec->symbol_count; i++) {
        const tstop_symbol *param = &spec->symbols[i];
        if (param->kind != TSTOP_SYMBOL_PARAM || param->is_used) continue;
        if (tstop_is_among(param->name, tstop_spec_config_keys))
            return tstop_fail_at(&spec->document, param->json->key_offset, err, TSTOP_INVALID,
                                 "\"%s\" is not a param. Move it to \"config\"", param->name);
        tstop_nearest nearest = {.typed = param->name};
        for (size_t j = 0; j < TSTOP_SETTING_COUNT; j++) tstop_nearest_offer(&nearest, settings[j].name);
        tstop_error_set(err, TSTOP_NOT_FOUND, "\"%s\" is not a setting, and no formula uses it", param->name);
        tstop_document_locate(&spec->document, param->json->key_offset, err);
        for (size_t j = 0; j < TSTOP_SETTING_COUNT && !nearest.best; j++)
            tstop_error_append(err, "%s%s", j ? ", " : ". Remove it, or use one of ", settings[j].name);
        return tstop_nearest_suggest(&nearest, err);
    }
    return TSTOP_OK;
}
