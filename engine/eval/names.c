/* What names mean: the scope's, NumPy's constants and dtypes, and functions. */
#include <math.h>
#include <string.h>

#include "base/checked.h"
#include "base/nearest.h"
#include "engine/eval/interpreter.h"

static const tstop_eval_function *const groups[] = {
#define TSTOP_EVAL_GROUP(name) tstop_eval_##name##_functions,
#include "engine/eval/functions.def"
#undef TSTOP_EVAL_GROUP
};

static const tstop_eval_name constants[] = {
    {"np.pi", {TSTOP_EVAL_FLOAT, .real = 3.14159265358979323846}},
    {"np.e", {TSTOP_EVAL_FLOAT, .real = 2.71828182845904523536}},
    {"np.inf", {TSTOP_EVAL_FLOAT, .real = INFINITY}},
    {"np.nan", {TSTOP_EVAL_FLOAT, .real = NAN}},
    {"np.newaxis", {.kind = TSTOP_EVAL_NONE}},
    {"bool", {TSTOP_EVAL_DTYPE, .dtype = TSTOP_BOOL}},
    {"int", {TSTOP_EVAL_DTYPE, .dtype = TSTOP_I64}},
    {"float", {TSTOP_EVAL_DTYPE, .dtype = TSTOP_F64}},
};

tstop_dtype tstop_eval_dtype_named(const char *name) {
    static const struct {
        const char *name;
        tstop_dtype dtype;
    } aliases[] = {{"bool_", TSTOP_BOOL}, {"int", TSTOP_I64},    {"int_", TSTOP_I64},   {"intp", TSTOP_I64},
                   {"half", TSTOP_F16},   {"single", TSTOP_F32}, {"double", TSTOP_F64}, {"float", TSTOP_F64}};
    for (tstop_dtype dtype = TSTOP_NO_DTYPE; dtype < TSTOP_DTYPE_LIMIT; dtype++)
        if (tstop_dtype_size(dtype) && strcmp(name, tstop_dtype_name(dtype)) == 0) return dtype;
    for (size_t i = 0; i < TSTOP_COUNT(aliases); i++)
        if (strcmp(name, aliases[i].name) == 0) return aliases[i].dtype;
    return TSTOP_NO_DTYPE;
}

/* A name with its dots. One too long to mean anything is cut. */
typedef struct {
    char text[96];
    size_t length;
} path;

static void extend(path *name, const char *part) {
    size_t length = strnlen(part, sizeof name->text - 1 - name->length);
    memcpy(name->text + name->length, part, length);
    name->length += length;
    name->text[name->length] = '\0';
}

/* What follows "np.", or NULL. */
static const char *within_numpy(const path *name) {
    return strncmp(name->text, "np.", 3) == 0 ? name->text + 3 : NULL;
}

static bool has_members(const tstop_eval_scope *scope, const path *name) {
    if (strcmp(name->text, "np") == 0 || strcmp(name->text, "np.linalg") == 0) return true;
    for (size_t i = 0; i < scope->name_count; i++) {
        const char *other = scope->names[i].name;
        if (strncmp(other, name->text, name->length) == 0 && other[name->length] == '.') return true;
    }
    return false;
}

/* Returns false if the tree is no name. */
static bool spell(const tstop_eval_scope *scope, const tstop_expr *tree, path *out) {
    out->length = 0;
    if (tree->kind == TSTOP_EXPR_NAME) {
        extend(out, strcmp(tree->text, "numpy") == 0 ? "np" : tree->text);
        return true;
    }
    if (tree->kind != TSTOP_EXPR_ATTRIBUTE || !spell(scope, tree->items[0], out) || !has_members(scope, out))
        return false;
    extend(out, ".");
    extend(out, tree->text);
    return true;
}

bool tstop_eval_is_name(const tstop_eval *eval, const tstop_expr *tree) {
    path name;
    return spell(eval->scope, tree, &name);
}

const tstop_eval_function *tstop_eval_function_named(const char *name, unsigned way) {
    for (size_t i = 0; i < TSTOP_COUNT(groups); i++)
        for (const tstop_eval_function *function = groups[i]; function->name; function++)
            if (function->name[0] == name[0] && function->ways & way && strcmp(function->name, name) == 0)
                return function;
    return NULL;
}

void tstop_eval_offer_functions(tstop_nearest *nearest, unsigned way) {
    for (size_t i = 0; i < TSTOP_COUNT(groups); i++)
        for (const tstop_eval_function *function = groups[i]; function->name; function++)
            if (function->ways & way) tstop_nearest_offer(nearest, function->name);
}

static const tstop_eval_function *function_at(const path *name) {
    const char *member = within_numpy(name);
    return member ? tstop_eval_function_named(member, TSTOP_CALL_NUMPY)
                  : tstop_eval_function_named(name->text, TSTOP_CALL_BUILTIN);
}

static bool find_among(const tstop_eval_name *names, size_t count, const path *name, tstop_eval_value *out) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i].name, name->text) != 0) continue;
        *out = names[i].value;
        return true;
    }
    return false;
}

static bool find_value(const tstop_eval_scope *scope, const path *name, tstop_eval_value *out) {
    if (find_among(scope->names, scope->name_count, name, out)) return true;
    if (find_among(constants, TSTOP_COUNT(constants), name, out)) return true;
    const char *member = within_numpy(name);
    *out = TSTOP_EVAL_OF(DTYPE, .dtype = member ? tstop_eval_dtype_named(member) : TSTOP_NO_DTYPE);
    return out->dtype != TSTOP_NO_DTYPE;
}

/* The member of NumPy that a name is, or is close to, or NULL. */
static const char *nearest_in_numpy(const char *member, size_t *distance) {
    tstop_nearest nearest = {.typed = member};
    tstop_eval_offer_functions(&nearest, TSTOP_CALL_NUMPY);
    for (size_t i = 0; i < TSTOP_COUNT(constants); i++)
        if (constants[i].value.kind != TSTOP_EVAL_DTYPE) tstop_nearest_offer(&nearest, constants[i].name + 3);
    for (tstop_dtype dtype = TSTOP_NO_DTYPE; dtype < TSTOP_DTYPE_LIMIT; dtype++)
        if (tstop_dtype_size(dtype)) tstop_nearest_offer(&nearest, tstop_dtype_name(dtype));
    *distance = nearest.distance;
    return nearest.best;
}

static tstop_status fail_unknown(tstop_eval *eval, const path *name) {
    const tstop_eval_scope *scope = eval->scope;
    const char *member = within_numpy(name);
    tstop_nearest nearest = {.typed = name->text};
    for (size_t i = 0; !member && i < scope->name_count; i++)
        tstop_nearest_offer(&nearest, scope->names[i].name);
    if (!member) tstop_eval_offer_functions(&nearest, TSTOP_CALL_BUILTIN);
    size_t distance = 0;
    const char *in_numpy = nearest_in_numpy(member ? member : name->text, &distance);

    tstop_error_set(eval->err, TSTOP_NOT_FOUND, "unknown name \"%s\"", name->text);
    if (in_numpy && (member || distance == 0))
        tstop_error_append(eval->err, ". Did you mean \"np.%s\"?", in_numpy);
    else if (!nearest.best && !strchr(name->text, '.') && scope->find)
        tstop_error_append(eval->err, ". A tensor's name goes in backticks, as in `%s:0`", name->text);
    else
        return tstop_nearest_suggest(&nearest, eval->err);
    return TSTOP_NOT_FOUND;
}

tstop_status tstop_eval_look_up(tstop_eval *eval, const tstop_expr *name, tstop_eval_value *out) {
    path spelt = {0};
    (void)spell(eval->scope, name, &spelt);
    if (find_value(eval->scope, &spelt, out)) return TSTOP_OK;
    eval->at = name->offset;
    if (function_at(&spelt))
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s is a function. Call it: %s(...)", spelt.text,
                               spelt.text);
    if (has_members(eval->scope, &spelt))
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s is not a value. Follow it with a dot and a name",
                               spelt.text);
    return fail_unknown(eval, &spelt);
}

static tstop_status find_method(tstop_eval *eval, const char *name, tstop_eval_function *out) {
    const tstop_eval_function *method = tstop_eval_function_named(name, TSTOP_CALL_METHOD);
    if (method) {
        *out = *method;
        return TSTOP_OK;
    }
    if (tstop_eval_attribute(eval, NULL, name, NULL) == TSTOP_OK)
        return tstop_eval_fail(eval, TSTOP_INVALID, ".%s is not a method. Leave out the parentheses", name);
    tstop_nearest nearest = {.typed = name};
    tstop_eval_offer_functions(&nearest, TSTOP_CALL_METHOD);
    if (tstop_eval_function_named(name, TSTOP_CALL_NUMPY))
        return tstop_eval_fail(eval, TSTOP_NOT_FOUND, "unknown method \"%s\". Use np.%s(...)", name, name);
    tstop_error_set(eval->err, TSTOP_NOT_FOUND, "unknown method \"%s\"", name);
    return tstop_nearest_suggest(&nearest, eval->err);
}

/* np.float32(x). The entry has the dtype's name. */
static tstop_status construct(tstop_eval *eval, const tstop_eval_function *function,
                              const tstop_eval_value *arguments, tstop_eval_value *out) {
    tstop_tensor array;
    TSTOP_TRY(tstop_eval_as_array_of(eval, arguments, tstop_eval_dtype_named(function->name), &array));
    *out = tstop_eval_of_array(array);
    return TSTOP_OK;
}

tstop_status tstop_eval_find_function(tstop_eval *eval, const tstop_expr *callee, tstop_eval_function *out,
                                      bool *is_method) {
    path name;
    eval->at = callee->offset;
    *is_method = !spell(eval->scope, callee, &name);
    if (*is_method && callee->kind != TSTOP_EXPR_ATTRIBUTE)
        return tstop_eval_fail(eval, TSTOP_INVALID, "only a function or a method can be called");
    if (*is_method) return find_method(eval, callee->text, out);
    const tstop_eval_function *function = function_at(&name);
    if (function) {
        *out = *function;
        return TSTOP_OK;
    }
    tstop_eval_value value;
    if (!find_value(eval->scope, &name, &value)) return fail_unknown(eval, &name);
    if (value.kind != TSTOP_EVAL_DTYPE)
        return tstop_eval_fail(eval, TSTOP_INVALID, "%s is not a function. Leave out the parentheses",
                               name.text);
    *out = (tstop_eval_function){tstop_dtype_name(value.dtype), TSTOP_CALL_NUMPY, 1, {"x"}, construct, NULL};
    return TSTOP_OK;
}
