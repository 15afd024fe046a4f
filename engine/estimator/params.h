/* The params of one call to input_fn or model_fn. */
#ifndef ENGINE_ESTIMATOR_PARAMS_H
#define ENGINE_ESTIMATOR_PARAMS_H

#include <trainstop/params.h>

#include "base/arena.h"

struct tstop_params {
    const tstop_param *given; /* borrowed from the estimator */
    size_t count;
    tstop_param batch_size;        /* 0 if the mode has none */
    const char *batch_size_option; /* the name of the option that would give it */
    tstop_error failure;           /* of the first getter that failed */
};

/* Checks the list, and copies it with its texts. */
TSTOP_MUST_USE tstop_status tstop_params_copy(const tstop_param *given, size_t count, tstop_arena *arena,
                                              const tstop_param **out, tstop_error *err);
tstop_params tstop_params_for_call(const tstop_param *given, size_t count, int64_t batch_size,
                                   const char *batch_size_option);
/* A getter's failure if there was one, for it is the likely cause of any other. Otherwise `status`. */
TSTOP_MUST_USE tstop_status tstop_params_status(const tstop_params *params, tstop_status status,
                                                tstop_error *err);

#endif
