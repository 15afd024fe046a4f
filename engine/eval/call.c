/* Calls: which argument goes to which parameter. */
#include <string.h>

#include "engine/eval/interpreter.h"

/* A call's trees, each at its parameter. */
typedef struct {
    tstop_eval_function function;
    const tstop_expr *arguments[TSTOP_EVAL_MAX_PARAMETERS];
    int parameter_count;
    int star; /* the parameter that takes `rest`, or `parameter_count` */
    const tstop_expr *const *rest;
    size_t rest_count;
} binding;

static tstop_status bind_keyword(tstop_eval *eval, binding *bound, const tstop_expr *keyword) {
    const tstop_eval_function *function = &bound->function;
    for (int i = 0; i < bound->parameter_count; i++) {
        if (strcmp(function->parameters[i], keyword->text) != 0) continue;
        if (bound->arguments[i])
            return tstop_eval_fail(eval, TSTOP_INVALID, "%s is given \"%s\" twice", function->name,
                                   keyword->text);
        bound->arguments[i] = keyword->items[0];
        return TSTOP_OK;
    }
    tstop_error_set(eval->err, TSTOP_INVALID, "%s has no parameter \"%s\". It takes", function->name,
                    keyword->text);
    for (int i = 0; i < bound->parameter_count; i++)
        tstop_error_append(eval->err, "%s %s", i ? "," : "", function->parameters[i]);
    return TSTOP_INVALID;
}

static tstop_status bind_arguments(tstop_eval *eval, const tstop_expr *call, int next, binding *bound) {
    const tstop_eval_function *function = &bound->function;
    bool takes_rest = bound->star < bound->parameter_count && function->parameters[bound->star][1];
    for (size_t i = 1; i < call->count; i++) {
        const tstop_expr *argument = call->items[i];
        eval->at = argument->offset;
        if (argument->kind == TSTOP_EXPR_KEYWORD)
            TSTOP_TRY(bind_keyword(eval, bound, argument));
        else if (next < bound->star)
            bound->arguments[next++] = argument;
        else if (!takes_rest)
            return tstop_eval_fail(eval, TSTOP_INVALID, "this is one argument too many for %s",
                                   function->name);
        else if (bound->rest_count++ == 0)
            bound->rest = &call->items[i];
    }
    eval->at = call->items[0]->offset;
    for (int i = 0; i < function->required; i++)
        if (i == bound->star ? bound->rest_count == 0 : !bound->arguments[i])
            return tstop_eval_fail(eval, TSTOP_INVALID, "%s needs its argument \"%s\"", function->name,
                                   function->parameters[i]);
    return TSTOP_OK;
}

static tstop_status bind(tstop_eval *eval, const tstop_expr *call, binding *out) {
    *out = (binding){0};
    const tstop_expr *callee = call->items[0];
    bool is_method = false;
    tstop_status status = tstop_eval_find_function(eval, callee, &out->function, &is_method);
    if (status != TSTOP_OK && is_method && callee->kind == TSTOP_EXPR_ATTRIBUTE)
        TSTOP_TRY(tstop_eval_check(eval, callee->items[0])); /* in os.system(), "os" is the first fault */
    if (status != TSTOP_OK) return tstop_eval_find_function(eval, callee, &out->function, &is_method);
    const char *const *parameters = out->function.parameters;
    while (out->parameter_count < TSTOP_EVAL_MAX_PARAMETERS && parameters[out->parameter_count])
        out->parameter_count++;
    while (out->star < out->parameter_count && parameters[out->star][0] != '*') out->star++;
    if (is_method) out->arguments[0] = callee->items[0];
    return bind_arguments(eval, call, is_method, out);
}

tstop_status tstop_eval_check_call(tstop_eval *eval, const tstop_expr *call) {
    binding bound;
    TSTOP_TRY(bind(eval, call, &bound));
    for (int i = 0; i < bound.parameter_count; i++)
        if (bound.arguments[i]) TSTOP_TRY(tstop_eval_check(eval, bound.arguments[i]));
    for (size_t i = 0; i < bound.rest_count; i++) TSTOP_TRY(tstop_eval_check(eval, bound.rest[i]));
    return TSTOP_OK;
}

tstop_status tstop_eval_call(tstop_eval *eval, const tstop_expr *call, tstop_eval_value *out) {
    binding bound;
    TSTOP_TRY(bind(eval, call, &bound));
    tstop_eval_value arguments[TSTOP_EVAL_MAX_PARAMETERS] = {0};
    for (int i = 0; i < bound.parameter_count; i++) {
        if (bound.arguments[i])
            TSTOP_TRY(tstop_eval_tree(eval, bound.arguments[i], &arguments[i]));
        else if (i == bound.star && bound.function.parameters[i][1])
            TSTOP_TRY(tstop_eval_each(eval, bound.rest, bound.rest_count, &arguments[i]));
    }
    eval->at = call->items[0]->offset;
    return tstop_context(eval->err, bound.function.body(eval, &bound.function, arguments, out), "%s",
                         bound.function.name);
}
