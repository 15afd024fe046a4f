/* The walks over a tree. The parser bounds its depth, so they recurse. */
#include "engine/eval/interpreter.h"

tstop_status tstop_eval_each(tstop_eval *eval, const tstop_expr *const *trees, size_t count,
                             tstop_eval_value *out) {
    tstop_eval_value *items = tstop_eval_alloc(eval, count, sizeof *items);
    if (!items) return tstop_error_status(eval->err);
    for (size_t i = 0; i < count; i++) TSTOP_TRY(tstop_eval_tree(eval, trees[i], &items[i]));
    *out = TSTOP_EVAL_OF(TUPLE, .count = count, .items = items);
    return TSTOP_OK;
}

static tstop_status collect(tstop_eval *eval, const tstop_expr *tree, tstop_eval_kind kind,
                            tstop_eval_value *out) {
    TSTOP_TRY(tstop_eval_each(eval, tree->items, tree->count, out));
    out->kind = kind;
    return TSTOP_OK;
}

static tstop_status allow_tensors(tstop_eval *eval) {
    if (eval->scope->find) return TSTOP_OK;
    return tstop_eval_fail(eval, TSTOP_INVALID, "a tensor in backticks cannot be used here");
}

static tstop_status find_tensor(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    *out = (tstop_eval_value){.kind = TSTOP_EVAL_ARRAY, .unread = NULL};
    TSTOP_TRY(allow_tensors(eval));
    TSTOP_TRY(tstop_eval_tick(eval, SIZE_MAX)); /* finding one may be slow */
    return eval->scope->find(eval->scope->context, tree->text, out, eval->err);
}

/* Evaluates the node's item, and takes the blame for what follows. */
static tstop_status operand(tstop_eval *eval, const tstop_expr *tree, size_t item, tstop_eval_value *out) {
    TSTOP_TRY(tstop_eval_tree(eval, tree->items[item], out));
    eval->at = tree->offset;
    return TSTOP_OK;
}

static tstop_status attribute(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    if (tstop_eval_is_name(eval, tree)) return tstop_eval_look_up(eval, tree, out);
    tstop_eval_value value;
    TSTOP_TRY(operand(eval, tree, 0, &value));
    return tstop_eval_attribute(eval, &value, tree->text, out);
}

static tstop_status subscript(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    tstop_eval_value value, indexes = {0};
    TSTOP_TRY(operand(eval, tree, 0, &value));
    TSTOP_TRY(tstop_eval_each(eval, tree->items + 1, tree->count - 1, &indexes));
    eval->at = tree->offset;
    /* x[(1, 2)] is x[1, 2], which makes x[np.nonzero(mask)] work. */
    if (indexes.count == 1 && indexes.items[0].kind == TSTOP_EVAL_TUPLE) indexes = indexes.items[0];
    return tstop_eval_index(eval, &value, indexes.items, indexes.count, out);
}

static tstop_status unary(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    tstop_eval_value value;
    TSTOP_TRY(operand(eval, tree, 0, &value));
    return tstop_eval_unary(eval, tree->op, &value, out);
}

static tstop_status binary(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    tstop_eval_value left, right;
    TSTOP_TRY(operand(eval, tree, 0, &left));
    if (tree->op == TSTOP_OPERATOR_AND || tree->op == TSTOP_OPERATOR_OR) {
        bool holds = false;
        TSTOP_TRY(tstop_eval_truth(eval, &left, &holds));
        *out = left;
        return holds == (tree->op == TSTOP_OPERATOR_OR) ? TSTOP_OK : operand(eval, tree, 1, out);
    }
    TSTOP_TRY(operand(eval, tree, 1, &right));
    return tstop_eval_binary(eval, tree->op, &left, &right, out);
}

static tstop_status chain(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    tstop_eval_value left, right;
    bool holds = true;
    TSTOP_TRY(operand(eval, tree->items[0], 0, &left));
    for (size_t i = 1; i < tree->count && holds; i++) {
        TSTOP_TRY(operand(eval, tree->items[i], 0, &right));
        TSTOP_TRY(tstop_eval_binary(eval, tree->items[i]->op, &left, &right, out));
        if (i + 1 < tree->count) TSTOP_TRY(tstop_eval_truth(eval, out, &holds));
        left = right;
    }
    return TSTOP_OK;
}

static tstop_status conditional(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    bool holds = false;
    TSTOP_TRY(operand(eval, tree, 1, out));
    TSTOP_TRY(tstop_eval_truth(eval, out, &holds));
    return operand(eval, tree, holds ? 0 : 2, out);
}

static tstop_status node(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    switch (tree->kind) {
    case TSTOP_EXPR_INTEGER: *out = TSTOP_EVAL_OF(INTEGER, .integer = tree->integer); return TSTOP_OK;
    case TSTOP_EXPR_FLOAT: *out = TSTOP_EVAL_OF(FLOAT, .real = tree->real); return TSTOP_OK;
    case TSTOP_EXPR_BOOL: *out = TSTOP_EVAL_OF(BOOL, .integer = tree->integer != 0); return TSTOP_OK;
    case TSTOP_EXPR_STRING: *out = TSTOP_EVAL_OF(STRING, .text = tree->text); return TSTOP_OK;
    case TSTOP_EXPR_NONE: *out = (tstop_eval_value){.kind = TSTOP_EVAL_NONE}; return TSTOP_OK;
    case TSTOP_EXPR_ELLIPSIS: *out = (tstop_eval_value){.kind = TSTOP_EVAL_ELLIPSIS}; return TSTOP_OK;
    case TSTOP_EXPR_NAME: return tstop_eval_look_up(eval, tree, out);
    case TSTOP_EXPR_TENSOR: return find_tensor(eval, tree, out);
    case TSTOP_EXPR_ATTRIBUTE: return attribute(eval, tree, out);
    case TSTOP_EXPR_CALL: return tstop_eval_call(eval, tree, out);
    case TSTOP_EXPR_SUBSCRIPT: return subscript(eval, tree, out);
    case TSTOP_EXPR_SLICE: return collect(eval, tree, TSTOP_EVAL_SLICE, out);
    case TSTOP_EXPR_TUPLE: return collect(eval, tree, TSTOP_EVAL_TUPLE, out);
    case TSTOP_EXPR_LIST: return collect(eval, tree, TSTOP_EVAL_LIST, out);
    case TSTOP_EXPR_UNARY: return unary(eval, tree, out);
    case TSTOP_EXPR_BINARY: return binary(eval, tree, out);
    case TSTOP_EXPR_CHAIN: return chain(eval, tree, out);
    case TSTOP_EXPR_CONDITIONAL: return conditional(eval, tree, out);
    default: return tstop_eval_fail(eval, TSTOP_INVALID, "this part of an expression cannot stand alone");
    }
}

tstop_status tstop_eval_tree(tstop_eval *eval, const tstop_expr *tree, tstop_eval_value *out) {
    const struct tstop_eval_block *mark = eval->blocks;
    eval->at = tree->offset;
    *out = (tstop_eval_value){0};
    TSTOP_TRY(tstop_eval_tick(eval, TSTOP_EVAL_CHUNK));
    TSTOP_TRY(node(eval, tree, out));
    tstop_eval_sweep(eval, mark, out);
    return TSTOP_OK;
}

tstop_status tstop_eval_check(tstop_eval *eval, const tstop_expr *tree) {
    tstop_eval_value ignored;
    if (tree->kind == TSTOP_EXPR_CALL) return tstop_eval_check_call(eval, tree);
    if (tstop_eval_is_name(eval, tree)) return tstop_eval_look_up(eval, tree, &ignored);
    for (size_t i = 0; i < tree->count; i++) TSTOP_TRY(tstop_eval_check(eval, tree->items[i]));
    eval->at = tree->offset;
    if (tree->kind == TSTOP_EXPR_TENSOR) return allow_tensors(eval);
    return tree->kind == TSTOP_EXPR_ATTRIBUTE ? tstop_eval_attribute(eval, NULL, tree->text, NULL) : TSTOP_OK;
}
