/* Functions that sum up along axes. */
#include "engine/spec/library/family.h"

static tstop_value reduce(const tstop_call_site *site, tstop_value x, const tstop_argument *arguments) {
    /* To the op no axes means all of them, and to NumPy none. */
    if (arguments[1].is_given && arguments[1].integers.count == 0) return x;
    tstop_reduction reduction = {x, arguments[1].integers, arguments[2].integer != 0};
    return site->function->reduction(site->g, site->source, &reduction);
}

static tstop_value build_reduction(const tstop_call_site *site, const tstop_argument *arguments) {
    return reduce(site, arguments[0].tensor, arguments);
}

/* Integers are summed as int64, or a sum of pixels would wrap around. */
static tstop_value build_sum(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_value x = arguments[0].tensor;
    return reduce(site,
                  tstop_dtype_is_float(tstop_value_type(x)->dtype) ? x : tstop_site_cast(site, x, TSTOP_I64),
                  arguments);
}

static tstop_value build_argmax(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_argmax_at(site->g, site->source, arguments[0].tensor, arguments[1].integer,
                           arguments[2].integer != 0);
}

#define REDUCTION(function, kind, own_builder, builder)                          \
    {function,                                                                   \
     {NEEDS("x", kind), MAY_HAVE("axis", INTEGERS), MAY_HAVE("keepdims", FLAG)}, \
     .build = (own_builder),                                                     \
     .reduction = (builder)}

const tstop_function tstop_spec_reductions[] = {
    REDUCTION("sum", TENSOR, build_sum, tstop_sum_at),
    REDUCTION("mean", FLOATS, build_reduction, tstop_mean_at),
    REDUCTION("max", NUMBERS, build_reduction, tstop_max_at),
    REDUCTION("min", NUMBERS, build_reduction, tstop_min_at),
    FUNCTION("argmax", build_argmax, NEEDS("x", NUMBERS), NEEDS("axis", INTEGER), MAY_HAVE("keepdims", FLAG)),
    {0},
};
