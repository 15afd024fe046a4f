/* Convolution, pooling and upsampling. */
#include <trainstop/conv.h>

#include "engine/spec/library/family.h"

#define PADDING MAY_HAVE_WORD("padding", [TSTOP_PADDING_VALID] = "valid", [TSTOP_PADDING_SAME] = "same")

#define CONV_PARAMETERS                                                                                      \
    NEEDS("x", TENSOR), NEEDS("filters", INTEGER), NEEDS("kernel", INTEGERS), MAY_HAVE("strides", INTEGERS), \
        PADDING, MAY_HAVE("pads", INTEGERS), MAY_HAVE("dilation", INTEGERS), MAY_HAVE("groups", INTEGER),    \
        MAY_HAVE("activation", ACTIVATION), MAY_HAVE("weights", INITIALIZER),                                \
        MAY_HAVE("biases", INITIALIZER), MAY_HAVE("use_bias", FLAG)

static tstop_conv_options conv_options(const tstop_argument *arguments) {
    return (tstop_conv_options){.name = "",
                                .filters = arguments[1].integer,
                                .kernel = arguments[2].integers,
                                .strides = arguments[3].integers,
                                .padding = (tstop_padding)arguments[4].integer,
                                .pads = arguments[5].integers,
                                .dilation = arguments[6].integers,
                                .groups = arguments[7].integer,
                                .activation = (tstop_activation)arguments[8].integer,
                                .weights = arguments[9].initializer,
                                .biases = arguments[10].initializer,
                                .no_biases = arguments[11].is_given && !arguments[11].integer};
}

static tstop_value layer_input(const tstop_call_site *site, const tstop_argument *arguments) {
    if (arguments[7].is_given && arguments[7].integer == 0) /* which in C stands for "left out" */
        return tstop_graph_fail(site->g, site->source, TSTOP_INVALID, "%s needs 1 or more groups, not 0",
                                site->function->name);
    return tstop_site_cast(site, arguments[0].tensor, tstop_graph_float_type(site->g));
}

static tstop_value build_conv(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_conv_options options = conv_options(arguments);
    return tstop_conv_at(site->g, site->source, layer_input(site, arguments), &options);
}

static tstop_value build_conv_transpose(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_conv_options options = conv_options(arguments);
    options.output_padding = arguments[12].integers;
    return tstop_conv_transpose_at(site->g, site->source, layer_input(site, arguments), &options);
}

#define POOL_PARAMETERS                                                                    \
    NEEDS("x", FLOATS), NEEDS("kernel", INTEGERS), MAY_HAVE("strides", INTEGERS), PADDING, \
        MAY_HAVE("pads", INTEGERS), MAY_HAVE("dilation", INTEGERS), MAY_HAVE("ceil_mode", FLAG)

static tstop_pooling pooling(const tstop_argument *arguments) {
    return (tstop_pooling){.kernel = arguments[1].integers,
                           .strides = arguments[2].integers,
                           .padding = (tstop_padding)arguments[3].integer,
                           .pads = arguments[4].integers,
                           .dilation = arguments[5].integers,
                           .ceil_mode = arguments[6].integer != 0};
}

static tstop_value build_max_pool(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_pooling how = pooling(arguments);
    return tstop_max_pool_at(site->g, site->source, arguments[0].tensor, &how);
}

static tstop_value build_average_pool(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_pooling how = pooling(arguments);
    how.count_include_pad = arguments[7].integer != 0;
    return tstop_average_pool_at(site->g, site->source, arguments[0].tensor, &how);
}

static tstop_value build_upsample(const tstop_call_site *site, const tstop_argument *arguments) {
    tstop_upsampling how = {.scale = arguments[1].integers,
                            .method = (tstop_interpolation)arguments[2].integer,
                            .size = arguments[3].integers,
                            .align_corners = arguments[4].integer != 0};
    return tstop_upsample_at(site->g, site->source, arguments[0].tensor, &how);
}

const tstop_function tstop_spec_images[] = {
    LAYER("conv", build_conv, CONV_PARAMETERS),
    LAYER("conv_transpose", build_conv_transpose, CONV_PARAMETERS, MAY_HAVE("output_padding", INTEGERS)),
    FUNCTION("max_pool", build_max_pool, POOL_PARAMETERS),
    FUNCTION("average_pool", build_average_pool, POOL_PARAMETERS, MAY_HAVE("count_include_pad", FLAG)),
    UNARY("global_max_pool", NONE, FLOATS, tstop_global_max_pool_at),
    UNARY("global_average_pool", NONE, FLOATS, tstop_global_average_pool_at),
    FUNCTION("upsample", build_upsample, NEEDS("x", FLOATS), MAY_HAVE("scale", INTEGERS),
             MAY_HAVE_WORD("method", [TSTOP_NEAREST] = "nearest", [TSTOP_BILINEAR] = "bilinear"),
             MAY_HAVE("size", INTEGERS), MAY_HAVE("align_corners", FLAG)),
    {0},
};
