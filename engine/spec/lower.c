#include "engine/spec/lower.h"

#include <string.h>

static const tstop_operand unknown = {.kind = TSTOP_OPERAND_UNKNOWN};

static tstop_status call_function(tstop_lowering *l, const tstop_function *function, const tstop_expr *tree,
                                  const tstop_written *written, size_t count, tstop_operand *out,
                                  tstop_error *err) {
    l->site.function = function;
    l->error_offset = tree->offset;
    for (size_t i = 0; l->frame && i < count; i++)
        l->work += written[i].value.count; /* lists become tensors */
    return tstop_function_call(&l->site, written, count, out, &l->error_offset, err);
}

static tstop_status find_function(const tstop_spec *spec, tstop_library table, const char *name,
                                  const tstop_function **out, tstop_error *err) {
    *out = tstop_function_named(table, name);
    if (*out) return TSTOP_OK;
    tstop_nearest nearest = {.typed = name};
    TSTOP_EACH_FUNCTION (function, table) tstop_nearest_offer(&nearest, function->name);
    if (table == tstop_spec_functions) tstop_block_offer_names(spec, &nearest);
    tstop_error_set(err, TSTOP_NOT_FOUND, "there is no %s \"%s\"",
                    table == tstop_spec_optimizers  ? "optimizer"
                    : table == tstop_spec_schedules ? "schedule"
                    : table == tstop_spec_metrics   ? "metric"
                    : table == tstop_spec_summaries ? "summary"
                                                    : "function",
                    name);
    if (!nearest.best && table == tstop_spec_functions)
        tstop_error_append(err, ". docs/formulas.md lists them all");
    else if (!nearest.best)
        TSTOP_EACH_FUNCTION (function, table)
            tstop_error_append(err, "%s%s", function == table[0] ? ". There are " : ", ", function->name);
    return tstop_nearest_suggest(&nearest, err);
}

tstop_status tstop_lower_arguments(tstop_lowering *lowering, const tstop_expr *call, size_t first,
                                   tstop_written *out, tstop_error *err) {
    for (size_t i = first; i < call->count; i++, out++) {
        const tstop_expr *argument = call->items[i];
        bool is_keyword = argument->kind == TSTOP_EXPR_KEYWORD;
        *out = (tstop_written){.keyword = is_keyword ? argument->text : NULL, .offset = argument->offset};
        TSTOP_TRY(tstop_lower(lowering, is_keyword ? argument->items[0] : argument, &out->value, err));
    }
    return TSTOP_OK;
}

/* Calls the function that `callee` names on `first`, if there is one, and then on the arguments of `tree`. */
static tstop_status call_by_name(tstop_lowering *l, tstop_library table, const tstop_expr *callee,
                                 const tstop_operand *first, const tstop_expr *tree, tstop_operand *out,
                                 tstop_error *err) {
    const tstop_function *function;
    l->error_offset = callee->offset;
    TSTOP_TRY(find_function(l->spec, table, callee->text, &function, err));
    tstop_written *written = tstop_arena_new(&l->arena, tstop_written, tree->count + 1);
    if (!written) return tstop_fail_no_memory(err);
    size_t count = 0;
    if (first) written[count++] = (tstop_written){.value = *first, .offset = callee->offset};
    TSTOP_TRY(tstop_lower_arguments(l, tree, 1, written + count, err));
    return call_function(l, function, callee, written, count + (tree->count ? tree->count - 1 : 0), out, err);
}

static tstop_status lower_call(tstop_lowering *l, const tstop_expr *tree, tstop_operand *out,
                               tstop_error *err) {
    const tstop_expr *callee = tree->items[0];
    if (callee->kind != TSTOP_EXPR_NAME && callee->kind != TSTOP_EXPR_ATTRIBUTE)
        return tstop_fail_on(l, callee, err, TSTOP_INVALID,
                             "this is not a function. Is an operator missing after it?");
    tstop_block_use called;
    TSTOP_TRY(tstop_block_of_call(l->spec, l->frame ? l->frame->block : NULL, tree, &called, &l->error_offset,
                                  err));
    if (called.block) return tstop_lower_block_call(l, &called, tree, out, err);
    bool is_method = callee->kind == TSTOP_EXPR_ATTRIBUTE && !tstop_spec_is_numpy(l->spec, callee->items[0]);
    tstop_operand owner;
    if (is_method) TSTOP_TRY(tstop_lower(l, callee->items[0], &owner, err));
    return call_by_name(l, tstop_spec_functions, callee, is_method ? &owner : NULL, tree, out, err);
}

tstop_status tstop_lower_optimizer(tstop_lowering *lowering, const tstop_expr *tree,
                                   const tstop_operand *loss, tstop_operand *out, tstop_error *err) {
    const tstop_expr *callee = tree->kind == TSTOP_EXPR_CALL ? tree->items[0] : tree;
    if (callee->kind != TSTOP_EXPR_NAME)
        return tstop_fail_on(lowering, tree, err, TSTOP_INVALID,
                             "write the optimizer as adam, or as adam(beta1=0.8)");
    return call_by_name(lowering, tstop_spec_optimizers, callee, loss, tree, out, err);
}

tstop_status tstop_lower_schedule(tstop_lowering *lowering, const tstop_expr *tree, tstop_operand *out,
                                  tstop_error *err) {
    const tstop_expr *callee = tree->kind == TSTOP_EXPR_CALL ? tree->items[0] : tree;
    if (callee->kind != TSTOP_EXPR_NAME)
        return tstop_fail_on(lowering, tree, err, TSTOP_INVALID,
                             "write the schedule as cosine, or as cosine(warmup_steps=100)");
    return call_by_name(lowering, tstop_spec_schedules, callee, NULL, tree, out, err);
}

tstop_status tstop_lower_call_of(tstop_lowering *lowering, tstop_library table, const tstop_expr *tree,
                                 tstop_operand *out, tstop_error *err) {
    return call_by_name(lowering, table, tree->items[0], NULL, tree, out, err);
}

static tstop_status lower_name(tstop_lowering *l, const tstop_expr *tree, tstop_operand *out,
                               tstop_error *err) {
    size_t symbol;
    const tstop_frame *frame = l->frame;
    if (frame && tstop_names_get(&frame->block->names, tree->text, &symbol) && symbol < frame->visible) {
        *out = frame->values[symbol];
        return TSTOP_OK;
    }
    if (tstop_names_get(&l->spec->names, tree->text, &symbol) &&
        (!frame || l->spec->symbols[symbol].kind == TSTOP_SYMBOL_PARAM)) {
        *out = l->values[symbol];
        return TSTOP_OK;
    }
    if (tstop_spec_constant(tree->text, out)) return TSTOP_OK;
    *out = tstop_operand_of_bool(l->mode == TSTOP_TRAIN);
    if (tstop_spec_is_training(l->spec, tree)) return TSTOP_OK;
    if (tree->kind == TSTOP_EXPR_NAME)
        return tstop_fail_on(l, tree, err, TSTOP_INVALID, "%s needs a name after it, as in np.log(x)",
                             tree->text);
    l->error_offset = tree->offset;
    *out = tstop_operand_of_tensor((tstop_value){0});
    if (tstop_graph_find(l->site.g, tree->text, &out->tensor, err) == TSTOP_OK) return TSTOP_OK;
    *out = unknown;
    return l->is_partial ? TSTOP_OK : tstop_error_status(err);
}

static tstop_status shape_as_list(tstop_lowering *l, const tstop_shape *shape, tstop_operand *out,
                                  tstop_error *err) {
    tstop_operand *items = tstop_arena_new(&l->arena, tstop_operand, (size_t)shape->rank);
    if (!items) return tstop_fail_no_memory(err);
    for (int i = 0; i < shape->rank; i++)
        if (shape->dims[i] != TSTOP_ANY)
            items[i] = (tstop_operand){.kind = TSTOP_OPERAND_INTEGER, .number = (double)shape->dims[i]};
    *out = (tstop_operand){.kind = TSTOP_OPERAND_LIST, .items = items, .count = (size_t)shape->rank};
    return TSTOP_OK;
}

static tstop_status lower_attribute(tstop_lowering *l, const tstop_expr *tree, tstop_operand *out,
                                    tstop_error *err) {
    if (tstop_spec_is_numpy(l->spec, tree->items[0])) {
        if (tstop_spec_constant(tree->text, out)) return TSTOP_OK;
        tstop_nearest nearest = {.typed = tree->text};
        tstop_spec_offer_constants(&nearest);
        (void)tstop_fail_on(l, tree, err, TSTOP_NOT_FOUND, "np has no constant \"%s\"", tree->text);
        return tstop_nearest_suggest(&nearest, err);
    }
    bool is_shape = strcmp(tree->text, "shape") == 0, is_dtype = strcmp(tree->text, "dtype") == 0;
    if (!is_shape && !is_dtype && strcmp(tree->text, "T") != 0)
        return tstop_fail_on(l, tree, err, TSTOP_NOT_FOUND,
                             "a tensor has .T, .shape and .dtype, but no .%s. A method needs parentheses",
                             tree->text);
    TSTOP_TRY(tstop_lower(l, tree->items[0], out, err));
    if (out->kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    if (out->kind != TSTOP_OPERAND_TENSOR)
        return tstop_fail_on(l, tree, err, TSTOP_INVALID, "%s has no .%s", tstop_operand_describe(out).text,
                             tree->text);
    const tstop_type *type = tstop_value_type(out->tensor);
    if (is_shape) return shape_as_list(l, &type->shape, out, err);
    l->error_offset = tree->offset;
    if (is_dtype)
        *out = (tstop_operand){.kind = TSTOP_OPERAND_STRING, .text = tstop_dtype_name(type->dtype)};
    else
        out->tensor = tstop_transpose_at(l->site.g, l->site.source, out->tensor, TSTOP_ALL_AXES);
    return tstop_graph_status(l->site.g, err);
}

static tstop_status lower_list(tstop_lowering *l, const tstop_expr *tree, tstop_operand *out,
                               tstop_error *err) {
    tstop_operand *items = tstop_arena_new(&l->arena, tstop_operand, tree->count);
    if (!items) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < tree->count; i++) TSTOP_TRY(tstop_lower(l, tree->items[i], &items[i], err));
    *out = (tstop_operand){.kind = TSTOP_OPERAND_LIST, .items = items, .count = tree->count};
    return TSTOP_OK;
}

/* Lowers a value that decides which nodes are built. It comes out as a number, or unknown. */
static tstop_status lower_choice(tstop_lowering *l, const tstop_expr *tree, tstop_operand *out,
                                 tstop_error *err) {
    TSTOP_TRY(tstop_lower(l, tree, out, err));
    if (tstop_operand_is_number(out) || out->kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    return tstop_fail_on(
        l, tree, err, TSTOP_INVALID,
        "if, and, or and not need True, False or a number, not %s. On tensors, use where, &, | and ~",
        tstop_operand_describe(out).text);
}

static tstop_status lower_conditional(tstop_lowering *l, const tstop_expr *tree, tstop_operand *out,
                                      tstop_error *err) {
    TSTOP_TRY(lower_choice(l, tree->items[1], out, err));
    if (out->kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    return tstop_lower(l, tree->items[out->number != 0 ? 0 : 2], out, err);
}

static tstop_status lower_logic(tstop_lowering *l, const tstop_expr *tree, tstop_operand *out,
                                tstop_error *err) {
    TSTOP_TRY(lower_choice(l, tree->items[0], out, err));
    if (out->kind == TSTOP_OPERAND_UNKNOWN) return TSTOP_OK;
    bool truth = out->number != 0;
    if (tree->op == TSTOP_OPERATOR_NOT)
        *out = tstop_operand_of_bool(!truth);
    else if (truth == (tree->op == TSTOP_OPERATOR_AND))
        return tstop_lower(l, tree->items[1], out, err);
    return TSTOP_OK;
}

static tstop_status lower_operator(tstop_lowering *l, const tstop_expr *tree, tstop_operand *out,
                                   tstop_error *err) {
    if (tree->op == TSTOP_OPERATOR_AND || tree->op == TSTOP_OPERATOR_OR || tree->op == TSTOP_OPERATOR_NOT)
        return lower_logic(l, tree, out, err);
    tstop_written operands[2] = {0};
    bool has_tensor = false, has_unknown = false;
    for (size_t i = 0; i < tree->count; i++) {
        operands[i].offset = tree->items[i]->offset;
        TSTOP_TRY(tstop_lower(l, tree->items[i], &operands[i].value, err));
        has_tensor |= operands[i].value.kind == TSTOP_OPERAND_TENSOR;
        has_unknown |= operands[i].value.kind == TSTOP_OPERAND_UNKNOWN;
    }
    *out = unknown;
    if (has_unknown) return TSTOP_OK;
    TSTOP_EACH_FUNCTION (function, tstop_spec_functions)
        if (has_tensor && function->op == tree->op)
            return call_function(l, function, tree, operands, tree->count, out, err);
    l->error_offset = tree->offset;
    return tstop_operand_fold(tree->op, &operands[0].value, tree->count == 2 ? &operands[1].value : NULL, out,
                              err);
}

tstop_status tstop_lower(tstop_lowering *lowering, const tstop_expr *tree, tstop_operand *out,
                         tstop_error *err) {
    if (lowering->frame) {
        lowering->error_offset = tree->offset;
        TSTOP_TRY(tstop_lowering_spend(lowering, 1, err));
    }
    switch (tree->kind) {
    case TSTOP_EXPR_NAME:
    case TSTOP_EXPR_TENSOR: return lower_name(lowering, tree, out, err);
    case TSTOP_EXPR_ATTRIBUTE: return lower_attribute(lowering, tree, out, err);
    case TSTOP_EXPR_CALL: return lower_call(lowering, tree, out, err);
    case TSTOP_EXPR_SUBSCRIPT: return tstop_lower_subscript(lowering, tree, out, err);
    case TSTOP_EXPR_TUPLE:
    case TSTOP_EXPR_LIST: return lower_list(lowering, tree, out, err);
    case TSTOP_EXPR_UNARY:
    case TSTOP_EXPR_BINARY: return lower_operator(lowering, tree, out, err);
    case TSTOP_EXPR_CONDITIONAL: return lower_conditional(lowering, tree, out, err);
    case TSTOP_EXPR_CHAIN:
        return tstop_fail_on(
            lowering, tree, err, TSTOP_UNSUPPORTED,
            "a spec cannot chain comparisons. Write (a < b) & (b < c), or use `and` on plain numbers");
    default:
        if (tstop_operand_of_literal(tree, out)) return TSTOP_OK;
        return tstop_fail_on(lowering, tree, err, TSTOP_UNSUPPORTED, "this has no meaning in a spec");
    }
}
