/* Syntax trees as they cross the wire: flat lists of terms, which need no recursion to unpack. */
#ifndef DEBUG_TRACE_EXPRESSION_H
#define DEBUG_TRACE_EXPRESSION_H

#include "engine/expr/expr.h"
#include "protocol/wire.h"

/* Bytes of text. The terms of any such text fit in one message from the server. */
enum { TSTOP_WIRE_MAX_EXPRESSION = 2000 };

/* Parses `text`, which the message borrows. An error has a caret. The results live in `arena`. */
TSTOP_MUST_USE tstop_status tstop_expression_to_wire(const char *text, tstop_arena *arena,
                                                     Tstop__Expression *out, tstop_error *err);
/* Fails with TSTOP_CORRUPT unless the terms make one tree of a form and depth that the parser could have
 * made. The tree lives in `arena`, and borrows nothing. */
TSTOP_MUST_USE tstop_status tstop_expression_from_wire(const Tstop__Expression *message, tstop_arena *arena,
                                                       const tstop_expr **out, tstop_error *err);

#endif
