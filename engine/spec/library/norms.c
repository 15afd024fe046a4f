/* Normalisation and dropout. */
#include <trainstop/norm.h>

#include "engine/spec/library/family.h"

/* The parameters that the three norms share, after the two that differ. */
enum { X, OWN, EPSILON, GAMMA, BETA, AFFINE, TRAINING };
#define SHARED                                                                                  \
    MAY_HAVE("epsilon", NUMBER), MAY_HAVE("gamma", INITIALIZER), MAY_HAVE("beta", INITIALIZER), \
        MAY_HAVE("affine", FLAG)

static tstop_training training_of(const tstop_argument *flag) {
    if (!flag->is_given) return TSTOP_TRAINING_BY_RUN;
    return flag->integer ? TSTOP_TRAINING_ALWAYS : TSTOP_TRAINING_NEVER;
}

static tstop_value normalize(const tstop_call_site *site, const tstop_argument *arguments,
                             tstop_norm_builder *build, tstop_norm_options options) {
    if (arguments[EPSILON].is_given && !(arguments[EPSILON].number > 0))
        return tstop_graph_fail(site->g, site->source, TSTOP_INVALID,
                                "%s needs an epsilon above 0, such as 1e-5", site->function->name);
    options.name = "";
    options.epsilon = arguments[EPSILON].number;
    options.gamma = arguments[GAMMA].initializer;
    options.beta = arguments[BETA].initializer;
    options.is_fixed = arguments[AFFINE].is_given && !arguments[AFFINE].integer;
    tstop_value x = tstop_site_cast(site, arguments[X].tensor, tstop_graph_float_type(site->g));
    return build(site->g, site->source, x, &options);
}

static tstop_value build_layer_norm(const tstop_call_site *site, const tstop_argument *arguments) {
    int64_t axis = tstop_argument_axis(&arguments[OWN]);
    if (axis == 0) axis = -tstop_value_type(arguments[X].tensor)->shape.rank; /* in C, 0 is the default */
    return normalize(site, arguments, tstop_layer_norm_at, (tstop_norm_options){.axis = axis});
}

static tstop_value build_group_norm(const tstop_call_site *site, const tstop_argument *arguments) {
    return normalize(site, arguments, tstop_group_norm_at,
                     (tstop_norm_options){.groups = arguments[OWN].integer});
}

static tstop_value build_batch_norm(const tstop_call_site *site, const tstop_argument *arguments) {
    if (arguments[OWN].is_given && arguments[OWN].number == 0)
        return tstop_graph_fail(site->g, site->source, TSTOP_INVALID,
                                "batch_norm needs a momentum above 0. To keep the moving averages as they "
                                "are, give training=False");
    return normalize(site, arguments, tstop_batch_norm_at,
                     (tstop_norm_options){.momentum = arguments[OWN].number,
                                          .training = training_of(&arguments[TRAINING])});
}

static tstop_value build_dropout(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_dropout_options options = {
        .name = "", .rate = arguments[1].number, .training = training_of(&arguments[2])};
    return tstop_dropout_at(site->g, site->source, arguments[0].tensor, &options);
}

const tstop_function tstop_spec_norms[] = {
    LAYER("layer_norm", build_layer_norm, NEEDS("x", TENSOR), MAY_HAVE("axis", INTEGER), SHARED),
    LAYER("group_norm", build_group_norm, NEEDS("x", TENSOR), NEEDS("groups", INTEGER), SHARED),
    LAYER("batch_norm", build_batch_norm, NEEDS("x", TENSOR), MAY_HAVE("momentum", NUMBER), SHARED,
          MAY_HAVE("training", FLAG)),
    FUNCTION("dropout", build_dropout, NEEDS("x", FLOATS), NEEDS("rate", NUMBER), MAY_HAVE("training", FLAG)),
    {0},
};
