/* Variables, noise, their initializers, and the dense layer. */
#include "engine/spec/library/family.h"

static tstop_value draw(const tstop_call_site *site, tstop_shape shape, tstop_initializer initializer) {
    tstop_dtype dtype = tstop_graph_float_type(site->g);
    double scale = initializer.scale;
    switch (initializer.kind) {
    case TSTOP_INIT_UNIFORM: return tstop_uniform_at(site->g, site->source, dtype, shape, -scale, scale);
    case TSTOP_INIT_NORMAL: return tstop_normal_at(site->g, site->source, dtype, shape, 0, scale);
    case TSTOP_INIT_TRUNCATED_NORMAL:
        return tstop_truncated_normal_at(site->g, site->source, dtype, shape, 0, scale);
    default: return tstop_fill_at(site->g, site->source, dtype, shape, scale);
    }
}

static tstop_value build_random(const tstop_call_site *site, const tstop_argument *arguments) {
    return draw(site, tstop_argument_shape(&arguments[0]), arguments[1].initializer);
}

static tstop_value build_variable(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_variable_options options = {.frozen = arguments[2].is_given && !arguments[2].integer};
    return tstop_variable_at(site->g, site->source, build_random(site, arguments), &options);
}

static tstop_value build_dense(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_dense_options options = {.name = "",
                                   .units = arguments[1].integer,
                                   .activation = (tstop_activation)arguments[2].integer,
                                   .weights = arguments[3].initializer,
                                   .biases = arguments[4].initializer};
    tstop_value x = tstop_site_cast(site, arguments[0].tensor, tstop_graph_float_type(site->g));
    return tstop_dense_at(site->g, site->source, x, &options);
}

#define INITIALIZER(function, scale, kind) {function, {NEEDS(scale, NUMBER)}, .initializer = (kind)}

const tstop_function tstop_spec_variables[] = {
    FUNCTION("random", build_random, NEEDS("shape", INTEGERS), NEEDS("initializer", INITIALIZER)),
    LAYER("dense", build_dense, NEEDS("x", TENSOR), NEEDS("units", INTEGER),
          MAY_HAVE("activation", ACTIVATION), MAY_HAVE("weights", INITIALIZER),
          MAY_HAVE("biases", INITIALIZER)),
    LAYER("variable", build_variable, NEEDS("shape", INTEGERS), MAY_HAVE("initializer", INITIALIZER),
          MAY_HAVE("trainable", FLAG)),
    INITIALIZER("uniform", "limit", TSTOP_INIT_UNIFORM),
    INITIALIZER("normal", "deviation", TSTOP_INIT_NORMAL),
    INITIALIZER("truncated_normal", "deviation", TSTOP_INIT_TRUNCATED_NORMAL),
    {0},
};
