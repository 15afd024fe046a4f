#include "engine/estimator/params.h"

#include <math.h>
#include <string.h>

#include "base/nearest.h"

static const char batch_size_name[] = "batch_size";
static const char *const kind_names[] = {
    [TSTOP_PARAM_NUMBER] = "a number", [TSTOP_PARAM_TEXT] = "text", [TSTOP_PARAM_BOOL] = "a bool"};

static const tstop_param *find_among(const tstop_param *given, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(given[i].name, name) == 0) return &given[i];
    return NULL;
}

static tstop_status check_param(const tstop_param *given, size_t position, tstop_error *err) {
    const tstop_param *param = &given[position];
    if (!param->name || (unsigned)param->kind > TSTOP_PARAM_BOOL ||
        (param->kind == TSTOP_PARAM_TEXT && !param->text))
        return tstop_fail(err, TSTOP_INVALID,
                          "params[%zu] lacks a name or a value. Write it with TSTOP_NUMBER_PARAM, "
                          "TSTOP_TEXT_PARAM or TSTOP_BOOL_PARAM, and check param_count",
                          position);
    if (strcmp(param->name, batch_size_name) == 0)
        return tstop_fail(err, TSTOP_INVALID,
                          "params holds \"batch_size\", which the estimator sets for each mode. Give "
                          "train_batch_size, eval_batch_size or predict_batch_size in its place");
    if (find_among(given, position, param->name))
        return tstop_fail(err, TSTOP_INVALID, "params holds \"%s\" twice. Remove one", param->name);
    return TSTOP_OK;
}

tstop_status tstop_params_copy(const tstop_param *given, size_t count, tstop_arena *arena,
                               const tstop_param **out, tstop_error *err) {
    if (!given != !count)
        return tstop_fail(err, TSTOP_INVALID, "params and param_count go together. Give both, or neither");
    tstop_param *copies = tstop_arena_new(arena, tstop_param, count);
    if (!copies) return tstop_fail_no_memory(err);
    for (size_t i = 0; i < count; i++) {
        TSTOP_TRY(check_param(given, i, err));
        copies[i] = given[i];
        copies[i].name = tstop_arena_strdup(arena, given[i].name);
        copies[i].text = given[i].kind == TSTOP_PARAM_TEXT ? tstop_arena_strdup(arena, given[i].text) : "";
        if (!copies[i].name || !copies[i].text) return tstop_fail_no_memory(err);
    }
    *out = copies;
    return TSTOP_OK;
}

tstop_params tstop_params_for_call(const tstop_param *given, size_t count, int64_t batch_size,
                                   const char *batch_size_option) {
    return (tstop_params){.given = given,
                          .count = count,
                          .batch_size = TSTOP_NUMBER_PARAM(batch_size_name, (double)batch_size),
                          .batch_size_option = batch_size_option};
}

tstop_status tstop_params_status(const tstop_params *params, tstop_status status, tstop_error *err) {
    if (params->failure.status == TSTOP_OK) return status;
    *err = params->failure;
    return tstop_error_status(err);
}

static const tstop_param *find(const tstop_params *params, const char *name) {
    if (params->batch_size.number > 0 && strcmp(name, batch_size_name) == 0) return &params->batch_size;
    return find_among(params->given, params->count, name);
}

bool tstop_params_has(const tstop_params *params, const char *name) {
    return find(params, name) != NULL;
}

static void explain_absence(const tstop_params *params, const char *name, tstop_error *err) {
    tstop_error_set(err, TSTOP_NOT_FOUND, "params has no \"%s\"", name);
    if (strcmp(name, batch_size_name) == 0) {
        tstop_error_append(err, ". Set %s in the estimator's options", params->batch_size_option);
        return;
    }
    tstop_nearest nearest = {.typed = name};
    tstop_nearest_offer(&nearest, batch_size_name);
    for (size_t i = 0; i < params->count; i++) tstop_nearest_offer(&nearest, params->given[i].name);
    tstop_nearest_suggest(&nearest, err);
}

static void keep_first_failure(tstop_params *params, tstop_source source, tstop_error *failure) {
    if (source.file) tstop_error_prefix(failure, "%s:%d", source.file, source.line);
    if (params->failure.status == TSTOP_OK) params->failure = *failure;
}

static const tstop_param *require(tstop_params *params, tstop_source source, const char *name,
                                  tstop_param_kind kind) {
    static const tstop_param nothing = {.text = ""};
    const tstop_param *param = find(params, name);
    if (param && param->kind == kind) return param;
    tstop_error failure;
    if (param)
        tstop_error_set(&failure, TSTOP_INVALID, "the param \"%s\" is %s, but is read as %s", name,
                        kind_names[param->kind], kind_names[kind]);
    else
        explain_absence(params, name, &failure);
    keep_first_failure(params, source, &failure);
    return &nothing;
}

double tstop_params_number_at(tstop_params *params, tstop_source source, const char *name) {
    return require(params, source, name, TSTOP_PARAM_NUMBER)->number;
}

int64_t tstop_params_integer_at(tstop_params *params, tstop_source source, const char *name) {
    double number = tstop_params_number_at(params, source, name);
    if (number == trunc(number) && fabs(number) < 0x1p63) return (int64_t)number;
    tstop_error failure;
    tstop_error_set(&failure, TSTOP_INVALID, "the param \"%s\" is %g, but is read as a whole number", name,
                    number);
    keep_first_failure(params, source, &failure);
    return 0;
}

const char *tstop_params_text_at(tstop_params *params, tstop_source source, const char *name) {
    return require(params, source, name, TSTOP_PARAM_TEXT)->text;
}

bool tstop_params_bool_at(tstop_params *params, tstop_source source, const char *name) {
    return require(params, source, name, TSTOP_PARAM_BOOL)->number != 0;
}
