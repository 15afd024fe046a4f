/* What a formula, or a part of one, stands for: a tensor of the graph, or a plain value that is worked out
 * while the graph is built. An operand borrows what it points to. */
#ifndef ENGINE_SPEC_OPERAND_H
#define ENGINE_SPEC_OPERAND_H

#include <trainstop/ops.h>

#include "engine/expr/expr.h"

typedef enum {
    TSTOP_OPERAND_NONE,
    TSTOP_OPERAND_BOOL, /* these three are in `number` */
    TSTOP_OPERAND_INTEGER,
    TSTOP_OPERAND_FLOAT,
    TSTOP_OPERAND_STRING,
    TSTOP_OPERAND_LIST,
    TSTOP_OPERAND_INITIALIZER,
    TSTOP_OPERAND_TENSOR,
    /* Depends on data files, which checking a spec does not open. It passes every test, and spreads. */
    TSTOP_OPERAND_UNKNOWN,
} tstop_operand_kind;

typedef struct tstop_operand tstop_operand;
struct tstop_operand {
    tstop_operand_kind kind;
    double number;
    const char *text;
    size_t count;
    const tstop_operand *items;
    tstop_initializer initializer;
    tstop_value tensor;
};

static inline bool tstop_operand_is_number(const tstop_operand *operand) {
    return operand->kind >= TSTOP_OPERAND_BOOL && operand->kind <= TSTOP_OPERAND_FLOAT;
}
static inline tstop_operand tstop_operand_of_tensor(tstop_value tensor) {
    return (tstop_operand){.kind = TSTOP_OPERAND_TENSOR, .tensor = tensor};
}
static inline tstop_operand tstop_operand_of_bool(bool truth) {
    return (tstop_operand){.kind = TSTOP_OPERAND_BOOL, .number = truth};
}

/* False if `tree` is not a literal: a number, a string, True, False or None. */
TSTOP_MUST_USE bool tstop_operand_of_literal(const tstop_expr *tree, tstop_operand *out);

typedef struct {
    char text[sizeof(tstop_shape_text) + 32];
} tstop_operand_text;

/* For messages: "0.5", "the string 'relu'", "a tensor of float32 (?, 10)". */
tstop_operand_text tstop_operand_describe(const tstop_operand *operand);

/* Applies an operator as Python does, to values that are not tensors. `right` is NULL for a unary one. */
TSTOP_MUST_USE tstop_status tstop_operand_fold(tstop_operator op, const tstop_operand *left,
                                               const tstop_operand *right, tstop_operand *out,
                                               tstop_error *err);

#endif
