/* Precedence climbing. The first error sticks to the parser: from then on the input looks ended and every
 * node is a stand-in, so the rules need no checks of their own. */
#include "engine/expr/expr.h"

#include <string.h>

#include "base/checked.h"
#include "engine/expr/token.h"

typedef enum {
    LEVEL_OR = 1,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_BIT_OR,
    LEVEL_BIT_XOR,
    LEVEL_BIT_AND,
    LEVEL_SHIFT,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
    LEVEL_POWER,
} level;

static const struct {
    const char *spelling;
    level level;
} operators[TSTOP_OPERATOR_LIMIT] = {
    [TSTOP_OPERATOR_NONE] = {.spelling = ""},
    [TSTOP_OPERATOR_OR] = {"or", LEVEL_OR},
    [TSTOP_OPERATOR_AND] = {"and", LEVEL_AND},
    [TSTOP_OPERATOR_NOT] = {"not", LEVEL_NOT},
    [TSTOP_OPERATOR_LESS] = {"<", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_LESS_EQUAL] = {"<=", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_GREATER] = {">", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_GREATER_EQUAL] = {">=", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_EQUAL] = {"==", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_NOT_EQUAL] = {"!=", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_IN] = {"in", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_NOT_IN] = {"not in", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_IS] = {"is", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_IS_NOT] = {"is not", LEVEL_COMPARISON},
    [TSTOP_OPERATOR_BIT_OR] = {"|", LEVEL_BIT_OR},
    [TSTOP_OPERATOR_BIT_XOR] = {"^", LEVEL_BIT_XOR},
    [TSTOP_OPERATOR_BIT_AND] = {"&", LEVEL_BIT_AND},
    [TSTOP_OPERATOR_SHIFT_LEFT] = {"<<", LEVEL_SHIFT},
    [TSTOP_OPERATOR_SHIFT_RIGHT] = {">>", LEVEL_SHIFT},
    [TSTOP_OPERATOR_ADD] = {"+", LEVEL_SUM},
    [TSTOP_OPERATOR_SUBTRACT] = {"-", LEVEL_SUM},
    [TSTOP_OPERATOR_MULTIPLY] = {"*", LEVEL_PRODUCT},
    [TSTOP_OPERATOR_DIVIDE] = {"/", LEVEL_PRODUCT},
    [TSTOP_OPERATOR_FLOOR_DIVIDE] = {"//", LEVEL_PRODUCT},
    [TSTOP_OPERATOR_MODULO] = {"%", LEVEL_PRODUCT},
    [TSTOP_OPERATOR_MATMUL] = {"@", LEVEL_PRODUCT},
    [TSTOP_OPERATOR_POSITIVE] = {"+", LEVEL_SIGN},
    [TSTOP_OPERATOR_NEGATIVE] = {"-", LEVEL_SIGN},
    [TSTOP_OPERATOR_INVERT] = {"~", LEVEL_SIGN},
    [TSTOP_OPERATOR_POWER] = {"**", LEVEL_POWER},
};

const char *tstop_operator_spelling(tstop_operator op) {
    return operators[op].spelling;
}

enum { MAX_KEYWORDS = 32, MAX_QUOTED_BYTES = 40 };

typedef struct {
    const char *text;
    tstop_arena *arena;
    tstop_token token; /* the next one */
    size_t nesting;
    bool failed;
    size_t error_offset;
    tstop_error *err;
} parser;

typedef struct {
    const tstop_expr **items; /* in the arena */
    size_t count, capacity;
} item_list;

typedef const tstop_expr *rule(parser *p);

static const tstop_expr stand_in = {.kind = TSTOP_EXPR_NONE, .depth = 1};

static void stop_at(parser *p, size_t offset) {
    p->failed = true;
    p->error_offset = offset;
    p->token = (tstop_token){.kind = TSTOP_TOKEN_END};
}

TSTOP_PRINTF(4, 5)
static const tstop_expr *fail_at(parser *p, size_t offset, tstop_status status, const char *format, ...) {
    if (p->failed) return &stand_in;
    va_list arguments;
    va_start(arguments, format);
    tstop_error_vset(p->err, status, format, arguments);
    va_end(arguments);
    stop_at(p, offset);
    return &stand_in;
}

static const tstop_expr *fail_expecting(parser *p, const char *wanted) {
    const tstop_token *token = &p->token;
    if (token->kind == TSTOP_TOKEN_END)
        return fail_at(p, token->start, TSTOP_INVALID, "expected %s, but the expression ends", wanted);
    if (token->leaf.kind == TSTOP_EXPR_STRING || token->leaf.kind == TSTOP_EXPR_TENSOR)
        return fail_at(p, token->start, TSTOP_INVALID, "expected %s before this quote", wanted);
    return fail_at(p, token->start, TSTOP_INVALID, "expected %s, but found \"%.*s\"", wanted,
                   (int)tstop_size_min(token->end - token->start, MAX_QUOTED_BYTES), p->text + token->start);
}

static const tstop_expr *fail_too_deep(parser *p, size_t offset) {
    return fail_at(p, offset, TSTOP_LIMIT, "the expression is more than %d operations deep. Split it",
                   TSTOP_EXPR_MAX_DEPTH);
}

static void advance(parser *p) {
    if (!p->failed && tstop_token_read(p->text, p->token.end, p->arena, &p->token, p->err) != TSTOP_OK)
        stop_at(p, p->token.start);
}

static bool is_at(const parser *p, const char *symbol) {
    return p->token.kind == TSTOP_TOKEN_SYMBOL && strcmp(p->token.symbol, symbol) == 0;
}

static bool take(parser *p, const char *symbol) {
    if (!is_at(p, symbol)) return false;
    advance(p);
    return true;
}

static void expect(parser *p, const char *symbol, const char *wanted) {
    if (!take(p, symbol)) fail_expecting(p, wanted);
}

/* Copies the node and its items into the arena. */
static const tstop_expr *make(parser *p, tstop_expr node) {
    if (p->failed) return &stand_in;
    node.depth = 1;
    for (size_t i = 0; i < node.count; i++) node.depth = tstop_size_max(node.depth, node.items[i]->depth + 1);
    if (node.depth > TSTOP_EXPR_MAX_DEPTH) return fail_too_deep(p, node.offset);
    if (node.count) node.items = tstop_arena_copy(p->arena, node.items, node.count, sizeof(tstop_expr *));
    const tstop_expr *made = tstop_arena_copy(p->arena, &node, 1, sizeof node);
    if (!made || (node.count && !node.items))
        return fail_at(p, node.offset, TSTOP_NO_MEMORY, "out of memory");
    return made;
}

#define ITEMS(...)                                \
    .items = (const tstop_expr *[]){__VA_ARGS__}, \
    .count = sizeof((const tstop_expr *[]){__VA_ARGS__}) / sizeof(tstop_expr *)

static const tstop_expr *make_of_list(parser *p, tstop_expr_kind kind, size_t offset, const item_list *list) {
    return make(p, (tstop_expr){.kind = kind, .offset = offset, .items = list->items, .count = list->count});
}

static void push(parser *p, item_list *list, const tstop_expr *item) {
    if (list->count == list->capacity) {
        const tstop_expr **items = tstop_arena_new(p->arena, const tstop_expr *, 2 * list->capacity + 4);
        if (!items) {
            fail_at(p, item->offset, TSTOP_NO_MEMORY, "out of memory");
            return;
        }
        for (size_t i = 0; i < list->count; i++) items[i] = list->items[i];
        list->items = items;
        list->capacity = 2 * list->capacity + 4;
    }
    list->items[list->count++] = item;
}

static rule parse_expression;
static const tstop_expr *parse_operators(parser *p, level lowest);

/* Reads items up to and including the closing bracket, and allows a comma after the last. */
static void parse_items(parser *p, rule *parse_item, const char *closer, item_list *list) {
    while (!is_at(p, closer)) {
        push(p, list, parse_item(p));
        if (!take(p, ",")) break;
    }
    expect(p, closer, closer[0] == ')' ? "\",\" or \")\"" : "\",\" or \"]\"");
}

static const tstop_expr *parse_slice_part(parser *p) {
    if (!is_at(p, ":") && !is_at(p, ",") && !is_at(p, "]")) return parse_expression(p);
    return make(p, (tstop_expr){.kind = TSTOP_EXPR_NONE, .offset = p->token.start});
}

static const tstop_expr *parse_index(parser *p) {
    size_t offset = p->token.start;
    const tstop_expr *start = is_at(p, ":") ? parse_slice_part(p) : parse_expression(p);
    if (!take(p, ":")) return start;
    const tstop_expr *stop = parse_slice_part(p);
    const tstop_expr *step =
        take(p, ":") ? parse_slice_part(p) : make(p, (tstop_expr){.kind = TSTOP_EXPR_NONE, .offset = offset});
    return make(p, (tstop_expr){.kind = TSTOP_EXPR_SLICE, .offset = offset, ITEMS(start, stop, step)});
}

static void parse_indexes(parser *p, item_list *list) {
    expect(p, "[", "\"[\"");
    if (is_at(p, "]")) fail_expecting(p, "an index or a slice");
    parse_items(p, parse_index, "]", list);
}

static const tstop_expr *parse_argument(parser *p) {
    const tstop_expr *name = parse_expression(p);
    if (name->kind != TSTOP_EXPR_NAME || !take(p, "=")) return name;
    const tstop_expr *value = parse_expression(p);
    return make(p, (tstop_expr){
                       .kind = TSTOP_EXPR_KEYWORD, .offset = name->offset, .text = name->text, ITEMS(value)});
}

static void check_keywords(parser *p, const item_list *call) {
    size_t first = 1;
    while (first < call->count && call->items[first]->kind != TSTOP_EXPR_KEYWORD) first++;
    for (size_t i = first; i < call->count && !p->failed; i++) {
        const tstop_expr *item = call->items[i];
        if (item->kind != TSTOP_EXPR_KEYWORD)
            fail_at(p, item->offset, TSTOP_INVALID, "an argument that follows a named one needs a name too");
        if (i - first == MAX_KEYWORDS)
            fail_at(p, item->offset, TSTOP_LIMIT, "a call takes at most %d named arguments", MAX_KEYWORDS);
        for (size_t j = first; j < i && !p->failed; j++)
            if (strcmp(call->items[j]->text, item->text) == 0)
                fail_at(p, item->offset, TSTOP_INVALID, "the argument \"%s\" is given twice", item->text);
    }
}

static const tstop_expr *parse_atom(parser *p) {
    size_t offset = p->token.start;
    item_list list = {0};
    if (p->token.kind == TSTOP_TOKEN_LEAF) {
        const tstop_expr *leaf = make(p, p->token.leaf);
        advance(p);
        return leaf;
    }
    if (take(p, "[")) {
        parse_items(p, parse_expression, "]", &list);
        return make_of_list(p, TSTOP_EXPR_LIST, offset, &list);
    }
    if (!take(p, "(")) return fail_expecting(p, "a value");
    if (!is_at(p, ")")) {
        const tstop_expr *first = parse_expression(p);
        if (take(p, ")")) return first;
        expect(p, ",", "\")\"");
        push(p, &list, first);
    }
    parse_items(p, parse_expression, ")", &list);
    return make_of_list(p, TSTOP_EXPR_TUPLE, offset, &list);
}

static const tstop_expr *parse_attribute(parser *p, const tstop_expr *owner) {
    tstop_expr name = p->token.leaf;
    if (name.kind != TSTOP_EXPR_NAME) return fail_expecting(p, "a name after the dot");
    advance(p);
    return make(p, (tstop_expr){
                       .kind = TSTOP_EXPR_ATTRIBUTE, .offset = name.offset, .text = name.text, ITEMS(owner)});
}

static const tstop_expr *parse_postfix(parser *p) {
    const tstop_expr *value = parse_atom(p);
    for (;;) {
        size_t offset = p->token.start;
        item_list list = {0};
        if (take(p, ".")) {
            value = parse_attribute(p, value);
        } else if (take(p, "(")) {
            push(p, &list, value);
            parse_items(p, parse_argument, ")", &list);
            check_keywords(p, &list);
            value = make_of_list(p, TSTOP_EXPR_CALL, value->offset, &list);
        } else if (is_at(p, "[")) {
            push(p, &list, value);
            parse_indexes(p, &list);
            value = make_of_list(p, TSTOP_EXPR_SUBSCRIPT, offset, &list);
        } else {
            return value;
        }
    }
}

/* The operator that the next token starts, if it binds at least as tightly as `lowest`. */
static tstop_operator peek_operator(const parser *p, bool prefix, level lowest) {
    if (!prefix && is_at(p, "not"))
        return lowest <= LEVEL_COMPARISON ? TSTOP_OPERATOR_NOT_IN : TSTOP_OPERATOR_NONE;
    for (tstop_operator op = TSTOP_OPERATOR_OR; op < TSTOP_OPERATOR_LIMIT; op++) {
        level own = operators[op].level;
        bool is_prefix = own == LEVEL_NOT || own == LEVEL_SIGN;
        if (is_prefix == prefix && own >= lowest && is_at(p, operators[op].spelling)) return op;
    }
    return TSTOP_OPERATOR_NONE;
}

static const tstop_expr *parse_prefix(parser *p, level lowest) {
    tstop_operator op = peek_operator(p, true, lowest);
    if (op == TSTOP_OPERATOR_NONE) return parse_postfix(p);
    size_t offset = p->token.start;
    advance(p);
    const tstop_expr *operand = parse_operators(p, operators[op].level);
    return make(p, (tstop_expr){.kind = TSTOP_EXPR_UNARY, .op = op, .offset = offset, ITEMS(operand)});
}

static const tstop_expr *parse_comparisons(parser *p, const tstop_expr *left) {
    item_list links = {0};
    push(p, &links, make(p, (tstop_expr){.kind = TSTOP_EXPR_LINK, .offset = left->offset, ITEMS(left)}));
    for (tstop_operator op; (op = peek_operator(p, false, LEVEL_COMPARISON)) != TSTOP_OPERATOR_NONE;) {
        size_t offset = p->token.start;
        advance(p);
        if (op == TSTOP_OPERATOR_NOT_IN) expect(p, "in", "\"in\" after \"not\"");
        if (op == TSTOP_OPERATOR_IS && take(p, "not")) op = TSTOP_OPERATOR_IS_NOT;
        const tstop_expr *right = parse_operators(p, LEVEL_BIT_OR);
        push(p, &links,
             make(p, (tstop_expr){.kind = TSTOP_EXPR_LINK, .op = op, .offset = offset, ITEMS(right)}));
    }
    if (p->failed || links.count < 2) return &stand_in;
    const tstop_expr *link = links.items[1];
    if (links.count > 2) return make_of_list(p, TSTOP_EXPR_CHAIN, link->offset, &links);
    return make(p, (tstop_expr){.kind = TSTOP_EXPR_BINARY,
                                .op = link->op,
                                .offset = link->offset,
                                ITEMS(left, link->items[0])});
}

static const tstop_expr *parse_infix(parser *p, const tstop_expr *left, tstop_operator op) {
    if (operators[op].level == LEVEL_COMPARISON) return parse_comparisons(p, left);
    size_t offset = p->token.start;
    advance(p);
    /* A power groups to the right, and its exponent may have a sign. */
    const tstop_expr *right =
        parse_operators(p, op == TSTOP_OPERATOR_POWER ? LEVEL_SIGN : operators[op].level + 1);
    return make(p, (tstop_expr){.kind = TSTOP_EXPR_BINARY, .op = op, .offset = offset, ITEMS(left, right)});
}

/* Counts the recursion, which goes down before any node is made, and makes none for parentheses. */
static bool descend(parser *p) {
    if (p->nesting == TSTOP_EXPR_MAX_DEPTH) fail_too_deep(p, p->token.start);
    if (!p->failed) p->nesting++;
    return !p->failed;
}

static const tstop_expr *parse_operators(parser *p, level lowest) {
    if (!descend(p)) return &stand_in;
    const tstop_expr *value = parse_prefix(p, lowest);
    for (tstop_operator op; (op = peek_operator(p, false, lowest)) != TSTOP_OPERATOR_NONE;)
        value = parse_infix(p, value, op);
    p->nesting--;
    return value;
}

static const tstop_expr *parse_expression(parser *p) {
    const tstop_expr *value = parse_operators(p, LEVEL_OR);
    size_t offset = p->token.start;
    if (!take(p, "if") || !descend(p)) return value;
    const tstop_expr *condition = parse_operators(p, LEVEL_OR);
    expect(p, "else", "\"else\"");
    const tstop_expr *otherwise = parse_expression(p);
    p->nesting--;
    return make(p, (tstop_expr){
                       .kind = TSTOP_EXPR_CONDITIONAL, .offset = offset, ITEMS(value, condition, otherwise)});
}

static const tstop_expr *parse_bare_tuple(parser *p) {
    const tstop_expr *first = parse_expression(p);
    if (!is_at(p, ",")) return first;
    item_list list = {0};
    push(p, &list, first);
    while (take(p, ",") && p->token.kind != TSTOP_TOKEN_END) push(p, &list, parse_expression(p));
    return make_of_list(p, TSTOP_EXPR_TUPLE, first->offset, &list);
}

static const tstop_expr *parse_bare_indexes(parser *p) {
    size_t offset = p->token.start;
    item_list list = {0};
    parse_indexes(p, &list);
    return make_of_list(p, TSTOP_EXPR_TUPLE, offset, &list);
}

static tstop_status parse_whole(const char *text, rule *parse, tstop_arena *arena, const tstop_expr **out,
                                size_t *error_offset, tstop_error *err) {
    parser p = {.text = text, .arena = arena, .err = err};
    if (strnlen(text, TSTOP_EXPR_MAX_LENGTH + 1) > TSTOP_EXPR_MAX_LENGTH)
        fail_at(&p, TSTOP_EXPR_MAX_LENGTH, TSTOP_LIMIT, "the expression is longer than %d bytes. Split it",
                TSTOP_EXPR_MAX_LENGTH);
    advance(&p);
    const tstop_expr *tree = parse(&p);
    if (is_at(&p, "="))
        fail_at(&p, p.token.start, TSTOP_INVALID, "an expression cannot assign. Compare with ==");
    if (p.token.kind != TSTOP_TOKEN_END) fail_expecting(&p, "the end of the expression");
    *out = p.failed ? NULL : tree;
    *error_offset = p.error_offset;
    return p.failed ? tstop_error_status(err) : TSTOP_OK;
}

tstop_status tstop_expr_parse(const char *text, tstop_arena *arena, const tstop_expr **out,
                              size_t *error_offset, tstop_error *err) {
    return parse_whole(text, parse_bare_tuple, arena, out, error_offset, err);
}

tstop_status tstop_expr_parse_indexes(const char *text, tstop_arena *arena, const tstop_expr **out,
                                      size_t *error_offset, tstop_error *err) {
    return parse_whole(text, parse_bare_indexes, arena, out, error_offset, err);
}
