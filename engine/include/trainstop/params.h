/* <trainstop/params.h>: the named values that an estimator hands to input_fn and model_fn.
 *
 *     const tstop_param params[] = {TSTOP_NUMBER_PARAM("units", 500), TSTOP_TEXT_PARAM("data", "rows.csv")};
 *     ...
 *     int64_t units = tstop_params_integer(args->params, "units");
 *
 * "batch_size" is the estimator's to set: it holds the train, eval or predict batch size, by the mode.
 * A getter that fails gives 0, "" or false. The estimator keeps the first such error, and reports it with the
 * line that asked as soon as input_fn or model_fn returns. */
#ifndef TRAINSTOP_PARAMS_H
#define TRAINSTOP_PARAMS_H

#include <trainstop/graph.h>

typedef enum { TSTOP_PARAM_NUMBER, TSTOP_PARAM_TEXT, TSTOP_PARAM_BOOL } tstop_param_kind;

typedef struct {
    const char *name;
    tstop_param_kind kind;
    double number; /* 0 or 1 for a bool */
    const char *text;
} tstop_param;

#define TSTOP_NUMBER_PARAM(key, value) {.name = (key), .kind = TSTOP_PARAM_NUMBER, .number = (value)}
#define TSTOP_TEXT_PARAM(key, value) {.name = (key), .kind = TSTOP_PARAM_TEXT, .text = (value)}
#define TSTOP_BOOL_PARAM(key, value) {.name = (key), .kind = TSTOP_PARAM_BOOL, .number = (value) ? 1 : 0}

/* Valid during the call to input_fn or model_fn. */
typedef struct tstop_params tstop_params;

bool tstop_params_has(const tstop_params *params, const char *name);

#define tstop_params_number(params, name) tstop_params_number_at((params), TSTOP_HERE, (name))
double tstop_params_number_at(tstop_params *params, tstop_source source, const char *name);
/* A number that is whole. */
#define tstop_params_integer(params, name) tstop_params_integer_at((params), TSTOP_HERE, (name))
int64_t tstop_params_integer_at(tstop_params *params, tstop_source source, const char *name);
/* Borrowed from the estimator. */
#define tstop_params_text(params, name) tstop_params_text_at((params), TSTOP_HERE, (name))
const char *tstop_params_text_at(tstop_params *params, tstop_source source, const char *name);
#define tstop_params_bool(params, name) tstop_params_bool_at((params), TSTOP_HERE, (name))
bool tstop_params_bool_at(tstop_params *params, tstop_source source, const char *name);

#endif
