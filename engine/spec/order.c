/* Puts each formula after those that it uses, and otherwise keeps the file's order. JSON does not promise an
 * order of keys, and tools that sort them must not break a spec. The same uses tell what each mode needs. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "engine/spec/blocks.h"

typedef struct {
    size_t symbol, offset;
    unsigned modes; /* in which its branch is taken */
} use;

typedef struct {
    size_t first_use, end_use;
    tstop_visit visit;
    bool makes_variables;
    bool has_unknown_maker; /* it uses a tensor that a formula with no scope of its own must have made */
} vertex;

typedef struct {
    tstop_spec *spec;
    vertex *vertices; /* by symbol */
    use *uses;
    size_t use_count, use_capacity;
    vertex *reading;    /* whose formula is being walked */
    unsigned modes;     /* of the branch that is being walked */
    tstop_names scopes; /* to the modes that make variables there */
} sorter;

static tstop_status add_use(sorter *s, size_t symbol, size_t offset, tstop_error *err) {
    s->spec->symbols[symbol].is_used = true;
    TSTOP_TRY(tstop_reserve(s->uses, s->use_capacity, s->use_count + 1, err));
    s->uses[s->use_count++] = (use){symbol, offset, s->modes};
    return TSTOP_OK;
}

/* A tensor such as `hidden/weights/Variable:0` is made by the formula with the longest key that starts its
 * name, and `input/x:0` by the feature x. */
static tstop_status add_maker(sorter *s, const tstop_formula *user, const tstop_expr *tensor,
                              tstop_error *err) {
    char *name = tstop_arena_strndup(&s->spec->document.arena, tensor->text, strcspn(tensor->text, ":"));
    if (!name) return tstop_fail_no_memory(err);
    size_t maker;
    const char *feature = strncmp(name, "input/", strlen("input/")) == 0 ? strchr(name, '/') + 1 : NULL;
    if (feature && tstop_names_get(&s->spec->names, feature, &maker))
        return add_use(s, maker, tensor->offset, err);
    for (size_t end = tstop_size_min(strlen(name), TSTOP_SPEC_MAX_KEY_BYTES + 1); end-- > 0;) {
        bool starts_round =
            name[end] == '_' && isdigit((unsigned char)name[end + 1]); /* layer_0 of a repeat */
        if (name[end] != '/' && !starts_round) continue;
        name[end] = '\0';
        if (!tstop_names_get(&s->spec->names, name, &maker)) continue;
        const tstop_json *json = s->spec->symbols[maker].json;
        if (json && strcmp(json->key, name) == 0)
            return json == user->json ? TSTOP_OK : add_use(s, maker, tensor->offset, err);
    }
    s->reading->has_unknown_maker = true;
    return TSTOP_OK;
}

static tstop_status find_uses(sorter *s, const tstop_formula *formula, const tstop_expr *tree,
                              tstop_error *err) {
    size_t symbol;
    tstop_operand constant;
    if (tree->kind == TSTOP_EXPR_NAME || tree->kind == TSTOP_EXPR_TENSOR) {
        if (tstop_names_get(&s->spec->names, tree->text, &symbol))
            return add_use(s, symbol, tree->offset, err);
        if (tstop_spec_is_numpy(s->spec, tree) || tstop_spec_is_training(s->spec, tree) ||
            tstop_spec_constant(tree->text, &constant))
            return TSTOP_OK;
        if (tree->kind == TSTOP_EXPR_TENSOR && strpbrk(tree->text, "/:"))
            return add_maker(s, formula, tree, err);
        if (tstop_spec_find(s->spec, tree->text, &symbol, err) != TSTOP_OK)
            return tstop_formula_blame(formula, tree->offset, err);
    }
    tstop_call_facts call = {0};
    if (tree->kind == TSTOP_EXPR_CALL)
        TSTOP_TRY(tstop_spec_check_call(s->spec, &(tstop_call_place){.formula = formula, .modes = s->modes},
                                        tree, &call, err));
    s->reading->makes_variables |= call.makes_variables;
    unsigned outer = s->modes;
    for (size_t i = 0; i < tree->count; i++) {
        s->modes = outer & tstop_spec_branch_modes(s->spec, tree, i);
        if (tree->items[i] != call.callee && tree->items[i] != call.repeated)
            TSTOP_TRY(find_uses(s, formula, tree->items[i], err));
    }
    s->modes = outer;
    return TSTOP_OK;
}

static tstop_status read_vertex(sorter *s, const tstop_formula *formula, unsigned modes, vertex *out,
                                tstop_error *err) {
    s->reading = out;
    s->modes = modes;
    out->first_use = s->use_count;
    tstop_status status = find_uses(s, formula, formula->tree, err);
    out->end_use = s->use_count;
    s->reading = NULL;
    return status;
}

/* It recurses once for each formula at most. */
static tstop_status place(sorter *s, size_t symbol, tstop_error *err) {
    tstop_spec *spec = s->spec;
    vertex *own = &s->vertices[symbol];
    if (own->visit == TSTOP_VISIT_DONE) return TSTOP_OK;
    own->visit = TSTOP_VISIT_OPEN;
    for (size_t i = own->first_use; i < own->end_use; i++) {
        const use *used = &s->uses[i];
        if (spec->symbols[used->symbol].kind != TSTOP_SYMBOL_FORMULA) continue;
        if (s->vertices[used->symbol].visit == TSTOP_VISIT_OPEN) {
            tstop_error_set(err, TSTOP_INVALID, "\"%s\" depends on itself through this use. Break the circle",
                            spec->symbols[used->symbol].name);
            return tstop_formula_blame(&spec->symbols[symbol].formula, used->offset, err);
        }
        TSTOP_TRY(place(s, used->symbol, err));
    }
    own->visit = TSTOP_VISIT_DONE;
    spec->order[spec->formula_count++] = symbol;
    return TSTOP_OK;
}

/* `*unscoped` gathers the modes that need every earlier formula with a part that opens no scope. */
static void pass_on(sorter *s, const vertex *user, unsigned modes, unsigned *unscoped) {
    for (size_t i = user->first_use; i < user->end_use; i++)
        s->spec->symbols[s->uses[i].symbol].modes |= modes & s->uses[i].modes;
    if (user->has_unknown_maker) *unscoped |= modes;
}

static tstop_status need_root(sorter *s, const tstop_formula *formula, unsigned modes, unsigned *unscoped,
                              tstop_error *err) {
    vertex root = {0};
    TSTOP_TRY(read_vertex(s, formula, modes, &root, err));
    pass_on(s, &root, modes, unscoped);
    return TSTOP_OK;
}

/* Variables of one scope are told apart by their order, so a mode that makes one makes those before it. */
static tstop_status share_scope(sorter *s, tstop_symbol *symbol, tstop_error *err) {
    const char *scope = symbol->scope;
    size_t later;
    if (tstop_names_get(&s->scopes, scope, &later)) symbol->modes |= (unsigned)later;
    return tstop_names_put(&s->scopes, scope, symbol->modes, err);
}

static tstop_status find_needs(sorter *s, tstop_error *err) {
    tstop_spec *spec = s->spec;
    unsigned unscoped = 0, training = tstop_mode_bit(TSTOP_TRAIN);
    if (spec->train) spec->symbols[spec->loss].modes = training | tstop_mode_bit(TSTOP_EVAL);
    if (spec->train && spec->optimizer.tree->kind == TSTOP_EXPR_CALL)
        TSTOP_TRY(need_root(s, &spec->optimizer, training, &unscoped, err));
    if (spec->schedule.tree && spec->schedule.tree->kind == TSTOP_EXPR_CALL)
        TSTOP_TRY(need_root(s, &spec->schedule, training, &unscoped, err));
    for (tstop_role role = TSTOP_ROLE_METRIC; role < TSTOP_ROLE_COUNT; role++)
        for (size_t i = 0; i < spec->outputs[role].count; i++)
            TSTOP_TRY(
                need_root(s, &spec->outputs[role].items[i].formula, tstop_role_modes(role), &unscoped, err));
    for (size_t i = spec->formula_count; i-- > 0;) {
        tstop_symbol *symbol = &spec->symbols[spec->order[i]];
        const vertex *own = &s->vertices[spec->order[i]];
        if (symbol->json->key[0] == '_' || strstr(symbol->json->key, "/_")) symbol->modes |= unscoped;
        /* Training keeps what nothing uses, for the debugger, and every variable, for the checkpoint. */
        if (!symbol->modes || own->makes_variables) symbol->modes |= training;
        if (own->makes_variables) TSTOP_TRY(share_scope(s, symbol, err));
        pass_on(s, own, symbol->modes, &unscoped);
    }
    return TSTOP_OK;
}

static tstop_status sort(sorter *s, tstop_error *err) {
    tstop_spec *spec = s->spec;
    for (size_t i = 0; i < spec->symbol_count; i++)
        if (spec->symbols[i].kind == TSTOP_SYMBOL_FORMULA)
            TSTOP_TRY(read_vertex(s, &spec->symbols[i].formula, TSTOP_ALL_MODES, &s->vertices[i], err));
    for (size_t i = 0; i < spec->symbol_count; i++)
        if (spec->symbols[i].kind == TSTOP_SYMBOL_FORMULA) TSTOP_TRY(place(s, i, err));
    return find_needs(s, err);
}

tstop_status tstop_spec_order_formulas(tstop_spec *spec, tstop_error *err) {
    sorter s = {.spec = spec, .vertices = tstop_arena_new(&spec->document.arena, vertex, spec->symbol_count)};
    spec->order = tstop_arena_new(&spec->document.arena, size_t, spec->symbol_count);
    if (!s.vertices || !spec->order) return tstop_fail_no_memory(err);
    tstop_status status = sort(&s, err);
    free(s.uses);
    tstop_names_release(&s.scopes);
    return status;
}
