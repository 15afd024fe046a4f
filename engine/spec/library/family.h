/* What the families of functions share. Each family is a table that ends in {0}, and a line of families.def.
 */
#ifndef ENGINE_SPEC_LIBRARY_FAMILY_H
#define ENGINE_SPEC_LIBRARY_FAMILY_H

#include "engine/spec/functions.h"

#define TSTOP_FAMILY(family) extern const tstop_function tstop_spec_##family[];
#include "engine/spec/library/families.def"
#undef TSTOP_FAMILY

tstop_shape tstop_argument_shape(const tstop_argument *argument);
/* If the argument was left out, these give the model's float type and the last axis. */
tstop_dtype tstop_argument_dtype(const tstop_call_site *site, const tstop_argument *argument);
int64_t tstop_argument_axis(const tstop_argument *argument);

/* Adds no node if `x` has that dtype. */
tstop_value tstop_site_cast(const tstop_call_site *site, tstop_value x, tstop_dtype dtype);

tstop_value tstop_build_unary(const tstop_call_site *site, const tstop_argument *arguments);
tstop_value tstop_build_binary(const tstop_call_site *site, const tstop_argument *arguments);

/* A function that makes variables. */
#define LAYER(function, builder, ...) \
    {.name = function, .parameters = {__VA_ARGS__}, .build = (builder), .makes_variables = true}
/* `sign` is the operator that stands for it, or NONE. */
#define UNARY(function, sign, kind, builder) \
    {function, {NEEDS("x", kind)}, TSTOP_OPERATOR_##sign, tstop_build_unary, .unary = (builder)}
#define BINARY(function, sign, kind, builder) \
    {function,                                \
     {NEEDS("a", kind), NEEDS("b", kind)},    \
     TSTOP_OPERATOR_##sign,                   \
     tstop_build_binary,                      \
     .binary = (builder)}

#endif
