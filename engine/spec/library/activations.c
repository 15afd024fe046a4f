/* Activations. */
#include <trainstop/activations.h>

#include "engine/spec/library/family.h"

static tstop_value build_leaky_relu(const tstop_call_site *site, const tstop_argument *arguments) {
    if (!arguments[1].is_given) return tstop_leaky_relu_at(site->g, site->source, arguments[0].tensor);
    return tstop_leaky_relu_with_at(site->g, site->source, arguments[0].tensor, arguments[1].number);
}

static tstop_value build_elu(const tstop_call_site *site, const tstop_argument *arguments) {
    if (!arguments[1].is_given) return tstop_elu_at(site->g, site->source, arguments[0].tensor);
    return tstop_elu_with_at(site->g, site->source, arguments[0].tensor, arguments[1].number);
}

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
    UNARY("gelu", NONE, FLOATS, tstop_gelu_at),
    UNARY("gelu_tanh", NONE, FLOATS, tstop_gelu_tanh_at),
    UNARY("silu", NONE, FLOATS, tstop_silu_at),
    UNARY("softplus", NONE, FLOATS, tstop_softplus_at),
    UNARY("mish", NONE, FLOATS, tstop_mish_at),
    UNARY("hard_sigmoid", NONE, FLOATS, tstop_hard_sigmoid_at),
    UNARY("hard_swish", NONE, FLOATS, tstop_hard_swish_at),
    FUNCTION("leaky_relu", build_leaky_relu, NEEDS("x", FLOATS), MAY_HAVE("alpha", NUMBER)),
    FUNCTION("elu", build_elu, NEEDS("x", FLOATS), MAY_HAVE("alpha", NUMBER)),
    UNARY("selu", NONE, FLOATS, tstop_selu_at),
    {0},
};
