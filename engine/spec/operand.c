#include "engine/spec/operand.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

bool tstop_operand_of_literal(const tstop_expr *tree, tstop_operand *out) {
    switch (tree->kind) {
    case TSTOP_EXPR_NONE: *out = (tstop_operand){.kind = TSTOP_OPERAND_NONE}; break;
    case TSTOP_EXPR_BOOL: *out = tstop_operand_of_bool(tree->integer != 0); break;
    case TSTOP_EXPR_INTEGER:
        *out = (tstop_operand){.kind = TSTOP_OPERAND_INTEGER, .number = (double)tree->integer};
        break;
    case TSTOP_EXPR_FLOAT: *out = (tstop_operand){.kind = TSTOP_OPERAND_FLOAT, .number = tree->real}; break;
    case TSTOP_EXPR_STRING: *out = (tstop_operand){.kind = TSTOP_OPERAND_STRING, .text = tree->text}; break;
    default: return false;
    }
    return true;
}

TSTOP_PRINTF(1, 2) static tstop_operand_text text_of(const char *format, ...) {
    tstop_operand_text out;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(out.text, sizeof out.text, format, arguments) < 0) out.text[0] = '\0';
    va_end(arguments);
    return out;
}

tstop_operand_text tstop_operand_describe(const tstop_operand *operand) {
    const tstop_type *type = tstop_value_type(operand->tensor);
    switch (operand->kind) {
    case TSTOP_OPERAND_NONE: return text_of("None");
    case TSTOP_OPERAND_BOOL: return text_of("%s", operand->number != 0 ? "True" : "False");
    case TSTOP_OPERAND_INTEGER:
    case TSTOP_OPERAND_FLOAT: return text_of("%.15g", operand->number);
    case TSTOP_OPERAND_STRING: return text_of("the string '%.60s'", operand->text);
    case TSTOP_OPERAND_LIST: return text_of("a list of %zu", operand->count);
    case TSTOP_OPERAND_INITIALIZER: return text_of("an initializer");
    case TSTOP_OPERAND_TENSOR:
        return text_of("a tensor of %s %s", tstop_dtype_name(type->dtype),
                       tstop_shape_format(&type->shape).text);
    default: return text_of("a value that depends on the input");
    }
}

/* Each returns false if `op` is not of its kind. */
static bool compare(tstop_operator op, double a, double b, bool *out) {
    switch (op) {
    case TSTOP_OPERATOR_LESS: *out = a < b; break;
    case TSTOP_OPERATOR_LESS_EQUAL: *out = a <= b; break;
    case TSTOP_OPERATOR_GREATER: *out = a > b; break;
    case TSTOP_OPERATOR_GREATER_EQUAL: *out = a >= b; break;
    case TSTOP_OPERATOR_EQUAL: *out = a == b; break;
    case TSTOP_OPERATOR_NOT_EQUAL: *out = a != b; break;
    default: return false;
    }
    return true;
}

static bool calculate(tstop_operator op, double a, double b, double *out) {
    double remainder = fmod(a, b);
    if (remainder != 0 && (remainder < 0) != (b < 0)) remainder += b; /* Python's has the divisor's sign */
    switch (op) {
    case TSTOP_OPERATOR_POSITIVE: *out = a; break;
    case TSTOP_OPERATOR_NEGATIVE: *out = -a; break;
    case TSTOP_OPERATOR_ADD: *out = a + b; break;
    case TSTOP_OPERATOR_SUBTRACT: *out = a - b; break;
    case TSTOP_OPERATOR_MULTIPLY: *out = a * b; break;
    case TSTOP_OPERATOR_DIVIDE: *out = a / b; break;
    case TSTOP_OPERATOR_FLOOR_DIVIDE: *out = round((a - remainder) / b); break;
    case TSTOP_OPERATOR_MODULO: *out = remainder; break;
    case TSTOP_OPERATOR_POWER: *out = pow(a, b); break;
    default: return false;
    }
    return true;
}

static bool fold_numbers(tstop_operator op, const tstop_operand *a, const tstop_operand *b,
                         tstop_operand *out) {
    bool truth;
    if (compare(op, a->number, b->number, &truth)) {
        *out = tstop_operand_of_bool(truth);
        return true;
    }
    double number;
    if (!calculate(op, a->number, b->number, &number)) return false;
    bool is_float = a->kind == TSTOP_OPERAND_FLOAT || b->kind == TSTOP_OPERAND_FLOAT ||
                    op == TSTOP_OPERATOR_DIVIDE || !isfinite(number) || number != floor(number);
    *out = (tstop_operand){.kind = is_float ? TSTOP_OPERAND_FLOAT : TSTOP_OPERAND_INTEGER, .number = number};
    return true;
}

tstop_status tstop_operand_fold(tstop_operator op, const tstop_operand *left, const tstop_operand *right,
                                tstop_operand *out, tstop_error *err) {
    const tstop_operand *other = right ? right : left;
    if (tstop_operand_is_number(left) && tstop_operand_is_number(other) && fold_numbers(op, left, other, out))
        return TSTOP_OK;
    bool has_none = left->kind == TSTOP_OPERAND_NONE || other->kind == TSTOP_OPERAND_NONE;
    if (has_none && (op == TSTOP_OPERATOR_IS || op == TSTOP_OPERATOR_IS_NOT)) {
        *out = tstop_operand_of_bool((left->kind == other->kind) == (op == TSTOP_OPERATOR_IS));
        return TSTOP_OK;
    }
    bool truth;
    if (left->kind == TSTOP_OPERAND_STRING && other->kind == TSTOP_OPERAND_STRING &&
        compare(op, (double)strcmp(left->text, other->text), 0, &truth)) {
        *out = tstop_operand_of_bool(truth);
        return TSTOP_OK;
    }
    return tstop_fail(err, TSTOP_INVALID, "a spec cannot apply %s to %s%s%s", tstop_operator_spelling(op),
                      tstop_operand_describe(left).text, right ? " and " : "",
                      right ? tstop_operand_describe(right).text : "");
}
