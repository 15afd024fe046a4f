/* Activations. */
#include "engine/spec/library/family.h"

static tstop_value build_softmax(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_softmax_at(site->g, site->source, arguments[0].tensor, tstop_argument_axis(&arguments[1]));
}

static tstop_value build_log_softmax(const tstop_call_site *site, const tstop_argument *arguments) {
    return tstop_log_softmax_at(site->g, site->source, arguments[0].tensor,
                                tstop_argument_axis(&arguments[1]));
}

const tstop_function tstop_spec_activations[] = {
    UNARY("relu", NONE, NUMBERS, tstop_relu_at),
    UNARY("tanh", NONE, FLOATS, tstop_tanh_at),
    UNARY("sigmoid", NONE, FLOATS, tstop_sigmoid_at),
    FUNCTION("softmax", build_softmax, NEEDS("x", FLOATS), MAY_HAVE("axis", INTEGER)),
    FUNCTION("log_softmax", build_log_softmax, NEEDS("x", FLOATS), MAY_HAVE("axis", INTEGER)),
    {0},
};
