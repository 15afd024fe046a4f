/* Python's own functions of numbers and sequences. As in Python, they go through an array row by row. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/eval/library/library.h"

typedef struct {
    tstop_eval_value whole;
    size_t count;
} iterable;

static tstop_status iterate(tstop_eval *eval, const tstop_eval_value *value, iterable *out) {
    if (tstop_eval_is_sequence(value)) {
        *out = (iterable){*value, value->count};
        return TSTOP_OK;
    }
    if (value->kind != TSTOP_EVAL_ARRAY || value->array.type.shape.rank == 0)
        return tstop_eval_fail(eval, TSTOP_INVALID, "it takes a list, a tuple or an array with axes");
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array(eval, value, &array));
    *out = (iterable){tstop_eval_of_array(array), (size_t)array.type.shape.dims[0]};
    return TSTOP_OK;
}

static tstop_status item_of(tstop_eval *eval, const iterable *items, size_t position, tstop_eval_value *out) {
    TSTOP_TRY(tstop_eval_tick(eval, TSTOP_EVAL_CHUNK));
    return tstop_eval_index(eval, &items->whole, &TSTOP_EVAL_OF(INTEGER, .integer = (int64_t)position), 1,
                            out);
}

TSTOP_EVAL_BODY(call_extreme) {
    iterable items;
    TSTOP_TRY(iterate(eval, arguments[0].count == 1 ? &arguments[0].items[0] : &arguments[0], &items));
    if (items.count == 0) return tstop_eval_fail(eval, TSTOP_INVALID, "there is nothing to choose from");
    TSTOP_TRY(item_of(eval, &items, 0, out));
    for (size_t i = 1; i < items.count; i++) {
        tstop_eval_value item, comparison;
        bool wins;
        TSTOP_TRY(item_of(eval, &items, i, &item));
        TSTOP_TRY(
            tstop_eval_binary(eval, *(const tstop_operator *)function->detail, &item, out, &comparison));
        if (tstop_eval_truth(eval, &comparison, &wins) != TSTOP_OK)
            return tstop_eval_fail(eval, TSTOP_INVALID,
                                   "arrays have no order. Use np.%s(x), or np.%simum(x, y)", function->name,
                                   function->name);
        if (wins) *out = item;
    }
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_sum) {
    iterable items;
    TSTOP_TRY(iterate(eval, &arguments[0], &items));
    *out = tstop_eval_is_given(&arguments[1]) ? arguments[1] : TSTOP_EVAL_OF(INTEGER, .integer = 0);
    for (size_t i = 0; i < items.count; i++) {
        tstop_eval_value item;
        TSTOP_TRY(item_of(eval, &items, i, &item));
        TSTOP_TRY(tstop_eval_binary(eval, TSTOP_OPERATOR_ADD, out, &item, out));
    }
    return TSTOP_OK;
}

/* Its detail is the truth that decides. */
TSTOP_EVAL_BODY(call_any_or_all) {
    bool decisive = *(const bool *)function->detail, truth = !decisive;
    iterable items;
    TSTOP_TRY(iterate(eval, &arguments[0], &items));
    for (size_t i = 0; i < items.count && truth != decisive; i++) {
        TSTOP_TRY(item_of(eval, &items, i, out));
        TSTOP_TRY(tstop_eval_truth(eval, out, &truth));
    }
    *out = TSTOP_EVAL_OF(BOOL, .integer = truth);
    return TSTOP_OK;
}

TSTOP_EVAL_BODY(call_abs) {
    const tstop_eval_value *x = &arguments[0];
    if (x->kind == TSTOP_EVAL_ARRAY) return tstop_ufunc_apply(eval, &tstop_eval_absolute, x, out);
    if (!tstop_eval_is_number(x))
        return tstop_eval_fail(eval, TSTOP_INVALID, "it takes a number or an array, not %s",
                               tstop_eval_describe(x));
    bool is_negative = x->kind == TSTOP_EVAL_FLOAT ? signbit(x->real) != 0 : x->integer < 0;
    return tstop_eval_unary(eval, is_negative ? TSTOP_OPERATOR_NEGATIVE : TSTOP_OPERATOR_POSITIVE, x, out);
}

TSTOP_EVAL_BODY(call_round) {
    bool has_digits = tstop_eval_is_given(&arguments[1]);
    tstop_eval_value number = arguments[0];
    if (number.kind == TSTOP_EVAL_BOOL) number.kind = TSTOP_EVAL_INTEGER;
    TSTOP_TRY(tstop_eval_round(eval, &number, &arguments[1], out));
    if (out->array.type.shape.rank > 0 || (has_digits && number.kind == TSTOP_EVAL_ARRAY)) return TSTOP_OK;
    tstop_tensor rounded = out->array;
    TSTOP_TRY(tstop_eval_item(eval, &rounded, 0, out));
    if (has_digits || out->kind != TSTOP_EVAL_FLOAT) return TSTOP_OK;
    if (!(fabs(out->real) < (double)INT64_MAX))
        return tstop_eval_fail(eval, TSTOP_RANGE, "%g is no 64-bit integer. Use np.round", out->real);
    *out = TSTOP_EVAL_OF(INTEGER, .integer = (int64_t)out->real);
    return TSTOP_OK;
}

/* Counts the functions of np, and lists their names unless `names` is NULL. */
static size_t list_functions(tstop_eval_value *names) {
    static const tstop_eval_function *const groups[] = {
#define TSTOP_EVAL_GROUP(name) tstop_eval_##name##_functions,
#include "engine/eval/functions.def"
#undef TSTOP_EVAL_GROUP
    };
    size_t count = 0;
    for (size_t i = 0; i < TSTOP_COUNT(groups); i++)
        for (const tstop_eval_function *entry = groups[i]; entry->name; entry++) {
            if (!(entry->ways & TSTOP_CALL_NUMPY)) continue;
            if (names) names[count] = TSTOP_EVAL_OF(STRING, .text = entry->name);
            count++;
        }
    return count;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const tstop_eval_value *)a)->text, ((const tstop_eval_value *)b)->text);
}

TSTOP_EVAL_BODY(call_dir) {
    (void)arguments;
    size_t count = list_functions(NULL);
    tstop_eval_value *names = tstop_eval_alloc(eval, count, sizeof *names);
    if (!names) return tstop_error_status(eval->err);
    qsort(names, list_functions(names), sizeof *names, compare_names);
    *out = TSTOP_EVAL_OF(LIST, .count = count, .items = names);
    return TSTOP_OK;
}

const tstop_eval_function tstop_eval_builtins_functions[] = {
    {"abs", TSTOP_CALL_BUILTIN, 1, {"x"}, call_abs, NULL},
    {"round", TSTOP_CALL_BUILTIN, 1, {"number", "ndigits"}, call_round, NULL},
    {"min", TSTOP_CALL_BUILTIN, 0, {"*items"}, call_extreme, &(const tstop_operator){TSTOP_OPERATOR_LESS}},
    {"max", TSTOP_CALL_BUILTIN, 0, {"*items"}, call_extreme, &(const tstop_operator){TSTOP_OPERATOR_GREATER}},
    {"sum", TSTOP_CALL_BUILTIN, 1, {"iterable", "start"}, call_sum, NULL},
    {"any", TSTOP_CALL_BUILTIN, 1, {"iterable"}, call_any_or_all, &(const bool){true}},
    {"all", TSTOP_CALL_BUILTIN, 1, {"iterable"}, call_any_or_all, &(const bool){false}},
    {"dir", TSTOP_CALL_BUILTIN, 0, {NULL}, call_dir, NULL},
    {0},
};
