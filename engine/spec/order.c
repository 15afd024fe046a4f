/* Puts each formula after those that it uses, and otherwise keeps the file's order. JSON does not promise an
 * order of keys, and tools that sort them must not break a spec. */
#include <stdlib.h>
#include <string.h>

#include "base/checked.h"
#include "engine/spec/parts.h"

typedef struct {
    size_t symbol, offset;
} use;

typedef struct {
    size_t first_use, end_use;
    enum { WAITING, OPEN, PLACED } state;
} vertex;

typedef struct {
    tstop_spec *spec;
    vertex *vertices; /* by symbol */
    use *uses;
    size_t use_count, use_capacity;
} sorter;

static tstop_status add_use(sorter *s, size_t symbol, size_t offset, tstop_error *err) {
    s->spec->symbols[symbol].is_used = true;
    if (s->spec->symbols[symbol].kind != TSTOP_SYMBOL_FORMULA) return TSTOP_OK;
    TSTOP_TRY(tstop_reserve(s->uses, s->use_capacity, s->use_count + 1, err));
    s->uses[s->use_count++] = (use){symbol, offset};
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
        if (name[end] != '/') continue;
        name[end] = '\0';
        if (!tstop_names_get(&s->spec->names, name, &maker)) continue;
        const tstop_json *json = s->spec->symbols[maker].json;
        if (json && strcmp(json->key, name) == 0)
            return json == user->json ? TSTOP_OK : add_use(s, maker, tensor->offset, err);
    }
    return TSTOP_OK;
}

static tstop_status find_uses(sorter *s, const tstop_formula *formula, const tstop_expr *tree,
                              tstop_error *err) {
    size_t symbol;
    tstop_operand constant;
    if (tree->kind == TSTOP_EXPR_NAME || tree->kind == TSTOP_EXPR_TENSOR) {
        if (tstop_names_get(&s->spec->names, tree->text, &symbol))
            return add_use(s, symbol, tree->offset, err);
        if (tstop_spec_is_numpy(s->spec, tree) || tstop_spec_constant(tree->text, &constant)) return TSTOP_OK;
        if (tree->kind == TSTOP_EXPR_TENSOR && strpbrk(tree->text, "/:"))
            return add_maker(s, formula, tree, err);
        if (tstop_spec_find(s->spec, tree->text, &symbol, err) != TSTOP_OK)
            return tstop_formula_blame(s->spec, formula, tree->offset, err);
    }
    bool starts_with_function = tree->kind == TSTOP_EXPR_CALL && tree->items[0]->kind == TSTOP_EXPR_NAME;
    for (size_t i = starts_with_function; i < tree->count; i++)
        TSTOP_TRY(find_uses(s, formula, tree->items[i], err));
    return TSTOP_OK;
}

/* It recurses once for each formula at most. */
static tstop_status place(sorter *s, size_t symbol, tstop_error *err) {
    tstop_spec *spec = s->spec;
    vertex *own = &s->vertices[symbol];
    if (own->state == PLACED) return TSTOP_OK;
    own->state = OPEN;
    for (size_t i = own->first_use; i < own->end_use; i++) {
        const use *used = &s->uses[i];
        if (s->vertices[used->symbol].state == OPEN) {
            tstop_error_set(err, TSTOP_INVALID, "\"%s\" depends on itself through this use. Break the circle",
                            spec->symbols[used->symbol].name);
            return tstop_formula_blame(spec, &spec->symbols[symbol].formula, used->offset, err);
        }
        TSTOP_TRY(place(s, used->symbol, err));
    }
    own->state = PLACED;
    spec->order[spec->formula_count++] = symbol;
    return TSTOP_OK;
}

static tstop_status sort(sorter *s, tstop_error *err) {
    tstop_spec *spec = s->spec;
    for (size_t i = 0; i < spec->symbol_count; i++) {
        const tstop_formula *formula = &spec->symbols[i].formula;
        s->vertices[i].first_use = s->use_count;
        if (formula->tree) TSTOP_TRY(find_uses(s, formula, formula->tree, err));
        s->vertices[i].end_use = s->use_count;
    }
    if (spec->optimizer.tree->kind == TSTOP_EXPR_CALL)
        TSTOP_TRY(find_uses(s, &spec->optimizer, spec->optimizer.tree, err));
    for (size_t i = 0; i < spec->symbol_count; i++)
        if (spec->symbols[i].kind == TSTOP_SYMBOL_FORMULA) TSTOP_TRY(place(s, i, err));
    return TSTOP_OK;
}

tstop_status tstop_spec_order_formulas(tstop_spec *spec, tstop_error *err) {
    sorter s = {.spec = spec, .vertices = tstop_arena_new(&spec->document.arena, vertex, spec->symbol_count)};
    spec->order = tstop_arena_new(&spec->document.arena, size_t, spec->symbol_count);
    if (!s.vertices || !spec->order) return tstop_fail_no_memory(err);
    tstop_status status = sort(&s, err);
    free(s.uses);
    return status;
}
