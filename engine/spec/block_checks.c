/* Checks a block once, whatever its arguments: its names, its calls, and the order of its formulas. */
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "engine/spec/blocks.h"

typedef struct {
    size_t local, offset;
} use;

typedef struct {
    size_t first_use, end_use;
    tstop_visit visit;
} vertex;

typedef struct {
    tstop_spec *spec;
    tstop_block *block;
    tstop_call_place place;
    size_t visible; /* how many of the locals: a default sees only the arguments before it */
    vertex *vertices;
    use *uses;
    size_t use_count, use_capacity, placed;
} checker;

static tstop_status fail_on_name(const checker *c, const tstop_expr *tree, tstop_error *err) {
    const tstop_spec *spec = c->spec;
    const tstop_block *block = c->block;
    tstop_nearest nearest = {.typed = tree->text};
    if (tstop_names_get(&spec->names, tree->text, NULL) || strpbrk(tree->text, "/:")) {
        tstop_error_set(err, TSTOP_NOT_FOUND, "the block \"%s\" cannot see \"%s\". Pass it as an argument",
                        block->json->key, tree->text);
        return tstop_formula_blame(c->place.formula, tree->offset, err);
    }
    for (size_t i = 0; i < c->visible; i++)
        tstop_nearest_offer(&nearest, i < block->argument_count ? block->parameters[i].name
                                                                : block->locals[i].json->key);
    for (size_t i = 0; i < spec->symbol_count; i++)
        if (spec->symbols[i].kind == TSTOP_SYMBOL_PARAM) tstop_nearest_offer(&nearest, spec->symbols[i].name);
    tstop_error_set(err, TSTOP_NOT_FOUND,
                    "no param, and no argument or formula of the block \"%s\", is named \"%s\"",
                    block->json->key, tree->text);
    (void)tstop_nearest_suggest(&nearest, err);
    return tstop_formula_blame(c->place.formula, tree->offset, err);
}

static tstop_status check_name(checker *c, const tstop_expr *tree, tstop_error *err) {
    tstop_spec *spec = c->spec;
    size_t index;
    tstop_operand constant;
    if (tstop_names_get(&c->block->names, tree->text, &index) && index < c->visible) {
        TSTOP_TRY(tstop_reserve(c->uses, c->use_capacity, c->use_count + 1, err));
        c->uses[c->use_count++] = (use){index, tree->offset};
    } else if (tstop_names_get(&spec->names, tree->text, &index) &&
               spec->symbols[index].kind == TSTOP_SYMBOL_PARAM) {
        spec->symbols[index].is_used = true;
    } else if (!tstop_spec_is_numpy(spec, tree) && !tstop_spec_is_training(spec, tree) &&
               !tstop_spec_constant(tree->text, &constant)) {
        return fail_on_name(c, tree, err);
    }
    return TSTOP_OK;
}

static tstop_status walk(checker *c, const tstop_expr *tree, tstop_error *err) {
    if (tree->kind == TSTOP_EXPR_NAME || tree->kind == TSTOP_EXPR_TENSOR) return check_name(c, tree, err);
    tstop_call_facts call = {0};
    if (tree->kind == TSTOP_EXPR_CALL) TSTOP_TRY(tstop_spec_check_call(c->spec, &c->place, tree, &call, err));
    c->block->makes_variables |= call.makes_variables && !c->block->shared;
    c->block->shares_variables |= call.makes_variables && c->block->shared;
    if (call.depth >= c->block->depth) c->block->depth = call.depth + 1;
    unsigned outer = c->place.modes;
    for (size_t i = 0; i < tree->count; i++) {
        c->place.modes = outer & tstop_spec_branch_modes(c->spec, tree, i);
        if (tree->items[i] != call.callee && tree->items[i] != call.repeated)
            TSTOP_TRY(walk(c, tree->items[i], err));
    }
    c->place.modes = outer;
    return TSTOP_OK;
}

static tstop_status place_formula(checker *c, size_t local, tstop_error *err) {
    tstop_block *block = c->block;
    vertex *own = &c->vertices[local];
    if (local < block->argument_count || own->visit == TSTOP_VISIT_DONE) return TSTOP_OK;
    own->visit = TSTOP_VISIT_OPEN;
    for (size_t i = own->first_use; i < own->end_use; i++) {
        const use *used = &c->uses[i];
        if (c->vertices[used->local].visit == TSTOP_VISIT_OPEN) {
            tstop_error_set(err, TSTOP_INVALID, "\"%s\" depends on itself through this use. Break the circle",
                            block->locals[used->local].json->key);
            return tstop_formula_blame(&block->locals[local], used->offset, err);
        }
        TSTOP_TRY(place_formula(c, used->local, err));
    }
    own->visit = TSTOP_VISIT_DONE;
    block->order[c->placed++] = local;
    return TSTOP_OK;
}

static tstop_status check_locals(checker *c, tstop_error *err) {
    const tstop_block *block = c->block;
    for (size_t i = 0; i <= block->local_count; i++) {
        c->place.formula = i < block->local_count ? &block->locals[i] : &block->result;
        c->visible = i < block->argument_count ? i : block->local_count;
        c->vertices[i].first_use = c->use_count;
        if (c->place.formula->tree) TSTOP_TRY(walk(c, c->place.formula->tree, err));
        c->vertices[i].end_use = c->use_count;
    }
    for (size_t i = 0; i < block->local_count; i++) TSTOP_TRY(place_formula(c, i, err));
    return TSTOP_OK;
}

static tstop_status check_block(tstop_spec *spec, tstop_block *block, int depth, tstop_error *err) {
    if (block->visit == TSTOP_VISIT_DONE) return TSTOP_OK;
    checker c = {.spec = spec,
                 .block = block,
                 .place = {.caller = block, .depth = depth, .modes = TSTOP_ALL_MODES},
                 .vertices = tstop_arena_new(&spec->document.arena, vertex, block->local_count + 1)};
    block->order = tstop_arena_new(&spec->document.arena, size_t, block->local_count);
    if (!c.vertices || !block->order) return tstop_fail_no_memory(err);
    block->visit = TSTOP_VISIT_OPEN;
    block->depth = 1;
    tstop_status status = check_locals(&c, err);
    block->visit = TSTOP_VISIT_DONE;
    free(c.uses);
    return status;
}

static tstop_status check_callee(tstop_spec *spec, const tstop_call_place *place, const tstop_expr *name,
                                 tstop_block *block, tstop_error *err) {
    if (block->visit == TSTOP_VISIT_OPEN) {
        tstop_error_set(err, TSTOP_INVALID, "the block \"%s\" calls itself through this call. Use repeat",
                        name->text);
        return tstop_formula_blame(place->formula, name->offset, err);
    }
    if (place->depth < TSTOP_SPEC_MAX_BLOCK_DEPTH) {
        TSTOP_TRY(check_block(spec, block, place->depth + 1, err));
        if (place->depth + block->depth <= TSTOP_SPEC_MAX_BLOCK_DEPTH) return TSTOP_OK;
    }
    tstop_error_set(err, TSTOP_LIMIT, "blocks call each other more than %d deep. Merge some",
                    TSTOP_SPEC_MAX_BLOCK_DEPTH);
    return tstop_formula_blame(place->formula, name->offset, err);
}

tstop_status tstop_spec_check_call(tstop_spec *spec, const tstop_call_place *place, const tstop_expr *call,
                                   tstop_call_facts *out, tstop_error *err) {
    const tstop_expr *name = call->items[0];
    *out = (tstop_call_facts){.callee = name->kind == TSTOP_EXPR_NAME ? name : NULL};
    tstop_block_use called;
    size_t at;
    if (tstop_block_of_call(spec, place->caller, call, &called, &at, err) != TSTOP_OK)
        return tstop_formula_blame(place->formula, at, err);
    if (called.is_repeat) name = out->repeated = call->items[2];
    if (called.block) {
        TSTOP_TRY(check_callee(spec, place, name, called.block, err));
        out->makes_variables = called.block->makes_variables;
        out->depth = called.block->depth;
    } else if (name->kind == TSTOP_EXPR_NAME || name->kind == TSTOP_EXPR_ATTRIBUTE) {
        const tstop_function *function = tstop_function_named(tstop_spec_functions, name->text);
        out->makes_variables = function && function->makes_variables;
    }
    /* Checkpoints carry variables by name, so every mode must make them alike. */
    if (!out->makes_variables || place->modes == TSTOP_ALL_MODES) return TSTOP_OK;
    tstop_error_set(
        err, TSTOP_INVALID,
        "%s makes variables, which only some modes would have here. Give it a key of its own in %s",
        name->text, place->caller ? "formulas" : "model");
    return tstop_formula_blame(place->formula, name->offset, err);
}

tstop_status tstop_spec_check_idle_blocks(tstop_spec *spec, tstop_error *err) {
    for (size_t i = 0; i < spec->block_count; i++)
        if (spec->blocks[i].document == &spec->document)
            TSTOP_TRY(check_block(spec, &spec->blocks[i], 1, err));
    return TSTOP_OK;
}
