/* The names that formulas can use: params, features and other formulas, then a few constants. */
#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "engine/spec/parts.h"

#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static const struct {
    const char *name;
    double number;
} constants[] = {{"e", M_E}, {"inf", (double)INFINITY}, {"nan", (double)NAN}, {"pi", M_PI}};

bool tstop_spec_constant(const char *name, tstop_operand *out) {
    for (size_t i = 0; i < TSTOP_COUNT(constants); i++) {
        if (strcmp(constants[i].name, name) != 0) continue;
        *out = (tstop_operand){.kind = TSTOP_OPERAND_FLOAT, .number = constants[i].number};
        return true;
    }
    tstop_dtype dtype;
    tstop_error ignored;
    *out = (tstop_operand){.kind = TSTOP_OPERAND_STRING, .text = name};
    return tstop_dtype_parse(name, &dtype, &ignored) == TSTOP_OK;
}

void tstop_spec_offer_constants(tstop_nearest *nearest) {
    for (size_t i = 0; i < TSTOP_COUNT(constants); i++) tstop_nearest_offer(nearest, constants[i].name);
    for (tstop_dtype dtype = TSTOP_NO_DTYPE; dtype < TSTOP_DTYPE_LIMIT; dtype++)
        if (tstop_dtype_size(dtype)) tstop_nearest_offer(nearest, tstop_dtype_name(dtype));
}

bool tstop_spec_is_numpy(const tstop_spec *spec, const tstop_expr *tree) {
    if (tree->kind == TSTOP_EXPR_ATTRIBUTE && strcmp(tree->text, "linalg") == 0) tree = tree->items[0];
    return tree->kind == TSTOP_EXPR_NAME &&
           (strcmp(tree->text, "np") == 0 || strcmp(tree->text, "numpy") == 0) &&
           !tstop_names_get(&spec->names, tree->text, NULL);
}

bool tstop_spec_is_training(const tstop_spec *spec, const tstop_expr *tree) {
    return tree->kind == TSTOP_EXPR_NAME && strcmp(tree->text, "training") == 0 &&
           !tstop_names_get(&spec->names, tree->text, NULL);
}

unsigned tstop_spec_branch_modes(const tstop_spec *spec, const tstop_expr *tree, size_t item) {
    if (tree->kind != TSTOP_EXPR_CONDITIONAL) return TSTOP_ALL_MODES;
    const tstop_expr *condition = tree->items[1];
    bool is_negated = condition->kind == TSTOP_EXPR_UNARY && condition->op == TSTOP_OPERATOR_NOT;
    if (!tstop_spec_is_training(spec, is_negated ? condition->items[0] : condition)) return TSTOP_ALL_MODES;
    return tstop_mode_bit(TSTOP_TRAIN) ^ ((item == 0) == is_negated ? (unsigned)TSTOP_ALL_MODES : 0);
}

static bool is_valid_key(const char *key, bool allows_slashes) {
    if (strlen(key) > TSTOP_SPEC_MAX_KEY_BYTES) return false;
    for (;; key++) {
        size_t length = strspn(key, IDENTIFIER_CHARACTERS "-.");
        if (length == 0) return false;
        key += length;
        if (*key != '/' || !allows_slashes) return *key == '\0';
    }
}

tstop_status tstop_spec_check_key(const tstop_document *document, const char *key, bool allows_slashes,
                                  size_t offset, tstop_error *err) {
    if (is_valid_key(key, allows_slashes)) return TSTOP_OK;
    return tstop_fail_at(
        document, offset, err, TSTOP_INVALID,
        "\"%.*s\" cannot be a name. Use 1 to %d ASCII letters, digits, \"_\", \"-\" and \".\"",
        TSTOP_SPEC_MAX_KEY_BYTES, key, TSTOP_SPEC_MAX_KEY_BYTES);
}

bool tstop_spec_is_identifier(const char *name) {
    return is_valid_key(name, false) && !strpbrk(name, "-.") && !strchr("0123456789", name[0]);
}

static tstop_status check_name(const tstop_spec *spec, const tstop_symbol *symbol, tstop_error *err) {
    const tstop_document *document = &spec->document;
    const tstop_json *json = symbol->json;
    TSTOP_TRY(tstop_spec_check_key(document, json->key, symbol->kind == TSTOP_SYMBOL_FORMULA,
                                   json->key_offset, err));
    size_t index;
    if (!tstop_names_get(&spec->names, symbol->name, &index)) return TSTOP_OK;
    if (index < TSTOP_SETTING_COUNT)
        return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                             "\"%s\" is a setting. Move it to \"params\", or choose another name",
                             symbol->name);
    return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                         "line %d has taken the name \"%s\". Rename one of the two",
                         spec->symbols[index].json->line, symbol->name);
}

tstop_status tstop_spec_declare(tstop_spec *spec, const tstop_symbol *symbol, tstop_error *err) {
    if (symbol->json) {
        TSTOP_TRY(check_name(spec, symbol, err));
        TSTOP_TRY(tstop_names_put(&spec->names, symbol->json->key, spec->symbol_count, err));
    }
    TSTOP_TRY(tstop_names_put(&spec->names, symbol->name, spec->symbol_count, err));
    spec->symbols[spec->symbol_count++] = *symbol;
    return TSTOP_OK;
}

tstop_status tstop_spec_find(const tstop_spec *spec, const char *name, size_t *symbol, tstop_error *err) {
    if (tstop_names_get(&spec->names, name, symbol)) return TSTOP_OK;
    tstop_nearest nearest = {.typed = name};
    for (size_t i = 0; i < spec->symbol_count; i++) tstop_nearest_offer(&nearest, spec->symbols[i].name);
    tstop_nearest_offer(&nearest, "training");
    /* Without its backticks, `x-input` reads as x minus input. */
    for (size_t i = 0, length = strlen(name); i < spec->symbol_count; i++) {
        const char *other = spec->symbols[i].name;
        if (strncmp(other, name, length) == 0 && (other[length] == '-' || other[length] == '.'))
            nearest.best = other;
    }
    tstop_error_set(err, TSTOP_NOT_FOUND, "no param, input or formula is named \"%s\"", name);
    if (!nearest.best || !nearest.best[strspn(nearest.best, IDENTIFIER_CHARACTERS)])
        return tstop_nearest_suggest(&nearest, err);
    tstop_error_append(err, ". Did you mean `%s`, which a formula writes in backticks?", nearest.best);
    return tstop_error_status(err);
}
