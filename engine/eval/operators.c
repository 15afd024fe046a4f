/* What an operator means for each kind of operand: NumPy's rules if one is an array, and else Python's. */
#include <string.h>

#include "base/checked.h"
#include "engine/eval/interpreter.h"

static tstop_status answer(bool holds, tstop_eval_value *out) {
    *out = TSTOP_EVAL_OF(BOOL, .integer = holds);
    return TSTOP_OK;
}

static tstop_status refuse(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                           const tstop_eval_value *b) {
    return tstop_eval_fail(eval, TSTOP_INVALID, "%s does not take %s and %s", tstop_operator_spelling(op),
                           tstop_eval_describe(a), tstop_eval_describe(b));
}

static tstop_status are_equal(tstop_eval *eval, const tstop_eval_value *a, const tstop_eval_value *b,
                              bool *out) {
    tstop_eval_value result;
    TSTOP_TRY(tstop_eval_tick(eval, TSTOP_MAX_RANK));
    TSTOP_TRY(tstop_eval_binary(eval, TSTOP_OPERATOR_EQUAL, a, b, &result));
    return tstop_eval_truth(eval, &result, out);
}

static tstop_status compare_integers(tstop_eval *eval, tstop_operator op, int64_t a, int64_t b,
                                     tstop_eval_value *out) {
    return tstop_eval_on_numbers(eval, op, &TSTOP_EVAL_OF(INTEGER, .integer = a),
                                 &TSTOP_EVAL_OF(INTEGER, .integer = b), out);
}

/* The first items that differ decide, or else the lengths. */
static tstop_status compare_sequences(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                                      const tstop_eval_value *b, tstop_eval_value *out) {
    for (size_t i = 0; i < tstop_size_min(a->count, b->count); i++) {
        bool is_same = false;
        TSTOP_TRY(are_equal(eval, &a->items[i], &b->items[i], &is_same));
        if (is_same) continue;
        if (op == TSTOP_OPERATOR_EQUAL || op == TSTOP_OPERATOR_NOT_EQUAL)
            return answer(op == TSTOP_OPERATOR_NOT_EQUAL, out);
        return tstop_eval_binary(eval, op, &a->items[i], &b->items[i], out);
    }
    return compare_integers(eval, op, (int64_t)a->count, (int64_t)b->count, out);
}

static tstop_dtype dtype_meant(const tstop_eval_value *value) {
    if (value->kind == TSTOP_EVAL_STRING) return tstop_eval_dtype_named(value->text);
    return value->kind == TSTOP_EVAL_DTYPE ? value->dtype : TSTOP_NO_DTYPE;
}

static tstop_status compare(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                            const tstop_eval_value *b, tstop_eval_value *out) {
    bool is_same = a->kind == b->kind;
    if (is_same && a->kind == TSTOP_EVAL_STRING)
        return compare_integers(eval, op, strcmp(a->text, b->text), 0, out);
    if (is_same && tstop_eval_is_sequence(a)) return compare_sequences(eval, op, a, b, out);
    if (op != TSTOP_OPERATOR_EQUAL && op != TSTOP_OPERATOR_NOT_EQUAL) return refuse(eval, op, a, b);
    if (a->kind == TSTOP_EVAL_DTYPE || b->kind == TSTOP_EVAL_DTYPE)
        is_same = dtype_meant(a) == dtype_meant(b);
    return answer(is_same == (op == TSTOP_OPERATOR_EQUAL), out);
}

static tstop_status array_contains(tstop_eval *eval, const tstop_eval_value *array,
                                   const tstop_eval_value *item, bool *out) {
    tstop_eval_value equal;
    TSTOP_TRY(tstop_eval_operate(eval, TSTOP_OPERATOR_EQUAL, (tstop_eval_value[]){*array, *item}, &equal));
    *out = memchr(equal.array.data, true, tstop_shape_count(&equal.array.type.shape)) != NULL;
    return TSTOP_OK;
}

static tstop_status contains(tstop_eval *eval, const tstop_eval_value *whole, const tstop_eval_value *part,
                             bool *out) {
    *out = false;
    if (whole->kind == TSTOP_EVAL_ARRAY) return array_contains(eval, whole, part, out);
    if (whole->kind == TSTOP_EVAL_STRING && part->kind == TSTOP_EVAL_STRING) {
        *out = strstr(whole->text, part->text) != NULL;
        return TSTOP_OK;
    }
    if (!tstop_eval_is_sequence(whole)) return refuse(eval, TSTOP_OPERATOR_IN, part, whole);
    for (size_t i = 0; i < whole->count && !*out; i++)
        TSTOP_TRY(are_equal(eval, part, &whole->items[i], out));
    return TSTOP_OK;
}

static bool is_singleton(const tstop_eval_value *value) {
    return value->kind == TSTOP_EVAL_NONE || value->kind == TSTOP_EVAL_BOOL;
}

static tstop_status are_identical(tstop_eval *eval, const tstop_eval_value *a, const tstop_eval_value *b,
                                  bool *out) {
    if (!is_singleton(a) && !is_singleton(b))
        return tstop_eval_fail(eval, TSTOP_INVALID, "\"is\" compares only with None, True or False. Use ==");
    *out = a->kind == b->kind && (a->kind == TSTOP_EVAL_NONE || a->integer == b->integer);
    return TSTOP_OK;
}

static tstop_status join_strings(tstop_eval *eval, const char *a, const char *b, tstop_eval_value *out) {
    char *text = tstop_eval_alloc(eval, strlen(a) + strlen(b) + 1, 1);
    if (!text) return tstop_error_status(eval->err);
    stpcpy(stpcpy(text, a), b);
    *out = TSTOP_EVAL_OF(STRING, .text = text);
    return TSTOP_OK;
}

/* The items of `first`, `times` over, and then those of `last`. */
static tstop_status join_sequences(tstop_eval *eval, const tstop_eval_value *first, int64_t times,
                                   const tstop_eval_value *last, tstop_eval_value *out) {
    size_t repeated = 0, count = 0;
    if (!tstop_size_multiply(first->count, times > 0 ? (size_t)times : 0, &repeated) ||
        !tstop_size_add(repeated, last->count, &count))
        return tstop_eval_fail(eval, TSTOP_LIMIT, "the result is too long for any memory");
    tstop_eval_value *items = tstop_eval_alloc(eval, count, sizeof *items);
    if (!items) return tstop_error_status(eval->err);
    for (size_t i = 0; i < count; i++) {
        items[i] = i < repeated ? first->items[i % first->count] : last->items[i - repeated];
        TSTOP_TRY(tstop_eval_tick(eval, TSTOP_MAX_RANK));
    }
    *out = (tstop_eval_value){first->kind, .count = count, .items = items};
    return TSTOP_OK;
}

static tstop_status combine(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                            const tstop_eval_value *b, tstop_eval_value *out) {
    if (op == TSTOP_OPERATOR_ADD && a->kind == b->kind) {
        if (a->kind == TSTOP_EVAL_STRING) return join_strings(eval, a->text, b->text, out);
        if (tstop_eval_is_sequence(a)) return join_sequences(eval, a, 1, b, out);
    }
    const tstop_eval_value *sequence = tstop_eval_is_sequence(a) ? a : b, *times = sequence == a ? b : a;
    if (op == TSTOP_OPERATOR_MULTIPLY && tstop_eval_is_sequence(sequence) &&
        times->kind == TSTOP_EVAL_INTEGER)
        return join_sequences(eval, sequence, times->integer, &TSTOP_EVAL_OF(TUPLE, .count = 0), out);
    return refuse(eval, op, a, b);
}

tstop_status tstop_eval_binary(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                               const tstop_eval_value *b, tstop_eval_value *out) {
    bool holds = false;
    if (op == TSTOP_OPERATOR_IN || op == TSTOP_OPERATOR_NOT_IN) {
        TSTOP_TRY(contains(eval, b, a, &holds));
        return answer(holds == (op == TSTOP_OPERATOR_IN), out);
    }
    if (op == TSTOP_OPERATOR_IS || op == TSTOP_OPERATOR_IS_NOT) {
        TSTOP_TRY(are_identical(eval, a, b, &holds));
        return answer(holds == (op == TSTOP_OPERATOR_IS), out);
    }
    if (a->kind == TSTOP_EVAL_ARRAY || b->kind == TSTOP_EVAL_ARRAY)
        return tstop_eval_operate(eval, op, (tstop_eval_value[]){*a, *b}, out);
    if (tstop_eval_is_number(a) && tstop_eval_is_number(b)) return tstop_eval_on_numbers(eval, op, a, b, out);
    return tstop_eval_is_comparison(op) ? compare(eval, op, a, b, out) : combine(eval, op, a, b, out);
}

tstop_status tstop_eval_unary(tstop_eval *eval, tstop_operator op, const tstop_eval_value *a,
                              tstop_eval_value *out) {
    if (op == TSTOP_OPERATOR_NOT) {
        bool holds = false;
        TSTOP_TRY(tstop_eval_truth(eval, a, &holds));
        return answer(!holds, out);
    }
    if (a->kind == TSTOP_EVAL_ARRAY) return tstop_eval_operate(eval, op, a, out);
    if (tstop_eval_is_number(a)) return tstop_eval_on_numbers(eval, op, a, a, out);
    return tstop_eval_fail(eval, TSTOP_INVALID, "%s does not take %s", tstop_operator_spelling(op),
                           tstop_eval_describe(a));
}
