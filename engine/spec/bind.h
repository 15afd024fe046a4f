/* Matches the arguments of a call to the parameters of a function or a block, as Python does. */
#ifndef ENGINE_SPEC_BIND_H
#define ENGINE_SPEC_BIND_H

#include "engine/spec/functions.h"

enum { TSTOP_MAX_ARGUMENTS = 32 };

/* The caller fills in the first four, and zeroes the rest. */
typedef struct {
    const char *name;
    const tstop_parameter *parameters;
    size_t count;
    size_t *error_offset; /* set by a failure that one argument caused */

    tstop_written given[TSTOP_MAX_ARGUMENTS]; /* by parameter */
    bool is_bound[TSTOP_MAX_ARGUMENTS];
    tstop_operand spread[TSTOP_MAX_RANK]; /* of f(x, 2, 3) */
} tstop_binding;

TSTOP_MUST_USE tstop_status tstop_bind(tstop_binding *b, const tstop_written *written, size_t count,
                                       tstop_error *err);

#endif
