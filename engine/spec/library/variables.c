/* Variables, noise, their initializers, and the dense layer. */
#include "engine/graph/builder.h"
#include "engine/layers/layer.h"
#include "engine/spec/library/family.h"

static tstop_value build_random(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_initializer how = arguments[1].initializer;
    if (!arguments[1].is_given) how.kind = TSTOP_INIT_CONSTANT;
    const tstop_type type = {tstop_graph_float_type(site->g), tstop_argument_shape(&arguments[0])};
    return tstop_initial_value(site->g, site->source, how, &type, (tstop_fans){0});
}

static tstop_value build_variable(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_variable_options options = {.frozen = arguments[2].is_given && !arguments[2].integer};
    return tstop_variable_at(site->g, site->source, build_random(site, arguments), &options);
}

static tstop_value build_hyperparameter(const tstop_call_site *site, const tstop_argument *arguments) {
    const char *name = tstop_scope_step_outside(site->g, "hyperparameter");
    tstop_value value = tstop_hyperparameter_at(site->g, site->source, name, arguments[0].number);
    tstop_scope_end(site->g);
    return value;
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
#define BY_FANS(function, kind) {function, {MAY_HAVE("gain", NUMBER)}, .initializer = (kind)}

const tstop_function tstop_spec_variables[] = {
    FUNCTION("random", build_random, NEEDS("shape", INTEGERS), NEEDS("initializer", INITIALIZER)),
    LAYER("dense", build_dense, NEEDS("x", TENSOR), NEEDS("units", INTEGER),
          MAY_HAVE("activation", ACTIVATION), MAY_HAVE("weights", INITIALIZER),
          MAY_HAVE("biases", INITIALIZER)),
    LAYER("variable", build_variable, NEEDS("shape", INTEGERS), MAY_HAVE("initializer", INITIALIZER),
          MAY_HAVE("trainable", FLAG)),
    FUNCTION("hyperparameter", build_hyperparameter, NEEDS("value", NUMBER)),
    INITIALIZER("uniform", "limit", TSTOP_INIT_UNIFORM),
    INITIALIZER("normal", "deviation", TSTOP_INIT_NORMAL),
    INITIALIZER("truncated_normal", "deviation", TSTOP_INIT_TRUNCATED_NORMAL),
    BY_FANS("glorot_uniform", TSTOP_INIT_GLOROT_UNIFORM),
    BY_FANS("glorot_normal", TSTOP_INIT_GLOROT_NORMAL),
    BY_FANS("he_uniform", TSTOP_INIT_HE_UNIFORM),
    BY_FANS("he_normal", TSTOP_INIT_HE_NORMAL),
    {0},
};
