/* What `optimizer` can name. The first parameter of each is the loss. */
#include <trainstop/optimizer.h>

#include "engine/spec/library/family.h"

static tstop_value build_sgd(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_sgd_at(site->g, site->source, arguments[0].tensor,
                        &(tstop_sgd_options){site->learning_rate});
}

static tstop_value build_adam(const tstop_call_site *site, const tstop_argument *arguments) {
    for (size_t i = 1; i <= 2; i++)
        if (!(arguments[i].number >= 0 && arguments[i].number < 1))
            return tstop_graph_fail(site->g, site->source, TSTOP_RANGE,
                                    "%s must be at least 0 and below 1, not %g",
                                    site->function->parameters[i].name, arguments[i].number);
    tstop_adam_options options = {.learning_rate = site->learning_rate};
    options.beta1 = tstop_argument_scalar(site, &arguments[1]);
    options.beta2 = tstop_argument_scalar(site, &arguments[2]);
    options.epsilon = tstop_argument_scalar(site, &arguments[3]);
    return tstop_adam_at(site->g, site->source, arguments[0].tensor, &options);
}

static const tstop_function optimizers[] = {
    FUNCTION("sgd", build_sgd, NEEDS("loss", FLOATS)),
    FUNCTION("adam", build_adam, NEEDS("loss", FLOATS), MAY_HAVE("beta1", NUMBER), MAY_HAVE("beta2", NUMBER),
             MAY_HAVE("epsilon", NUMBER)),
    {0},
};

tstop_library tstop_spec_optimizers = {optimizers, NULL};
