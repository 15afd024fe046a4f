#include "debug/trace/expression.h"

#include <string.h>

#include "base/checked.h"

#define FORM(KIND, ...) [TSTOP__TERM__KIND__##KIND] = {TSTOP_EXPR_##KIND, __VA_ARGS__}

/* By the wire's kind. */
static const struct {
    tstop_expr_kind kind;
    size_t fewest_items, most_items;
} forms[] = {
    FORM(INTEGER, 0, 0),   FORM(FLOAT, 0, 0),        FORM(BOOL, 0, 0),        FORM(STRING, 0, 0),
    FORM(NONE, 0, 0),      FORM(ELLIPSIS, 0, 0),     FORM(NAME, 0, 0),        FORM(TENSOR, 0, 0),
    FORM(ATTRIBUTE, 1, 1), FORM(CALL, 1, SIZE_MAX),  FORM(KEYWORD, 1, 1),     FORM(SUBSCRIPT, 1, SIZE_MAX),
    FORM(SLICE, 3, 3),     FORM(TUPLE, 0, SIZE_MAX), FORM(LIST, 0, SIZE_MAX), FORM(UNARY, 1, 1),
    FORM(BINARY, 2, 2),    FORM(CHAIN, 3, SIZE_MAX), FORM(LINK, 1, 1),        FORM(CONDITIONAL, 3, 3),
};

static tstop_status check_length(const char *text, tstop_error *err) {
    if (strlen(text) <= TSTOP_WIRE_MAX_EXPRESSION) return TSTOP_OK;
    return tstop_fail(err, TSTOP_LIMIT, "the expression has %zu bytes, and a job takes at most %d",
                      strlen(text), TSTOP_WIRE_MAX_EXPRESSION);
}

static size_t count_terms(const tstop_expr *tree) {
    size_t count = 1;
    for (size_t i = 0; i < tree->count; i++) count += count_terms(tree->items[i]);
    return count;
}

static void flatten(const tstop_expr *tree, Tstop__Term *terms, Tstop__Expression *out) {
    for (size_t i = 0; i < tree->count; i++) flatten(tree->items[i], terms, out);
    Tstop__Term *term = out->terms[out->n_terms] = &terms[out->n_terms];
    out->n_terms++;
    tstop__term__init(term);
    for (size_t i = 0; i < TSTOP_COUNT(forms); i++)
        if (forms[i].kind == tree->kind) term->kind = (Tstop__Term__Kind)i;
    term->items = (uint32_t)tree->count;
    term->offset = (uint32_t)tree->offset;
    term->integer = tree->integer;
    term->real = tree->real;
    /* protobuf-c has no const, and only reads these. */
    if (tree->op) term->op = (char *)tstop_operator_spelling(tree->op);
    if (tree->text) term->text = (char *)tree->text;
}

tstop_status tstop_expression_to_wire(const char *text, tstop_arena *arena, Tstop__Expression *out,
                                      tstop_error *err) {
    TSTOP_TRY(check_length(text, err));
    const tstop_expr *tree;
    size_t at;
    if (tstop_expr_parse(text, arena, &tree, &at, err) != TSTOP_OK) return tstop_expr_point(text, at, err);
    size_t count = count_terms(tree);
    tstop__expression__init(out);
    out->text = (char *)text;
    out->terms = tstop_arena_new(arena, Tstop__Term *, count);
    Tstop__Term *terms = tstop_arena_new(arena, Tstop__Term, count);
    if (!out->terms || !terms) return tstop_fail_no_memory(err);
    flatten(tree, terms, out);
    return TSTOP_OK;
}

static bool takes_operator(tstop_expr_kind kind, tstop_operator op) {
    bool is_unary = op == TSTOP_OPERATOR_NOT || op == TSTOP_OPERATOR_POSITIVE ||
                    op == TSTOP_OPERATOR_NEGATIVE || op == TSTOP_OPERATOR_INVERT;
    if (kind == TSTOP_EXPR_LINK) return op >= TSTOP_OPERATOR_LESS && op <= TSTOP_OPERATOR_IS_NOT;
    return kind == (is_unary ? TSTOP_EXPR_UNARY : TSTOP_EXPR_BINARY);
}

static bool find_operator(const char *spelling, tstop_expr *node) {
    if (!*spelling) return node->kind != TSTOP_EXPR_UNARY && node->kind != TSTOP_EXPR_BINARY;
    for (node->op = TSTOP_OPERATOR_OR; node->op < TSTOP_OPERATOR_LIMIT; node->op++)
        if (takes_operator(node->kind, node->op) && strcmp(tstop_operator_spelling(node->op), spelling) == 0)
            return true;
    return false;
}

static bool stands_alone(const tstop_expr *node) {
    return node->kind != TSTOP_EXPR_KEYWORD && node->kind != TSTOP_EXPR_SLICE &&
           node->kind != TSTOP_EXPR_LINK;
}

static bool is_in_place(const tstop_expr *parent, size_t position) {
    const tstop_expr *item = parent->items[position];
    if (parent->kind == TSTOP_EXPR_CHAIN)
        return item->kind == TSTOP_EXPR_LINK && (item->op == TSTOP_OPERATOR_NONE) == (position == 0);
    if (position == 0) return stands_alone(item);
    if (item->kind == TSTOP_EXPR_KEYWORD) return parent->kind == TSTOP_EXPR_CALL;
    if (item->kind == TSTOP_EXPR_SLICE) return parent->kind == TSTOP_EXPR_SUBSCRIPT;
    return stands_alone(item) && parent->items[position - 1]->kind != TSTOP_EXPR_KEYWORD;
}

typedef struct {
    const tstop_expr **trees;
    size_t count;
} tree_stack;

/* Replaces the term's items on the stack with its tree. */
static tstop_status push_term(const Tstop__Term *term, tree_stack *stack, tstop_arena *arena,
                              tstop_error *err) {
    if ((size_t)term->kind >= TSTOP_COUNT(forms))
        return tstop_fail(err, TSTOP_CORRUPT, "its kind is unknown");
    size_t count = term->items;
    if (count < forms[term->kind].fewest_items || count > forms[term->kind].most_items ||
        count > stack->count)
        return tstop_fail(err, TSTOP_CORRUPT, "it cannot have %zu items", count);
    stack->count -= count;
    tstop_expr *node = tstop_arena_new(arena, tstop_expr, 1);
    if (!node) return tstop_fail_no_memory(err);
    *node = (tstop_expr){
        .kind = forms[term->kind].kind,
        .offset = term->offset,
        .depth = 1,
        .integer = term->kind == TSTOP__TERM__KIND__BOOL ? term->integer != 0 : term->integer,
        .real = term->real,
        .text = tstop_arena_strdup(arena, term->text),
        .count = count,
        .items = tstop_arena_copy(arena, stack->trees + stack->count, count, sizeof(const tstop_expr *)),
    };
    if (!node->text || !node->items) return tstop_fail_no_memory(err);
    if (!find_operator(term->op, node))
        return tstop_fail(err, TSTOP_CORRUPT, "it cannot have the operator \"%.20s\"", term->op);
    for (size_t i = 0; i < count; i++) {
        if (!is_in_place(node, i)) return tstop_fail(err, TSTOP_CORRUPT, "its item %zu is out of place", i);
        node->depth = tstop_size_max(node->depth, node->items[i]->depth + 1);
    }
    if (node->depth > TSTOP_EXPR_MAX_DEPTH)
        return tstop_fail(err, TSTOP_CORRUPT, "it nests more than %d deep", TSTOP_EXPR_MAX_DEPTH);
    stack->trees[stack->count++] = node;
    return TSTOP_OK;
}

tstop_status tstop_expression_from_wire(const Tstop__Expression *message, tstop_arena *arena,
                                        const tstop_expr **out, tstop_error *err) {
    if (!message) return tstop_fail(err, TSTOP_CORRUPT, "the expression is missing");
    TSTOP_TRY(check_length(message->text, err));
    tree_stack stack = {.trees = tstop_arena_new(arena, const tstop_expr *, message->n_terms)};
    if (!stack.trees) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < message->n_terms; i++)
        TSTOP_TRY(tstop_context(err, push_term(message->terms[i], &stack, arena, err),
                                "term %zu of the expression", i));
    if (stack.count != 1 || !stands_alone(stack.trees[0]))
        return tstop_fail(err, TSTOP_CORRUPT, "the terms of the expression do not make one tree");
    *out = stack.trees[0];
    return TSTOP_OK;
}
