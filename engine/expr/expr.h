/* The one parser of expressions, in NumPy's spelling and with Python's precedence.
 *
 *     size_t at;
 *     if (tstop_expr_parse(text, &arena, &tree, &at, err) != TSTOP_OK)
 *         return tstop_expr_point(text, at, err);
 *
 * It only builds a tree: what the names mean is up to the caller. The tree lies in the caller's arena, does
 * not point into the text, and never changes, so any thread may read it. */
#ifndef ENGINE_EXPR_EXPR_H
#define ENGINE_EXPR_EXPR_H

#include <stdint.h>

#include "base/arena.h"

enum {
    TSTOP_EXPR_MAX_LENGTH = 16384, /* bytes of text */
    TSTOP_EXPR_MAX_DEPTH = 128,    /* of a tree, so a walk over one may recurse */
};

typedef enum {
    TSTOP_EXPR_INTEGER, /* `integer`; a minus sign is a unary operator */
    TSTOP_EXPR_FLOAT,   /* `real` */
    TSTOP_EXPR_BOOL,    /* `integer` */
    TSTOP_EXPR_STRING,  /* `text`, with its escapes resolved */
    TSTOP_EXPR_NONE,
    TSTOP_EXPR_ELLIPSIS,
    TSTOP_EXPR_NAME,        /* `text` */
    TSTOP_EXPR_TENSOR,      /* `text`, which stood in backticks */
    TSTOP_EXPR_ATTRIBUTE,   /* items[0].text */
    TSTOP_EXPR_CALL,        /* items[0](items[1], ...), where keywords come last and are distinct */
    TSTOP_EXPR_KEYWORD,     /* text=items[0], only in a call */
    TSTOP_EXPR_SUBSCRIPT,   /* items[0][items[1], ...] */
    TSTOP_EXPR_SLICE,       /* items[0]:items[1]:items[2], only in a subscript; a part left out is None */
    TSTOP_EXPR_TUPLE,       /* (items[0], ...) */
    TSTOP_EXPR_LIST,        /* [items[0], ...] */
    TSTOP_EXPR_UNARY,       /* op items[0] */
    TSTOP_EXPR_BINARY,      /* items[0] op items[1], which covers a single comparison, `and` and `or` */
    TSTOP_EXPR_CHAIN,       /* a < b <= c: a TSTOP_EXPR_LINK for each of three or more operands */
    TSTOP_EXPR_LINK,        /* `op items[0]` in a chain. The first link holds only the leftmost operand */
    TSTOP_EXPR_CONDITIONAL, /* items[0] if items[1] else items[2] */
} tstop_expr_kind;

typedef enum {
    TSTOP_OPERATOR_NONE,
    TSTOP_OPERATOR_OR,
    TSTOP_OPERATOR_AND,
    TSTOP_OPERATOR_NOT,
    TSTOP_OPERATOR_LESS,
    TSTOP_OPERATOR_LESS_EQUAL,
    TSTOP_OPERATOR_GREATER,
    TSTOP_OPERATOR_GREATER_EQUAL,
    TSTOP_OPERATOR_EQUAL,
    TSTOP_OPERATOR_NOT_EQUAL,
    TSTOP_OPERATOR_IN,
    TSTOP_OPERATOR_NOT_IN,
    TSTOP_OPERATOR_IS,
    TSTOP_OPERATOR_IS_NOT,
    TSTOP_OPERATOR_BIT_OR,
    TSTOP_OPERATOR_BIT_XOR,
    TSTOP_OPERATOR_BIT_AND,
    TSTOP_OPERATOR_SHIFT_LEFT,
    TSTOP_OPERATOR_SHIFT_RIGHT,
    TSTOP_OPERATOR_ADD,
    TSTOP_OPERATOR_SUBTRACT,
    TSTOP_OPERATOR_MULTIPLY,
    TSTOP_OPERATOR_DIVIDE,
    TSTOP_OPERATOR_FLOOR_DIVIDE,
    TSTOP_OPERATOR_MODULO,
    TSTOP_OPERATOR_MATMUL,
    TSTOP_OPERATOR_POSITIVE,
    TSTOP_OPERATOR_NEGATIVE,
    TSTOP_OPERATOR_INVERT,
    TSTOP_OPERATOR_POWER,
    TSTOP_OPERATOR_LIMIT, /* the size of a table indexed by operator */
} tstop_operator;

typedef struct tstop_expr tstop_expr;
struct tstop_expr {
    tstop_expr_kind kind;
    tstop_operator op;
    size_t offset; /* in bytes, of what a caret should point at: the operator, the name, the bracket */
    size_t depth;  /* 1 for a leaf */
    int64_t integer;
    double real;
    const char *text;
    size_t count;
    const tstop_expr *const *items;
};

/* After a failure, `*error_offset` is the byte at fault. A bare `a, b` is a tuple. */
TSTOP_MUST_USE tstop_status tstop_expr_parse(const char *text, tstop_arena *arena, const tstop_expr **out,
                                             size_t *error_offset, tstop_error *err);
/* The same for brackets that stand alone, such as "[0, 2:-1, ...]". The tree is a tuple of the indexes. */
TSTOP_MUST_USE tstop_status tstop_expr_parse_indexes(const char *text, tstop_arena *arena,
                                                     const tstop_expr **out, size_t *error_offset,
                                                     tstop_error *err);

/* Appends two lines to the message: the text around `offset`, and a caret. Returns the error's status. */
tstop_status tstop_expr_point(const char *text, size_t offset, tstop_error *err);

/* As it is typed: "**", "not in". */
const char *tstop_operator_spelling(tstop_operator op);

#endif
