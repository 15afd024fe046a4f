/* "model" and "devices": the formulas, and where they run. */
#include <string.h>

#include "engine/spec/parts.h"

tstop_status tstop_formula_read(const tstop_document *document, const tstop_json *json, tstop_arena *arena,
                                tstop_formula *out, tstop_error *err) {
    const char *text = json_is_string(json->value) ? json_string_value(json->value) : json->typed;
    if (!text) return tstop_json_expect(document, json, JSON_STRING, "a formula in double quotes", err);
    *out = (tstop_formula){.document = document, .json = json, .text = text};
    size_t at;
    if (tstop_expr_parse(out->text, arena, &out->tree, &at, err) == TSTOP_OK) return TSTOP_OK;
    return tstop_formula_blame(out, at, err);
}

tstop_status tstop_spec_read_formula(tstop_spec *spec, const tstop_json *json, tstop_formula *out,
                                     tstop_error *err) {
    return tstop_formula_read(&spec->document, json, &spec->document.arena, out, err);
}

tstop_status tstop_spec_find_formula(const tstop_spec *spec, const char *key, const char *owner,
                                     size_t offset, size_t *symbol, tstop_error *err) {
    if (tstop_names_get(&spec->names, key, symbol) && spec->symbols[*symbol].kind == TSTOP_SYMBOL_FORMULA)
        return TSTOP_OK;
    tstop_nearest nearest = {.typed = key};
    for (size_t i = 0; i < spec->symbol_count; i++)
        if (spec->symbols[i].kind == TSTOP_SYMBOL_FORMULA)
            tstop_nearest_offer(&nearest, spec->symbols[i].name);
    tstop_error_set(err, TSTOP_NOT_FOUND, "%s names a key of model, and model has no \"%.200s\"", owner, key);
    tstop_document_locate(&spec->document, offset, err);
    return tstop_nearest_suggest(&nearest, err);
}

static tstop_status read_devices(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *devices = tstop_json_member(&document->root, "devices");
    TSTOP_TRY(tstop_json_expect(document, devices, JSON_OBJECT, "an object, such as {\"hidden\": \"/gpu:0\"}",
                                err));
    for (size_t i = 0; devices && i < devices->count; i++) {
        const tstop_json *json = &devices->children[i];
        size_t symbol;
        TSTOP_TRY(tstop_spec_find_formula(spec, json->key, devices->key, json->key_offset, &symbol, err));
        TSTOP_TRY(tstop_json_expect(document, json, JSON_STRING, "a device, such as \"/gpu:0\"", err));
        spec->symbols[symbol].device = json;
    }
    return TSTOP_OK;
}

/* NULL for want of memory. */
static const char *scope_of(tstop_arena *arena, const char *key) {
    char *scope = tstop_arena_new(arena, char, strlen(key) + 2), *end = scope;
    for (size_t length; scope && *key; key += length + (key[length] == '/')) {
        length = strcspn(key, "/");
        if (key[0] == '_') continue;
        end = mempcpy(end, key, length);
        *end++ = '/';
    }
    return scope;
}

tstop_status tstop_spec_read_model(tstop_spec *spec, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *model = tstop_json_member(&document->root, "model");
    TSTOP_TRY(tstop_json_expect(document, model, JSON_OBJECT, "an object of formulas", err));
    for (size_t i = 0; i < model->count; i++) {
        const tstop_json *json = &model->children[i];
        const char *slash = strrchr(json->key, '/');
        tstop_symbol symbol = {.kind = TSTOP_SYMBOL_FORMULA,
                               .name = slash ? slash + 1 : json->key,
                               .json = json,
                               .scope = scope_of(&spec->document.arena, json->key)};
        if (!symbol.scope) return tstop_fail_no_memory(err);
        TSTOP_TRY(tstop_spec_read_formula(spec, json, &symbol.formula, err));
        TSTOP_TRY(tstop_spec_declare(spec, &symbol, err));
    }
    return read_devices(spec, err);
}
