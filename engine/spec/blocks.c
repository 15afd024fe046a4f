/* "blocks": reads them, and finds them by name. */
#include "engine/spec/blocks.h"

#include <string.h>

static tstop_status declare(tstop_block *block, const char *name, size_t offset, tstop_error *err) {
    size_t other;
    if (!tstop_names_get(&block->names, name, &other))
        return tstop_names_put(&block->names, name, block->local_count, err);
    return tstop_fail_at(block->document, offset, err, TSTOP_INVALID,
                         "%s on line %d has taken the name \"%s\". Rename one of the two",
                         other < block->argument_count ? "an argument" : "the formula",
                         block->locals[other].json->line, name);
}

/* They are parsed as the call that they describe, NAME(x, units=8). */
static tstop_status parse_arguments(tstop_arena *arena, const tstop_block *block, tstop_formula *out,
                                    tstop_error *err) {
    const tstop_json *json = tstop_json_member(block->json, "arguments");
    const char *name = block->json->key;
    TSTOP_TRY(tstop_json_expect(block->document, json, JSON_STRING,
                                "names in one string, such as \"x, units=64\"", err));
    *out = (tstop_formula){
        .document = block->document,
        .json = json ? json : block->json,
        .text = tstop_arena_format(arena, "%s(%s)", name, json ? json_string_value(json->value) : ""),
        .lead = strlen(name) + 1};
    if (!out->text) return tstop_fail_no_memory(err);
    size_t at;
    if (tstop_expr_parse(out->text, arena, &out->tree, &at, err) != TSTOP_OK)
        return tstop_formula_blame(out, at, err);
    bool is_call = out->tree->kind == TSTOP_EXPR_CALL && out->tree->items[0]->kind == TSTOP_EXPR_NAME;
    if (is_call && out->tree->count - 1 <= TSTOP_MAX_ARGUMENTS) return TSTOP_OK;
    tstop_error_set(err, TSTOP_INVALID, "a block takes up to %d arguments, with commas between them",
                    TSTOP_MAX_ARGUMENTS);
    return tstop_formula_blame(out, out->tree->offset, err);
}

static tstop_status add_argument(tstop_block *block, const tstop_formula *all, const tstop_expr *tree,
                                 tstop_error *err) {
    bool has_default = tree->kind == TSTOP_EXPR_KEYWORD;
    if (!has_default && tree->kind != TSTOP_EXPR_NAME) {
        tstop_error_set(err, TSTOP_INVALID, "an argument is a name, or NAME=DEFAULT");
        return tstop_formula_blame(all, tree->offset, err);
    }
    TSTOP_TRY(declare(block, tree->text, all->json->offset, err));
    block->parameters[block->argument_count++] =
        (tstop_parameter){.name = tree->text, .is_optional = has_default};
    block->locals[block->local_count] = *all;
    block->locals[block->local_count++].tree = has_default ? tree->items[0] : NULL;
    return TSTOP_OK;
}

static tstop_status add_formula(tstop_arena *arena, tstop_block *block, const tstop_json *json,
                                tstop_error *err) {
    const char *slash = strrchr(json->key, '/');
    TSTOP_TRY(tstop_spec_check_key(block->document, json->key, true, json->key_offset, err));
    TSTOP_TRY(declare(block, slash ? slash + 1 : json->key, json->key_offset, err));
    TSTOP_TRY(tstop_names_put(&block->names, json->key, block->local_count, err));
    return tstop_formula_read(block->document, json, arena, &block->locals[block->local_count++], err);
}

static tstop_status read_shared(tstop_block *block, tstop_error *err) {
    const tstop_json *json = tstop_json_member(block->json, "shared");
    if (!json || json_is_false(json->value)) return TSTOP_OK;
    block->shared = json_is_true(json->value) ? block->json->key : json_string_value(json->value);
    if (!block->shared)
        return tstop_json_expect(block->document, json, JSON_STRING, "true, or the scope of the variables",
                                 err);
    return tstop_spec_check_key(block->document, block->shared, true, json->offset, err);
}

static tstop_status read_block(tstop_arena *arena, tstop_block *block, tstop_error *err) {
    static const char *const keys[] = {"description", "arguments", "formulas", "result", "shared", NULL};
    const tstop_document *document = block->document;
    TSTOP_TRY(tstop_json_expect_keys(document, block->json, keys, err));
    const tstop_json *formulas = tstop_json_member(block->json, "formulas");
    const tstop_json *result = tstop_json_member(block->json, "result");
    TSTOP_TRY(tstop_json_expect(document, tstop_json_member(block->json, "description"), JSON_STRING,
                                "a string", err));
    TSTOP_TRY(tstop_json_expect(document, formulas, JSON_OBJECT, "an object of formulas", err));
    size_t count = formulas ? formulas->count : 0;
    if (count == 0 && !result)
        return tstop_fail_at(document, block->json->offset, err, TSTOP_INVALID,
                             "the block \"%s\" needs \"formulas\", a \"result\", or both", block->json->key);
    if (count > TSTOP_SPEC_MAX_NAMES)
        return tstop_fail_at(document, formulas->offset, err, TSTOP_LIMIT,
                             "a block may have %d formulas. Split this one", TSTOP_SPEC_MAX_NAMES);
    tstop_formula arguments;
    TSTOP_TRY(parse_arguments(arena, block, &arguments, err));
    block->parameters = tstop_arena_new(arena, tstop_parameter, arguments.tree->count);
    block->locals = tstop_arena_new(arena, tstop_formula, arguments.tree->count + count);
    if (!block->parameters || !block->locals) return tstop_fail_no_memory(err);
    for (size_t i = 1; i < arguments.tree->count; i++)
        TSTOP_TRY(add_argument(block, &arguments, arguments.tree->items[i], err));
    for (size_t i = 0; i < count; i++) TSTOP_TRY(add_formula(arena, block, &formulas->children[i], err));
    if (result) TSTOP_TRY(tstop_formula_read(document, result, arena, &block->result, err));
    return read_shared(block, err);
}

static tstop_status add_block(tstop_spec *spec, const tstop_document *document, const tstop_json *json,
                              tstop_error *err) {
    const char *name = json->key;
    if (!tstop_spec_is_identifier(name) || strcmp(name, TSTOP_REPEAT) == 0)
        return tstop_fail_at(
            document, json->key_offset, err, TSTOP_INVALID,
            "\"%.*s\" cannot name a block. Use ASCII letters, digits and \"_\", with no digit "
            "first, and not \"" TSTOP_REPEAT "\"",
            TSTOP_SPEC_MAX_KEY_BYTES, name);
    size_t other;
    if (tstop_names_get(&spec->block_names, name, &other))
        return tstop_fail_at(document, json->key_offset, err, TSTOP_INVALID,
                             "%s:%d has a block \"%s\" too. Rename one of the two",
                             spec->blocks[other].document->path, spec->blocks[other].json->line, name);
    TSTOP_TRY(tstop_names_put(&spec->block_names, name, spec->block_count, err));
    tstop_block *block = &spec->blocks[spec->block_count++];
    *block = (tstop_block){.document = document, .json = json};
    return read_block(&spec->document.arena, block, err);
}

/* The imports, then the spec's own. */
static const tstop_document *document_at(const tstop_spec *spec, size_t index) {
    return index < spec->import_count ? &spec->imports[index] : &spec->document;
}

tstop_status tstop_spec_read_blocks(tstop_spec *spec, const tstop_spec_options *options, tstop_error *err) {
    TSTOP_TRY(tstop_spec_read_imports(spec, options, err));
    size_t count = 0;
    for (size_t i = 0; i <= spec->import_count; i++) {
        const tstop_json *blocks = tstop_json_member(&document_at(spec, i)->root, "blocks");
        TSTOP_TRY(tstop_json_expect(document_at(spec, i), blocks, JSON_OBJECT, "an object of blocks", err));
        count += blocks ? blocks->count : 0;
    }
    spec->blocks = tstop_arena_new(&spec->document.arena, tstop_block, count);
    if (!spec->blocks) return tstop_fail_no_memory(err);
    for (size_t i = 0; i <= spec->import_count; i++) {
        const tstop_json *blocks = tstop_json_member(&document_at(spec, i)->root, "blocks");
        for (size_t j = 0; blocks && j < blocks->count; j++)
            TSTOP_TRY(add_block(spec, document_at(spec, i), &blocks->children[j], err));
    }
    return TSTOP_OK;
}

void tstop_spec_release_blocks(tstop_spec *spec) {
    for (size_t i = 0; i < spec->block_count; i++) tstop_names_release(&spec->blocks[i].names);
    for (size_t i = 0; i < spec->import_count; i++) tstop_document_release(&spec->imports[i]);
    tstop_names_release(&spec->block_names);
}

/* A block hides a function of its name, so that a new function breaks no spec. But it does not hide it from
 * itself, nor from the files that its spec imports. */
tstop_block *tstop_block_named(const tstop_spec *spec, const tstop_block *caller, const char *name) {
    size_t index;
    if (!tstop_names_get(&spec->block_names, name, &index)) return NULL;
    tstop_block *block = &spec->blocks[index];
    bool is_importers = caller && caller->document != &spec->document && block->document == &spec->document;
    return (block == caller || is_importers) && tstop_function_named(tstop_spec_functions, name) ? NULL
                                                                                                 : block;
}

void tstop_block_offer_names(const tstop_spec *spec, tstop_nearest *nearest) {
    for (size_t i = 0; i < spec->block_count; i++) tstop_nearest_offer(nearest, spec->blocks[i].json->key);
}

tstop_status tstop_block_of_call(const tstop_spec *spec, const tstop_block *caller, const tstop_expr *call,
                                 tstop_block_use *out, size_t *error_offset, tstop_error *err) {
    *out = (tstop_block_use){0};
    const tstop_expr *name = call->items[0];
    if (name->kind != TSTOP_EXPR_NAME) return TSTOP_OK;
    out->is_repeat = strcmp(name->text, TSTOP_REPEAT) == 0;
    if (out->is_repeat && (call->count < 4 || call->items[2]->kind != TSTOP_EXPR_NAME ||
                           call->items[3]->kind == TSTOP_EXPR_KEYWORD)) {
        *error_offset = name->offset;
        return tstop_fail(
            err, TSTOP_INVALID,
            "repeat takes a count, a block's name and that block's arguments, as in repeat(12, layer, x)");
    }
    if (out->is_repeat) name = call->items[2];
    out->block = tstop_block_named(spec, caller, name->text);
    if (out->block || !out->is_repeat) return TSTOP_OK;
    *error_offset = name->offset;
    tstop_nearest nearest = {.typed = name->text};
    tstop_block_offer_names(spec, &nearest);
    tstop_error_set(err, TSTOP_NOT_FOUND, "\"blocks\" has no \"%s\" to repeat", name->text);
    return tstop_nearest_suggest(&nearest, err);
}
