/* The functions that are not about arrays: Python's conversions, methods of strings, and dtypes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "engine/eval/interpreter.h"

#define BODY(name)                                                                                          \
    static tstop_status name(tstop_eval *eval, const tstop_eval_function *function __attribute__((unused)), \
                             const tstop_eval_value *arguments, tstop_eval_value *out)

BODY(length) {
    const tstop_eval_value *value = &arguments[0];
    int64_t count = 0;
    if (value->kind == TSTOP_EVAL_STRING)
        for (const char *at = value->text; *at; at++) count += !tstop_utf8_continues(*at);
    else if (tstop_eval_is_sequence(value))
        count = (int64_t)value->count;
    else if (value->kind == TSTOP_EVAL_ARRAY && value->array.type.shape.rank > 0)
        count = value->array.type.shape.dims[0];
    else
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s has no length",
                               value->kind == TSTOP_EVAL_ARRAY ? "an array without axes"
                                                               : tstop_eval_describe(value));
    *out = TSTOP_EVAL_OF(INTEGER, .integer = count);
    return TSTOP_OK;
}

BODY(to_bool) {
    bool holds = false;
    TSTOP_TRY(tstop_eval_truth(eval, arguments, &holds));
    *out = TSTOP_EVAL_OF(BOOL, .integer = holds);
    return TSTOP_OK;
}

BODY(to_float) {
    *out = TSTOP_EVAL_OF(FLOAT, .real = 0);
    if (arguments->kind != TSTOP_EVAL_STRING) return tstop_eval_as_real(eval, arguments, &out->real);
    char *end = NULL;
    out->real = strtod(arguments->text, &end);
    if (end > arguments->text && !*end) return TSTOP_OK;
    return tstop_eval_fail(eval, TSTOP_INVALID, "\"%s\" is not a number", arguments->text);
}

BODY(to_integer) {
    *out = TSTOP_EVAL_OF(INTEGER, .integer = 0);
    bool is_real = arguments->kind == TSTOP_EVAL_FLOAT ||
                   (arguments->kind == TSTOP_EVAL_ARRAY && tstop_dtype_is_float(arguments->array.type.dtype));
    if (!is_real) return tstop_eval_as_integer(eval, arguments, &out->integer);
    double real = 0;
    TSTOP_TRY(tstop_eval_as_real(eval, arguments, &real));
    if (!(fabs(real) < 0x1p63))
        return tstop_eval_fail(eval, TSTOP_RANGE, "%g does not fit in an integer", real);
    out->integer = (int64_t)real;
    return TSTOP_OK;
}

static tstop_status require_string(tstop_eval *eval, const tstop_eval_value *value) {
    if (value->kind == TSTOP_EVAL_STRING) return TSTOP_OK;
    return tstop_eval_fail(eval, TSTOP_INVALID, "a string is needed, not %s", tstop_eval_describe(value));
}

static tstop_status has_affix(tstop_eval *eval, const tstop_eval_value *arguments, bool at_end,
                              tstop_eval_value *out) {
    TSTOP_TRY(require_string(eval, &arguments[0]));
    bool is_choice = arguments[1].kind == TSTOP_EVAL_TUPLE;
    const tstop_eval_value *affixes = is_choice ? arguments[1].items : &arguments[1];
    size_t count = is_choice ? arguments[1].count : 1, size = strlen(arguments[0].text);
    *out = TSTOP_EVAL_OF(BOOL, .integer = false);
    for (size_t i = 0; i < count && !out->integer; i++) {
        TSTOP_TRY(require_string(eval, &affixes[i]));
        size_t part = strlen(affixes[i].text);
        out->integer = part <= size &&
                       memcmp(arguments[0].text + (at_end ? size - part : 0), affixes[i].text, part) == 0;
        TSTOP_TRY(tstop_eval_tick(eval, part));
    }
    return TSTOP_OK;
}

BODY(starts_with) {
    return has_affix(eval, arguments, false, out);
}

BODY(ends_with) {
    return has_affix(eval, arguments, true, out);
}

/* Only ASCII's letters, whatever the locale. */
BODY(lower) {
    TSTOP_TRY(require_string(eval, arguments));
    size_t size = strlen(arguments->text) + 1;
    char *text = tstop_eval_alloc(eval, size, 1);
    if (!text) return tstop_error_status(eval->err);
    memcpy(text, arguments->text, size);
    for (char *at = text; *at; at++)
        if (*at >= 'A' && *at <= 'Z') *at += 'a' - 'A';
    *out = TSTOP_EVAL_OF(STRING, .text = text);
    return TSTOP_OK;
}

/* The detail lists the kinds of dtype that the function takes. */
BODY(to_dtype) {
    *out = TSTOP_EVAL_OF(DTYPE, .dtype = TSTOP_NO_DTYPE);
    TSTOP_TRY(tstop_eval_as_dtype(eval, arguments, &out->dtype));
    if (strchr(function->detail, tstop_dtype_kind(out->dtype))) return TSTOP_OK;
    return tstop_eval_fail(eval, TSTOP_INVALID,
                           "it does not take %s. np.finfo is for floats, and np.iinfo for integers",
                           tstop_dtype_name(out->dtype));
}

const tstop_eval_function tstop_eval_python_functions[] = {
    {"len", TSTOP_CALL_BUILTIN, 1, {"obj"}, length, NULL},
    {"bool", TSTOP_CALL_BUILTIN, 1, {"x"}, to_bool, NULL},
    {"float", TSTOP_CALL_BUILTIN, 1, {"x"}, to_float, NULL},
    {"int", TSTOP_CALL_BUILTIN, 1, {"x"}, to_integer, NULL},
    {"startswith", TSTOP_CALL_METHOD, 2, {"self", "prefix"}, starts_with, NULL},
    {"endswith", TSTOP_CALL_METHOD, 2, {"self", "suffix"}, ends_with, NULL},
    {"lower", TSTOP_CALL_METHOD, 1, {"self"}, lower, NULL},
    {"dtype", TSTOP_CALL_NUMPY, 1, {"dtype"}, to_dtype, "buif"},
    {"finfo", TSTOP_CALL_NUMPY, 1, {"dtype"}, to_dtype, "f"},
    {"iinfo", TSTOP_CALL_NUMPY, 1, {"int_type"}, to_dtype, "ui"},
    {0},
};
