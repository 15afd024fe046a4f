/* Random tensors, which may be shaped like a batch. */
#include <trainstop/arrays.h>

#include "engine/spec/library/family.h"

static double number_or(const tstop_argument *argument, double fallback) {
    return argument->is_given ? argument->number : fallback;
}

static tstop_value build_normal(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_normal_like_at(site->g, site->source, arguments[3].tensor, tstop_graph_float_type(site->g),
                                tstop_argument_shape(&arguments[0]), arguments[1].number,
                                number_or(&arguments[2], 1));
}

static tstop_value build_uniform(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_uniform_like_at(site->g, site->source, arguments[3].tensor, tstop_graph_float_type(site->g),
                                 tstop_argument_shape(&arguments[0]), arguments[1].number,
                                 number_or(&arguments[2], 1));
}

static tstop_value build_integers(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_integers_like_at(site->g, site->source, arguments[3].tensor,
                                  tstop_argument_shape(&arguments[0]), arguments[1].integer,
                                  arguments[2].integer);
}

const tstop_function tstop_spec_noise[] = {
    FUNCTION("random_normal", build_normal, NEEDS("shape", INTEGERS), MAY_HAVE("mean", NUMBER),
             MAY_HAVE("deviation", NUMBER), MAY_HAVE("like", TENSOR)),
    FUNCTION("random_uniform", build_uniform, NEEDS("shape", INTEGERS), MAY_HAVE("low", NUMBER),
             MAY_HAVE("high", NUMBER), MAY_HAVE("like", TENSOR)),
    FUNCTION("random_integers", build_integers, NEEDS("shape", INTEGERS), NEEDS("low", INTEGER),
             NEEDS("high", INTEGER), MAY_HAVE("like", TENSOR)),
    {0},
};
