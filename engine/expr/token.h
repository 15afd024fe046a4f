/* Cuts an expression's text into tokens, for the parser. */
#ifndef ENGINE_EXPR_TOKEN_H
#define ENGINE_EXPR_TOKEN_H

#include "engine/expr/expr.h"

typedef enum {
    TSTOP_TOKEN_END,
    TSTOP_TOKEN_SYMBOL, /* punctuation, an operator, or a reserved word such as `not` */
    TSTOP_TOKEN_LEAF,   /* a literal or a name */
} tstop_token_kind;

typedef struct {
    tstop_token_kind kind;
    size_t start, end;
    const char *symbol;
    tstop_expr leaf; /* its text is in the arena */
} tstop_token;

/* Reads the first token at or after `offset`. After a failure, `out->start` is the byte at fault. */
TSTOP_MUST_USE tstop_status tstop_token_read(const char *text, size_t offset, tstop_arena *arena,
                                             tstop_token *out, tstop_error *err);

#endif
